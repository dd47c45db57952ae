"""A finished run, read back from the store without its model or its table."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from bootjack.errors import InputError
from bootjack.jobs.evaluate.scoring import Scoring
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.metrics.choice import checked_metrics, find_metrics, is_metric_name, misfit, suited_metric
from bootjack.metrics.metric import Metric
from bootjack.store.fits import StoredFits
from bootjack.store.ledger import finished_resamples, read_ledger
from bootjack.store.outcomes import read_dates, read_outcomes
from bootjack.store.records import RunManifest
from bootjack.store.runs import run_path
from bootjack.store.store import Store
from bootjack.studies.importing import is_import_path
from bootjack.targets.predictions import Predictions, joined


def stored_scoring(store: Store, manifest: RunManifest, metrics: Mapping[str, Metric] | None) -> Scoring:
    """Of a run that has been scored. Unless `metrics` are given, they are found again by their names."""
    assert isinstance(manifest, EvaluationManifest)
    (target, groups), entries = (
        read_outcomes(store, manifest.summary),
        [e for e in read_ledger(store, manifest.summary.run) if e.finished],
    )
    scoring = partial(Scoring, store, manifest, target, groups, entries, dates=read_dates(store, manifest.summary))
    if metrics is not None:
        return scoring(metrics)
    # A Python object has left only its name, which a built-in metric may share. So each must give the stored scores.
    stored = store.read_table(run_path(manifest.summary.run, "scores.parquet"))
    outputs = target.outputs(set()) | StoredFits(store, manifest.fits, target.classes).read(entries[0].file).outputs
    wanted = [name for name in manifest.study.metrics if is_import_path(name) or is_metric_name(name)]
    target = manifest.study.aimed(target)
    found = {
        name: metric
        for name, metric in find_metrics(wanted, manifest.study.python_path).items()
        if name in stored.column_names and not misfit(suited_metric(metric, target, outputs), target, outputs)
    }
    scores = scoring(found := checked_metrics(found, target, outputs)).scores()
    same = [name for name in found if np.allclose(scores[name], stored[name].to_numpy(), 1e-9, 0, equal_nan=True)]
    if not same:
        raise InputError("This run's metrics were Python objects, or have changed; call .by() on its result.")
    return scoring({name: found[name] for name in same})


def stored_predictions(store: Store, manifest: RunManifest) -> Predictions:
    """For each row, that of the first fit to hold it out."""
    target, fits = read_outcomes(store, manifest.summary)[0], []
    stored, is_new = StoredFits(store, manifest.fits, target.classes), np.ones(len(target.truth), dtype=bool)
    for entry in finished_resamples(store, manifest.summary):
        if is_new.any():
            held = stored.read(entry.file)
            fits.append(held.of_rows(is_new[held.rows]))
            is_new[held.rows] = False
    return joined(fits)
