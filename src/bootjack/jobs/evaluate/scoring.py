"""A run's stored predictions as estimates and intervals, and what the reader must be told of them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from copy import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from bootjack.errors import counted, listing
from bootjack.jobs.evaluate.held_out import HeldOut
from bootjack.jobs.evaluate.importance import importances
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.methods.assessment import Assessment
from bootjack.methods.batches import BatchMeans
from bootjack.methods.fixed import Fixed
from bootjack.methods.given import Given
from bootjack.methods.method import Withheld
from bootjack.methods.no_skill import no_skill_scores
from bootjack.metrics.evidence import mean_of_scores
from bootjack.metrics.metric import Metric
from bootjack.metrics.own import guarded
from bootjack.metrics.point632 import blended
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.metrics.scorers import as_scikit_learn_rounds
from bootjack.models.shuffling import Shuffles
from bootjack.notes import Note
from bootjack.store.ledger import Entry
from bootjack.store.records import Importance, InfluentialRow, MetricSummary
from bootjack.store.snapshots import places_of
from bootjack.store.store import Store
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

_CHOICE_SHARE = 0.5  # of the optimism of a choice, which is taken as a further error
_STRETCHES, _STRETCH_ROWS = 20, 25

type _Concern = tuple[str, str]  # a note's code, and its message with {} for the metrics that it is about


class Scoring:
    """`entries` are finished fits, with at least one resample among them."""

    def __init__(
        self,
        store: Store,
        manifest: EvaluationManifest,
        target: Target,
        groups: np.ndarray | None,
        entries: list[Entry],
        metrics: Mapping[str, Metric],
        dates: np.ndarray | None,
    ) -> None:
        summary, numbers = manifest.summary, np.array([entry.resample for entry in entries])
        self.target, self._metrics, self.level = manifest.study.aimed(target), metrics, summary.level
        self._manifest, self._places = manifest, partial(places_of, store, manifest.lines)
        self._method = replace(summary.laid_out(target, groups, dates), finished=numbers)
        self.held = HeldOut(store, manifest, self.target, self._method, entries)
        self._errors: dict[str, str] = {}

    @cached_property
    def whole(self) -> Assessment:
        return self.within(None)

    def within(self, rows: np.ndarray | None) -> Assessment:
        """The assessment of some rows alone, by the same fits."""
        is_inside = None if rows is None else np.bincount(rows, minlength=len(self.target.truth)) > 0

        def inside(source: Iterable[Predictions]) -> Iterable[Predictions]:
            return (held if is_inside is None else held.of_rows(is_inside[held.rows]) for held in source)

        metrics = {n: guarded(n, m, self._errors) for n, m in self._metrics.items() if not self._method.refusal(m)}
        method, fits = self._method, lambda: inside(self.held)
        if rows is not None and method.leaves_groups_out and not np.ptp(method.by_row(np.arange(method.units))[rows]):
            # One centre has one fit, and is judged as a fixed model is.
            method, fits = Fixed(len(self.target.truth), 1), [held for held in fits() if len(held.rows)][:1].copy
        if method.has_one_model:
            metrics = {n: m if m.pooling else replace(m, pooling="replicates") for n, m in metrics.items()}
        extras, optimism = lambda: inside(self.held.extras()), self._manifest.summary.optimism
        return Assessment(
            metrics,
            self.target,
            method,
            fits,
            self.held.counts(),
            rows,
            extras,
            self._doubts(metrics, inside),
            optimism,
        )

    def _doubts(self, metrics: Mapping[str, Metric], inside: Callable[..., Iterable[Predictions]]) -> dict[str, float]:
        doubts = {name: _CHOICE_SHARE * abs(gap) for name, gap in self._manifest.summary.optimism.items()}
        if self._manifest.summary.threshold_rule is None:
            return doubts
        labelled = {name: metric for name, metric in metrics.items() if metric.needs == "predictions"}
        final = map(self.held.at_final_threshold, self.held.uncut())
        own, honest = (mean_of_scores(Scoreboard(labelled, self.target, inside(fits))) for fits in (final, self.held))
        return doubts | {
            name: np.hypot(doubts.get(name, 0), own[name].estimate - honest[name].estimate) for name in own
        }

    def importance(self) -> list[Importance]:
        """Greatest first."""
        summary = self._manifest.summary
        if summary.shuffles is None or not (fits := self.held.shuffled(shuffles := Shuffles(*summary.shuffles))):
            return []
        found = importances(self.whole, fits, shuffles, summary.features, summary.model, self.level)
        return sorted(found, key=lambda row: -(row.estimate or 0))

    def units(self) -> np.ndarray:
        """For each row, what it is independent of others as part of: itself, its group or its stretch of time."""
        rows, method = np.arange(len(self.target.truth)), self._method
        batches = method.batches(self.whole.cases.rows) if isinstance(method, BatchMeans) else None
        return next(own for own in (batches, method.groups, rows) if own is not None)

    def scores(self) -> dict[str, np.ndarray]:
        scores, nothing = self.whole.board.scores, [np.nan] * len(self.held.entries)
        found = {name: np.array(scores.get(name, nothing), dtype=float) for name in self._metrics}
        for k, held in enumerate(self.held.uncut() if isinstance(self._method, Given) else []):
            for name, metric in self._metrics.items():
                found[name][k] = as_scikit_learn_rounds(metric, found[name][k], held, self.target)
        return found

    def summaries(self) -> tuple[dict[str, MetricSummary], list[Note]]:
        apparent = next(self.held.extras(), None) if self._method.has_apparent_fit else None
        summaries, concerned = {}, defaultdict(list)
        for name, metric in self._metrics.items():
            refusal = self._method.refusal(metric)
            summaries[name], concerns = (MetricSummary(), [refusal]) if refusal else self._summary(name, apparent)
            for concern in concerns:
                concerned[concern].append(name)
        notes = [Note(code=code, message=text.replace("{}", listing(on), 1)) for (code, text), on in concerned.items()]
        if self._method.tests_every_row and (unseen := len(self.target.truth) - self.whole.board.rows_held_out):
            message = f"{counted(unseen, 'row')} never held out, and so not part of the estimate."
            notes.append(Note(code="never-held-out", message=message))
        return summaries, notes

    def over_time(self, dates: np.ndarray) -> pa.Table:
        """The metrics on each of a few stretches of each period."""
        rows = []
        for entry, held in zip(self.held.entries, self.held, strict=True):
            moments, places = np.unique_inverse(dates[held.rows])
            count = min(math.ceil(_STRETCHES / self._method.count), len(moments), len(places) // _STRETCH_ROWS or 1)
            for stretch in np.array_split(np.arange(len(moments)), count):
                own = held.of_rows(np.isin(places, stretch))
                scores = {name: float(metric.score(own, self.target)) for name, metric in self.whole.metrics.items()}
                rows.append(
                    scores | {"resample": entry.resample, "from": moments[stretch[0]], "to": moments[stretch[-1]]}
                )
        return pa.table({key: np.array([row[key] for row in rows]) for key in rows[0]})

    def influence(self) -> dict[str, np.ndarray]:
        """By metric: what each row adds to the estimate."""
        return {name: found.influence for name, found in self.whole.evidence.items() if found.influence is not None}

    def influential_rows(self) -> list[InfluentialRow]:
        """The rows that the first metric hangs on most."""
        for name, influence in self.influence().items():
            estimate, total = self.whole.evidence[name].estimate, (influence**2).sum()
            sizes = np.abs(influence)
            rows = np.flatnonzero(sizes >= np.partition(sizes, -min(5, len(sizes)))[-min(5, len(sizes))])
            rows = rows[np.argsort(-sizes[rows], kind="stable")][: 5 if total and np.isfinite(estimate) else 0]
            return [
                InfluentialRow(
                    row=int(row), metric=name, effect=influence[row], share=influence[row] ** 2 / total, place=place
                )
                for row, place in zip(rows, self._places(rows), strict=True)
            ]
        return []

    def _summary(self, name: str, apparent: Predictions | None) -> tuple[MetricSummary, list[_Concern]]:
        method, evidence, concerns = self._method, self.whole.evidence[name], []
        scores = np.array(self.whole.board.scores[name])[method.numbers < method.estimating]
        defined = scores[np.isfinite(scores)]
        summary = MetricSummary(
            estimate=_finite(evidence.estimate),
            resample_mean=float(defined.mean()) if len(defined) else None,
            resample_sd=float(defined.std(ddof=1)) if len(defined) > 1 else None,
            undefined=len(scores) - len(defined),
        )
        if summary.estimate is None:
            return summary, [("undefined-score", f"{{}} has no value{self._cause(name)}.")]
        if summary.undefined and (
            not (evidence.is_pooled and self._metrics[name].pooling)
            or (method.option == "folds" and method.tests_every_row)
        ):
            share = f"{summary.undefined:,} of {counted(len(scores), 'resample')}"
            concerns.append(("undefined-score", f"{{}} had no score in {share}{self._cause(name)}."))
        found: dict[str, Any] = {"monte_carlo_error": method.monte_carlo_error(evidence)}
        if isinstance(interval := self.whole.interval(name, self.level), Withheld):
            concerns.append((interval.code, f"No interval for {{}}: {interval.reason}."))
        else:
            found |= interval._asdict()
        found["baseline"] = self._baselines.get(name)
        if method.halved:
            found["cross_validated"] = evidence.estimate - evidence.correction
        if apparent is not None and method.scores_training_rows:
            found["apparent"] = _finite(self.whole.metrics[name].score(apparent, self.target))
        elif apparent is not None:
            blends = blended(self.whole.metrics[name], evidence.estimate, apparent, self.target)
            found["apparent"], found["point632"], found["point632_plus"] = map(_finite, blends)
        return replace(summary, **found), concerns

    @cached_property
    def _baselines(self) -> dict[str, float | None]:
        found = no_skill_scores(self.whole, (held.rows for held in self.held.uncut()), self.held.counts())
        return {name: _finite(value) for name, value in found.items()}

    def _cause(self, name: str) -> str:
        if self._metrics[name].no_value:
            return f", as {self._metrics[name].no_value}"
        if name in self._errors:
            return f" ({self._errors[name]})"
        if self._metrics[name].ideal is not None and not self.whole.board.lacks_a_class:
            return ", as the predictions are all the same or part the classes perfectly"
        if self._method.groups is not None and self._method.test_units < 2 and not self._method.leaves_groups_out:
            return ", as test sets hold a single group; the method auto has larger ones"
        return ", as a class was too rare to be in every test set" if self.whole.board.lacks_a_class else ""


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
