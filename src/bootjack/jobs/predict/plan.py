"""Planning a prediction: the training table as for an evaluation, and the new rows beside it."""

from copy import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bootjack.ensembles.description import Description
from bootjack.ensembles.packing import has_own_format, packed
from bootjack.ensembles.subsets import check_enough_groups
from bootjack.errors import InputError
from bootjack.jobs.predict.blocks import BlockFitter
from bootjack.jobs.predict.run import PredictionRun
from bootjack.jobs.predict.series import in_stretches, time_column
from bootjack.jobs.predict.study import PredictionStudy
from bootjack.jobs.predict.summary import PredictionManifest
from bootjack.limits import MAX_RESAMPLES
from bootjack.methods.bootstrap import OutOfBag
from bootjack.metrics.choice import checked_metrics
from bootjack.metrics.registry import METRICS
from bootjack.models.identity import NEW_ROWS
from bootjack.models.parts import is_forest
from bootjack.models.resolve import takes_plain_numbers
from bootjack.pipeline.inputs import Inputs, Source
from bootjack.pipeline.job import Job
from bootjack.pipeline.load import held_manifest, stored_inputs, stored_table
from bootjack.pipeline.plan import new_manifest, resamples_path, resume
from bootjack.resampling.seeds import holdout_generator
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.tables import new_rows
from bootjack.tables.checks.features import refuse_huge_numbers
from bootjack.tables.checks.row_roles import checked_weights
from bootjack.tables.dataset import Dataset, fingerprint
from bootjack.tables.formats import TableFormat
from bootjack.tables.new_rows import of_new_rows
from bootjack.tables.reading.sources import read_table
lazy from bootjack.ensembles.folder import check_folder
lazy from bootjack.jobs.predict.loaded import load_fitted

_DEFAULT_TREES, _DEFAULT_MODELS = 500, 100


def load(source: Source, store: Store, keeper: Store) -> PredictionRun:
    study, table, whole = source.study, source.table, source.inputs()
    new = table[:0]
    if study.holdout is not None:
        table, new = _hold_out(table, study, whole.dataset)
    features, notes = whole.dataset.features, []
    training = replace(source, study=whole.study, table=table, features=features, lines=None).kept_in(keeper)
    pinned = source.written.pinned(training.table.filter([*features, study.target, study.weight]))
    inputs = training.inputs()
    if study.new is not None:
        new, of_file, *_ = read_table(study.new, study, pinned)
        new, notes = new.reset_index(drop=True), of_new_rows(of_file)
    time, of_time = time_column(study, inputs.dataset, training.table, new)
    new = new_rows.matched(new, pinned, {study.target, study.weight})
    refuse_huge_numbers(new if takes_plain_numbers(inputs.model) else new.filter([study.target]))
    if study.weight in new and study.target in new and (labelled := new[study.target].notna()).any():
        checked_weights(new[study.weight][labelled], int(labelled.sum()))
    notes += new_rows.UnseenCategories(pinned).add(new[features]).notes()
    notes = [*source.notes, *notes, *whole.notes[len(source.notes) :], *of_time]
    column = None if time is None else training.table[time]
    return _plan(replace(inputs, notes=notes), store, pinned, column, *keep_snapshot(keeper, new))


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> Job:
    earlier = held_manifest(store, run)
    if earlier.study.load is not None:  # nothing of it is stored but its answer
        return load_fitted(earlier.study, store).with_summary(parent=run)
    inputs = stored_inputs(store, earlier, overrides | earlier.summary.pins(earlier.study))
    new = stored_table(store, earlier.new_snapshot, inputs.study)
    pinned = earlier.written or TableFormat().pinned(inputs.dataset.X)
    time = earlier.summary.time
    column = None if time is None else stored_table(store, earlier.snapshot, inputs.study)[time]
    return resume(_plan(inputs, store, pinned, column, earlier.new_snapshot, new), earlier)


def _plan(
    inputs: Inputs, store: Store, pinned: TableFormat, time: pd.Series | None, new_snapshot: str, new: pd.DataFrame
) -> PredictionRun:
    if time is not None:
        inputs = replace(inputs, dataset=in_stretches(inputs.dataset, time))
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    if inputs.model.fit_params:
        raise InputError(f"predict cannot hand {next(iter(inputs.model.fit_params))} to the fits of its members.")
    if study.save is not None:
        check_folder(Path(study.save))
        if not has_own_format(inputs.model.estimator):
            packed(inputs.model.estimator)  # to refuse it before any fit
    categories = new_rows.categories_of(dataset.X)
    features = new_rows.with_categories(new[dataset.features], categories)
    fitter = BlockFitter(inputs.model, dataset.X, target, features, dataset.groups)
    wanted = inputs.metrics or {name: METRICS[name] for name in target.losses}
    metrics = checked_metrics(wanted, target, target.outputs({"predict_proba"}))
    draws = OutOfBag(dataset.units, _member_count(inputs), dataset.groups)
    if study.variance == "auto":
        check_enough_groups(dataset.groups)
    manifest, identity = new_manifest(
        PredictionManifest,
        replace(inputs, study=replace(study, resamples=draws.count)),
        store,
        fitter.estimator,
        draws,
        {NEW_ROWS: fingerprint(features.reset_index(drop=True))},
        method=study.variance,
        members="trees" if fitter.of_trees else "models",
        params=study.params,
        new_rows=len(new),
        new=study.new,
        out=study.out,
        time=None if time is None else str(time.name),
        time_checked=not study.no_time,
    )
    path = resamples_path(draws, study.seed, dataset.rows, fitter.bagger.chances(np.arange(dataset.rows)))
    manifest = replace(manifest, new_snapshot=new_snapshot, resamples=path, written=pinned if study.save else None)
    description = Description(
        **manifest.summary.model_dump(
            include={"model", "method", "seed", "task", "target", "classes", "rows", "groups"}
        ),
        estimator=manifest.estimator,
        members=draws.count,
        of_trees=fitter.of_trees,
        positive=target.positive,
        is_grouped=study.group is not None or time is not None,
        weight=study.weight,
        width=len(dataset.features),
        features=dataset.features,
        written=pinned,
        categories=categories,
    )
    return PredictionRun(
        store=store,
        manifest=manifest,
        dataset=dataset,
        metrics=metrics,
        fitter=fitter,
        identity=identity,
        new=new,
        description=description,
    )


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


def _hold_out(table: pd.DataFrame, study: PredictionStudy, dataset: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and new rows. The new ones are indexed by their position in `table`; of a series, they are the last."""
    table = table.reset_index(drop=True)
    unit_of = next(own for own in (dataset.times, dataset.groups, np.arange(len(table))) if own is not None)
    units, share = int(unit_of.max()) + 1, study.holdout or 0
    count = max(1, round(share * units if share < 1 else share))
    if count >= units:
        kind = "times" if study.time else "groups" if study.group else "rows"
        raise InputError(f"Holding out {count:,} of {units:,} {kind} leaves none to fit.")
    order = np.arange(units)[::-1] if study.time else holdout_generator(study.seed).permutation(units)
    is_new = order[unit_of] < count
    return table[~is_new].reset_index(drop=True), table[is_new]
