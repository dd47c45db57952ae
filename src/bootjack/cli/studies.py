"""Building a study from flags and a YAML file."""

from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from bootjack.errors import InputError
from bootjack.jobs.nightly.study import NightlyStudy, read_nightly_study
from bootjack.store.local import output_file
from bootjack.studies.anchoring import anchored
from bootjack.studies.commands import command_named
from bootjack.studies.files import is_study_file, read_study_file
from bootjack.studies.locations import store_location
from bootjack.studies.study import BaseStudy, build_study
from bootjack.studies.yaml_text import parameter

DEMOS = {
    "the bootstrap": ("evaluate", "bootstrap.yaml"),
    "the jackknife": ("evaluate", "jackknife.yaml"),
    "a standard error for each prediction": ("predict", "forest.yaml"),
}


def study_from(command: str, data: str | None, flags: dict[str, Any]) -> BaseStudy:
    """Paths in a study file are relative to the file; those in flags, to the working directory."""
    given = {key: list(v) if isinstance(v, tuple) else v for key, v in flags.items() if v not in (None, ())}
    given = {key: value for key, value in given.items() if value is not False}  # an absent flag leaves the study's
    kind, settings, params = command_named(command).Study, {"data": data}, dict(map(parameter, given.pop("params", [])))
    if data is not None and is_study_file(data):
        settings = read_study_file(kind, Path(data).expanduser()).model_dump()
    elif data is None and kind.model_fields["data"].is_required():
        raise InputError(f"Name the table, as in: bootjack {command} data.csv --target COLUMN")
    settings = kind.with_flags(settings, given, params)
    return anchored(build_study(kind, settings | {"store": store_location(settings.get("store"))}), Path.cwd())


def demo_studies(flags: dict[str, Any]) -> list[BaseStudy]:
    folder = resources.files("bootjack.examples") / "studies"
    return [study_from(command, str(folder / file), flags) for command, file in DEMOS.values()]


def copy_examples(folder: Path) -> Iterator[str]:
    """A line on each file."""
    source = Path(str(resources.files("bootjack.examples")))
    for file in [*sorted(source.glob("*.csv")), *sorted(source.glob("studies/*.yaml")), source / "README.md"]:
        # Under its own name, the credits could be taken for the user's README.
        copy = folder / ("example-credits.md" if file.suffix == ".md" else file.relative_to(source))
        if is_new := not copy.exists():
            with output_file(copy) as stream:
                stream.write(file.read_bytes())
        yield f"Wrote {copy}" if is_new else f"Left {copy} as it is"


def nightly_studies(files: Sequence[str]) -> list[NightlyStudy]:
    studies: dict[str, NightlyStudy] = {}
    for study in map(read_nightly_study, files):
        if (other := studies.setdefault(study.name, study)).file != study.file:
            raise InputError(
                f"{other.file} and {study.file} are both called {study.name!r}; set a name under `nightly`."
            )
    return list(studies.values())
