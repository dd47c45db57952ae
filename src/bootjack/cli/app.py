"""The commands and their flags."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import click

from bootjack import __version__
from bootjack.errors import InputError

BAD_INPUT, INCOMPLETE, INTERRUPTED = 2, 4, 130

Command = Callable[..., Any]

_store = click.option("--store", metavar="PATH", help="The store's folder.  [default: $BOOTJACK_STORE or .bootjack]")
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
_jobs = click.option("--jobs", type=int, metavar="N", help="Fits that run side by side.  [default: every core]")
_batch_size = click.option(
    "--batch-size", type=int, metavar="N", help="Resamples per Prefect task.  [default: by speed]"
)
_prefect = click.option(
    "--prefect", is_flag=True, help="Run as a Prefect flow, on an embedded server if there is no other."
)


_data = click.argument("data")
_target = click.option("--target", metavar="COL", help="The column to predict.")
_MODELS = "xgboost, random-forest, extra-trees, hist-gradient-boosting, linear, baseline, or package.module:Name."


def _study_options(command: Command) -> Command:
    """The flags that every kind of study has."""
    options = [
        click.option("--param", "params", metavar="KEY=VALUE", multiple=True, help="A model parameter. Repeatable."),
        click.option("--task", metavar="TASK", help="classification or regression.  [default: inferred]"),
        click.option("--positive", metavar="LABEL", help="The positive class.  [default: the last in sorted order]"),
        click.option(
            "--metric",
            "metrics",
            metavar="NAME",
            multiple=True,
            help="accuracy, error, balanced_accuracy, precision, recall, f1, roc_auc, average_precision, log_loss, "
            "brier, rmse, mse, mae, r2, or package.module:function. Repeatable.",
        ),
        click.option("--level", type=float, metavar="P", help="The confidence level.  [default: 0.95]"),
        click.option("--group", metavar="COL", help="Keep rows with the same value together, such as a patient's."),
        click.option("--drop", metavar="COL", multiple=True, help="A column that is not a feature. Repeatable."),
        click.option(
            "--keep", metavar="COL", multiple=True, help="Use a column though it looks like an ID. Repeatable."
        ),
        click.option("--seed", type=int, metavar="N", help="[default: 0]"),
        _jobs,
        _batch_size,
        _store,
        click.option("--refresh", is_flag=True, help="Fit again even where the store has the fit."),
        click.option("--dry-run", is_flag=True, help="Show the features, the number of fits and the likely time."),
        _prefect,
        _json,
    ]
    return _with(options, command)


def _resampling_options(command: Command) -> Command:
    """The flags that evaluate and compare share."""
    methods = "auto (the default), bootstrap, kfold, jackknife, subsample, conservative-z or rolling."
    options = [
        click.option("--method", metavar="NAME", help=methods),
        click.option("--resamples", type=int, metavar="N", help="[default: 30; 100 for bootstrap, 25 for subsample]"),
        click.option("--folds", type=int, metavar="K", help="[default: 10 for kfold, 5 for rolling]"),
        click.option("--weight", metavar="COL", help="Row weights, for the fits and the metrics."),
        click.option(
            "--time", metavar="COL", help="Dates or numbers that order the rows. No fit trains on the future."
        ),
    ]
    return _with(options, command)


def _with(options: list[Any], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="bootjack")
def cli() -> None:
    """How good is your model? Start with: bootjack evaluate data.csv --target COLUMN"""


@cli.command()
@_data
@_target
@click.option("--model", metavar="NAME", help=f"{_MODELS}  [default: xgboost]")
@click.option("--precision", type=float, metavar="X", help="Add resamples until the Monte Carlo error is below X.")
@_resampling_options
@_study_options
def evaluate(**flags: Any) -> int:
    """Estimate a model's performance on new data.

    DATA is a CSV or Parquet file, a study file (.yaml), package.module:function returning a DataFrame,
    make_classification or make_regression. Flags override a study file.
    """
    from bootjack.study import Study

    return _run_study(Study, **flags)


@cli.command()
@_data
@_target
@click.option("--new", metavar="DATA", help="The rows to predict. If they have the target too, they are scored.")
@click.option("--out", metavar="FILE", help="The .csv or .parquet file to write.")
@click.option("--holdout", type=float, metavar="X", help="In place of --new: a share, or number, of DATA's own rows.")
@click.option("--model", metavar="NAME", help=f"{_MODELS} Any but a forest is bagged.  [default: random-forest]")
@click.option("--variance", metavar="NAME", help="auto (the default), ij, ij-u, j, j-u or mean-u.")
@click.option("--resamples", type=int, metavar="N", help="[default: 500 trees, or 100 other models]")
@click.option("--sweep", metavar="KEY=A,B,C", help="Make a run for each value of one model parameter.")
@_study_options
def predict(**flags: Any) -> int:
    """Predict new rows, each with a standard error.

    DATA is the training table or a study file, as for evaluate.
    """
    from bootjack.study import PredictionStudy

    return _run_study(PredictionStudy, **flags)


@cli.command()
@_data
@_target
@click.option("--model", "models", metavar="[LABEL=]NAME", multiple=True, help=f"{_MODELS} Repeatable.")
@_resampling_options
@_study_options
def compare(**flags: Any) -> int:
    """Compare models on the same resamples, and with a no-skill baseline.

    DATA is as for evaluate. Give a model a parameter by its label: --model deep=xgboost --param deep:max_depth=9
    """
    from bootjack.study import ComparisonStudy

    return _run_study(ComparisonStudy, **flags)


def _run_study(kind: Any, data: str, dry_run: bool, prefect: bool, as_json: bool, **flags: Any) -> int:
    from bootjack.cli import output, routes, studies

    study = studies.study_from(kind, data, flags)
    with output.stdout_reserved():
        outcomes = routes.dry_run(study) if dry_run else routes.run_study(study, prefect)
    output.print_outcomes(outcomes, as_json, study.store, swept=next(iter(getattr(study, "sweep", [])), None))
    return _exit_status(outcomes)


@cli.command()
@click.argument("run")
@_jobs
@_batch_size
@_store
@_prefect
@_json
def rerun(run: str, jobs: int | None, batch_size: int | None, store: str | None, prefect: bool, as_json: bool) -> int:
    """Fit what a run is missing, from its stored snapshot.

    RUN is an id, the start or end of one, or `latest`.
    """
    from bootjack.cli import output, routes

    with output.stdout_reserved():
        summaries = routes.rerun(run, store, jobs, batch_size, prefect)
    output.print_outcomes(summaries, as_json, store)
    return _exit_status(summaries)


@cli.command()
@_store
@_json
def runs(store: str | None, as_json: bool) -> None:
    """List the stored runs, newest first."""
    from bootjack.cli import output
    from bootjack.store.runs import all_manifests
    from bootjack.store.store import Store
    from bootjack.study import store_location

    opened = Store(store_location(store))
    output.print_runs(all_manifests(opened), str(opened.location), as_json)


@cli.command()
@click.argument("run")
@_store
@_json
def show(run: str, store: str | None, as_json: bool) -> None:
    """Show a stored run's result.

    RUN is an id, the start or end of one, or `latest`.
    """
    from bootjack.cli import output
    from bootjack.store.runs import find_run
    from bootjack.store.store import Store
    from bootjack.study import store_location

    output.print_outcomes([find_run(Store(store_location(store)), run).summary], as_json, store)


@cli.command()
@_jobs
@_store
@_json
def demo(as_json: bool, **flags: Any) -> int:
    """Run three worked examples as Prefect flows."""
    from bootjack.cli import output, routes, studies

    with output.stdout_reserved():
        summaries = routes.demo(studies.demo_studies(flags))
    output.print_demo(summaries, as_json)
    return _exit_status(summaries)


def _exit_status(outcomes: list[Any]) -> int:
    return INCOMPLETE if any(outcome.status == "incomplete" for outcome in outcomes) else 0


def main() -> None:
    try:
        sys.exit(cli.main(prog_name="bootjack", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (InputError, click.ClickException) as error:
        from bootjack.wording.text import printable

        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(printable(message), err=True)
        sys.exit(BAD_INPUT)
    except click.Abort:
        click.echo("Interrupted. Finished fits are kept: repeat the command, or use bootjack rerun.", err=True)
        # A normal exit waits for fits that are still in native code, so it is given only a moment.
        deadline = threading.Timer(1, os._exit, [INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        sys.exit(INTERRUPTED)
