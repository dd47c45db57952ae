"""Flags. Most are a study's keys, and take their type and help from there."""

from functools import cached_property
from typing import Any, Literal, get_args, get_origin

import click

lazy from bootjack.metrics.registry import METRICS
lazy from bootjack.studies.commands import command_named
lazy from bootjack.studies.study import in_order

_METAVARS = frozendict(
    dict.fromkeys(["target", "group", "drop", "keep", "weight", "time", "by", "prediction"], "COL")
    | {
        "new": "DATA",
        "out": "FILE",
        "save": "PATH",
        "load": "FOLDER",
        "report": "FILE.html",
        "store": "PATH",
        "dask": "ADDRESS",
        "positive": "LABEL",
    }
    | {"gap": "N", "latest": "N", "fail_if_worse": "LABEL", "cv": "SPLITS", "threshold": "X"}
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
prefect = click.option("--prefect", is_flag=True, help="Run as a Prefect flow, on an embedded server if need be.")
params = click.option("--param", "params", metavar="KEY=VALUE", multiple=True, help="A model parameter. Repeatable.")
_OF_EVERY_STUDY = (
    click.argument("data", required=False, metavar="DATA"),
    click.option("--dry-run", is_flag=True, help="Show the features, the number of fits and the likely time."),
    prefect,
    as_json,
)


class _KeyedCommand(click.Command):
    """Its keys' flags are made on first use, so that `bootjack --help` imports no study."""

    def __init__(self, *arguments: Any, keys: str | None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._keys = keys

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._flags, *super().get_params(ctx)]

    @cached_property
    def _flags(self) -> list[click.Option]:
        study = command_named("evaluate" if self._keys else str(self.name)).Study
        fields = study.model_fields
        taken = {"python_path", *study.unused_keys, *(parameter.name for parameter in self.params)}
        keys = self._keys.split() if self._keys else in_order(fields)
        return [_flag(key, fields[key]) for key in keys if key not in taken]


def command(group: click.Group, keys: str | None) -> Any:
    """A command with flags for these keys of a study."""
    return group.command(cls=_KeyedCommand, keys=keys)


def study_command(group: click.Group) -> Any:
    """A command with flags for all the keys of its own study."""

    def decorate(function: Any) -> Any:
        for option in reversed(_OF_EVERY_STUDY):
            function = option(function)
        return command(group, None)(function)

    return decorate


def _flag(key: str, field: Any) -> click.Option:
    kinds, name = [field.annotation, *get_args(field.annotation)], f"--{key.replace('_', '-')}"
    if bool in kinds:
        return click.Option([name], is_flag=True, help=field.description)
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    name, choices = ("--metric", list(METRICS)) if key == "metrics" else (name, choices)
    kind, is_list = int if int in kinds else float if float in kinds else str, get_origin(field.annotation) is list
    told = [field.description, *[f"Choices: {', '.join(choices)}."] * bool(choices), *["Repeatable."] * is_list]
    told += [f"Default: {field.default}."] * isinstance(field.default, str | int | float)
    metavar = _METAVARS.get(key, {int: "N", float: "X", str: "NAME"}[kind])
    return click.Option([name, key], type=kind, multiple=is_list, metavar=metavar, help=" ".join(told))
