"""The commands."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import click

from bootjack import __version__
from bootjack.cli import flags, warm_up
from bootjack.errors import FitError, InputError
lazy from bootjack.cli import output, routes, stored, studies
lazy from bootjack.jobs.nightly.study import read_rules
lazy from bootjack.launch.serve import serve as serve_studies
lazy from bootjack.store.prune import prune as prune_store
lazy from bootjack.store.runs import all_manifests
lazy from bootjack.store.store import Store
lazy from bootjack.studies.locations import absolute, store_location
lazy from bootjack.wording import printable

BAD_INPUT, ALARM, INCOMPLETE, INTERRUPTED = 2, 3, 4, 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="bootjack")
def cli() -> None:
    """How good is your model? Start with: bootjack evaluate data.csv --target COLUMN"""


@flags.study_command(cli)
@flags.params
def evaluate(**given: Any) -> int:
    """Estimate a model's performance on new data.

    DATA is a table's file, a study file (.yaml), package.module:function returning a DataFrame,
    make_classification or make_regression. Flags override a study file.
    """
    return _run_study("evaluate", **given)


@flags.study_command(cli)
@flags.params
@click.option("--sweep", metavar="KEY=A,B,C", help="Make a run for each value of one model parameter.")
def predict(**given: Any) -> int:
    """Predict new rows, each with a standard error, and an interval or a set of classes for its outcome.

    DATA is the training table or a study file, as for evaluate. With --load there is none.
    """
    return _run_study("predict", **given)


@flags.study_command(cli)
@flags.params
@click.option("--model", "models", metavar="[LABEL=]NAME", multiple=True, help="As for evaluate. Repeatable.")
def compare(**given: Any) -> int:
    """Compare models on the same resamples, and with a no-skill baseline.

    DATA is as for evaluate. Give a model a parameter by its label: --model deep=xgboost --param deep:max_depth=9
    """
    return _run_study("compare", **given)


@flags.study_command(cli)
def score(**given: Any) -> int:
    """Score models that are already fitted, or columns of predictions. Nothing is fitted.

    DATA is as for evaluate, and holds rows that the models were not trained on.
    """
    return _run_study("score", **given)


@flags.study_command(cli)
@flags.params
@click.option(
    "--grid",
    metavar="KEY=A,B,C",
    multiple=True,
    help="A parameter's values, or its range as KEY=LOW..HIGH. Repeatable.",
)
def tune(**given: Any) -> int:
    """Find a model's best parameters, and how well it then does, allowing for that choice.

    DATA is as for evaluate. With no --grid, a named model has a space of its own. The first metric is tuned for.
    """
    return _run_study("tune", **given)


def _run_study(command: str, data: str | None, dry_run: bool, prefect: bool, as_json: bool, **given: Any) -> int:
    study = studies.study_from(command, data, given)
    with output.stdout_reserved():
        outcomes = routes.dry_run(study) if dry_run else routes.run_study(study, prefect)
    output.print_outcomes(outcomes, as_json, study.store, swept=next(iter(getattr(study, "sweep", [])), None))
    return 0 if dry_run else _exit_status(outcomes)


@flags.command(cli, "jobs timeout dask batch_size store")
@click.argument("run")
@flags.prefect
@flags.as_json
def rerun(run: str, store: str | None, prefect: bool, as_json: bool, **overrides: Any) -> int:
    """Fit what a run is missing, from its stored snapshot.

    RUN is an id, the start or end of one, or `latest`.
    """
    with output.stdout_reserved():
        summaries = routes.rerun(run, store, prefect, **overrides)
    output.print_outcomes(summaries, as_json, store)
    return _exit_status(summaries)


@flags.command(cli, "jobs timeout dask report store")
@click.argument("study", metavar="STUDY.yaml")
@click.option("--set-reference", is_flag=True, help="Make this run the reference for later nights.")
@flags.prefect
@flags.as_json
def nightly(study: str, set_reference: bool, store: str | None, prefect: bool, as_json: bool, **overrides: Any) -> int:
    """Run one of a study's nights now, and judge it against the reference.

    The exit status is 3 if the model has got worse, a metric is past its floor, or data without labels
    have drifted.
    """
    overrides["report"] = overrides["report"] and absolute(overrides["report"], Path.cwd())
    with output.stdout_reserved():
        summaries = routes.nightly(study, set_reference, prefect, store=store and store_location(store), **overrides)
    output.print_outcomes(summaries, as_json, store or read_rules(study)[2])
    return _exit_status(summaries)


@flags.command(cli, "store")
@click.argument("study", metavar="STUDY.yaml")
@click.option("--out", "--report", "file", metavar="FILE.html", help="The file to write.  [default: in the store]")
def history(study: str, file: str | None, store: str | None) -> None:
    """Write a study's nights as one page: each metric over time, with the alarms and the drift.

    Name the study by its file, or by its name.
    """
    click.echo(printable(stored.history_page(study, store, file)))


@flags.command(cli, "store")
@click.argument("files", metavar="[STUDY.yaml]...", nargs=-1)
@click.option("--port", type=click.IntRange(0, 65535), default=4200, metavar="N", help="[default: 4200]")
@click.option("--limit", type=click.IntRange(1), default=5, metavar="N", help="The most runs at once.  [default: 5]")
def serve(files: tuple[str, ...], port: int, limit: int, store: str | None) -> None:
    """Start the Prefect UI, and run each study every night.

    With PREFECT_API_URL set, that server is used instead.
    """
    os.environ["BOOTJACK_STORE"] = store = store_location(store)  # for every run that names none
    nightly_studies = studies.nightly_studies(files)
    serve_studies(nightly_studies, store, port, limit, lambda line: click.echo(printable(line)))


@flags.command(cli, "store")
@click.option(
    "--days", type=click.FloatRange(0, 1e5), default=30, metavar="N", help="Keep runs younger than this.  [default: 30]"
)
@click.option("--dry-run", is_flag=True, help="Say what would be freed, and delete nothing.")
@flags.as_json
def prune(days: float, dry_run: bool, store: str | None, as_json: bool) -> None:
    """Free the space of old runs.

    Histories, references, each study's last nights and running jobs are kept, with all that they need.
    """
    with Store(store_location(store)) as opened:
        output.print_pruned(prune_store(opened, days, dry_run=dry_run), as_json)


@flags.command(cli, "store")
@flags.as_json
def runs(store: str | None, as_json: bool) -> None:
    """List the stored runs, newest first."""
    opened = Store(store_location(store))
    output.print_runs(all_manifests(opened), str(opened.location), as_json)


@flags.command(cli, "by store")
@click.argument("run")
@flags.as_json
def show(run: str, by: str | None, store: str | None, as_json: bool) -> None:
    """Show a stored run's result.

    RUN is an id, the start or end of one, or `latest`.
    """
    output.print_outcomes([stored.opened_run(run, store, by)[1].summary], as_json, store)


@flags.command(cli, "by store")
@click.argument("run")
@click.option("--out", "--report", "file", metavar="FILE.html", help="The file to write.  [default: in the store]")
@flags.as_json
def report(run: str, file: str | None, by: str | None, store: str | None, as_json: bool) -> None:
    """Write a stored run's report: one HTML file that can be read offline.

    RUN is an id, the start or end of one, or `latest`.
    """
    output.print_report(stored.reported(run, store, by, file), as_json)


@cli.command()
@click.argument("folder", default=".")
def examples(folder: str) -> None:
    """Copy the example tables and studies into FOLDER, by default this one. No file is replaced."""
    for line in studies.copy_examples(Path(folder).expanduser()):
        click.echo(printable(line))


@flags.command(cli, "jobs store")
@flags.as_json
def demo(as_json: bool, **given: Any) -> int:
    """Run three worked examples as Prefect flows."""
    with output.stdout_reserved():
        summaries = routes.demo(studies.demo_studies(given))
    reported = (stored.reported(summary.run, given["store"]) for summary in summaries)
    output.print_demo(dict(zip(studies.DEMOS, reported, strict=True)), as_json)
    return _exit_status(summaries)


def _exit_status(outcomes: list[Any]) -> int:
    if any(outcome.status == "incomplete" for outcome in outcomes):
        return INCOMPLETE
    return ALARM if not all(outcome.is_sound for outcome in outcomes) else 0


def main() -> None:
    warm_up.begin()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too stops the workers
    try:
        sys.exit(cli.main(prog_name="bootjack", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (InputError, FitError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(printable(message), err=True)
        sys.exit(INCOMPLETE if isinstance(error, FitError) else BAD_INPUT)
    except click.Abort:
        click.echo("Interrupted. Finished fits are kept: repeat the command, or use bootjack rerun.", err=True)
        # A normal exit waits for fits that are still in native code, so it is given only a moment.
        deadline = threading.Timer(1, os._exit, [INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        sys.exit(INTERRUPTED)
