"""The lines that every account of a run shares."""

from bootjack.errors import counted
from bootjack.records import (
    Note,
    Setup,
)

ROUTES = {"in-process": "in this process", "prefect": "as a Prefect flow"}


def setup_lines(setup: Setup) -> list[str]:
    if setup.classes is None:
        outcome = "a number"
    elif setup.task == "binary":
        outcome = f"2 classes; positive is {setup.positive}"
    else:
        outcome = f"{len(setup.classes)} classes"
    rows = counted(setup.rows, "row") + (f" in {setup.groups:,} groups" if setup.groups else "")
    new_rows = getattr(setup, "new_rows", None)
    return [
        f"{setup.model} predicting {setup.target} ({outcome}) from {counted(len(setup.features), 'feature')}.",
        f"{rows}; {scheme_text(setup)}" + (f"; {counted(new_rows, 'new row')}." if new_rows else "."),
    ]


def scheme_text(setup: Setup) -> str:
    unit = "group" if setup.groups else "row"
    if getattr(setup, "new_rows", None):
        members = counted(setup.resamples, getattr(setup, "members", "members").removesuffix("s"))
        return f"{members}, each on a bootstrap resample of the {unit}s"
    return {
        "subsample": f"{setup.resamples:,} random 90/10 splits of the {unit}s",
        "bootstrap": f"{setup.resamples:,} bootstrap resamples of the {unit}s, scored out of bag",
        "repeated-kfold": f"{setup.resamples:,} folds of repeated cross-validation over the {unit}s",
        "conservative-z": f"{setup.resamples:,} random splits of the {unit}s and of their halves",
        "rolling": f"{setup.resamples:,} periods, each predicted from the time before it",
        "kfold": f"{setup.resamples:,}-fold cross-validation over the {unit}s",
        "jackknife": f"the jackknife, leaving out each {unit} in turn",
    }[setup.method]


def note_lines(notes: list[Note]) -> list[str]:
    return [f"Note: {note.message}" for note in notes]
