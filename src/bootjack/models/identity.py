"""All that a model's fits depend on, apart from the data, the rows and the seed.

A stale hit is a wrong result, so whatever cannot be pinned down is reported as uncacheable.
"""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, Literal, NamedTuple, get_args

import sklearn

from bootjack.errors import one_line
from bootjack.models import dependencies
from bootjack.models.loaded_code import LoadedCode
from bootjack.models.resolve import Model

# Our own code is known by these, so that a release empties users' caches only if it must.
# tests/store/test_fit_version.py fails until the right one is raised.
FIT_VERSION = 2  # for anything that changes a stored fit: preparation, inner validation, seeding, members, halves
RESAMPLES_VERSION = 1  # for a method that draws other rows from the same seed

_DISPLAY_SETTINGS = {"display", "print_changed_only"}


# The names of parts in a manifest. They belong to the store's format.
DATA, NEW_ROWS, _PREPARATION = "the data", "the new rows", "bootjack's preparation"
MODEL_FILE, PREDICTIONS = "the saved model", "the predictions"
_PARAMETERS, _LOADED_CODE = "the model's parameters", "the model's loaded code"
_SOURCE, _INSTALLED = "the source of ", "the installed "


type Kind = Literal["version", "model", "preparation", "data", "new rows", "saved", "predictions"]
_KINDS: dict[str, Kind] = {_PREPARATION: "preparation", DATA: "data", NEW_ROWS: "new rows"}
_KINDS |= {MODEL_FILE: "saved", PREDICTIONS: "predictions"}


class Identity(NamedTuple):
    parts: dict[str, str]  # as a manifest holds them: Python and each library -> a version; the rest -> a digest
    own_modules: dict[str, bool]  # the user's -> whether a fit imports it
    needs_lazy_imports: bool  # a fit may use one that has not been made
    uncacheable: str | None  # why equal parts need not mean equal fits


class Change(NamedTuple):
    kind: Kind
    name: str  # fit for a sentence
    old: str | None
    new: str | None


def libraries_in(parts: Mapping[str, str]) -> list[str]:
    """Python, and the distributions whose versions are among the parts."""
    return [name for name in parts if _kind_of(name) == "version"]


def library_versions(*libraries: str) -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in libraries}


def _kind_of(name: str) -> Kind:
    return "model" if name.startswith((_PARAMETERS, _LOADED_CODE, _SOURCE, _INSTALLED)) else _KINDS.get(name, "version")


def changes_between(then: Mapping[str, str], now: Mapping[str, str]) -> list[Change]:
    """What differs between the `identity` of two manifests."""
    names = [name for name in {**now, **then} if then.get(name) != now.get(name)]
    changes = [Change(_kind_of(name), name, then.get(name), now.get(name)) for name in names]
    changes.sort(key=lambda change: get_args(Kind.__value__).index(change.kind))
    # The loaded code follows from the model's other parts, which say more.
    is_explained = sum(change.kind == "model" for change in changes) > 1
    return [change for change in changes if not (is_explained and change.name == _LOADED_CODE)]


def identify(model: Model, estimator: Any) -> Identity:
    """`estimator` is the model's own, as it will be fitted."""
    settings = {name: value for name, value in sklearn.get_config().items() if name not in _DISPLAY_SETTINGS}
    code = LoadedCode()
    uncacheable = None
    try:
        code.add_tangled((estimator, model.named and tuple(model.named), settings, dict(model.fit_params)))
    except Exception as error:
        uncacheable = f"holds something that cannot be compared between runs ({one_line(error, 100)})"
    for name in (definition.__qualname__ for definition in code.definitions):
        if "<" in name:
            uncacheable = "uses a lambda" if name.endswith("<lambda>") else f"uses {name}, defined inside a function"
    parameters = code.hex()
    code.follow()
    if model.factory is not None:
        code.modules.add(getattr(model.factory, "__module__", None) or "builtins")
    found = dependencies.trace(code.modules - {"__main__"})
    parts = {
        **library_versions(),
        **found.versions,
        _PARAMETERS: parameters,
        **{_SOURCE + name: text for name, text in found.sources.items()},
        **{_INSTALLED + name: text for name, text in found.installed.items()},
    }
    if not all(map(dependencies.is_released, code.modules)):
        parts[_LOADED_CODE] = code.hex()
    own_modules = dict.fromkeys(found.sources, False) | dict.fromkeys(code.imported_late, True)
    uncacheable = uncacheable or code.uncacheable or found.uncacheable
    return Identity(parts | {_PREPARATION: str(FIT_VERSION)}, own_modules, code.needs_lazy_imports, uncacheable)
