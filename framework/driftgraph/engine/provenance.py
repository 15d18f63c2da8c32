"""Which code a spec would run. A version number is not enough: it stays the same while a plugin is edited."""

from __future__ import annotations

import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from driftgraph.plugin import Entry, registry
from driftgraph.plugin.registry import IN_PROCESS
from driftgraph.spec import Spec

OWN_PACKAGES = ("driftgraph", "driftgraph_plugins")
SOURCES = (".py", ".so", ".pyd")


def plugins_of(spec: Spec) -> list[Entry]:
    choices = [spec.algorithm, spec.test, spec.embedding, spec.graph_backend, *(spec.orientation or ())]
    return [registry().entry(choice.kind, choice.name) for choice in choices if choice]


class Provenance:
    """Reads each package once, so make a new one for each job."""

    def __init__(self) -> None:
        self._packages: dict[tuple[str, str], str] = {}

    def of(self, spec: Spec) -> dict[str, str]:
        """For driftgraph and each plugin that a resolved spec names, text that changes whenever its code does."""
        found = {name: self._package("driftgraph", name) for name in OWN_PACKAGES}
        for entry in plugins_of(spec):
            if entry.package == IN_PROCESS:
                found[f"{entry.plugin.kind} {entry.plugin.name}"] = live_digest(entry.plugin)
            elif entry.package != "driftgraph":
                found[f"{entry.plugin.kind} {entry.plugin.name}"] = self._package(
                    entry.package, entry.plugin.__module__
                )
        return found

    def _package(self, package: str, module: str) -> str:
        if (package, module) not in self._packages:
            self._packages[package, module] = " ".join([source_digest(module), *_versions(package)])
        return self._packages[package, module]


def installed_code(spec: Spec) -> dict[str, str]:
    """What another machine must have too: driftgraph's version, and the source of other packages' plugins."""
    foreign = [entry for entry in plugins_of(spec) if entry.package not in ("driftgraph", IN_PROCESS)]
    sources = {entry.package: source_digest(entry.plugin.__module__) for entry in foreign}
    return {"driftgraph": version("driftgraph"), **sources}


def source_digest(module: str) -> str:
    """A hash of all the code in the top-level package of a module that is loaded."""
    top, digest = sys.modules.get(module.partition(".")[0]), hashlib.sha256()
    files = [path for folder in getattr(top, "__path__", ()) for path in sorted(Path(folder).rglob("*"))]
    for path in files or [Path(getattr(top, "__file__", None) or "")]:
        if path.suffix in SOURCES and path.is_file():
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def is_library(module: str) -> bool:
    """Whether a module is installed, and so is neither the user's script nor a file beside it."""
    if module.partition(".")[0] in (*OWN_PACKAGES, *sys.stdlib_module_names) and module != "__main__":
        return True
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return module != "__main__" and (
        "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("purelib"))
    )


def live_digest(plugin: type) -> str:
    """A hash of a class as it is in memory: its code, and the user's functions and values that this code refers to."""
    return hashlib.sha256("\n".join(_described(plugin, {})).encode(errors="backslashreplace")).hexdigest()


def _versions(package: str) -> Iterator[str]:
    """Of a package, and of those that it requires."""
    with suppress(PackageNotFoundError):
        required = [re.split(r"[^\w.-]", line)[0] for line in requires(package) or ()]
        for name in dict.fromkeys([package, *required]):
            with suppress(PackageNotFoundError):
                yield f"{name}={version(name)}"


def _described(value: Any, seen: dict[int, Any]) -> Iterator[str]:
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
    elif id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that its id stays its own
        yield type(value).__name__
        for part in _parts(value):
            yield from _described(part, seen)


def _parts(value: Any) -> list[Any]:
    """What decides how a value behaves. Line numbers and file names do not, and in a notebook they keep changing."""
    match value:
        case ModuleType():
            name = value.__name__
            return [name, str(getattr(value, "__version__", "")) if is_library(name) else source_digest(name)]
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case FunctionType():
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            if is_library(value.__module__ or ""):  # it may wrap the user's function
                return [value.__qualname__, [cell for cell in cells if isinstance(cell, FunctionType | partial)]]
            used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
        case type() if is_library(value.__module__) and _is_importable(value):
            return [value.__module__, value.__qualname__]
        case type():
            return [value.__bases__, {k: v for k, v in vars(value).items() if not k.startswith(_BOOKKEEPING)}]
        case MethodType():
            return [value.__func__, value.__self__]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
        case partial():
            return [value.func, value.args, value.keywords]
        case dict():
            return [*value.items()]
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(map(repr, value))
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if not is_library(type(value).__module__) and hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    from joblib import hash as content_hash

    with suppress(Exception):  # a lock or an open file has no content
        return [content_hash(value)]
    return []


# What Python and pydantic add to a class, some of it only on first use. The options' values are in the spec.
_BOOKKEEPING = (
    "_abc_", "__pydantic", "__dict__", "__weakref__", "__slotnames__", "__signature__", "__annotat", "__firstlineno__",
    "__dataclass", "__doc__", "__module__",
)  # fmt: skip


def _is_importable(cls: type) -> bool:
    return getattr(sys.modules.get(cls.__module__), cls.__name__, None) is cls


def _names(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)]
    return [*code.co_names, *inner]
