"""A model under each of the settings to try, and the fits that several of them can share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bootjack.digest import digest
from bootjack.jobs.tune.spaces import Settings, is_plain
from bootjack.models.fitting import Fitter
from bootjack.models.identity import Identity, identify
from bootjack.models.parts import steps_of
from bootjack.models.resolve import Model
from bootjack.models.rounds import rounds_parameter
from bootjack.models.trained import Trained
from bootjack.resampling.resample import Resample
from bootjack.targets.predictions import Predictions

UNTUNED = 0  # its place among the candidates


class Candidate(NamedTuple):
    settings: Settings
    model: Model
    key: str  # names its fits
    family: str  # the same for those that differ only in their rounds
    rounds: int | None
    identity: Identity | None  # if the untuned model's does not cover it


def candidates_of(untuned: Model, settings: Iterable[Settings], build: Callable[[Settings], Model]) -> list[Candidate]:
    found = [Candidate({}, untuned, "untuned", "untuned", None, None)]
    for own in settings:
        model, rounds = build(own), None
        is_known = is_plain(own) and (model.factory is None or model.factory is type(model.estimator))
        identity = None if is_known else identify(model, model.estimator)
        family = key = digest(sorted((identity.parts if identity else own).items()))
        if is_known and not model.fit_params and (name := rounds_parameter(model.estimator)) is not None:
            count = getattr(steps_of(model.estimator)[-1], name)
            others = {key: value for key, value in own.items() if key.rpartition("__")[2] != name or value != count}
            if len(others) == len(own) - 1 and type(count) is int and count > 0:
                family, rounds = digest("rounds", sorted(others.items())), count
        found.append(Candidate(own, model, key, family, rounds, identity))
    return found


class Heat(NamedTuple):
    """One fit: of the first of these candidates, which has the most rounds."""

    candidates: tuple[int, ...]
    resample: Resample


class HeatPredictions(NamedTuple):
    each: list[Predictions]

    @property
    def remarks(self) -> dict[str, list[str]]:
        return self.each[0].remarks


@dataclass(frozen=True)
class CandidateFitter:
    untuned: Fitter
    candidates: Sequence[Candidate]
    needs: set[str]  # the outputs that the metrics take

    @property
    def suits_threads(self) -> bool:
        return self.untuned.suits_threads and not any(
            own.identity or "probability" in own.settings for own in self.candidates
        )

    def of(self, at: int) -> Fitter:
        return self.untuned.sibling(self.candidates[at].model)

    def __call__(self, heat: Heat, seed: int) -> Any:
        first, *shorter = heat.candidates
        if lacking := self.needs - (fitter := self.of(first)).offers:
            raise ValueError(f"with these parameters the model gives no {min(lacking)}")

        def use(fit: Trained, test: np.ndarray) -> HeatPredictions:
            features = fit.features(test)
            rounds = [None, *(self.candidates[at].rounds for at in shorter)]
            return HeatPredictions([fit.predict(test, features, own) for own in rounds])

        return fitter.on(heat.resample, seed, use)
