"""What a finished race comes to: the standings, the honest figures, and the gain over the untuned model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bootjack.errors import counted
from bootjack.jobs.compare.differences import differences
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.tune.candidates import UNTUNED
from bootjack.jobs.tune.race import overall
from bootjack.jobs.tune.spaces import is_plain
from bootjack.jobs.tune.summary import Standing, worded
from bootjack.methods.cross_validation import MOST_INFLATION
from bootjack.notes import Note
from bootjack.pipeline.job import Scored
from bootjack.statistics.selection import merit_of_choosing
from bootjack.store.ledger import Entry, write_ledger
lazy from bootjack.jobs.tune.run import TuningRun


def concluded(run: TuningRun) -> Scored:
    """From here on the run reads as an evaluation of the best candidate, less its optimism."""
    run = run.with_summary(optimism={}, gain=[], untuned={})  # of an earlier try
    best, untuned = _ledger(run, run.best), _ledger(run, UNTUNED)
    write_ledger(run.store, run.id, run.ledger, "search")
    write_ledger(run.store, run.id, best)
    judged = run.with_summary(optimism=dict(_optimism(run)))
    scored, remarks, notes = EvaluationRun.score(replace(judged, ledger=best))
    # The winner's luck would pass for a gain from more rows.
    found: dict[str, Any] = {"learning_curve": [], "more_rows": None}
    found |= {"best_params": _shown(run, run.best), "candidates": _standings(run, run.best)}
    if len(run.race.laps.get(UNTUNED, {})) == run.summary.resamples:
        # Only the winner has fits on halves, so both are taken as the folds left them.
        tuned, plain = judged.scoring(best[: run.summary.resamples]), run.scoring(untuned[: run.summary.resamples])
        findings = differences(
            {"tuned": tuned.whole, "untuned": plain.whole}, run.summary.level, {"tuned": run.best, "untuned": UNTUNED}
        )
        found |= {"gain": [row for row, _ in findings], "untuned": plain.summaries()[0]}
    return Scored(replace(scored, ledger=run.ledger).with_summary(**found), remarks, [*notes, *_notes(run, run.best)])


def _ledger(run: TuningRun, at: int) -> list[Entry]:
    """As an evaluation's: the folds, and then their halves."""
    keys = [(at, fold, False) for fold in range(run.summary.resamples)] + [(at, k, True) for k in run.method.halved]
    return [replace(run.made[key], resample=number) for number, key in enumerate(keys) if key in run.made]


def _optimism(run: TuningRun) -> Iterator[tuple[str, float]]:
    """By metric: what being chosen added to the winner's score.

    Other candidates may differ widely in a metric that was not tuned for, so each gets its share of the winner's luck.
    """
    race, folds = run.race, range(run.summary.resamples)
    each = [overall([race.laps[at][k] for k in folds], of_merit=True) for at in race.running]
    merits, deviations = map(np.array, zip(*each, strict=True))
    best = race.running.index(run.best)
    luck, spread = merits[best] - merit_of_choosing(merits, deviations), deviations[best] @ deviations[best]
    for name, metric in run.metrics.items() if abs(luck) > 1e-12 * abs(merits[best]) else []:
        laps = list(run.laps(metric, (run.made[run.best, k, False].file for k in folds)))
        share = overall(laps)[1] @ deviations[best] / spread if spread else metric.better * (metric is race.metric)
        if np.isfinite(share):
            yield name, float(share * luck)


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
