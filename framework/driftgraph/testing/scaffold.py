"""A new plugin's package, from the templates."""

from __future__ import annotations

import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from driftgraph.engine.store.files import check_writable, write_file
from driftgraph.errors import OutputError, SpecError, suggestion
from driftgraph.plugin import KINDS, registry

NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
LONGEST_NAME = 40


def write_package(name: str, kind: str, parent: Path) -> Path:
    """Write the folder `parent / name`, and return the path of the plugin's module in it."""
    if kind not in KINDS:
        raise SpecError(f"There is no kind {kind!r}. {suggestion(kind, KINDS)}")
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise SpecError(
            f"{name[:60]!r} cannot name a plugin. Use up to {LONGEST_NAME} lower-case letters, digits and single "
            "dashes, starting with a letter, as in 'my-test'."
        )
    # The prefix keeps a plugin called `json` or `numpy` from hiding that module.
    folder, module = parent / name, f"driftgraph_{name.replace('-', '_')}"
    if folder.exists() or folder.is_symlink():
        raise OutputError(f"{folder} exists already. Choose another name, or move it away.")
    if any(entry.plugin.name == name for entry in registry().entries()) or find_spec(module):
        raise SpecError(f"The name {name!r} is taken by an installed plugin or package. Choose another.")
    files = {
        f"src/{module}.py": f"{kind}.py",
        "tests/test_conformance.py": "conformance.py",
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
    }
    templates = Environment(loader=PackageLoader(__package__), undefined=StrictUndefined, keep_trailing_newline=True)
    plugin_class = re.findall(r"^class (\w+)", templates.get_template(f"{kind}.py.jinja").render(name=name), re.M)[-1]
    check_writable(parent)
    folder.mkdir()
    try:
        for path, template in files.items():
            text = templates.get_template(f"{template}.jinja").render(
                name=name, module=module, kind=kind, plugin_class=plugin_class
            )
            write_file(folder / path, text)
    except BaseException:
        shutil.rmtree(folder)  # half a package would block the next try
        raise
    return folder / next(iter(files))
