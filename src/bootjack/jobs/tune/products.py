"""The stages that end a tuning: the model fitted on all the rows, and the study that has its parameters."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bootjack.errors import FitError
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.jobs.tune.run import TuningRun
from bootjack.models.fitting import Fitter
from bootjack.models.prepared import kept_model, model_bytes
from bootjack.pipeline.fit import trial_fit
from bootjack.reports.page import write_page
from bootjack.resampling.seeds import apparent_seed
from bootjack.store.local import output_file
from bootjack.store.runs import run_path
from bootjack.studies.study import OBJECTS, TunedOn
from bootjack.studies.yaml_text import to_yaml
from bootjack.wording import estimate_text, interval_text

# These say how this search was run, and not what the tuned model is.
_OF_THE_SEARCH = {"folds", "report", "refresh", "jobs", "dask", "timeout", "batch_size", "no_stratify", "tuned_on"}


class _FinalFitter:
    def __init__(self, fitter: Fitter) -> None:
        self._fitter, self.suits_threads = fitter, fitter.suits_threads

    def __call__(self, rows: int, seed: int) -> object:
        return self._fitter.fit_and(kept_model, np.arange(rows), seed, to_keep=True)


def final_model(run: TuningRun) -> TuningRun:
    """One from an incomplete search goes to the caller alone, so that it cannot take a good file's place."""
    study, is_complete = run.manifest.study, run.summary.status == "complete"
    if run.manifest.summary.best_params is None or not (study.data == OBJECTS or is_complete):
        return run
    fitter = _FinalFitter(run.fitter.of(run.best))
    trial, _ = trial_fit(replace(run, fitter=fitter), run.dataset.rows, apparent_seed(study.seed))  # type: ignore[arg-type]
    if trial.error:
        raise FitError(f"The tuned model could not be fitted on all the rows ({trial.error}).")
    if study.save is not None:
        with output_file(path := Path(study.save)) as stream:
            stream.write(model_bytes(trial.value, path.suffix))
    return replace(run, model=trial.value).with_summary(saved=study.save).saved()


def tuned_study(run: TuningRun) -> TuningRun:
    summary, study = run.manifest.summary, run.manifest.study
    if summary.best_params is None or summary.status != "complete":
        return run
    name, metric = next(iter(summary.metrics.items()))
    honest = f"{name} {estimate_text(metric)}" + f" ({summary.percent} interval {interval_text(metric)})" * (
        metric.lower is not None
    )
    keys = (
        EvaluationStudy.model_fields.keys()
        - _OF_THE_SEARCH
        - ({"duplicates"} if study.duplicates == "apart" else set())
    )
    settings = study.model_dump(include=keys, exclude_defaults=True) | {
        "model": study.model,
        "params": study.params | run.fitter.candidates[run.best].settings,
        "tuned_on": dict(TunedOn(run=run.id, snapshot=str(run.manifest.snapshot), honest=honest)),
    }
    place = write_page(run.store, str(to_yaml(settings)), run_path(run.id, "study.yaml"), study.out)
    return run.with_summary(tuned_study=place).saved()
