"""The keys that every study has. Each command adds its own."""

import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from bootjack.errors import InputError, unknown

GeneratorName = Literal["make_classification", "make_regression"]

GENERATED_TARGET = "target"
BASELINE = "baseline"
OBJECTS = "(Python objects)"  # as `data`
MODEL_NAMES = (
    "xgboost, random-forest, extra-trees, hist-gradient-boosting, lightgbm, linear, baseline, or package.module:Name."
)
_FIRST_KEYS = [
    "data",
    "target",
    "new",
    "holdout",
    "out",
    "model",
    "models",
    "prediction",
    "params",
    "grid",
    "metrics",
    "group",
    "method",
]


class UnquotedError(ValueError):
    """A value is refused that may hold a secret."""


class Generator(BaseModel):
    """A synthetic table from scikit-learn."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    generator: GeneratorName = Field(description="The scikit-learn function that makes the table.")
    params: dict[str, Any] = Field(default_factory=dict, description="Its arguments, such as n_samples.")

    def __str__(self) -> str:
        return self.generator


class Query(BaseModel, extra="forbid", frozen=True):
    """A table from a database."""

    sql: str = Field(description="A SELECT statement.")
    env: str = Field("DATABASE_URL", description="The environment variable that holds SQLAlchemy's address.")

    @field_validator("env", mode="before")
    @classmethod
    def _is_a_name(cls, value: Any) -> str:
        return variable_name(value)

    def __str__(self) -> str:
        return f"a query on {self.env}"


def variable_name(given: Any) -> str:
    """Anything else may be the secret itself, and so is not repeated."""
    if not (found := re.fullmatch(r"\$?\{?([A-Za-z_]\w*)\}?", str(given))):
        raise UnquotedError("give the name of an environment variable that holds the address, and never the address")
    return found[1]


def in_order(keys: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys([*(key for key in _FIRST_KEYS if key in keys), *keys]))


def _as_form(schema: dict[str, Any], study: Any) -> None:
    """Lays out the Prefect UI's form: first things first, and an empty box rather than a None to click away."""
    fields = schema["properties"]
    for name in study.unused_keys:
        del fields[name]
    for position, name in enumerate(in_order(fields)):
        fields[name]["position"] = position
        if fields[name].get("default", True) is None:
            del fields[name]["default"]


def _trimmed(value: Any) -> Any:
    """In the form, Enter adds a line to the box."""
    if isinstance(value, list):
        return [own for own in map(_trimmed, value) if not isinstance(own, str) or own]
    return value.strip("\r\n") if isinstance(value, str) else value


class BaseStudy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, json_schema_extra=_as_form)

    command: ClassVar[str]
    alternatives: ClassVar[tuple[set[str], ...]] = ({"group", "no_group"},)  # a flag for one replaces them all
    aliases: ClassVar[Mapping[str, str]] = frozendict()  # other spellings of keys
    unused_keys: ClassVar[frozenset[str]] = frozenset()  # of those below, which then have no flag
    respells_features: ClassVar[bool] = True  # a label that differs only in case or spaces takes the usual spelling
    source_keys: ClassVar[tuple[str, ...]] = ("data",)
    output_keys: ClassVar[tuple[str, ...]] = ("report",)

    data: str | Generator | Query = Field(
        description="The table: a file's path, a folder or glob, an s3:// address, or package.module:function; or a "
        "study file. Relative paths start from the folder where bootjack serve was started, or that was deployed from."
    )
    target: str | None = Field(
        None, description="The column to predict, by name or position. Needed unless the data are generated."
    )
    task: Literal["classification", "regression"] | None = Field(
        None, description="Whether the target is a class or a number. Inferred when left empty."
    )
    positive: str | None = Field(None, description="The positive class. Default: the last in sorted order.")
    metrics: list[str] = Field(
        default_factory=list,
        description="Such as accuracy, roc_auc or rmse; any scorer name of scikit-learn; or package.module:function. "
        "Default: by task.",
    )
    level: float = Field(0.95, gt=0, lt=1, description="The confidence level of intervals.")
    group: str | None = Field(None, description="A column whose rows stay together, such as a patient ID.")
    no_group: bool = Field(False, description="Treat rows as independent, though a column looks like a subject's ID.")
    duplicates: Literal["auto", "together", "apart"] = Field(
        "auto", description="Whether equal rows stay on one side of a split. auto: if they are too many for chance."
    )
    drop: list[str] = Field(default_factory=list, description="Columns that are not features.")
    keep: list[str] = Field(default_factory=list, description="Columns to use as they are, though they look like IDs.")
    header: int | None = Field(
        None, ge=0, description="The line that has the column names; 0 for none. Default: found."
    )
    sheet: str | None = Field(None, description="The workbook's sheet. Default: the one that has the target.")
    decimal: Literal["point", "comma"] | None = Field(
        None, description="Needed only if numbers such as 1,234 leave it open."
    )
    dates: Literal["day-first", "month-first", "year-first"] | None = Field(
        None, description="Needed only if dates such as 01/02/2024 leave it open."
    )
    report: str | None = Field(None, description="An .html file to write the report to.")
    seed: int = Field(0, ge=0, lt=2**32, description="Fixes the resamples and the model's randomness.")
    jobs: int = Field(-1, description="Fits that run side by side; -1 uses every core.")
    batch_size: int | None = Field(None, ge=1, description="Resamples per Prefect task. Default: by speed.")
    timeout: float | None = Field(None, gt=0, le=1e6, description="Seconds after which a fit is stopped, and fails.")
    dask: str | None = Field(None, description="A Dask scheduler to run the fits, such as tcp://host:8786, or off.")
    store: str | None = Field(None, description="A folder or s3:// address. Default: BOOTJACK_STORE or .bootjack.")
    refresh: bool = Field(False, description="Fit again even where the store has the fit.")
    refit: bool = Field(False, description="Train copies of the model anew, though it is already fitted.")
    python_path: list[str] = Field(
        default_factory=list, description="Folders that hold your own model, loader or metric modules."
    )

    def roles(self) -> dict[str, str]:
        """Role -> column, for the columns that describe rows but are not features."""
        return {} if self.group is None else {"group": self.group}

    @property
    def origin(self) -> str:
        """What a list of runs knows it by."""
        return str(self.data or next(iter(self.sources()), ""))

    def models_fitted(self) -> list[str]:
        """By their names or import paths."""
        return []

    def sources(self) -> list[str]:
        """The files, addresses and loaders that it reads."""
        return [source for key in self.source_keys if isinstance(source := getattr(self, key), str)]

    def with_paths(self, anchor: Callable[[str], str]) -> Self:
        """With any paths anchored that are not a whole key."""
        return self

    def expanded(self) -> list[Self]:
        """The studies to make a job for."""
        return [self]

    def check(self) -> None:
        """Refuses keys that cannot go together, once they are all known."""

    @classmethod
    def from_file(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """Those of a study file's settings that are for this command."""
        return settings

    @classmethod
    def with_flags(cls, settings: dict[str, Any], flags: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
        """A study file's settings, overridden by the flags and the values of --param."""
        return cls.overridden(settings, flags)

    @classmethod
    def overridden(cls, settings: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        replaced = {key for keys in cls.alternatives if keys & given.keys() for key in keys}
        return {key: value for key, value in settings.items() if key not in replaced} | given

    @field_validator("metrics", "drop", "keep", "python_path", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int) else value

    @field_validator("positive", mode="before")
    @classmethod
    def _label_as_text(cls, value: Any) -> str | None:
        return None if value is None else str(value)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_not_given(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        trimmed = {cls.aliases.get(key, key): _trimmed(value) for key, value in given.items()}
        return {key: value for key, value in trimmed.items() if not isinstance(value, str) or value}

    @field_validator("dask")
    @classmethod
    def _off_is_none(cls, value: str | None) -> str | None:
        return None if value == "off" else value

    @field_validator("jobs")
    @classmethod
    def _some_jobs(cls, value: int) -> int:
        if value == 0:
            raise ValueError("use a positive number, or -1 for every core")
        return value


class TunedOn(BaseModel, extra="forbid", frozen=True):
    """Where a study's parameters were chosen."""

    run: str
    snapshot: str
    honest: str  # the figure that allows for the choice, in words


class OneModelStudy(BaseStudy):
    unused_keys = frozenset(["tuned_on"])

    tuned_on: TunedOn | None = None
    model: str = Field("xgboost", description=MODEL_NAMES)
    params: dict[str, Any] = Field(
        default_factory=dict, description='Its parameters as JSON, such as {"max_depth": 3}.'
    )

    def models_fitted(self) -> list[str]:
        return [self.model]

    @classmethod
    def with_flags(cls, settings: dict[str, Any], flags: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
        return super().with_flags(settings, flags | {"params": settings.get("params", {}) | params}, params)


def build_study[S: BaseStudy](kind: type[S], settings: Mapping[str, Any]) -> S:
    """A validated study; a setting of None takes its default."""
    settings = {key: value for key, value in settings.items() if value is not None}
    data = settings.get("data")
    if isinstance(data, Mapping):
        settings["data"] = validated(Generator if {"generator", "params"} & data.keys() else Query, data)
    elif data in get_args(GeneratorName):
        settings["data"] = validated(Generator, {"generator": data})
    return validated(kind, settings)


def validated(model: type[BaseModel], settings: Mapping[str, Any]) -> Any:
    for key in settings:
        if key not in model.model_fields and key not in getattr(model, "aliases", ()):
            raise unknown("study key", key, model.model_fields)
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][-1 if problem["type"] == "missing" else 0])
        if problem["type"] == "missing":
            raise InputError(f"The study does not give {key!r}.") from None
        if problem["type"] == "literal_error":
            raise unknown(key, problem["input"], _choices(model.model_fields[key].annotation)) from None
        rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        given = "That" if isinstance(problem.get("ctx", {}).get("error"), UnquotedError) else repr(problem["input"])
        raise InputError(f"{given} is not a valid {key!r}: {rule}.") from None


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [choice for part in get_args(annotation) for choice in _choices(part)]
