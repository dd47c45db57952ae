"""Building a study from flags and a YAML file."""

from importlib import resources
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from bootjack.errors import InputError
from bootjack.study import Study, anchored, build_study, store_location

_DEMOS = ["bootstrap.yaml", "jackknife.yaml"]
_PLURALS = {"metric": "metrics", "param": "params"}


def study_from(data: str, flags: dict[str, Any]) -> Study:
    """Paths in a study file are relative to the file; those in flags, to the working directory."""
    given = {key: list(v) if isinstance(v, tuple) else v for key, v in flags.items() if v not in (None, ())}
    if not flags.get("refresh"):
        given.pop("refresh", None)
    params = dict(_parameter(text) for text in given.pop("params", []))
    settings: dict[str, Any] = {"data": data}
    if data.lower().endswith((".yaml", ".yml")):
        path = Path(data).expanduser()
        settings = anchored(build_study(_read_settings(path)), path.parent).model_dump()
    settings |= given | {"params": settings.get("params", {}) | params}
    settings["store"] = store_location(settings.get("store"))
    return anchored(build_study(settings), Path.cwd())


def demo_studies(flags: dict[str, Any]) -> list[Study]:
    folder = resources.files("bootjack.examples.studies")
    return [study_from(str(folder / name), flags) for name in _DEMOS]


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = YAML(typ="safe", pure=True).load(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (OSError, YAMLError) as error:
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
        return name, None if value == "None" else YAML(typ="safe", pure=True).load(value)
    except YAMLError:
        raise InputError(f"Cannot read the value in --param {text}; quote it if it is text.") from None
