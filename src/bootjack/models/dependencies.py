"""The source files and installed libraries that some modules rest on."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from packaging.requirements import Requirement

from bootjack.digest import digest

# A version names the code of these. Any other package may be the user's, rebuilt under the same version.
_RELEASED = {name: name for name in ("lightgbm", "numpy", "pandas", "scipy", "xgboost")} | {"sklearn": "scikit-learn"}
_ALWAYS_USED = ["numpy", "pandas", "scipy", "sklearn"]


@dataclass
class Dependencies:
    sources: dict[str, str] = field(default_factory=dict)  # the user's modules -> their files' digests
    installed: dict[str, str] = field(default_factory=dict)  # other packages -> the same
    versions: dict[str, str] = field(default_factory=dict)
    uncacheable: str | None = None


def trace(modules: Iterable[str]) -> Dependencies:
    """Follows every import statement in the user's files, those inside functions too."""
    found = Dependencies()
    waiting, seen, packages = [*modules, *_ALWAYS_USED], set(), set()
    for name in waiting:
        top = name.partition(".")[0]
        if name in seen:
            continue
        seen.add(name)
        if not is_own(name):
            packages.add(top)
        elif (spec := _locate(name)) is not None:
            waiting.append(name.rpartition(".")[0] or name)
            if spec.has_location and spec.origin:
                waiting += _read_own_module(spec, Path(spec.origin), found)
    for top in sorted(packages - sys.stdlib_module_names - {"bootjack"}):
        _read_package(top, found)
    return found


def is_own(name: str | None) -> bool:
    """Whether the module is the user's: neither Python's, nor ours, nor of an installed distribution."""
    top = (name or "builtins").partition(".")[0]
    if top in {"bootjack", "__main__", *_RELEASED} or (spec := _locate(top)) is None:
        return False
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return any(place and not _is_installed(place) for place in places)


def is_released(name: str) -> bool:
    """Whether a version names the module's code."""
    top = name.partition(".")[0]
    return top == "bootjack" or top in _RELEASED or (top in sys.stdlib_module_names and not is_own(top))


def is_library(name: str | None) -> bool:
    """Whether the module is Python's, ours or installed. A notebook is not, though it has no file either."""
    top = (name or "builtins").partition(".")[0]
    return is_released(top) or (top not in ("__main__", "__mp_main__") and not is_own(top) and _locate(top) is not None)


@cache
def _is_installed(place: str) -> bool:
    roots = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"), site.getusersitepackages()]
    path = Path(place).resolve()
    return any(path.is_relative_to(Path(root).resolve()) for root in [*roots, *site.getsitepackages()])


def _locate(name: str) -> ModuleSpec | None:
    """A module's spec, found without running it or its parents."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent = name.rpartition(".")[0]
    with suppress(ImportError, ValueError, KeyError):
        if not parent:
            return find_spec(name)
        if (spec := _locate(parent)) and spec.submodule_search_locations:
            return PathFinder.find_spec(name, list(spec.submodule_search_locations))
    return None


def _read_own_module(spec: ModuleSpec, path: Path, found: Dependencies) -> list[str]:
    """Records the module in `found`, and returns the names that it imports."""
    try:
        content = path.read_bytes()
        tree = ast.parse(content if path.suffix == ".py" else "")
    except OSError, SyntaxError:
        found.uncacheable = f"uses {spec.name}, whose source cannot be read"
        return []
    found.sources[spec.name] = digest(content)
    return list(_imported_names(tree, spec.parent))


def _imported_names(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield module
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _read_package(top: str, found: Dependencies) -> None:
    if (spec := _locate(top)) is None:
        return
    if top in _RELEASED:
        found.versions[_RELEASED[top]] = str(__import__(top).__version__)
        return
    folders = [Path(folder) for folder in spec.submodule_search_locations or []]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    if not folders and spec.has_location and spec.origin:
        files = [Path(spec.origin)]
    found.installed[top] = digest([digest(file.read_bytes()) for file in files])
    versions: dict[str, str] = {}
    waiting = list(_distributions().get(top, []))
    for name in waiting:
        if name not in versions:
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
                needs = map(Requirement, metadata.requires(name) or [])
                waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    found.versions |= versions


_distributions = cache(metadata.packages_distributions)
