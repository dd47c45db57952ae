"""A study file, and how it is run each night."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import BaseModel, Field, FiniteFloat, field_validator

from bootjack.errors import InputError
from bootjack.studies.anchoring import anchored
from bootjack.studies.commands import command_named
from bootjack.studies.files import read_settings
from bootjack.studies.locations import store_location
from bootjack.studies.study import BaseStudy, build_study, validated

_IMPLIED_COMMANDS = frozendict(new="predict", holdout="predict", models="compare")
type _Drop = Annotated[FiniteFloat, Field(ge=0)]


class NightlyRules(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The `nightly` block of a study file."""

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
    study: BaseStudy  # with its paths and its store settled
    rules: NightlyRules


def read_nightly_study(file: str, **overrides: Any) -> NightlyStudy:
    path = Path(file).expanduser().absolute()
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"A nightly run needs a study file that ends in .yaml, not {path.name}.")
    settings = read_settings(path)
    if not isinstance(block := settings.pop("nightly", None) or {}, dict):
        raise InputError("nightly must hold keys and values, such as `cron: 0 2 * * *`.")
    rules = validated(NightlyRules, {str(key).replace("-", "_"): value for key, value in block.items()})
    kind = command_named(next((name for key, name in _IMPLIED_COMMANDS.items() if key in settings), "evaluate")).Study
    given = {key: value for key, value in overrides.items() if value is not None}
    settings = anchored(build_study(kind, settings), path.parent).model_dump() | given
    study = anchored(build_study(kind, settings | {"store": store_location(settings["store"])}), path.parent)
    if len(study.expanded()) > 1:
        raise InputError("A night is one run, so its study cannot sweep; write a study for each value.")
    return NightlyStudy(path.resolve(), rules.name or re.sub(r"^\W|[^\w. -]", "_", path.stem), study, rules)
