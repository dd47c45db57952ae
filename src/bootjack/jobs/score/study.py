"""The keys of a scoring."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator

from bootjack.errors import InputError
from bootjack.jobs.compare.study import GatedStudy
from bootjack.jobs.evaluate.study import RowStudy
from bootjack.options import option
from bootjack.studies.importing import is_import_path
from bootjack.studies.study import BASELINE


class ScoreStudy(GatedStudy, RowStudy):
    """Models that are already fitted, or columns of predictions, to score on a table that they have not seen."""

    command, respells_features = "score", False
    aliases = frozendict(models="model", predictions="prediction")
    unused_keys = frozenset(["duplicates", "keep", "batch_size", "timeout", "dask", "refresh", "refit"])
    alternatives = (*RowStudy.alternatives, {"model", "prediction"})

    model: list[str] = Field(
        default_factory=list,
        description="[LABEL=]SAVED: a saved ensemble's folder, XGBoost's .json or .ubj, package.module:name, or a "
        ".joblib or .pkl file. Loading those last two runs their code.",
    )
    prediction: list[str] = Field(
        default_factory=list, description="A column of numbers, of labels, or of the positive class's probabilities."
    )

    @field_validator("model", "prediction", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return [f"{label}={source}" for label, source in value.items()]
        return [value] if isinstance(value, str | int) else value

    def saved(self) -> dict[str, str]:
        """Label -> where the model is. A file goes by its name, unless another has that too."""
        split = [_labelled(given) for given in self.model]
        names = [Path(source).name for _, source in split]
        return {
            label or (name if names.count(name) == 1 else source): source
            for (label, source), name in zip(split, names, strict=True)
        }

    def with_paths(self, anchor: Callable[[str], str]) -> Self:
        sources = {label: own if is_import_path(own) else anchor(own) for label, own in self.saved().items()}
        self.check()
        return self.model_copy(update={"model": self._as_list(sources)})

    def sources(self) -> list[str]:
        return super().sources() + list(self.saved().values())

    def check(self) -> None:
        super().check()
        if not (labels := [*self.saved(), *self.prediction]):
            raise InputError(
                f"Name a saved model with {option('model')}, or a column of predictions with {option('prediction')}."
            )
        if len(set(labels)) < len(self.model) + len(self.prediction) or labels == [BASELINE]:
            raise InputError(f"Each model needs a label of its own, as with {option('model', 'old=a.json')}.")


def _labelled(given: str) -> tuple[str, str]:
    """A folder's name may hold an equals sign, as in models/day=1/a.json."""
    label, equals, source = given.partition("=")
    return (label, source) if equals and ("/" not in label or source.startswith("/")) else ("", given)
