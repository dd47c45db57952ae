"""Planning a tuning: of a study's table, of Python objects, or of a stored run's snapshot."""

from collections.abc import Sequence
from copy import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError
from bootjack.jobs.evaluate.aims import settled_metrics, with_quantile
from bootjack.jobs.evaluate.plan import laid_out, setup_of
from bootjack.jobs.evaluate.subgroups import subgroup_rows, subgroups
from bootjack.jobs.tune.candidates import Candidate, CandidateFitter, candidates_of
from bootjack.jobs.tune.products import final_model, tuned_study
from bootjack.jobs.tune.race import Race
from bootjack.jobs.tune.run import TuningRun
from bootjack.jobs.tune.spaces import Settings, default_settings, is_plain, settings_of
from bootjack.jobs.tune.summary import TuningManifest
from bootjack.methods.method import Method
from bootjack.models.fitting import Fitter
from bootjack.models.prepared import check_savable
from bootjack.models.resolve import Model, named_model
from bootjack.pipeline.inputs import Inputs, Source, given_model
from bootjack.pipeline.load import held_manifest, stored_inputs
from bootjack.pipeline.plan import new_manifest, resume
from bootjack.store.store import Store
from bootjack.studies.study import OBJECTS
from bootjack.studies.yaml_text import from_yaml, to_yaml

_FOLDS = 5


def load(source: Source, store: Store, keeper: Store) -> TuningRun:
    if source.study.by is not None:
        subgroup_rows(source.table[source.study.by])
    source = source.kept_in(keeper)
    return plan_objects(source.study.model, source.inputs(), store, source.table)


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> TuningRun:
    earlier = held_manifest(store, run)
    grid = earlier.grid_yaml and from_yaml(earlier.grid_yaml)
    inputs = stored_inputs(store, earlier, overrides | earlier.summary.switches | {"grid": grid})
    return resume(
        plan_objects(inputs.study.model, inputs, store, None, None, earlier if earlier.summary.splits else None),
        earlier,
    )


def plan_objects(
    source: Any, inputs: Inputs, store: Store, table: pd.DataFrame | None, cv: Any = None, earlier: Any = None
) -> TuningRun:
    """`source` is the model as it was given."""
    study, target = inputs.study, inputs.dataset.target
    if cv is None and study.cv is None and earlier is None:
        folds = study.folds or min(_FOLDS, inputs.dataset.units // 2)
        once = {"folds": study.folds} if study.time else {"folds": folds, "resamples": folds}
        inputs = replace(inputs, study=replace(study, **once))
    inputs, method = laid_out(inputs, store, table, cv, earlier)
    _check_folds(method)
    dataset = inputs.dataset
    untuned = Fitter(inputs.model, dataset.X, target, dataset.groups, dataset.times)
    study = with_quantile(replace(inputs.study, resamples=None), inputs.metrics, untuned.estimator)
    # Accuracy and its like move in steps, and so choose worse than log loss does, even for their own sake.
    metrics = settled_metrics(
        study, inputs.metrics, target, untuned.offers, inputs.earlier_metrics, method, ["log_loss"]
    )
    name, metric = next(iter(metrics.items()))
    if not metric.has_direction:
        raise InputError(f"It is not known whether a higher {name} is better; put a scorer or a built-in metric first.")
    if study.save is not None:
        check_savable(untuned.estimator, Path(study.save))
    candidates = _candidates(source, replace(inputs, study=study))
    running = tuple(range(bool(study.grid), len(candidates)))  # a grid's best is one of its own
    identities = [own.identity for own in candidates if own.identity]
    fresh = study.refresh or any(own.uncacheable for own in identities)
    manifest, identity = new_manifest(
        TuningManifest,
        replace(inputs, study=replace(study, metrics=study.metrics or list(metrics), refresh=fresh)),
        store,
        untuned.estimator,
        method,
        {},
        tried=len(running),
        **setup_of(study, method),
    )
    modules = {name: is_late for own in [identity, *identities] for name, is_late in own.own_modules.items()}
    is_of_objects = study.data == OBJECTS
    closing = (
        [subgroups] * bool(study.by)
        + [final_model] * (is_of_objects or bool(study.save))
        + [tuned_study] * (not is_of_objects)
    )
    return TuningRun(
        store=store,
        manifest=replace(
            manifest, grid_yaml=to_yaml(study.grid) if is_plain(study.grid) else None, rerunnable=is_plain(study.grid)
        ),
        dataset=dataset,
        metrics=metrics,
        fitter=CandidateFitter(untuned, candidates, {own.needs for own in metrics.values()}),
        identity=identity._replace(own_modules=modules),
        splits=getattr(method, "splits", ()),
        race=Race(metric, running),
        closing=tuple(closing),
    ).started()


def _candidates(source: Any, inputs: Inputs) -> list[Candidate]:
    study, untuned = inputs.study, inputs.model

    def build(settings: Settings) -> Model:
        own = replace(study, params=study.params | settings)
        model = given_model(source, own) or named_model(study.model, inputs.dataset.target.kind, own.params)
        return replace(model, fit_params={**untuned.fit_params, **model.fit_params})

    if study.grid:
        return candidates_of(untuned, settings_of(study.grid, study.draws, study.seed), build)
    return candidates_of(untuned, default_settings(untuned.estimator, study.params, study.draws, study.seed), build)


def _check_folds(method: Method) -> None:
    splits: Sequence[Any] = getattr(method, "splits", ())
    tested = np.concatenate([split.held_out for split in splits]) if splits else np.zeros(1, dtype=int)
    if method.count < 2 or not method.has_scores or np.bincount(tested).max() > 1:
        raise InputError("tune needs two or more test sets of several rows, with no row in two of them.")
