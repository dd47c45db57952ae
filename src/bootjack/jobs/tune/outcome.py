"""What a finished race comes to: the standings, the honest figures, and the gain over the untuned model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bootjack.errors import counted
from bootjack.jobs.compare.differences import differences
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.tune.candidates import UNTUNED
from bootjack.jobs.tune.spaces import is_plain
from bootjack.jobs.tune.summary import Standing, worded
from bootjack.methods.cross_validation import MOST_INFLATION
from bootjack.metrics.evidence import mean_of_scores
from bootjack.notes import Note
from bootjack.pipeline.job import Scored
from bootjack.store.ledger import Entry, write_ledger
lazy from bootjack.jobs.tune.run import TuningRun


def concluded(run: TuningRun) -> Scored:
    """From here on the run reads as an evaluation, of the candidate that was chosen without each fold."""
    best, folds = run.race.leader() or UNTUNED, run.summary.resamples
    honest, untuned = _ledger(run, run.chosen()), _ledger(run, [UNTUNED] * folds)
    write_ledger(run.store, run.id, run.ledger, "search")
    write_ledger(run.store, run.id, honest)
    own, fair = (mean_of_scores(run.scoring(entries).board()) for entries in (_ledger(run, [best] * folds), honest))
    gaps = {name: own[name].estimate - fair[name].estimate for name in own}
    judged = run.with_summary(optimism={name: gap for name, gap in gaps.items() if np.isfinite(gap)})
    scored, remarks, notes = EvaluationRun.score(replace(judged, ledger=honest))
    found: dict[str, Any] = {"best_params": _shown(run, best), "candidates": _standings(run, best)}
    if all((UNTUNED, fold, False) in run.made for fold in range(folds)):
        shared = {entry.resample for entry in honest} & {entry.resample for entry in untuned}
        tuned, plain = (
            own.scoring([entry for entry in entries if entry.resample in shared])
            for own, entries in [(judged, honest), (run, untuned)]
        )
        identities = {"tuned": [e.file for e in honest], "untuned": [e.file for e in untuned]}
        findings = differences({"tuned": tuned.whole, "untuned": plain.whole}, run.summary.level, identities)
        found |= {"gain": [row for row, _ in findings], "untuned": plain.summaries()[0]}
    return Scored(replace(scored, ledger=run.ledger).with_summary(**found), remarks, [*notes, *_notes(run, best)])


def _ledger(run: TuningRun, by_fold: Sequence[int]) -> list[Entry]:
    """As an evaluation's: the folds, and then their halves."""
    keys = [(at, fold, False) for fold, at in enumerate(by_fold)] + [(by_fold[k], k, True) for k in run.method.halved]
    return [replace(run.made[key], resample=number) for number, key in enumerate(keys) if key in run.made]


def _standings(run: TuningRun, best: int) -> list[Standing]:
    race, rows = run.race, []
    for at in range(len(run.fitter.candidates))[-run.manifest.summary.tried :]:
        params, folds = _shown(run, at), len(race.laps.get(at, {}))
        if at in run.refusals or not folds:
            rows.append(Standing(params=params, status="failed", folds=folds))
            continue
        gap, lower, upper = race.lead(at, best, (1 + run.summary.level) / 2, MOST_INFLATION)
        status: Any = "best" if at == best else "behind" if upper < 0 or np.isnan(gap) else "tied"
        numbers = {"score": race.score(at), "estimate": gap, "lower": lower, "upper": upper}
        rows.append(
            Standing(params=params, status=status, folds=folds, **{k: v for k, v in numbers.items() if np.isfinite(v)})
        )
    order = ["best", "tied", "behind", "failed"]
    return sorted(rows, key=lambda row: (order.index(row.status), -row.folds, -(row.estimate or 0)))


def _shown(run: TuningRun, at: int) -> dict[str, Any]:
    return {
        name: value if is_plain(value) else repr(value) for name, value in run.fitter.candidates[at].settings.items()
    }


def _notes(run: TuningRun, best: int) -> Iterator[Note]:
    if refusals := run.refusals:
        at, error = next(iter(refusals.items()))
        message = f"The model refused {counted(len(refusals), 'candidate')}, such as {worded(_shown(run, at))}: {error}"
        yield Note(code="candidates-refused", message=message)
    if not np.isfinite(run.race.score(best)):
        message = f"No candidate has a value of {next(iter(run.metrics))}, so the first was taken."
        yield Note(code="undefined-score", message=message)
