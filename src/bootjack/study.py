"""The study: all that defines an evaluation, whether it came from flags, YAML, Python or the Prefect UI."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from bootjack.errors import InputError, unknown
from bootjack.limits import MAX_RESAMPLES

Method = Literal["auto", "bootstrap", "conservative-z", "jackknife", "kfold", "repeated-kfold", "rolling", "subsample"]
VarianceMethod = Literal["auto", "ij", "ij-u", "j", "j-u", "mean-u"]
GeneratorName = Literal["make_classification", "make_regression"]

GENERATED_TARGET = "target"
BASELINE = "baseline"
_FORM_ORDER = ["data", "target", "new", "holdout", "out", "model", "models", "params", "metrics", "group", "method"]
_MODELS = "xgboost, random-forest, extra-trees, hist-gradient-boosting, linear, baseline, or package.module:Name."


class Generator(BaseModel):
    """A synthetic table from scikit-learn."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    generator: GeneratorName = Field(description="The scikit-learn function that makes the table.")
    params: dict[str, Any] = Field(default_factory=dict, description="Its arguments, such as n_samples.")


def _as_form(schema: dict[str, Any]) -> None:
    """Lays out the Prefect UI's form: first things first, and an empty box rather than a None to click away."""
    fields = schema["properties"]
    for position, name in enumerate(dict.fromkeys([*(name for name in _FORM_ORDER if name in fields), *fields])):
        fields[name]["position"] = position
        if fields[name].get("default", True) is None:
            del fields[name]["default"]


class BaseStudy(BaseModel):
    """The keys that every kind of study has."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, json_schema_extra=_as_form)

    data: str | Generator = Field(
        description="The table: a file's path, an s3:// address, or package.module:function returning a DataFrame."
    )
    target: str | None = Field(
        None, description="The column to predict, by name or position. Needed unless the data are generated."
    )
    task: Literal["classification", "regression"] | None = Field(
        None, description="Whether the target is a class or a number. Inferred when left empty."
    )
    positive: str | None = Field(None, description="The positive class. Default: the last in sorted order.")
    resamples: int | None = Field(
        None,
        ge=2,
        le=MAX_RESAMPLES,
        description="Default: 30 for auto, 25 for subsample, 100 for bootstrap; predict has 500 trees or 100 models.",
    )
    metrics: list[str] = Field(
        default_factory=list,
        description="Such as accuracy, roc_auc, log_loss, rmse, or package.module:function. Default: by task.",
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
    dask: str | None = Field(None, description="A Dask scheduler to run the fits, such as tcp://host:8786.")
    store: str | None = Field(None, description="A folder or s3:// address. Default: BOOTJACK_STORE or .bootjack.")
    refresh: bool = Field(False, description="Fit again even where the store has the fit.")
    refit: bool = Field(False, description="Train copies of the model anew, though it is already fitted.")
    python_path: list[str] = Field(
        default_factory=list, description="Folders that hold your own model, loader or metric modules."
    )

    def roles(self) -> dict[str, str]:
        """Role -> column, for the columns that describe rows but are not features."""
        return {} if self.group is None else {"group": self.group}

    def expanded(self) -> list[Self]:
        """The studies to make a run for."""
        return [self]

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
        return {key: v for key, v in given.items() if not isinstance(v, str) or v} if isinstance(given, dict) else given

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


class OneModelStudy(BaseStudy):
    model: str = Field("xgboost", description=_MODELS)
    params: dict[str, Any] = Field(
        default_factory=dict, description='Its parameters as JSON, such as {"max_depth": 3}.'
    )


class ResamplingStudy(BaseStudy):
    method: Method = Field("auto", description="How rows are held out. auto has the best-tested interval.")
    folds: int | None = Field(None, ge=2, le=MAX_RESAMPLES, description="Default: 10 for kfold, 5 for rolling.")
    weight: str | None = Field(None, description="A column of row weights, for the fits and the metrics.")
    time: str | None = Field(None, description="A column of dates or numbers. No fit then trains on the future.")
    by: str | None = Field(None, description="A column whose subgroups each get the metrics too.")

    def roles(self) -> dict[str, str]:
        return super().roles() | {role: name for role in ("weight", "time") if (name := getattr(self, role))}


class Study(ResamplingStudy, OneModelStudy):
    """What to evaluate, and how."""

    precision: float | None = Field(
        None, gt=0, description="In place of resamples: add them until the Monte Carlo error is below this."
    )


class Contender(BaseModel):
    """One model of a comparison."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = Field(description=_MODELS)
    params: dict[str, Any] = Field(default_factory=dict, description="Its parameters.")


class ComparisonStudy(ResamplingStudy):
    """Models to compare on the same resamples. A no-skill baseline joins them."""

    models: dict[str, Contender] = Field(
        min_length=1, description='JSON, such as {"a": {"model": "linear"}, "b": {"model": "xgboost"}}.'
    )

    @field_validator("models", mode="before")
    @classmethod
    def _names_are_models(cls, value: Any) -> Any:
        if isinstance(value, list):
            value = {f"{name} ({n + 1})" if name in value[:n] else str(name): name for n, name in enumerate(value)}
        if not isinstance(value, dict):
            return value
        for spec in value.values():
            for key in spec if isinstance(spec, dict) else []:
                if key not in Contender.model_fields:
                    raise ValueError(f"a model has the keys model and params, not {key!r}")
        return {label: {"model": spec} if isinstance(spec, str) else spec for label, spec in value.items()}

    def evaluations(self) -> dict[str, Study]:
        """By label, with the baseline last."""
        shared = {name: getattr(self, name) for name in ResamplingStudy.model_fields}
        models = with_baseline(self.models, Contender(model=BASELINE))
        return {label: Study(**shared, model=spec.model, params=spec.params) for label, spec in models.items()}


class PredictionStudy(OneModelStudy):
    """What to predict, with a standard error for each row."""

    model: str = Field("random-forest", description=f"A forest, or any other model to bag: {_MODELS}")
    new: str | None = Field(None, description="The rows to predict: a file, or package.module:function.")
    holdout: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="In place of new: a share, or number, of the table's own rows."
    )
    out: str | None = Field(None, description="The .csv or .parquet file to write.")
    variance: VarianceMethod = Field("auto", description="How the variance is estimated. auto is never negative.")
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default_factory=dict, max_length=1, description="One parameter, and the values to make a run for."
    )

    def expanded(self) -> list[Self]:
        """A study for each value of the sweep, each with an output file of its own."""
        studies = []
        for name, values in self.sweep.items():
            for value in values:
                label = re.sub(r"[^\w.=-]+", "_", f"{name}={value}")
                changes: dict[str, Any] = {"params": self.params | {name: value}, "sweep": {}}
                for key in ("out", "report"):
                    if (file := getattr(self, key)) is not None:
                        changes[key] = str(Path(file).with_stem(f"{Path(file).stem}-{label}"))
                studies.append(self.model_copy(update=changes))
        return studies or [self]


AnyStudy = Study | PredictionStudy | ComparisonStudy
S = TypeVar("S", bound=BaseStudy)


def with_baseline(models: Mapping[str, Any], default: Any) -> dict[str, Any]:
    """The baseline comes last. A model that has its label takes its place."""
    others = {label: model for label, model in models.items() if label != BASELINE}
    return others | {BASELINE: models.get(BASELINE, default)}


def build_study[S: BaseStudy](kind: type[S], settings: Mapping[str, Any]) -> S:
    """A validated study; a setting of None takes its default."""
    settings = {key: value for key, value in settings.items() if value is not None}
    data = settings.get("data")
    if isinstance(data, Mapping):
        settings["data"] = validated(Generator, data)
    elif data in get_args(GeneratorName):
        settings["data"] = validated(Generator, {"generator": data})
    return validated(kind, settings)


def validated(model: type[BaseModel], settings: Mapping[str, Any]) -> Any:
    for key in settings:
        if key not in model.model_fields:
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
        raise InputError(f"{problem['input']!r} is not a valid {key!r}: {rule}.") from None


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def is_import_path(text: str) -> bool:
    """Whether `text` has the form package.module:name."""
    module, colon, name = text.partition(":")
    return bool(colon) and all(part.isidentifier() for part in [*module.split("."), *name.split(".")])
