"""The keys of a prediction."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from bootjack.errors import InputError
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.limits import MAX_RESAMPLES
from bootjack.options import option
from bootjack.studies.locations import is_remote
from bootjack.studies.study import MODEL_NAMES, BaseStudy, Generator, OneModelStudy, Query, build_study
from bootjack.studies.yaml_text import parameter_values

# The keys that still mean something when the ensemble is already fitted.
_OF_LOADING = frozenset(
    "load new out report target positive metrics level drop header sheet decimal dates jobs store "  # noqa: SIM905
    "group no_group time no_time python_path".split()
)


class PredictionStudy(OneModelStudy):
    """What to predict, with a standard error for each row."""

    command, alternatives = "predict", (*OneModelStudy.alternatives, {"new", "holdout"}, {"time", "no_time"})
    source_keys, output_keys = ("data", "new", "load"), ("out", "report")

    data: str | Generator | Query | None = Field(None, description=BaseStudy.model_fields["data"].description)  # type: ignore[assignment]
    model: str = Field("random-forest", description=f"A forest, or any other model to bag: {MODEL_NAMES}")
    resamples: int | None = Field(None, ge=2, le=MAX_RESAMPLES, description="Default: 500 trees, or 100 other models.")
    new: str | None = Field(
        None, description="The rows to predict, given like the table. If they have the target too, they are scored."
    )
    holdout: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="In place of new: a share, or number, of the table's own rows."
    )
    out: str | None = Field(None, description="The .csv or .parquet file to write.")
    save: str | None = Field(None, description="A folder to keep the ensemble in, so that other new rows need no fit.")
    load: str | None = Field(
        None, description="In place of the table: the folder of a saved ensemble. Nothing is fitted."
    )
    weight: str | None = Field(None, description="A column of row weights, for the fits and the metrics.")
    time: str | None = Field(None, description="A column of dates or numbers, when the new rows are of a later period.")
    no_time: bool = Field(False, description=EvaluationStudy.model_fields["no_time"].description)
    variance: Literal["auto", "ij", "ij-u", "j", "j-u", "mean-u"] = Field(
        "auto", description="How the variance is estimated. auto is never negative."
    )
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default_factory=dict, max_length=1, description="One parameter, and the values to make a run for."
    )

    def roles(self) -> dict[str, str]:
        return super().roles() | {role: name for role in ("weight", "time") if (name := getattr(self, role))}

    def models_fitted(self) -> list[str]:
        return [] if self.load else [self.model]

    def with_paths(self, anchor: Callable[[str], str]) -> Self:
        return self.model_copy(update={"save": self.save and anchor(self.save)})

    @classmethod
    def with_flags(cls, settings: dict[str, Any], flags: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
        if "sweep" in flags:
            flags = flags | {"sweep": dict([parameter_values("sweep", flags["sweep"])])}
        return super().with_flags(settings, flags, params)

    @classmethod
    def from_file(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """An evaluation's study will do. What says only how to evaluate is left out."""
        unused = EvaluationStudy.model_fields.keys() - cls.model_fields.keys() - {"latest"}
        if not unused & settings.keys():
            return settings
        roles = build_study(EvaluationStudy, {key: settings.get(key) for key in ("data", "cv", "drop")})
        kept = {key: value for key, value in settings.items() if key not in unused}
        # Its resamples are no number of trees, and its metrics may be of a threshold.
        unsuited = ["resamples"] * ("method" in settings) + ["metrics"] * ("threshold" in settings)
        return kept | dict.fromkeys(unsuited) | {"drop": [*roles.drop, *roles.roles().values()]}

    def expanded(self) -> list[Self]:
        """A study for each value of the sweep, each with output files of its own."""
        studies = []
        for name, values in self.sweep.items():
            for value in values:
                label = re.sub(r"[^\w.=-]+", "_", f"{name}={value}")
                paths = {key: Path(file) for key in self.output_keys if (file := getattr(self, key)) is not None}
                files = {key: str(path.with_stem(f"{path.stem}-{label}")) for key, path in paths.items()}
                files |= {"save": f"{Path(self.save)}-{label}"} if self.save else {}
                studies.append(self.model_copy(update={"params": self.params | {name: value}, "sweep": {}, **files}))
        return studies or [self]

    def check(self) -> None:
        if is_remote(self.save or self.load or ""):
            raise InputError("A saved ensemble is a local folder, not an address.")
        if self.load is not None:
            if given := sorted(self.model_dump(exclude_defaults=True, exclude={*_OF_LOADING})):
                what = "training table" if "data" in given else option(given[0])
                raise InputError(f"A saved ensemble is already fitted, so it takes no {what}; give it {option('new')}.")
        elif self.data is None:
            raise InputError(f"Give a table to train on, or a saved ensemble with {option('load')}.")
        if self.new is not None and self.holdout is not None:
            raise InputError(f"Give {option('new')} or {option('holdout')}, but not both.")
        if self.new is None and self.holdout is None and (self.save is None or self.out is not None):
            aside = f", or set some aside with {option('holdout')}" * (self.load is None)
            raise InputError(f"Give the rows to predict with {option('new')}{aside}.")
        if self.out is None:
            return
        out = Path(self.out)
        if out.suffix.lower() not in {".csv", ".parquet"} or out.is_dir():
            raise InputError(f"Give {option('out')} a file that ends in .csv or .parquet, not {out.name!r}.")
        inputs = [path for path in map(Path, self.sources()) if path.exists()]
        if any(out.is_relative_to(path) or (out.exists() and out.samefile(path)) for path in inputs):
            raise InputError(f"That would overwrite the input {out}; give {option('out')} another name.")
