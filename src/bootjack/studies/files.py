"""Study files: a study's keys in YAML."""

from pathlib import Path
from typing import Any

from bootjack.errors import InputError
from bootjack.studies.anchoring import anchored
from bootjack.studies.study import BaseStudy, build_study
from bootjack.studies.yaml_text import UNREADABLE, from_yaml, none_as_null

_PLURALS = {"metric": "metrics", "param": "params"}


def read_study_file[S: BaseStudy](kind: type[S], path: Path) -> S:
    """Its paths are relative to the file."""
    settings = read_settings(path)
    settings.pop("nightly", None)
    if (command := settings.pop("command", kind.command)) != kind.command:
        raise InputError(f"{path.name} is a study for {command}; run it with bootjack {command}.")
    return anchored(build_study(kind, kind.from_file(settings)), path.parent)


def with_study_file[S: BaseStudy](study: S) -> S:
    """If its data are a study file, that study, with whatever this one sets to other than the default."""
    if not is_study_file(str(study.data)):
        return study
    kind, given = type(study), study.model_dump(exclude={"data"}, exclude_defaults=True)
    settings = read_study_file(kind, Path(str(study.data)).expanduser().absolute()).model_dump()
    given |= {"params": settings["params"] | given["params"]} if "params" in given else {}
    return build_study(kind, kind.overridden(settings, given))


def is_study_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def read_settings(path: Path) -> dict[str, Any]:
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
        named["params"] = {name: none_as_null(value) for name, value in named["params"].items()}
    return named
