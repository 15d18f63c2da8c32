"""Which code a spec would run. A version number is not enough: it stays the same while a plugin is edited."""

from __future__ import annotations

import hashlib
import re
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from driftgraph.plugin import Entry, registry
from driftgraph.plugin.registry import IN_PROCESS
from driftgraph.spec import Spec

OWN_PACKAGES = ("driftgraph", "driftgraph_plugins")
SOURCES = (".py", ".so", ".pyd")


def plugins_of(spec: Spec) -> list[Entry]:
    return [registry().entry(choice.kind, choice.name) for choice in spec.choices]


def is_resumable(spec: Spec) -> bool:
    """Nothing says whether a plugin that was registered in a notebook is still the same."""
    return all(entry.package != IN_PROCESS for entry in plugins_of(spec))


class Provenance:
    """Reads each package once, so make a new one for each job."""

    def __init__(self) -> None:
        self._packages: dict[tuple[str, str], str] = {}
        self._job = uuid.uuid4().hex

    def of(self, spec: Spec) -> dict[str, str]:
        """For driftgraph and each plugin that a resolved spec names, text that changes whenever its code does."""
        return self.of_entries(plugins_of(spec))

    def of_entries(self, entries: Iterable[Entry]) -> dict[str, str]:
        found = {name: self._package("driftgraph", name) for name in OWN_PACKAGES}
        for entry in entries:
            if entry.package == IN_PROCESS:
                found[f"{entry.plugin.kind} {entry.plugin.name}"] = self._job  # so that no other job reuses it
            elif entry.package != "driftgraph":
                found[f"{entry.plugin.kind} {entry.plugin.name}"] = self._package(
                    entry.package, entry.plugin.__module__
                )
        return found

    def _package(self, package: str, module: str) -> str:
        if (package, module) not in self._packages:
            self._packages[package, module] = " ".join([source_digest(module), *_versions(package)])
        return self._packages[package, module]


def installed_code(spec: Spec, *more: Entry) -> dict[str, str]:
    """What another machine must have too: driftgraph's version, and the source of other packages' plugins."""
    foreign = [entry for entry in (*plugins_of(spec), *more) if entry.package not in ("driftgraph", IN_PROCESS)]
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


def _versions(package: str) -> Iterator[str]:
    """Of a package, and of those that it requires."""
    with suppress(PackageNotFoundError):
        required = [re.split(r"[^\w.-]", line)[0] for line in requires(package) or ()]
        for name in dict.fromkeys([package, *required]):
            with suppress(PackageNotFoundError):
                yield f"{name}={version(name)}"
