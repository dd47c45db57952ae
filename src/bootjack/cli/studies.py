"""Building a study from flags and a YAML file."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from bootjack.anchoring import anchored
from bootjack.errors import InputError, unknown
from bootjack.locations import store_location
from bootjack.study import AnyStudy, ComparisonStudy, PredictionStudy, S, Study, build_study
from bootjack.study_file import NightlyStudy, read_nightly_study, read_study_file
from bootjack.yaml_text import UNREADABLE, TooLargeError, from_yaml

_DEMOS: dict[str, Any] = {"bootstrap.yaml": Study, "jackknife.yaml": Study, "forest.yaml": PredictionStudy}


def study_from(kind: type[S], data: str, flags: dict[str, Any]) -> S:
    """Paths in a study file are relative to the file; those in flags, to the working directory."""
    given = {key: list(v) if isinstance(v, tuple) else v for key, v in flags.items() if v not in (None, ())}
    given = {key: value for key, value in given.items() if value is not False}  # an absent flag leaves the study's
    params = dict(_parameter(text) for text in given.pop("params", []))
    if "sweep" in given:
        name, _, values = flags["sweep"].partition("=")
        given["sweep"] = {name.strip(): [_parameter(f"{name}={value}")[1] for value in values.split(",") if value]}
    settings: dict[str, Any] = {"data": data}
    if data.lower().endswith((".yaml", ".yml")):
        settings = read_study_file(kind, Path(data).expanduser()).model_dump()
    if given.keys() & {"new", "holdout"}:
        settings |= {"new": None, "holdout": None}  # either flag replaces the study's choice of rows
    if given.keys() & {"group", "no_group"}:
        settings |= {"group": None, "no_group": False}
    if "precision" in given or "resamples" in given:
        settings = {key: value for key, value in settings.items() if key not in ("precision", "resamples")}
    if kind is ComparisonStudy:
        given["models"] = _contenders(given.get("models"), settings.get("models", {}), params)
    else:
        given["params"] = settings.get("params", {}) | params
    settings |= given
    settings["store"] = store_location(settings.get("store"))
    return anchored(build_study(kind, settings), Path.cwd())


def demo_studies(flags: dict[str, Any]) -> list[AnyStudy]:
    folder = resources.files("bootjack.examples") / "studies"
    return [study_from(kind, str(folder / name), flags) for name, kind in _DEMOS.items()]


def nightly_studies(files: Sequence[str]) -> list[NightlyStudy]:
    studies: dict[str, NightlyStudy] = {}
    for study in map(read_nightly_study, files):
        if (other := studies.setdefault(study.name, study)).file != study.file:
            raise InputError(
                f"{other.file} and {study.file} are both called {study.name!r}; set a name under `nightly`."
            )
    return list(studies.values())


def _contenders(flags: list[str] | None, of_study: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """--model [LABEL=]NAME replaces the study's models, and --param LABEL:KEY=VALUE adds to one's parameters."""
    models = {} if flags else of_study
    for flag in flags or []:
        label, _, name = flag.rpartition("=")
        label = label or name
        models[f"{label} ({len(models) + 1})" if label in models else label] = {"model": name, "params": {}}
    if not models:
        raise InputError("Name the models to compare, each with its own --model.")
    for key, value in params.items():
        label, _, name = key.rpartition(":")
        if not label:
            raise InputError(f"Say which model the parameter is for, as in --param {next(iter(models))}:{key}=...")
        if label not in models:
            raise unknown("model label", label, models)
        models[label]["params"][name] = value
    return models


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name:
        raise InputError(f"--param takes KEY=VALUE, not {text!r}.")
    try:
        return name, None if value == "None" else from_yaml(value)
    except TooLargeError as error:
        raise InputError(f"Cannot read the value of --param {name}: {error}.") from None
    except UNREADABLE:
        raise InputError(f"Cannot read the value in --param {text}; quote it if it is text.") from None
