"""What a resampling method provides. Its defaults are for a mean of scores, with the corrected t interval."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores
from bootjack.metrics.metric import Metric
from bootjack.resampling.resample import Resample
from bootjack.statistics.intervals import StandardError, satterthwaite, shaped

# Scores of single test sets are too coarse for an interval below these.
_FEWEST_TESTED, _FEWEST_TESTED_EVENTS = 10, 5
_LARGE_GROUP = 20  # rows


class Withheld(NamedTuple):
    code: str
    reason: str


@dataclass(frozen=True)
class Method(ABC):
    """A method, laid out for one table."""

    units: int  # rows, or groups
    count: int  # resamples
    groups: np.ndarray | None = None  # each row's
    times: np.ndarray | None = None  # each row's place in time
    finished: np.ndarray | None = None  # the numbers of the fits that were made, unless all were
    strata: np.ndarray | None = None  # each row's class, if folds are to share them out evenly
    folds: int | None = None  # in a repeat, where that is not `count`
    moments: np.ndarray | None = None  # the date or number at each place in time
    gap: str | None = None  # between training and test

    name: ClassVar[str]
    option: ClassVar[Literal["resamples", "folds"] | None] = None  # the study's key for `count`
    default: ClassVar[int] = 0  # of that option
    takes_folds: ClassVar[bool] = False  # as well as that option
    needs_time: ClassVar[bool] = False
    repeats_rows: ClassVar[bool] = False  # within a training set
    has_apparent_fit: ClassVar[bool] = False  # one more, on all the rows and scored on them too
    scores_training_rows: ClassVar[bool] = False  # so each fit predicts every row
    tests_every_row: ClassVar[bool] = True
    rests_on_tested_rows: ClassVar[bool] = False  # the others are not like them, and add nothing to what is known
    is_one_pass: ClassVar[bool] = False  # no row is tested twice, so there is no second draw to compare with
    has_scores: ClassVar[bool] = True  # a test set is large enough to be scored, and to have its rows ranked
    pools_pairs: ClassVar[bool] = False
    has_one_model: ClassVar[bool] = False  # so all its predictions compare, and any metric may pool them
    stratifies: ClassVar[bool] = False
    # For the reader. {count}, {unit} and {units} are filled in.
    scheme: ClassVar[str]
    estimation: ClassVar[str]
    remark: ClassVar[str] = ""
    more_metrics: ClassVar[tuple[str, ...]] = ()  # by default
    interval_for: ClassVar[str | None] = (
        "how well fits on as many rows as these had do, on average, on new data from the same source; "
        "on a large table, the model fitted on all the rows can do clearly better"
    )

    def planned(self, asked: int | None) -> Self:
        """With its count settled, or an InputError if it cannot be used on this table."""
        return replace(self, count=asked or self.default)

    @abstractmethod
    def draws(self, seed: int) -> Iterator[np.ndarray]:
        """For each resample, how often it trains on each unit."""

    def resamples(self, seed: int) -> Iterator[Resample]:
        return (Resample.from_counts(self.by_row(counts)) for counts in self.draws(seed))

    @property
    def settings(self) -> dict[str, int | None]:
        """The keys of a study that it has settled."""
        return {} if self.option is None else {self.option: self.count}

    @property
    def clock(self) -> np.ndarray | None:
        """Each row's place in time, where the order counts."""
        return self.times

    @property
    def key(self) -> str:
        """What its resamples depend on, beyond their count, the seed, and the rows' groups and times."""
        return self.name

    @property
    def may_repeat_rows(self) -> bool:
        return self.repeats_rows

    @property
    def has_large_groups(self) -> bool:
        return self.groups is not None and len(self.groups) >= _LARGE_GROUP * self.units

    @property
    def leaves_groups_out(self) -> bool:
        """Whether each test set is one group that is large enough to be scored by itself, such as a hospital."""
        return False

    @property
    def ranks_within_groups(self) -> bool:
        """Whether a pair of rows from one group counts towards AUC."""
        return self.has_one_model or self.leaves_groups_out

    def warning(self) -> str | None:
        """What makes its estimates themselves doubtful."""
        return None

    @property
    def halved(self) -> list[int]:
        """The resamples that are fitted again on `half` of their rows. Those fits are numbered on from `count`."""
        return []

    def half(self, k: int, resample: Resample, seed: int) -> Resample:
        raise NotImplementedError

    @property
    @abstractmethod
    def test_units(self) -> float:
        """In a typical test set."""

    @property
    def numbers(self) -> np.ndarray:
        """Of the resamples that were fitted."""
        return np.arange(self.count) if self.finished is None else self.finished[self.finished < self.count]

    @property
    def finished_halves(self) -> np.ndarray:
        """Positions in `halved`."""
        every = np.arange(len(self.halved))
        return every if self.finished is None else every[np.isin(every + self.count, self.finished)]

    @property
    def estimating(self) -> int:
        """How many of the first resamples the estimate is of. Any others serve only its error."""
        return self.count

    def refusal(self, metric: Metric) -> Withheld | None:
        """Why it gives no estimate of the metric, whose name goes in place of {}."""
        return None

    def suits(self, metric: Metric) -> bool:
        """Whether it can be a default. One that takes whole passes needs a method that pools."""
        return not self.refusal(metric) and (metric.pooling != "passes" or self.pools_pairs)

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        """`counts` are how often each fit trained on each row."""
        return mean_of_scores(cases.board)

    def corrected(self, evidence: dict[str, Evidence], cases: Cases, fits: Fits, extras: Fits) -> dict[str, Evidence]:
        """By its other predictions, such as those of the fits on halves."""
        return evidence

    def carried(self, evidence: Evidence) -> float:
        """How far the estimate moves, for each unit of luck in the plain score."""
        return 1.0

    def withheld(self, evidence: Evidence) -> Withheld | None:
        """Why it gives no interval at all."""
        return None

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        """Nadeau and Bengio (2003). Splits share rows, so more of them cannot bring the error to 0."""
        if len(scores := evidence.scores[np.isfinite(evidence.scores)]) < 2:
            return None
        overlap = self.test_units / (self.units - self.test_units)
        return StandardError(float(scores.std(ddof=1) * np.sqrt(1 / len(scores) + overlap)), len(scores) - 1)

    def wald(self, evidence: Evidence) -> tuple[float, float] | None:
        """The variance, were the units' losses independent, and its degrees of freedom."""
        if evidence.influence is not None:
            influence = self.by_unit(evidence.influence)
            return (influence**2).sum() * self.units / (self.units - 1), satterthwaite(influence)
        replicates = np.array([]) if evidence.replicates is None else evidence.replicates
        if len(defined := replicates[np.isfinite(replicates)]) <= len(replicates) / 2:
            return None
        return defined.var(ddof=1) * self.units / (self.units - 1), len(defined) - 1

    def monte_carlo_error(self, evidence: Evidence) -> float | None:
        """How far the estimate would move with other resamples of the same table."""
        if self.is_one_pass:
            return None
        if evidence.residuals is None:
            scores = evidence.scores[np.isfinite(evidence.scores) & (self.numbers < self.estimating)]
            return float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else None
        # A row's mean has used up one of the times that it was held out.
        times, total = self.times_held_out, (evidence.residuals**2).sum()
        return float(np.sqrt(total * times / (times - 1))) if times > 1.5 and np.isfinite(total) else None

    def ends(
        self, metric: Metric, estimate: float, error: StandardError, level: float, trials: float
    ) -> tuple[float, float] | Withheld:
        return shaped(estimate, error, level, metric.bounds, trials, overconfident=metric.needs == "probabilities")

    def coarseness(self, metric: Metric, cases: Cases) -> str | None:
        """Why single test sets' scores are too coarse to give an interval, if they are."""
        holds_up, advice = metric.pooling in ("rows", "pairs"), "; the method auto gives one" * bool(metric.pooling)
        # A share holds up on small test sets, unless it is of pairs that mostly lie within one group.
        is_share = np.isfinite(metric.bounds).all() and (metric.pooling == "rows" or self.groups is None)
        tested = self.test_units * len(cases.rows) / len(cases.board.target.truth)
        if tested < _FEWEST_TESTED and not (holds_up and is_share):
            advice = advice or "; the method bootstrap has larger ones"
            return f"each test set has under {_FEWEST_TESTED} {cases.name}{advice}"
        if metric.pooling == "rows" and not is_share and tested < _FEWEST_TESTED * cases.heaviest():
            return f"each test set weighs less than {_FEWEST_TESTED} of the heaviest rows{advice}"
        events = cases.events(metric) * self.test_units / self.units
        if metric.by_class and (events < (2 if holds_up else _FEWEST_TESTED_EVENTS) or cases.misses_classes):
            return f"test sets have too few {cases.name} of the rarer class{advice}"
        return None

    def worded(self, template: str, unit: str) -> str:
        return template.format(count=f"{self.count:,}", unit=unit, units=f"{unit}s")

    def scheme_in_full(self, unit: str) -> str:
        """For a paper's methods."""
        return self.worded(self.scheme, unit)

    @property
    def times_held_out(self) -> float:
        return len(self.numbers) * self.test_units / self.units

    @property
    def size(self) -> str:
        return f"{self.units:,} {'rows' if self.groups is None else 'groups'}"

    def by_row(self, by_unit: np.ndarray) -> np.ndarray:
        return by_unit if self.groups is None else by_unit[self.groups]

    def by_unit(self, by_row: np.ndarray) -> np.ndarray:
        return by_row if self.groups is None else np.bincount(self.groups, by_row)


def all_but(held_out: np.ndarray | int, units: int) -> np.ndarray:
    counts = np.ones(units, dtype=np.intp)
    counts[held_out] = 0
    return counts
