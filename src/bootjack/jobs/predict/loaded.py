"""Predicting with a saved ensemble. Nothing is fitted, and the new rows are read a part at a time."""

from collections.abc import Iterator, Mapping
from copy import replace
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bootjack import __version__
from bootjack.ensembles.description import Description
from bootjack.ensembles.ensemble import Ensemble
from bootjack.ensembles.folder import Record, ensemble_of, read_record
from bootjack.errors import InputError, one_line, safe_cause
from bootjack.jobs.predict.study import PredictionStudy
from bootjack.jobs.predict.summary import PredictionManifest
from bootjack.jobs.predict.table import Describer, Part, write_predictions
from bootjack.jobs.score.study import ScoreStudy
from bootjack.metrics.choice import checked_metrics, find_metrics
from bootjack.metrics.metric import Metric
from bootjack.metrics.registry import METRICS
from bootjack.models.expectations import by_position
from bootjack.models.identity import MODEL_FILE
from bootjack.notes import Note
from bootjack.options import option
from bootjack.pipeline.job import Job
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store
from bootjack.studies.study import BaseStudy, build_study
from bootjack.tables import new_rows
from bootjack.tables.checks.features import refuse_huge_numbers
from bootjack.tables.formats import TableFormat
from bootjack.tables.names import alike_names, find_column
from bootjack.tables.reading.parts import read_in_parts
from bootjack.targets.matching import positions_in
from bootjack.targets.target import TARGETS

_UNNAMED = "the outcome"


@dataclass(frozen=True, kw_only=True)
class LoadedJob(Job):
    manifest: PredictionManifest
    record: Record
    description: Description  # the record's, with the study's target and positive class
    metrics: Mapping[str, Metric]


def load_fitted(study: PredictionStudy, store: Store) -> LoadedJob:
    study.check()
    record, created = read_record(Path(str(study.load))), datetime.now(UTC)
    own = _as_asked(record.description, study)
    blank = TARGETS[own.task](np.zeros(0), np.zeros(0, dtype=int), own.labels, own.positive)
    wanted = find_metrics(study.metrics, study.python_path) or {name: METRICS[name] for name in blank.losses}
    summary: Any = own.model_dump(include={"model", "method", "seed", "task", "classes", "rows", "groups"}) | {
        "run": new_run_id(created),
        "target": own.target or _UNNAMED,
        "positive": None if own.positive is None else (own.classes or [])[own.positive],
        "features": [*map(str, own.features or (f"x{at}" for at in range(own.width or 1)))],
        "resamples": own.members,
        "members": "trees" if own.of_trees else "models",
        "level": study.level,
        "params": {},
        "new_rows": 0,
        "new": study.new,
        "out": study.out,
        "loaded": study.load,
    }
    manifest = PredictionManifest(
        created=created,
        version=__version__,
        estimator=own.estimator,
        study=study.model_copy(update={"store": store.location}),
        params_yaml=None,
        snapshot=None,
        resamples="",
        fits="",
        identity=record.libraries | {MODEL_FILE: record.checksum},
        notes=[],
        summary=summary,
    )
    metrics = checked_metrics(wanted, blank, blank.outputs({"predict_proba"}))
    return LoadedJob(
        store=store, manifest=manifest, record=record, description=own, metrics=metrics, closing=(predict_new_rows,)
    )


def predict_new_rows(job: LoadedJob) -> Job:
    study, notes = job.manifest.study, list[Note]()
    ensemble, job = ensemble_of(Path(str(study.load)), job.record, study.jobs), job.with_summary(status="complete")
    describer = Describer(job.description, ensemble.basis, ensemble.outcomes(), None)
    found, more = write_predictions(job, job.manifest, job.metrics, describer, _parts(job, ensemble, notes))
    return job.with_summary(**found, notes=[*notes, *more]).saved()


def as_scoring(job: LoadedJob) -> ScoreStudy:
    """Of the same ensemble, on the same rows."""
    study, own = job.manifest.study, job.description
    shared = study.model_dump(include=BaseStudy.model_fields.keys() - ScoreStudy.unused_keys)
    # Rows to predict are not checked for a time series.
    return build_study(
        ScoreStudy, shared | {"data": study.new, "model": study.load, "target": own.target, "no_time": True}
    )


def _as_asked(own: Description, study: PredictionStudy) -> Description:
    """The new rows may call the target something else, and a forest fitted from Python may not know its name."""
    if study.positive is not None:
        if own.positive is None or (at := positions_in([study.positive], own.classes or [])[0]) is None:
            raise InputError(
                f"{study.positive!r} is not one of the ensemble's two classes; leave out {option('positive')}."
            )
        own = replace(own, positive=at)
    own = replace(own, is_grouped=own.is_grouped or bool(study.group or study.time))
    if study.target in (None, own.target):
        return own
    if study.target in (own.features or []):
        raise InputError(f"{study.target!r} is one of the ensemble's features, so it cannot be the target.")
    if (written := own.written) is not None:
        outcomes = pd.DataFrame({study.target: [0.0] if own.classes is None else own.classes})
        columns = {name: form for name, form in written.columns.items() if name != own.target}
        written = replace(written, columns=columns | TableFormat().pinned(outcomes).columns)
    return replace(own, target=study.target, written=written)


def _parts(job: LoadedJob, ensemble: Ensemble, notes: list[Note]) -> Iterator[Part]:
    """It adds to `notes`."""
    own, study, done = job.description, job.manifest.study, 0
    unseen = new_rows.UnseenCategories(own.written or TableFormat())
    for table, of_file in read_in_parts(str(study.new), replace(study, target=own.target), own.written):
        table, more = table.set_axis(range(done, done := done + len(table))), new_rows.of_new_rows(of_file)
        if own.written is None:
            new, features, of_order = _in_order(table, ensemble, own.target, [*study.drop, *filter(None, [study.time])])
            more += of_order
        else:
            features = own.features_of(new := own.matched(table))
            unseen.add(new[own.features])
        if study.target is not None and study.target not in new:
            raise InputError(f"The new rows have no column called {study.target!r}; give {option('target')} its name.")
        refuse_huge_numbers(new.filter([own.target]) if ensemble.steps else new)
        notes += [note for note in more if note not in notes]
        at = 0
        try:
            for given, members in ensemble.blocks(features):
                yield Part(new.iloc[at : (at := at + members.shape[1])], given, members)
        except (TypeError, ValueError) as error:
            raise InputError(f"The ensemble cannot predict these rows ({one_line(error, 300)}).") from safe_cause(error)
    notes += unseen.notes()


def _in_order(
    table: pd.DataFrame, ensemble: Ensemble, target: str | None, drop: list[str]
) -> tuple[pd.DataFrame, Any, list[Note]]:
    """For a forest that was fitted without names."""
    if target is not None:
        table = table.rename(columns=dict.fromkeys(alike_names([target], [*table]).values(), target))
    dropped = [find_column(name, list(table.columns)) for name in drop]
    spare = table.drop(columns=[target, *dropped], errors="ignore")
    return table, *by_position(ensemble, spare, "The ensemble")
