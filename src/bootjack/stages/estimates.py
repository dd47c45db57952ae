"""A run's stored predictions as estimates and intervals, and what the reader must be told of them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from bootjack.errors import counted, listing
from bootjack.predictions import Predictions
from bootjack.records import InfluentialRow, MetricSummary, Note
from bootjack.resampling.schemes import halving_plan, test_units
from bootjack.stages.metric_choice import guarded, jackknife_refusal, reportable
from bootjack.stages.run import Scorable
from bootjack.statistics.assessment import Assessment, Withheld
from bootjack.statistics.evidence import Fits
from bootjack.statistics.point632 import blended
from bootjack.statistics.standard_errors import Design, monte_carlo_error
from bootjack.store.ledger import Entry, finished_resamples
from bootjack.store.resamples import StoredResamples

# Predictions are gone through twice; up to this many are kept in between rather than read again.
_KEPT_PREDICTIONS = 2_000_000


class Estimator:
    """`entries` are finished resamples, at least one."""

    def __init__(self, run: Scorable, entries: list[Entry]) -> None:
        self._run, self._entries, self._fits = run, entries, run.fits
        summary, dataset = run.manifest.summary, run.dataset
        self._resamples = StoredResamples(run.store, run.manifest.resamples, dataset.rows)
        self._kept: dict[str, Predictions] = {}
        self._room = _KEPT_PREDICTIONS
        self.remarks: dict[str, dict[str, list[str]]] = {}  # by file
        self._errors: dict[str, str] = {}
        self._concerns: dict[tuple[str, str], list[str]] = defaultdict(list)  # (code, wording) -> metrics
        metrics = {n: guarded(n, m, self._errors) for n, m in run.metrics.items() if reportable(m, summary.method)}
        design = Design(
            summary.method,
            dataset.units,
            dataset.groups,
            test_units(summary.method, summary.resamples, dataset.units),
            np.array([entry.resample for entry in entries]),
            halving_plan(dataset.units)[1],
        )
        self.assessment = Assessment(metrics, dataset.target, design, self._read)

    def within(self, rows: np.ndarray) -> Assessment:
        """The assessment of some rows alone, by the same fits."""
        whole, is_inside = self.assessment, np.zeros(self._run.dataset.rows, dtype=bool)
        is_inside[rows] = True

        def read() -> Fits:
            return ((held.of_rows(is_inside[held.rows]), counts) for held, counts in self._read())

        return Assessment(whole.board.metrics, whole.target, whole.design, read, rows)

    def scores(self) -> dict[str, np.ndarray]:
        scores, nothing = self.assessment.board.scores, [np.nan] * len(self._entries)
        return {name: np.array(scores.get(name, nothing), dtype=float) for name in self._run.metrics}

    def summarise(self, name: str, own: Predictions | None) -> MetricSummary:
        """`own` are the full-data model's predictions of its own rows, if it was fitted."""
        assessment, design = self.assessment, self.assessment.design
        if name not in assessment.evidence:
            self._concerns["jackknife-ranking", jackknife_refusal("{}")].append(name)
            return MetricSummary()
        evidence = assessment.evidence[name]
        summary = MetricSummary(estimate=_finite(evidence.estimate))
        scores = np.array(assessment.board.scores[name])
        if design.method == "conservative-z":
            scores = scores[design.resamples < design.splits_per_half]  # the rest are of half-sized tables
        defined = scores[np.isfinite(scores)]
        summary.resample_mean = float(defined.mean()) if len(defined) else None
        summary.resample_sd = float(defined.std(ddof=1)) if len(defined) > 1 else None
        summary.undefined = len(scores) - len(defined)
        if summary.estimate is None:
            self._concern("undefined-score", "{} has no value" + self._cause(name), name)
            return summary
        if summary.undefined and (not evidence.is_pooled or design.method == "kfold"):
            share = f"{summary.undefined:,} of {counted(len(scores), 'resample')}"
            self._concern("undefined-score", f"{{}} had no score in {share}{self._cause(name)}", name)
        summary.monte_carlo_error = monte_carlo_error(evidence, design)
        interval = assessment.interval(name, self._run.study.level)
        if isinstance(interval, Withheld):
            self._concern(interval.code, f"No interval for {{}}: {interval.reason}", name)
        else:
            summary.lower, summary.upper = interval
        if own is not None:
            blends = blended(assessment.board.metrics[name], evidence.estimate, own, assessment.target)
            summary.apparent, summary.point632, summary.point632_plus = map(_finite, blends)
        return summary

    def influence(self) -> dict[str, np.ndarray]:
        """By metric: what each row adds to the estimate."""
        return {name: e.influence for name, e in self.assessment.evidence.items() if e.influence is not None}

    def influential_rows(self) -> list[InfluentialRow]:
        """The rows that the first metric hangs on most."""
        for name, influence in self.influence().items():
            estimate, total = self.assessment.evidence[name].estimate, (influence**2).sum()
            rows = np.argsort(-np.abs(influence), kind="stable")[: 5 if total and np.isfinite(estimate) else 0]
            return [
                InfluentialRow(row=int(row), metric=name, effect=influence[row], share=influence[row] ** 2 / total)
                for row in rows
            ]
        return []

    def notes(self) -> list[Note]:
        """Call once every metric has been summarised."""
        notes = [
            Note(code=code, message=wording.replace("{}", listing(names), 1))
            for (code, wording), names in self._concerns.items()
        ]
        unseen = int((self.assessment.board.times_held_out == 0).sum())
        if unseen and self.assessment.design.method not in ("subsample", "conservative-z", "rolling"):
            message = f"{counted(unseen, 'row')} never held out, and so not part of the estimate."
            notes.append(Note(code="never-held-out", message=message))
        return notes

    def _read(self) -> Fits:
        return ((held, partial(self._counts, entry)) for entry, held in zip(self._entries, self._held(), strict=True))

    def _held(self) -> Iterator[Predictions]:
        for entry in self._entries:
            if (held := self._kept.get(entry.file)) is None:
                held = self._fits.read(entry.file)
                self.remarks[entry.file] = held.remarks
                self._room -= len(held.rows) * max(1, len(self._run.dataset.target.classes))
                if self._room >= 0:
                    self._kept[entry.file] = held
            yield held

    def _counts(self, entry: Entry) -> np.ndarray:
        return self._resamples[entry.resample].counts()

    def _cause(self, name: str) -> str:
        if name in self._errors:
            return f" ({self._errors[name]})"
        if self.assessment.design.groups is not None and self.assessment.design.test_units < 2:
            return ", as test sets hold a single group; the method auto has larger ones"
        return ", as a class was too rare to be in every test set" if self.assessment.board.lacking_a_class else ""

    def _concern(self, code: str, wording: str, name: str) -> None:
        self._concerns[code, wording + "."].append(name)


def stored_estimator(run: Scorable) -> Estimator:
    """For a run that has been aggregated, with at least one resample finished."""
    return Estimator(run, finished_resamples(run.store, run.manifest.summary))


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
