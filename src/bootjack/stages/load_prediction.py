"""Stage 1 of `predict`: the training table as for an evaluation, and the new rows beside it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bootjack.digest import digest
from bootjack.ensembles.calibration import check_enough_groups
from bootjack.errors import InputError
from bootjack.jobs.predict.blocks import BlockFitter
from bootjack.jobs.predict.run import PredictionRun
from bootjack.limits import MAX_RESAMPLES
from bootjack.models.parts import is_forest
from bootjack.records import Note, PredictionSummary
from bootjack.stages.inputs import Inputs, study_inputs, takes_plain_numbers
from bootjack.stages.metric_choice import settle_metrics
from bootjack.stages.plan import new_manifest, resamples_path
from bootjack.statistics.metrics import METRICS
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.study import PredictionStudy
from bootjack.tables import new_rows
from bootjack.tables.checks.features import refuse_huge_numbers
from bootjack.tables.dataset import fingerprint
from bootjack.tables.formats import TableFormat
from bootjack.tables.reading.sources import read_table

_DEFAULT_TREES, _DEFAULT_MODELS = 500, 100


def load_prediction(
    study: PredictionStudy,
    table: pd.DataFrame,
    notes: list[Note],
    written: TableFormat,
    store: Store,
    write: bool,
    features: list[str] | None,
) -> PredictionRun:
    keeper = store if write else Store(None)
    inputs = study_inputs(study, table, features)
    if study.new is None:
        table, new = new_rows.hold_out(table, study, inputs.dataset.groups)
    snapshot, table = keep_snapshot(keeper, fingerprint(table), table)
    inputs = replace(study_inputs(inputs.study, table, inputs.dataset.features), notes=inputs.notes)
    pinned = written.pinned(table[[*inputs.dataset.features, study.target]])
    if study.new is not None:
        new, new_notes, _ = read_table(study.new, study, pinned)
        new = new.reset_index(drop=True)
        notes += [note.model_copy(update={"message": f"New rows: {note.message}"}) for note in new_notes]
    new = new_rows.matched(new, pinned, str(study.target))
    refuse_huge_numbers(new if takes_plain_numbers(inputs.model) else new.filter([study.target]))
    notes += new_rows.unseen_category_notes(new[inputs.dataset.features], pinned)
    new_snapshot, new = keep_snapshot(keeper, fingerprint(new), new)
    return plan_prediction(replace(inputs, notes=notes + inputs.notes), new, store, snapshot, new_snapshot)


def plan_prediction(inputs: Inputs, new: pd.DataFrame, store: Store, snapshot: str, new_snapshot: str) -> PredictionRun:
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    assert isinstance(study, PredictionStudy)
    features = new_rows.with_shared_categories(dataset.X, new)
    fitter = BlockFitter(inputs.model, dataset.X, target, features, dataset.groups)
    defaults = ["rmse"] if not len(target.classes) else ["error", "log_loss"]
    wanted = inputs.metrics or {name: METRICS[name] for name in defaults}
    metrics = settle_metrics(wanted, target, {"predictions", "scores", "probabilities"}, "bootstrap")
    count = _member_count(inputs)
    if study.variance == "auto":
        check_enough_groups(dataset.groups)
    manifest, own_modules = new_manifest(
        replace(inputs, study=study.model_copy(update={"resamples": count})),
        store,
        fitter.estimator,
        "bootstrap",
        count,
        snapshot,
        also={"the new rows": fingerprint(features.reset_index(drop=True))},
    )
    manifest.new_snapshot = new_snapshot
    if (chances := fitter.bagger.chances(np.arange(dataset.rows))) is not None:
        manifest.resamples = resamples_path(f"bootstrap-{digest(chances)[:16]}", count, study.seed, dataset)
    manifest.summary = PredictionSummary(
        **manifest.summary.model_dump(exclude={"command", "method"}),
        method=study.variance,
        members="trees" if fitter.of_trees else "models",
        params=study.params,
        new_rows=len(new),
        out=study.out,
    )
    return PredictionRun(store, manifest, dataset, metrics, fitter, own_modules, new)


def check_files(study: PredictionStudy) -> None:
    if (study.new is None) == (study.holdout is None):
        raise InputError("Give the rows to predict with --new FILE, or set some aside with --holdout, but not both.")
    if study.out is None:
        return
    out = Path(study.out)
    if out.suffix.lower() not in {".csv", ".parquet"} or out.is_dir():
        raise InputError(f"--out must be a file that ends in .csv or .parquet, not {out.name!r}.")
    inputs = [Path(source) for source in (study.data, study.new) if isinstance(source, str) and Path(source).exists()]
    if any(out.is_relative_to(path) or (out.exists() and out.samefile(path)) for path in inputs):
        raise InputError(f"--out would overwrite the input {out}; choose another name.")


def _member_count(inputs: Inputs) -> int:
    study, estimator = inputs.study, inputs.model.estimator
    if not is_forest(estimator):
        return study.resamples or _DEFAULT_MODELS
    trees = estimator.n_estimators
    if "n_estimators" in study.params and study.resamples not in (None, trees):
        raise InputError(f"n_estimators is {trees} but resamples is {study.resamples}; both are the number of trees.")
    if study.resamples or (inputs.model.named and "n_estimators" not in study.params):
        return study.resamples or _DEFAULT_TREES
    if not isinstance(trees, int) or not 2 <= trees <= MAX_RESAMPLES:
        raise InputError(f"n_estimators must be a whole number from 2 to {MAX_RESAMPLES:,}, not {trees!r}.")
    return trees
