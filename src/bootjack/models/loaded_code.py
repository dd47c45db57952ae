"""A digest of a model's code as it is in memory, with every value that the code can reach.

The files alone are not enough: one may have been edited since it was imported, an attribute may have been
set from outside it, and a notebook has none.
"""

import dis
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from operator import attrgetter
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

from bootjack.digest import Digest
from bootjack.models import dependencies

# Locks, streams and the like cannot be pickled, but hold no value that a fit could depend on.
_VALUELESS = {"_io", "_thread", "logging", "multiprocessing", "threading"}
# With these, code can read an attribute that it does not name.
_ANY_ATTRIBUTE = {"getattr", "vars", "dir", "attrgetter", "getmembers", "__dict__", "__getattribute__"}
# With these it can reach anything at all: built-ins, other names, and attributes of sys.
_OPAQUE_BUILTINS = {"eval", "exec", "globals"}
_OPAQUE = {"__import__", "import_module", "resolve_name", "run_module", "run_path", "exec_module", "load_module"}
_OPAQUE |= {"reload", "addsitedir", "getmodule", "__globals__", "f_globals"}
_IMPORT_STATE = {"path", "meta_path", "path_hooks", "modules"}
_PICKLING = {"__getstate__", "__reduce__", "__reduce_ex__"}
_meaning = attrgetter(  # of a code object: not its file or its lines
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_exceptiontable"),
    *("co_argcount", "co_kwonlyargcount", "co_flags"),
)

type Members = Iterable[tuple[str, Any]]


class LoadedCode(Digest):
    """Pickle names classes, functions and modules without looking into them. This notes each, for `follow`."""

    def __init__(self) -> None:
        super().__init__()
        self.modules: set[str] = set()
        self.definitions: list[Any] = []
        self.imported_late: list[str] = []
        self.uncacheable: str | None = None
        self.needs_lazy_imports = False  # it may use one that could not be made beforehand
        self._is_library = cache(dependencies.is_library)
        self._noted: dict[int, Any] = {}  # by id, which holding it keeps taken
        self._namesakes: dict[str, dict[int, int]] = {}
        self._waiting: deque[Any] = deque()
        self._names: set[str] = set()  # all that the user's code mentions, since a module can be passed around
        self._looked_up: dict[ModuleType, set[str]] = {}
        self._imports: deque[tuple[str, tuple[str, ...], FunctionType]] = deque()
        self._may_import = True

    def persistent_id(self, value: Any) -> Any:
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return _meaning(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, staticmethod | classmethod):
            return type(value).__name__, value.__func__
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            self._looked_up.setdefault(value, set())
            return value.__name__
        if isinstance(value, type | FunctionType):
            self._note(value)
            # Lambdas share a name, and so do the old and new definitions of a cell that is run again.
            namesakes = self._namesakes.setdefault(name := f"{value.__module__}:{value.__qualname__}", {})
            return name + "'" * namesakes.setdefault(id(value), len(namesakes))
        if callable(value) and isinstance(wrapped := getattr(value, "__wrapped__", None), FunctionType):
            self._note(wrapped)  # as from functools.cache
        if not self._is_library(type(value).__module__) and hasattr(value, "__dict__"):
            own = (cls for cls in type(value).__mro__ if not self._is_library(cls.__module__))
            if any(_PICKLING & vars(cls).keys() for cls in own):
                self._note(value)  # its pickle may leave attributes out
        return None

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

    def follow(self) -> None:
        """Adds all that can be reached from what has been added."""
        while True:
            if self._waiting:
                self._add_members(self._members(self._waiting.popleft()))
            elif attributes := [item for module in list(self._looked_up) for item in self._attributes(module)]:
                self._add_members(attributes)
            elif self._imports and self._may_import:  # last, when any change to sys.path has been seen
                self._import(*self._imports.popleft())
            else:
                return

    def _note(self, value: Any) -> None:
        if id(value) not in self._noted:
            self._noted[id(value)] = value
            self._waiting.append(value)
            if isinstance(value, type | FunctionType):
                self.definitions.append(value)
                self.modules |= {_home(value), value.__module__ or "builtins"}

    def _add_members(self, members: Members) -> None:
        for name, member in members:
            try:
                self.add_tangled((name, member))
            except Exception:
                if type(member).__module__.partition(".")[0] not in _VALUELESS:
                    self.uncacheable = f"uses {name}, a {type(member).__name__} that cannot be compared between runs"

    def _members(self, value: Any) -> Members:
        if isinstance(value, FunctionType):
            return self._function_members(value)
        members = list(vars(value).items())
        if not isinstance(value, type):
            return members
        if self._is_library(home := _home(value)):
            beside = vars(sys.modules[home]).items() if home in sys.modules else ()
            for base in value.__bases__:
                self._note(base)
            return self._settings(home, [*members, *beside])
        kept = [
            (name, member)
            for name, member in members
            if not name.startswith("__annotate" if _code_of(member) else ("__", "_abc_"))
        ]
        return [("its bases", (type(value), value.__bases__)), *kept]

    def _settings(self, library: str, members: Members) -> Members:
        """What the user may have set on a library's class or module. Its version and files stand for the rest."""
        has_constants = not dependencies.is_released(library)
        return [
            (name, member)
            for name, member in members
            if ((code := _code_of(member)) and not self._is_library(_home(code)))
            or (has_constants and not name.startswith("_") and _is_plain(member))
        ]

    def _function_members(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        # A library's function may be its wrapper around the user's.
        if not self._is_library(_home(function)):
            yield from self._globals(function)
        elif "<" not in function.__code__.co_qualname:
            return
        yield function.__name__, (function.__code__, function.__defaults__, function.__kwdefaults__)
        yield from list(vars(function).items())
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                yield name, cell.cell_contents

    def _globals(self, function: FunctionType) -> Members:
        """Those that it reads. Also notes the names that it mentions and the modules that it imports."""
        codes, namespace, read = [function.__code__], function.__globals__, set()
        for code in codes:
            codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            self._names |= {constant for constant in code.co_consts if isinstance(constant, str)}  # as for hasattr
            steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
            read |= {step.argval for step in steps if step.opname.endswith(("_GLOBAL", "_NAME", "_GLOBALS"))}
            self._imports += [
                ("." * level.argval + step.argval, members.argval or (), function)
                for level, members, step in zip(steps, steps[1:], steps[2:], strict=False)
                if step.opname == "IMPORT_NAME"
            ]
        values = [namespace[name] for name in read & namespace.keys()]
        names = {name for code in codes for name in code.co_names}
        names |= {value.__name__ for value in values if type(value) in (FunctionType, ModuleType)}  # under an alias
        self._names |= names
        opaque = (read & _OPAQUE_BUILTINS) - namespace.keys() | names & _OPAQUE
        opaque |= {
            f"sys.{state}"
            for state in _IMPORT_STATE
            if {"sys", state} <= names or any(value is getattr(sys, state) for value in values)
        }
        if opaque:
            self._may_import = False  # we might find another module than the fit would
            self.needs_lazy_imports = True
            self.uncacheable = f"uses {min(opaque)} in {function.__qualname__}, which hides what it runs"
        return self._resolved(namespace, read)

    def _attributes(self, module: ModuleType) -> Members:
        """Those that the user's code may read, and that have not been added yet."""
        namespace, names = vars(module), self._names | {"__getattr__"}
        is_library = self._is_library(module.__name__)
        if names & _ANY_ATTRIBUTE and not is_library:
            names |= {name for name in namespace if not name.startswith("__")}
        names -= {"__builtins__", "__loader__", "__spec__", "__file__", "__path__", *self._looked_up[module]}
        if is_library:
            self._looked_up[module] |= names
            return self._settings(module.__name__, [(name, namespace[name]) for name in sorted(names & {*namespace})])
        for name in names:
            if self._may_import and f"{module.__name__}.{name}" in sys.lazy_modules:  # `lazy import package.module`
                self.modules.add(f"{module.__name__}.{name}")
                with suppress(Exception):  # the fit will meet the same error, or has a way round it
                    getattr(module, name)
        self._looked_up[module] |= names & namespace.keys()
        return self._resolved(namespace, names)

    def _resolved(self, namespace: dict[str, Any], names: set[str]) -> Members:
        """Lazy imports are made now, as their first use would make them."""
        found = sorted(names & namespace.keys())
        for name in found:
            if self._may_import and type(namespace[name]) is LazyImportType:
                with suppress(Exception):  # it then cannot be compared
                    namespace[name] = namespace[name].resolve()
            self.needs_lazy_imports |= type(namespace[name]) is LazyImportType
        return [(name, namespace[name]) for name in found]

    def _import(self, name: str, members: tuple[str, ...], function: FunctionType) -> None:
        """What a function imports when it runs is imported now, to be seen as it will be."""
        try:
            name = resolve_name(name, function.__globals__.get("__package__"))
            self.modules.add(name)
            if not self._is_library(name):
                __import__(name, fromlist=members)
                late = [name, name.partition(".")[0]]
                self.imported_late += filter(dependencies.is_own, late)
                self._add_members((own, sys.modules[own]) for own in late)
        except Exception:
            if not {"ImportError", "ModuleNotFoundError"} & {*function.__code__.co_names}:
                self.uncacheable = f"imports {name}, which cannot be loaded before it is fitted"


def _home(definition: type | FunctionType) -> str:
    """The module that holds its code. A wrapper's `__module__` is that of what it wraps."""
    if isinstance(definition, FunctionType):
        return definition.__globals__.get("__name__", "__main__")
    return definition.__module__ or "builtins"


def _code_of(member: Any) -> FunctionType | None:
    if type(member) in (property, staticmethod, classmethod):
        member = member.fget if type(member) is property else member.__func__
    return member if type(member) is FunctionType else None


def _is_plain(value: Any) -> bool:
    if type(value) in (tuple, list, dict):
        return all(map(_is_plain, value.items() if type(value) is dict else value))
    return value is None or type(value) in (bool, int, float, str)
