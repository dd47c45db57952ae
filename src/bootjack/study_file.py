"""Study files: a study's keys in YAML, and how it is run each night."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator

from bootjack.anchoring import anchored
from bootjack.errors import InputError
from bootjack.locations import store_location
from bootjack.study import AnyStudy, ComparisonStudy, PredictionStudy, S, Study, build_study, validated
from bootjack.yaml_text import UNREADABLE, from_yaml

_PLURALS = {"metric": "metrics", "param": "params"}
_Drop = Annotated[FiniteFloat, Field(ge=0)]


class NightlyRules(BaseModel):
    """The `nightly` block of a study file."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str | None = Field(None, pattern=r"^\w[\w. -]{0,98}$")
    cron: str = "0 2 * * *"  # checked in launch.schedules, since it takes Prefect
    timezone: str | None = None
    min_drop: _Drop | dict[str, _Drop] = 0.0
    floors: dict[str, FiniteFloat] = {}
    keep: int | None = Field(None, ge=1)

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, value: str | None) -> str | None:
        if value is not None and value not in available_timezones():
            raise ValueError("use a name such as Europe/Paris")
        return value


@dataclass(frozen=True)
class NightlyStudy:
    file: Path
    name: str
    study: AnyStudy  # with its paths and its store settled
    rules: NightlyRules


def read_study_file(kind: type[S], path: Path) -> S:
    """Its paths are relative to the file."""
    settings = _read_settings(path)
    settings.pop("nightly", None)
    return anchored(build_study(kind, settings), path.parent)


def read_nightly_study(file: str, **overrides: Any) -> NightlyStudy:
    """The study's keys say which kind it is."""
    path = Path(file).expanduser().absolute()
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"A nightly run needs a study file that ends in .yaml, not {path.name}.")
    settings = _read_settings(path)
    if not isinstance(block := settings.pop("nightly", None) or {}, dict):
        raise InputError("nightly must hold keys and values, such as `cron: 0 2 * * *`.")
    rules = validated(NightlyRules, {str(key).replace("-", "_"): value for key, value in block.items()})
    kind: Any = ComparisonStudy if "models" in settings else Study
    kind = PredictionStudy if settings.keys() & {"new", "holdout"} else kind
    given = {key: value for key, value in overrides.items() if value is not None}
    settings = anchored(build_study(kind, settings), path.parent).model_dump() | given
    study = anchored(build_study(kind, settings | {"store": store_location(settings["store"])}), path.parent)
    if len(study.expanded()) > 1:
        raise InputError("A night is one run, so its study cannot sweep; write a study for each value.")
    return NightlyStudy(path.resolve(), rules.name or re.sub(r"^\W|[^\w. -]", "_", path.stem), study, rules)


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
