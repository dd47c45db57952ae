"""All that a model's fits depend on, apart from the data, the rows and the seed.

A stale hit is a wrong result, so whatever cannot be pinned down is reported as uncacheable.
"""

import dis
import inspect
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal, NamedTuple, Self

import sklearn

from bootjack.digest import Digest
from bootjack.errors import one_line
from bootjack.models import dependencies
from bootjack.models.resolve import Model

# Our own code is known by these, so that a release empties users' caches only if it must.
# tests/store/test_fit_version.py fails until the right one is raised.
FIT_VERSION = 1  # for anything that changes a stored fit: preparation, inner validation, seeding, members, halves
RESAMPLES_VERSION = 1  # for a method that draws other rows from the same seed

_DISPLAY_SETTINGS = {"display", "print_changed_only"}
# Locks, streams and the like cannot be pickled, but hold no value that a fit could depend on.
_VALUELESS = {"_io", "_thread", "logging", "multiprocessing", "threading"}


# The names of parts in a manifest. They belong to the store's format.
DATA, NEW_ROWS, _PREPARATION = "the data", "the new rows", "bootjack's preparation"
_PARAMETERS, _LOADED_CODE = "the model's parameters", "the model's loaded code"
_SOURCE, _INSTALLED = "the source of ", "the installed "


@dataclass(frozen=True)
class Identity:
    versions: Mapping[str, str]  # of Python and the libraries
    model: Mapping[str, str]  # its parameters and each piece of its code -> a digest
    preparation: str | None  # our own part in a fit
    data: str | None = None
    new_rows: str | None = None
    # These two are not stored.
    own_modules: dict[str, bool] = field(default_factory=dict)  # the user's -> whether a fit imports it
    uncacheable: str | None = None  # why equal parts need not mean equal fits

    @property
    def parts(self) -> dict[str, str]:
        """As a manifest holds it."""
        named = {_PREPARATION: self.preparation, DATA: self.data, NEW_ROWS: self.new_rows}
        return {**self.versions, **self.model} | {name: part for name, part in named.items() if part is not None}

    @classmethod
    def from_parts(cls, parts: Mapping[str, str]) -> Self:
        rest = dict(parts)
        preparation, data, new_rows = (rest.pop(name, None) for name in (_PREPARATION, DATA, NEW_ROWS))
        model = {
            name: rest.pop(name) for name in parts if name.startswith((_PARAMETERS, _LOADED_CODE, _SOURCE, _INSTALLED))
        }
        return cls(rest, model, preparation, data, new_rows)


class Change(NamedTuple):
    kind: Literal["version", "preparation", "model", "data", "new rows"]
    name: str  # fit for a sentence
    old: str | None
    new: str | None


def changes_between(then: Mapping[str, str], now: Mapping[str, str]) -> list[Change]:
    """What differs between the `identity` of two manifests."""
    both = Identity.from_parts({**now, **then})
    kinds: dict[str, Any] = dict.fromkeys(both.versions, "version") | dict.fromkeys(both.model, "model")
    kinds |= {_PREPARATION: "preparation", DATA: "data", NEW_ROWS: "new rows"}
    changes = [Change(kind, name, then.get(name), now.get(name)) for name, kind in kinds.items()]
    changes = [change for change in changes if change.old != change.new]
    # The loaded code follows from the model's other parts, which say more.
    is_explained = sum(change.kind == "model" for change in changes) > 1
    return [change for change in changes if not (is_explained and change.name == _LOADED_CODE)]


def identify(model: Model, estimator: Any) -> Identity:
    """`estimator` is the model's own, as it will be fitted."""
    settings = {name: value for name, value in sklearn.get_config().items() if name not in _DISPLAY_SETTINGS}
    walk = _ModelDigest()
    uncacheable = None
    try:
        walk.add_tangled((estimator, model.named and tuple(model.named), settings))
    except Exception as error:
        uncacheable = f"holds something that cannot be compared between runs ({one_line(error, 100)})"
    uncacheable = uncacheable or next(filter(None, map(_why_uncacheable, walk.definitions)), None)
    parameters = walk.hex()
    walk.add_own_definitions()
    # A hook may have been set on one of the user's modules from a script.
    uncacheable = uncacheable or next(
        (_why_uncacheable(d) for d in walk.definitions if d.__module__ == "__main__"), None
    )
    if model.factory is not None:
        walk.modules.add(getattr(model.factory, "__module__", None) or "builtins")
    found = dependencies.trace(walk.modules - {"__main__"})
    parts = {
        _PARAMETERS: parameters,
        **{_SOURCE + name: text for name, text in found.sources.items()},
        **{_INSTALLED + name: text for name, text in found.installed.items()},
    }
    if found.sources:
        parts[_LOADED_CODE] = walk.hex()
    return Identity(
        versions={"Python": platform.python_version(), **found.versions},
        model=parts,
        preparation=str(FIT_VERSION),
        own_modules=dict.fromkeys(found.sources, False) | dict.fromkeys(walk.imported_late, True),
        uncacheable=uncacheable or walk.uncacheable or found.uncacheable,
    )


def _why_uncacheable(definition: Any) -> str | None:
    name, module = definition.__qualname__, definition.__module__
    if "<" in name:
        return "uses a lambda" if name.endswith("<lambda>") else f"uses {name}, defined inside a function"
    if module == "__main__" or not dependencies.has_source(module):
        return f"uses {name}, defined in a notebook or script rather than an importable module"
    return None


class _ModelDigest(Digest):
    """Pickle names classes and functions without looking into them. This notes each one that it meets."""

    def __init__(self) -> None:
        super().__init__()
        self.modules: set[str] = set()
        self.definitions: list[Any] = []
        self.imported_late: list[str] = []
        self.uncacheable: str | None = None
        self._noted: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, type | FunctionType):
            self._note(value)
            return f"{value.__module__}:{value.__qualname__}"
        if callable(value) and isinstance(wrapped := getattr(value, "__wrapped__", None), FunctionType):
            self._note(wrapped)  # as from functools.cache
        return None

    def _note(self, definition: Any) -> None:
        if id(definition) not in self._noted:
            self._noted.add(id(definition))
            self.definitions.append(definition)
            self.modules.add(definition.__module__ or "builtins")

    def add_own_definitions(self) -> None:
        """Adds the user's code as it is in memory.

        The files alone are not enough: one may have been edited since it was imported, and a module's
        constants may have been set from outside it.
        """
        for definition in self.definitions:  # grows as more are met
            if dependencies.is_own(definition.__module__):
                if isinstance(definition, type):
                    members = _class_members(definition)
                else:
                    members = _function_members(definition, self.imported_late)
                for member in members:
                    try:
                        self.add_tangled(member)
                    except Exception:
                        if type(member).__module__.partition(".")[0] not in _VALUELESS:
                            self.uncacheable = f"uses a {type(member).__name__} that cannot be compared between runs"

    def add_tangled(self, value: Any) -> None:
        """Adds a value that may refer to itself, which takes pickle's memo."""
        try:
            self.add(value)
        except ValueError, RecursionError:
            self.fast = False
            try:
                self.add(value)
            finally:
                self.fast = True
                self.clear_memo()


def _class_members(cls: type) -> list[Any]:
    members: list[Any] = [cls.__bases__]
    for name, member in vars(cls).items():
        if isinstance(member, property):
            members.append(member.fget)
        elif isinstance(member, staticmethod | classmethod):
            members.append(member.__func__)
        elif inspect.isfunction(member) or not name.startswith(("__", "_abc_")):
            members.append(member)
    return members


def _function_members(function: FunctionType, imported_late: list[str]) -> list[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    members: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            members.append(cell.cell_contents)
    members += [function.__globals__[name] for name in names if name in function.__globals__]
    imported = [module for code in codes for module in _own_imports(code, function.__globals__)]
    imported_late += [module.__name__ for module in imported]
    members += imported
    # `config.DEPTH` names a module and an attribute; follow such names into the user's modules.
    entered = set()
    for member in members:
        if isinstance(member, ModuleType) and member not in entered and dependencies.is_own(member.__name__):
            entered.add(member)
            members += [vars(member)[name] for name in names if name in vars(member)]
    return members


def _own_imports(code: CodeType, namespace: dict[str, Any]) -> list[ModuleType]:
    """The user's modules that `code` imports when it runs. They are imported now, to be seen as it will."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    modules = []
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # the fit will meet the same error, or has a way round it
                name = resolve_name("." * level.argval + step.argval, namespace.get("__package__"))
                if dependencies.is_own(name):
                    __import__(name, fromlist=members.argval or ())
                    modules += [sys.modules[name], import_module(name.partition(".")[0])]
    return modules
