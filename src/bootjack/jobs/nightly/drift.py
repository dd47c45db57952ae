"""What has moved since the reference: the table's columns, and the predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bootjack.jobs.nightly.night import Drift
from bootjack.models.identity import PREDICTIONS
from bootjack.statistics.change import FALSE_ALARM_RATE
from bootjack.statistics.shift import Chance, group_worth
from bootjack.store.history import LostReferenceError
from bootjack.store.records import Manifest, RunManifest
from bootjack.store.runs import first_run, manifests_of
from bootjack.store.snapshots import read_snapshot
from bootjack.store.store import DamagedError, Store
from bootjack.studies.commands import command_named
from bootjack.tables.shifts import column_shift
from bootjack.targets.predictions import Predictions

_MOST_ROWS = 50_000  # far more than it takes to see the least shift that matters


@dataclass(frozen=True)
class Tables:
    """The reference's table and tonight's."""

    store: Store
    reference: Manifest
    then: pd.DataFrame
    now: pd.DataFrame
    place: str = ""

    @cached_property
    def known(self) -> int:
        """Tonight's first rows that are the reference's own. Left in, they would hide what the others do."""
        start = self.now.iloc[: len(self.then)].reindex(columns=self.then.columns).reset_index(drop=True)
        return len(self.then) * start.equals(self.then.reset_index(drop=True))

    def chance(self, tests: int) -> Chance:
        if (group := self.reference.study.group) not in self.now:
            return Chance(FALSE_ALARM_RATE / tests)
        then, now = (_some(own[group]).value_counts().to_numpy() for own in (self.then, self.now.iloc[self.known :]))
        return Chance(FALSE_ALARM_RATE / tests, (group_worth(then), group_worth(now)))


def tables_of(store: Store, reference: Manifest, now: pd.DataFrame) -> Tables:
    return Tables(store, reference, _snapshot(store, reference, first_run(store, reference).snapshot), now)


def stored_tables(store: Store, reference: Manifest, tonight: RunManifest) -> list[Tables]:
    """The study's table, and then any new rows that it names."""
    pairs = [tables_of(store, reference, read_snapshot(store, str(tonight.snapshot)))]
    if getattr(tonight.study, "new", None) and (then := first_run(store, reference).new_snapshot):
        now = read_snapshot(store, str(tonight.new_snapshot))
        pairs.append(Tables(store, reference, _snapshot(store, reference, then), now, "in the new rows, "))
    return pairs


def column_drift(*pairs: Tables) -> list[Drift]:
    found = [drift for tables in pairs for drift in _column_drift(tables, len(pairs))]
    return [drift for _, drift in sorted(found, key=lambda pair: -pair[0])]


def prediction_drift(tables: Tables, predictions: Mapping[str, Predictions]) -> list[Drift]:
    """`predictions` are tonight's, by model. A replaced model is compared on all the rows, though none is new."""
    summary, members = tables.reference.summary, manifests_of(tables.store, tables.reference)
    if len(members) == 1:
        members = dict.fromkeys(predictions, next(iter(members.values())))
    known, messages = tables.known % len(tables.now), []
    chance = tables.chance(10 * len(members)) if tables.known < len(tables.now) else Chance(FALSE_ALARM_RATE / 10)
    for label, held in predictions.items():
        if label in members and (then := stored_predictions(tables.store, members[label])) is not None:
            shared = then.outputs & held.outputs
            name, old = _said(then, summary, shared)
            new = _said(held.of_rows(held.rows >= known), summary, shared)[1]
            if len(new) and (shift := column_shift(_some(old), _some(new), chance)):
                messages.append(f"{name}{f' by {label}' * (len(predictions) > 1)} {shift.words}")
    return [Drift(column=None, message="; ".join(messages))] if messages else []


def stored_predictions(store: Store, manifest: RunManifest) -> Predictions | None:
    read = getattr(command_named(manifest.summary.command), "stored_predictions", None)
    try:
        return read and read(store, manifest)
    except DamagedError as error:
        raise LostReferenceError(manifest.summary.run) from error


def _column_drift(tables: Tables, among: int) -> Iterator[tuple[float, Drift]]:
    summary, known = tables.reference.summary, tables.known
    if known == len(tables.now):
        return
    then, now = _some(tables.then), _some(tables.now.iloc[known:])
    names = [name for name in _watched(tables) if name in now and (name != summary.target or now[name].count())]
    chance, place = tables.chance(among * (len(names) + 1)), tables.place or "in the added rows, " * bool(known)
    for name in names:
        is_label = name == summary.target and summary.classes is not None
        if (shift := column_shift(then[name], now[name], chance, is_label)) is not None:
            yield shift.size, Drift(column=name, message=f"{place}{name} {shift.words}")


def _watched(tables: Tables) -> list[str]:
    """The columns that have a part in the result. Of predictions made elsewhere, any column may have."""
    study, used, given = tables.reference.study, set[str | None](), set[str]()
    for member in manifests_of(tables.store, tables.reference).values():
        (given if PREDICTIONS in member.identity else used).update(member.summary.features)
    used |= {study.target, study.roles().get("weight"), getattr(study, "by", None)}
    skipped = {*study.drop, *given, study.group, study.roles().get("time")}
    return [name for name in tables.then if (given or name in used) and name not in skipped]


def _said(held: Predictions, summary: Any, outputs: set[str]) -> tuple[str, pd.Series]:
    if summary.positive is not None and "scores" in outputs:
        kind = "predicted probability" if "probabilities" in outputs else "score"
        return f"the {kind} of {summary.positive}", pd.Series(held.scores(summary.classes.index(summary.positive)))
    said = pd.Series(held.predicted)
    return "the prediction", said.map(dict(enumerate(map(str, summary.classes)))) if summary.classes else said


def _snapshot(store: Store, reference: Manifest, path: str | None) -> pd.DataFrame:
    try:
        return read_snapshot(store, str(path))
    except DamagedError as error:
        raise LostReferenceError(reference.summary.run) from error


def _some(rows: Any) -> Any:
    return rows if len(rows) <= _MOST_ROWS else rows.sample(_MOST_ROWS, random_state=0)
