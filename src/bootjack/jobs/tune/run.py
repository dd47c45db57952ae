"""A tuning in progress. Each round fits the candidates that are left on a fold; the last fits halves."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.tune.candidates import UNTUNED, CandidateFitter, Heat, HeatPredictions
from bootjack.jobs.tune.outcome import concluded
from bootjack.jobs.tune.race import Lap, Race, chunks_of, lap_of
from bootjack.jobs.tune.summary import TuningManifest
from bootjack.metrics.cutting import Cutter
from bootjack.metrics.metric import Metric
from bootjack.metrics.own import guarded
from bootjack.pipeline.job import Ledger, Scored, Work
from bootjack.resampling.seeds import half_seed, model_seed
from bootjack.store.fits import fit_name
from bootjack.store.ledger import Entry
from bootjack.store.records import MetricSummary
from bootjack.store.resamples import StoredResamples


class Unit(NamedTuple):
    fold: int
    candidates: tuple[int, ...]  # of one family, the longest first
    is_half: bool = False


@dataclass(frozen=True, kw_only=True)
class TuningRun(EvaluationRun):
    manifest: TuningManifest
    fitter: CandidateFitter
    race: Race
    units: Sequence[Unit] = ()  # of the round to come
    made: Mapping[tuple[int, int, bool], Entry] = frozendict()  # by candidate, fold, and whether on its half
    refusals: Mapping[int, str] = frozendict()  # by candidate
    model: Any = None  # once it is fitted on all the rows

    def started(self) -> Self:
        return replace(self, units=self._units([0]))

    def work(self, resamples: StoredResamples) -> Work:
        return _RoundWork(self, resamples)

    def has_work_after(self, work: Work | None) -> bool:
        return bool(self.units)

    def with_ledger(self, ledger: Ledger) -> Self:
        made, refusals, lost = dict(self.made), dict(self.refusals), set[int]()
        for unit, entry in zip(self.units, ledger, strict=True):
            for at in unit.candidates:
                if entry.finished:
                    made[at, unit.fold, unit.is_half] = replace(entry, file=_file(self, at, entry.file))
                elif not unit.is_half:
                    lost.add(at)
                    refusals |= {at: str(entry.error)} if entry.status == "refused" else {}
        new = sorted((at, fold) for at, fold, is_half in made.keys() - self.made.keys() if not is_half)
        laps = self.laps(self.race.metric, (made[at, fold, False].file for at, fold in new))
        race = self.race.with_laps(dict(zip(new, laps, strict=True)), lost)
        if not race.running:  # then it is the model that is at fault
            ledger = [replace(entry, status="failed") if entry.status == "refused" else entry for entry in ledger]
        every = [*self.ledger, *(replace(entry, resample=len(self.ledger) + at) for at, entry in enumerate(ledger))]
        run = replace(self, ledger=every, race=race, made=made, refusals=refusals)
        return run._advanced(max(unit.fold for unit in self.units), self.units[0].is_half)

    def score(self) -> Scored:
        if self.units or not self.race.running:
            unscored = dict.fromkeys(self.metrics, MetricSummary())
            return Scored(self.with_summary(status="incomplete", metrics=unscored), [], [])
        return concluded(self)

    @property
    def best(self) -> int:
        return self.race.leader() or UNTUNED

    def laps(self, metric: Metric, files: Iterable[str]) -> Iterator[Lap]:
        study, method, fits, metric = self.manifest.study, self.method, self.fits, guarded("", metric, {})
        target, chunks = study.aimed(self.dataset.target), chunks_of(method, self.metrics.values())
        for held in map(fits.read, files):
            if study.cut is not None and metric.needs == "predictions":
                held = Cutter(study.cut, target, [held], method.groups, method.clock).cut(held)
            yield lap_of(metric, held, target, chunks)

    def _advanced(self, last: int, were_halves: bool) -> Self:
        if were_halves or not self.race.running:
            return replace(self, units=())
        if rest := list(range(last + 1, self.summary.resamples)):
            run = replace(self, race=self.race.thinned())
            families = {self.fitter.candidates[at].family for at in run.race.running}
            # With so few left, a round for each fold would save less than it left workers idle.
            return replace(run, units=run._units(rest if len(families) <= 2 else rest[:1]))
        return replace(self, units=[Unit(fold, (self.best,), True) for fold in self.method.halved])

    def _untuned(self) -> list[int]:
        """It runs every fold, whether or not it may win, unless it cannot be fitted."""
        tried = {fold for own in self.race.laps.values() for fold in own}
        return [UNTUNED] * (tried == self.race.laps.get(UNTUNED, {}).keys())

    def _units(self, folds: list[int]) -> list[Unit]:
        candidates, first = self.fitter.candidates, dict[str, int]()
        entered = sorted({*self.race.running, *self._untuned()})
        for at in entered:
            first.setdefault(candidates[at].family, at)
        entered.sort(key=lambda at: (first[candidates[at].family], -(candidates[at].rounds or 0)))
        families = [tuple(own) for _, own in groupby(entered, lambda at: candidates[at].family)]
        return [Unit(fold, family) for fold in folds for family in families]


def _file(run: TuningRun, at: int, other: str) -> str:
    """A candidate's, on the same rows as another's file."""
    return f"{run.fitter.candidates[at].key}-{other.partition('-')[2]}"


class _RoundWork(Work):
    run: TuningRun

    def __init__(self, run: TuningRun, resamples: StoredResamples) -> None:
        super().__init__(run, resamples)
        self._fits, self._method, self._units = run.fits, run.method, run.units
        folds = sorted({unit.fold for unit in run.units})
        span = f"fold {folds[0]}" if len(folds) == 1 else f"folds {folds[0]}-{folds[-1]}"
        self.name = "halves, " if run.units[0].is_half else f"{span}, "
        self.rounds_foreseen = 3 if folds == [0] else 1

    def entries(self) -> list[Entry]:
        entries, seed = [], self.run.summary.seed
        for k, unit in enumerate(self._units):
            own = (half_seed if unit.is_half else model_seed)(seed, unit.fold)
            rows = self.item(k).resample.fingerprint() if unit.is_half else self.resamples.fingerprints[unit.fold]
            key = self.run.fitter.candidates[unit.candidates[0]].key
            name = f"{key}-{'half-' * unit.is_half}{fit_name(unit.fold, rows, own)}"
            entries.append(Entry(k, own, name, "waiting"))
        return entries

    def item(self, k: int) -> Heat:
        fold, candidates, is_half = self._units[k]
        resample = self.resamples[fold]
        return Heat(candidates, self._method.half(fold, resample, self.run.summary.seed) if is_half else resample)

    def may_be_refused(self, k: int) -> bool:
        """A grid may well hold parameters that do not go together."""
        return True

    def write(self, entry: Entry, value: HeatPredictions) -> None:
        unit = self._units[entry.resample]
        for at, held in reversed(list(zip(unit.candidates, value.each, strict=True))):  # the entry's own comes last
            self._fits.write(_file(self.run, at, entry.file), -1 if unit.is_half else unit.fold, held)

    def check(self, entry: Entry) -> None:
        for at in self._units[entry.resample].candidates:
            self._fits.read(_file(self.run, at, entry.file))
