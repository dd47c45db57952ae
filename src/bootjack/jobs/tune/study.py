"""The keys of a tuning."""

from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from bootjack.errors import InputError
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.limits import MAX_CANDIDATES
from bootjack.options import option
from bootjack.studies.files import is_study_file
from bootjack.studies.yaml_text import none_as_null, parameter_values


class TuningStudy(EvaluationStudy):
    """Find a model's best parameters, and how well it then does, allowing for that choice."""

    command = "tune"
    unused_keys = EvaluationStudy.unused_keys | {"method", "resamples", "precision", "importance"}
    output_keys = ("save", "out", "report")

    grid: dict[str, Any] | list[dict[str, Any]] = Field(
        default_factory=dict,
        description='Each parameter\'s values, or its range: {"max_depth": [2, 4], "learning_rate": "0.01..0.3"}. '
        "Default: a space that suits the model.",
    )
    draws: int | None = Field(
        None, ge=1, le=MAX_CANDIDATES, description="Random settings to try. Default: 20 of ranges, or the whole grid."
    )
    folds: int | None = Field(None, ge=2, le=100, description="Default: 5.")
    save: str | None = Field(None, description="A .joblib file for the tuned model, or XGBoost's .json or .ubj.")
    out: str | None = Field(None, description="A .yaml file for the tuned study. Default: in the store.")

    @field_validator("grid", mode="before")
    @classmethod
    def _as_lists(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [cls._as_lists(own) for own in value]
        if not hasattr(value, "items"):
            return value
        return {name: _listed(own) for name, own in value.items()}

    @classmethod
    def with_flags(cls, settings: dict[str, Any], flags: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
        if "grid" in flags:
            earlier = settings.get("grid", {})
            flags = flags | {
                "grid": (earlier if isinstance(earlier, dict) else {})
                | dict(parameter_values("grid", text) for text in flags["grid"])
            }
        return super().with_flags(settings, flags, params)

    def check(self) -> None:
        for key in sorted(self.unused_keys):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise InputError(f"tune does not take {option(key)}.")
        if self.out is not None and not is_study_file(self.out):
            raise InputError(f"Give {option('out')} a file that ends in .yaml, not {Path(self.out).name!r}.")
        if self.save in self.sources():
            raise InputError(f"That would overwrite the input {self.save}; give {option('save')} another name.")


def _listed(values: Any) -> Any:
    """A range or a distribution stays as it is. NumPy's numbers become plain ones, which a study can hold."""
    if hasattr(values, "rvs") or (isinstance(values, str) and ".." in values):
        return values
    if isinstance(values, str | dict) or not hasattr(values, "__len__"):
        return [values]
    return [own.item() if getattr(own, "ndim", 1) == 0 else none_as_null(own) for own in values]
