"""What the commands print."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from bootjack.errors import counted
from bootjack.reports.account import plain_dry_run, plain_report
from bootjack.store.prune import Pruned
from bootjack.store.records import DryRun, Manifest, Summary
from bootjack.studies.locations import store_location
from bootjack.wording import number, printable, table
lazy from bootjack.jobs.predict.summary import plain_sweep


@contextmanager
def stdout_reserved() -> Iterator[None]:
    """Sends whatever models print, from Python, native code or a worker, to stderr."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def print_outcomes(outcomes: Sequence[Any], as_json: bool, store: str | None, swept: str | None = None) -> None:
    """There is one summary or dry run, or one for each value of the parameter `swept`."""
    if as_json:
        dumps = [_as_data(outcome) for outcome in outcomes]
        _print_json({"runs": dumps} if swept or len(dumps) > 1 else dumps[0])
    elif swept and isinstance(outcomes[0], Summary):
        click.echo(plain_sweep(swept, outcomes))
    else:
        texts = [plain_dry_run(o) if isinstance(o, DryRun) else plain_report(o) for o in outcomes]
        click.echo("\n\n".join(texts))
    elsewhere = store is not None and store_location(store) != store_location(None)
    for outcome in outcomes:
        if isinstance(outcome, Summary) and outcome.status == "incomplete":
            command = ["bootjack", "rerun", outcome.run, *(["--store", str(store)] if elsewhere else [])]
            lines = [outcome.shortfall()] if as_json else []
            for line in [*lines, f"To fit what is missing: {shlex.join(command)}"]:
                click.echo(printable(line), err=True)


def print_demo(summaries: dict[str, Summary], as_json: bool) -> None:
    if as_json:
        _print_json({"runs": [_as_data(summary) for summary in summaries.values()]})
        return
    for position, (title, summary) in enumerate(summaries.items(), start=1):
        click.secho(f"Example {position}: {title}", bold=True)
        click.echo(plain_report(summary) + "\n")
    click.echo("Now try your own table: bootjack evaluate data.csv --target COLUMN")


def print_runs(manifests: Sequence[Manifest], store: str, as_json: bool) -> None:
    if as_json:
        runs = [{"created": m.created.isoformat(), "data": m.study.origin, **_as_data(m.summary)} for m in manifests]
        _print_json({"runs": runs})
    elif not manifests:
        click.echo(printable(f"There are no runs in {store}."))
    else:
        header = ["run (UTC)", "status", "data", "model", "method", "fits", "result"]
        click.echo(table([header, *map(_run_row, manifests)]))


def print_report(summary: Summary, as_json: bool) -> None:
    if as_json:
        _print_json(_as_data(summary))
    else:
        click.echo(printable(str(summary.report)))


def print_pruned(pruned: Pruned, as_json: bool) -> None:
    if as_json:
        _print_json(pruned.model_dump())
        return
    amount = f"{counted(len(pruned.removed), 'run')} and {pruned.bytes_freed / 1e6:,.1f} MB"
    click.echo(f"{'Would remove' if pruned.dry_run else 'Removed'} {amount}, leaving {counted(pruned.kept, 'run')}.")


def _run_row(manifest: Manifest) -> list[str]:
    summary = manifest.summary
    results = [f"{name} {number(metric.estimate)}" for name, metric in summary.metrics.items()]
    verdicts = [summary.night.verdict] if summary.night and summary.night.verdict else []
    return [
        summary.run,
        summary.status,
        Path(manifest.study.origin).name,
        summary.model,
        f"{summary.command}, {summary.method}",
        f"{summary.fits.finished}/{summary.fits.planned}" if summary.fits.planned else "-",
        ", ".join([*results[: summary.has_figures], *verdicts]) or "-",
    ]


def _as_data(outcome: Summary | DryRun) -> dict[str, Any]:
    data = json.loads(outcome.model_dump_json())  # which writes an infinite parameter as null
    if data.get("night"):
        data |= {"comparison_verdict": data["verdict"]} if "verdict" in data else {}
        data["verdict"] = data["night"]["verdict"]
    return data


def _print_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))
