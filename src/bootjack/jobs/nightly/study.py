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
from bootjack.studies.files import is_study_file, read_settings
from bootjack.studies.locations import absolute, store_location
from bootjack.studies.study import BaseStudy, UnquotedError, build_study, validated, variable_name

_IMPLIED_COMMANDS = frozendict(
    new="predict", holdout="predict", prediction="score", models="compare", grid="tune", draws="tune"
)
type _Drop = Annotated[FiniteFloat, Field(ge=0)]


class Address(BaseModel, frozen=True):
    """Where the addresses for notices are kept."""

    env: str | None = None
    secret: str | None = None  # a Secret block of Prefect's

    def __str__(self) -> str:
        return f"the environment variable {self.env}" if self.env else f"the Prefect secret {self.secret}"


class NightlyRules(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The `nightly` block of a study file."""

    name: str | None = Field(None, pattern=r"^\w[\w. -]{0,98}$")
    cron: str = "0 2 * * *"  # checked in launch.schedules, since it takes Prefect
    timezone: str | None = None
    min_drop: _Drop | dict[str, _Drop] = 0.0
    floors: dict[str, FiniteFloat] = {}
    keep: int | None = Field(None, ge=1)
    notify: Address | None = None

    @property
    def needs_server(self) -> bool:
        return bool(self.notify and self.notify.secret)

    @field_validator("notify", mode="before")
    @classmethod
    def _is_a_name(cls, value: Any) -> Address | None:
        match {key: name for key, name in value.items() if name} if isinstance(value, dict) else value:
            case None:
                return None
            case {"secret": str(name), **rest} if not rest and re.fullmatch("[a-z0-9-]+", name):
                return Address(secret=name)
            case {"env": name, **rest} if not rest:
                return Address(env=variable_name(name))
            case str(name):
                return Address(env=variable_name(name))
        raise UnquotedError("write {env: NAME} for an environment variable, or {secret: name} for a Prefect secret")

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


def read_rules(file: str) -> tuple[str, NightlyRules, str]:
    """With the study's name and its store. Its other keys are not looked at."""
    path = Path(file).expanduser().absolute()
    if not is_study_file(path.name):
        raise InputError(f"A nightly run needs a study file that ends in .yaml, not {path.name}.")
    settings = read_settings(path)
    if not isinstance(block := settings.get("nightly") or {}, dict):
        raise InputError("nightly must hold keys and values, such as `cron: 0 2 * * *`.")
    rules = validated(NightlyRules, {str(key).replace("-", "_"): value for key, value in block.items()})
    store = store_location(absolute(str(settings["store"]), path.parent) if settings.get("store") else None)
    return rules.name or re.sub(r"^\W|[^\w. -]", "_", path.stem), rules, store


def read_nightly_study(file: str, **overrides: Any) -> NightlyStudy:
    (name, rules, _), path = read_rules(file), Path(file).expanduser().absolute()
    settings = {key: value for key, value in read_settings(path).items() if key != "nightly"}
    implied = next((command for key, command in _IMPLIED_COMMANDS.items() if key in settings), "evaluate")
    if (kind := getattr(command_named(str(settings.pop("command", implied))), "Study", None)) is None:
        raise InputError("`command` names what each night runs, such as evaluate or score.")
    given = {key: value for key, value in overrides.items() if value is not None}
    settings = anchored(build_study(kind, kind.from_file(settings)), path.parent).model_dump() | given
    study = anchored(build_study(kind, settings | {"store": store_location(settings["store"])}), path.parent)
    if len(study.expanded()) > 1:
        raise InputError("A night is one run, so its study cannot sweep; write a study for each value.")
    return NightlyStudy(path.resolve(), name, study, rules)
