"""The keys of a comparison."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, field_validator

from bootjack.errors import InputError, unknown
from bootjack.jobs.evaluate.study import EvaluationStudy, ResamplingStudy
from bootjack.options import option
from bootjack.studies.study import BASELINE, MODEL_NAMES, BaseStudy


class Contender(BaseModel, extra="forbid", frozen=True):
    """One model of a comparison."""

    model: str = Field(description=MODEL_NAMES)
    params: dict[str, Any] = Field(default_factory=dict, description="Its parameters.")


class GatedStudy(BaseStudy):
    fail_if_worse: str | None = Field(
        None, description="A model's label. Fail if it is worse than another on the first metric, or that is unknown."
    )
    margin: float | None = Field(
        None, ge=0, allow_inf_nan=False, description="Then pass only if being worse by this much is ruled out."
    )

    def check(self) -> None:
        if self.margin is not None and self.fail_if_worse is None:
            raise InputError(
                f"A margin is for the gate; name the model that must pass it with {option('fail_if_worse')}."
            )


class ComparisonStudy(GatedStudy, ResamplingStudy):
    """Models to compare on the same resamples. A no-skill baseline joins them."""

    command, alternatives = "compare", ResamplingStudy.alternatives

    models: dict[str, Contender] = Field(
        default_factory=dict,
        description='Names, as in: linear, xgboost. Or JSON: {"a": {"model": "xgboost", "params": {"eta": 1}}}.',
    )

    def check(self) -> None:
        super().check()
        if not self.models:
            raise InputError(f"Name the models to compare in {option('models')}.")

    @field_validator("models", mode="before", json_schema_input_type=str | list[str] | dict[str, Any])
    @classmethod
    def _names_are_models(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = json.loads(value) if value.lstrip()[:1] in "[{" else re.findall(r"[^\s,;]+", value)
        if isinstance(value, list):
            value = {f"{name} ({n + 1})" if name in value[:n] else str(name): name for n, name in enumerate(value)}
        if not isinstance(value, dict):
            return value
        for spec in value.values():
            for key in spec if isinstance(spec, dict) else []:
                if key not in Contender.model_fields:
                    raise ValueError(f"a model has the keys model and params, not {key!r}")
        return {label: {"model": spec} if isinstance(spec, str) else spec for label, spec in value.items()}

    @classmethod
    def with_flags(cls, settings: dict[str, Any], flags: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
        """--model [LABEL=]NAME replaces the study's models, and --param LABEL:KEY=VALUE adds to one's parameters."""
        models = {} if "models" in flags else settings.get("models", {})
        for flag in flags.get("models", []):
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
        return super().with_flags(settings, flags | {"models": models}, params)

    def models_fitted(self) -> list[str]:
        return [own.model for own in self.models.values()]

    def evaluations(self) -> dict[str, EvaluationStudy]:
        """By label."""
        shared = {name: getattr(self, name) for name in ResamplingStudy.model_fields}
        models = with_baseline(self.models, Contender(model=BASELINE))
        return {label: EvaluationStudy(**shared, model=own.model, params=own.params) for label, own in models.items()}


def with_baseline(models: Mapping[str, Any], default: Any) -> dict[str, Any]:
    """The baseline comes last. A model that has its label takes its place."""
    others = {label: model for label, model in models.items() if label != BASELINE}
    return others | {BASELINE: models.get(BASELINE, default)}
