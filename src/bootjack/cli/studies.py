"""Building a study from flags and a YAML file."""

from importlib import resources
from pathlib import Path
from typing import Any

from bootjack.errors import InputError, unknown
from bootjack.study import AnyStudy, ComparisonStudy, PredictionStudy, S, Study, anchored, build_study, store_location
from bootjack.yaml_text import UNREADABLE, from_yaml

_DEMOS: dict[str, Any] = {"bootstrap.yaml": Study, "jackknife.yaml": Study, "forest.yaml": PredictionStudy}
_PLURALS = {"metric": "metrics", "param": "params"}


def study_from(kind: type[S], data: str, flags: dict[str, Any]) -> S:
    """Paths in a study file are relative to the file; those in flags, to the working directory."""
    given = {key: list(v) if isinstance(v, tuple) else v for key, v in flags.items() if v not in (None, ())}
    if not flags.get("refresh"):
        given.pop("refresh", None)
    params = dict(_parameter(text) for text in given.pop("params", []))
    if "sweep" in given:
        name, _, values = flags["sweep"].partition("=")
        given["sweep"] = {name.strip(): [_parameter(f"{name}={value}")[1] for value in values.split(",") if value]}
    settings: dict[str, Any] = {"data": data}
    if data.lower().endswith((".yaml", ".yml")):
        path = Path(data).expanduser()
        settings = anchored(build_study(kind, _read_settings(path)), path.parent).model_dump()
    if given.keys() & {"new", "holdout"}:
        settings |= {"new": None, "holdout": None}  # either flag replaces the study's choice of rows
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


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = from_yaml(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (OSError, *UNREADABLE) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else " ".join(str(error).split())
        raise InputError(f"Cannot read the study {path} ({cause}).") from error
    if not isinstance(settings, dict):
        raise InputError(f"The study {path} must hold keys and values, such as `target: price`.")
    named = {_PLURALS.get(str(key), str(key).replace("-", "_")): value for key, value in settings.items()}
    if isinstance(named.get("params"), dict):
        named["params"] = {name: None if value == "None" else value for name, value in named["params"].items()}
    return named


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name:
        raise InputError(f"--param takes KEY=VALUE, not {text!r}.")
    try:
        return name, None if value == "None" else from_yaml(value)
    except UNREADABLE:
        raise InputError(f"Cannot read the value in --param {text}; quote it if it is text.") from None
