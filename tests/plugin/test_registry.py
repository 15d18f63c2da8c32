import sys
from textwrap import dedent

import pytest

from driftgraph import PluginError, SpecError
from driftgraph.plugin import Answer, CITest, Registry, registry

SOURCE = """
from driftgraph.plugin import Answer, CITest, Orientation, hookimpl

class Test(CITest):
    name = {name!r}
    def test(self, query):
        return Answer(0.5)

class Strategy(Orientation):
    name = {name!r}
    def propose(self, study, pattern):
        return []
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a package out as an installer would, and gives the registry of a new process."""
    monkeypatch.syspath_prepend(tmp_path)
    packages = []

    def install(package, name="mine", target=":Test", more=""):
        (info := tmp_path / f"{package}-1.2.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[driftgraph]\n{name} = {package}{target}\n")
        (tmp_path / f"{package}.py").write_text(SOURCE.format(name=name) + dedent(more))
        monkeypatch.syspath_prepend(tmp_path)  # which clears the caches of folders' contents
        packages.append(package)
        return registry.__wrapped__()

    yield install
    for package in packages:
        sys.modules.pop(package, None)


def test_a_package_and_the_built_ins_load_through_entry_points(install):
    found = install("lab")
    mine = found.entry("test", "mine")
    assert (mine.plugin.__module__, mine.package, mine.version) == ("lab", "lab", "1.2")
    assert found.entry("test", "kci").package == "driftgraph"
    assert found.broken == {}
    assert Registry().entries() == []


def test_a_module_offers_several_plugins_and_kinds_may_share_a_name(install):
    found = install("lab", target="", more="@hookimpl\ndef driftgraph_plugins():\n    return [Test, Strategy]")
    assert [entry.plugin.kind for entry in found.entries() if entry.package == "lab"] == ["test", "orientation"]


def test_two_plugins_with_one_name_are_an_error_that_names_both(install):
    found = install("lab", name="kci")
    with pytest.raises(PluginError, match=r"(?=.*'lab')(?=.*'driftgraph').*'kci'"):
        found.entry("test", "kci")
    assert found.entry("test", "fisher-z").package == "driftgraph"


@pytest.mark.parametrize(
    ("target", "more", "fault"),
    [
        (":Test", "raise RuntimeError('no licence')", "RuntimeError: no licence"),
        (":Test", "raise SystemExit(3)", "SystemExit"),
        (":Test", "def (", "SyntaxError"),
        (":Absent", "", "Absent"),
        ("", "", "neither a plugin class nor a module"),
        (":Half", "class Half(CITest):\n    name = 'bad'", "must implement 'test'"),
        (":Test", "del Test.name", "needs a `name`"),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other(install, target, more, fault):
    install("good")
    found = install("faulty", name="bad", target=target, more=more)
    assert list(found.broken) == ["bad"]
    with pytest.raises(PluginError, match=f"'bad'.*faulty.*{fault}"):
        found.entry("test", "bad")
    assert [found.entry("test", name).package for name in ("mine", "kci")] == ["good", "driftgraph"]


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(SpecError, match="Did you mean 'fisher-z'"):
        registry().entry("test", "fisherz")


def test_a_class_replaces_its_earlier_definition_and_nothing_else():
    def define(class_name, name):
        return type(class_name, (CITest,), {"name": name, "test": lambda self, query: Answer(1)})

    found = registry.__wrapped__()
    found.add(define("Mine", "mine"))
    found.add(again := define("Mine", "mine"))
    assert found.entry("test", "mine").plugin is again
    for rival in (define("Other", "mine"), define("KCI", "kci")):
        with pytest.raises(PluginError, match="already"):
            found.add(rival)
