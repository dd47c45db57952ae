"""All that a model's fits depend on, apart from the data, the rows and the seed.

A stale hit is a wrong result, so whatever cannot be pinned down is reported as uncacheable.
"""

import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import sklearn

from bootjack.errors import one_line
from bootjack.models import dependencies
from bootjack.models.loaded_code import LoadedCode
from bootjack.models.resolve import Model

# Our own code is known by these, so that a release empties users' caches only if it must.
# tests/store/test_fit_version.py fails until the right one is raised.
FIT_VERSION = 1  # for anything that changes a stored fit: preparation, inner validation, seeding, members, halves
RESAMPLES_VERSION = 1  # for a method that draws other rows from the same seed

_DISPLAY_SETTINGS = {"display", "print_changed_only"}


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
    needs_lazy_imports: bool = False  # a fit may use one that has not been made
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
    code = LoadedCode()
    uncacheable = None
    try:
        code.add_tangled((estimator, model.named and tuple(model.named), settings))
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
        _PARAMETERS: parameters,
        **{_SOURCE + name: text for name, text in found.sources.items()},
        **{_INSTALLED + name: text for name, text in found.installed.items()},
    }
    if not all(map(dependencies.is_released, code.modules)):
        parts[_LOADED_CODE] = code.hex()
    return Identity(
        versions={"Python": platform.python_version(), **found.versions},
        model=parts,
        preparation=str(FIT_VERSION),
        own_modules=dict.fromkeys(found.sources, False) | dict.fromkeys(code.imported_late, True),
        needs_lazy_imports=code.needs_lazy_imports,
        uncacheable=uncacheable or code.uncacheable or found.uncacheable,
    )
