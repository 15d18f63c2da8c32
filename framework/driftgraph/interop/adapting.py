"""Another library's test class as a plugin class."""

from typing import Any

from driftgraph.errors import SpecError
from driftgraph.plugin import Capabilities, CITest


def adapted_class(
    adapter: type[CITest],
    test_class: type,
    name: str,
    capabilities: Capabilities,
    keywords: dict[str, Any],
    library: str,
) -> type[CITest]:
    if not isinstance(test_class, type):
        raise SpecError(f"Give the test's class from {library}, not {test_class!r:.60}.")
    members = {"name": name, "capabilities": capabilities, "test_class": test_class, "keywords": keywords}
    # A comparison hashes the source of a plugin's module, to notice edits.
    origin = {"__module__": test_class.__module__, "__doc__": f"{test_class.__name__}, written for {library}."}
    return type(test_class.__name__, (adapter,), members | origin)
