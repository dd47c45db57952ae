"""The flags that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]

store = click.option(
    "--store", metavar="PATH", help="A folder or s3:// address.  [default: $BOOTJACK_STORE or .bootjack]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
jobs = click.option("--jobs", type=int, metavar="N", help="Fits that run side by side.  [default: every core]")
batch_size = click.option(
    "--batch-size", type=int, metavar="N", help="Resamples per Prefect task.  [default: by speed]"
)
timeout = click.option("--timeout", type=float, metavar="SECONDS", help="Stop a fit that takes longer; it fails.")
dask = click.option("--dask", metavar="ADDRESS", help="Fit on this Dask cluster; `off` overrides a study's.")
report = click.option("--report", metavar="FILE.html", help="Write a report that can be read offline.")
by = click.option("--by", metavar="COL", help="Give the metrics for each subgroup too. It costs no fit.")
prefect = click.option(
    "--prefect", is_flag=True, help="Run as a Prefect flow, on an embedded server if there is no other."
)


data = click.argument("data")
target = click.option("--target", metavar="COL", help="The column to predict: its name, or position from 1.")
MODELS = "xgboost, random-forest, extra-trees, hist-gradient-boosting, linear, baseline, or package.module:Name."


def study(command: Command) -> Command:
    """The flags that every kind of study has."""
    options: list[Any] = [
        click.option("--param", "params", metavar="KEY=VALUE", multiple=True, help="A model parameter. Repeatable."),
        click.option("--refit", is_flag=True, help="Train copies of the model anew, though it is already fitted."),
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
        click.option(
            "--no-group", is_flag=True, help="Rows are independent, though a column looks like a subject's ID."
        ),
        click.option("--duplicates", metavar="HOW", help="Keep equal rows together, or apart.  [default: auto]"),
        click.option("--drop", metavar="COL", multiple=True, help="A column that is not a feature. Repeatable."),
        click.option(
            "--keep", metavar="COL", multiple=True, help="Use a column though it looks like an ID. Repeatable."
        ),
        click.option(
            "--header", type=int, metavar="LINE", help="The line of column names; 0 for none.  [default: found]"
        ),
        click.option("--sheet", metavar="NAME", help="The workbook's sheet.  [default: the one with the target]"),
        click.option("--decimal", metavar="MARK", help="point or comma, if numbers such as 1,234 leave it open."),
        click.option("--dates", metavar="ORDER", help="day-first, month-first or year-first, if that is open."),
        report,
        click.option("--seed", type=int, metavar="N", help="[default: 0]"),
        jobs,
        timeout,
        dask,
        batch_size,
        store,
        click.option("--refresh", is_flag=True, help="Fit again even where the store has the fit."),
        click.option("--dry-run", is_flag=True, help="Show the features, the number of fits and the likely time."),
        prefect,
        as_json,
    ]
    return _with(options, command)


def resampling(command: Command) -> Command:
    """The flags that evaluate and compare share."""
    methods = "auto (the default), bootstrap, kfold, jackknife, subsample, conservative-z or rolling."
    options: list[Any] = [
        click.option("--method", metavar="NAME", help=methods),
        click.option("--resamples", type=int, metavar="N", help="[default: 30; 100 for bootstrap, 25 for subsample]"),
        click.option("--folds", type=int, metavar="K", help="[default: 10 for kfold, 5 for rolling]"),
        by,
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
