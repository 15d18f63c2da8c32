"""Chooses a plugin's checks, and runs them from Python, the command line or pytest."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib import import_module
from typing import Any, NamedTuple, get_args

from driftgraph.data import ColumnKind, ContextKind
from driftgraph.engine.store.provenance import is_library
from driftgraph.errors import PluginError, SpecError, suggestion
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import KINDS, Kind, Options, Plugin, Registry, registry
from driftgraph.plugin.base import Reach
from driftgraph.spec import parse
from driftgraph.testing.subject import Check, CheckFailed, Subject, require


class CheckResult(NamedTuple):
    kind: Kind
    check: str
    passed: bool
    detail: str  # what was measured, or what is wrong

    def __str__(self) -> str:
        return f"{'pass' if self.passed else 'FAIL'}  {self.check:19}{self.detail}".rstrip()


def check_plugin(
    plugin: str | type[Plugin],
    kind: Kind | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    only: str = "*",
) -> list[CheckResult]:
    """Run the checks of a plugin, given by name or as a class. `only` picks some by name, as in "level-*".

    A name that plugins of several kinds share means all of them, unless `kind` says which.
    """
    return [trial.outcome() for trial in trials(plugin, kind, options, seed, only)]


def conformance_test(
    plugin: str | type[Plugin],
    kind: Kind | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    only: str = "*",
) -> Any:
    """A pytest test with a case for each check: `test_conformance = conformance_test("my-test")`."""
    import pytest

    @pytest.mark.parametrize("trial", trials(plugin, kind, options, seed, only), ids=lambda trial: trial.name)
    def test(trial: Trial) -> None:
        trial.run()

    return test


class Trial(NamedTuple):
    """One check of one plugin."""

    subject: Subject
    name: str
    check: Check

    def run(self) -> str:
        with one_blas_thread():
            return self.check(self.subject) or ""

    def outcome(self) -> CheckResult:
        try:
            passed, detail = True, self.run()
        except CheckFailed as fault:
            passed, detail = False, str(fault)
        except Exception as error:
            passed, detail = False, _located(error, self.subject.plugin)
        return CheckResult(self.subject.plugin.kind, self.name, passed, detail)


def trials(
    plugin: str | type[Plugin], kind: Kind | None, options: Mapping[str, Any] | None, seed: int, only: str
) -> list[Trial]:
    if kind is not None and kind not in KINDS:
        raise SpecError(f"There is no kind {kind!r}. {suggestion(kind, KINDS)}")
    found: list[Trial] = []
    for each in _named(plugin, kind) if isinstance(plugin, str) else [plugin]:
        Registry().add(each)  # which refuses a class that is no plugin
        _check_declarations(each)
        subject = Subject(each, parse(each.Options, options or {}), seed)
        checks = import_module(f"driftgraph.testing.checks.{each.kind}").checks
        found += [Trial(subject, *named) for named in [("options", _options), *checks(subject)]]
    if not (chosen := [trial for trial in found if fnmatchcase(trial.name, only)]):
        raise SpecError(f"No check of this plugin is called {only!r}. {suggestion(only, (t.name for t in found))}")
    return chosen


def _named(name: str, kind: Kind | None) -> list[type[Plugin]]:
    known = [entry.plugin for entry in registry().entries(kind)]
    kinds = dict.fromkeys(plugin.kind for plugin in known if plugin.name == name)
    if not kinds and name not in registry().broken:
        advice = suggestion(name, dict.fromkeys(plugin.name for plugin in known))
        raise SpecError(f"No {kind or 'plugin'} called {name!r} is installed. {advice}")
    return [registry().entry(each, name).plugin for each in kinds or KINDS]  # which says why one is broken


def _check_declarations(plugin: type[Plugin]) -> None:
    """The checks are chosen by these, so none can run where they are wrong."""
    if not (isinstance(plugin.Options, type) and issubclass(plugin.Options, Options)):
        raise PluginError(f"{plugin.__name__}.Options must be a subclass of driftgraph.plugin.Options.")
    able = plugin.capabilities
    if not able.columns or {*able.columns} - {*get_args(ColumnKind)} or {*able.contexts} - {*get_args(ContextKind)}:
        raise PluginError(
            f"The capabilities of {plugin.__name__} need a tuple of `columns` from {get_args(ColumnKind)}, "
            f"and one of `contexts` from {get_args(ContextKind)}."
        )
    if {able.adjusts, able.detects} - {*get_args(Reach)}:
        raise PluginError(f"In {plugin.__name__}, `adjusts` and `detects` must each be one of {get_args(Reach)}.")


def _options(subject: Subject) -> None:
    """A resolved spec holds the options beside the plugin's name, and must repeat the run."""
    model = subject.plugin.Options
    require("name" not in model.model_json_schema()["properties"], "an option cannot be called `name`")
    require(parse(model, subject.options.model_dump(mode="json")) == subject.options, "they do not survive JSON")


def _located(error: BaseException, plugin: type[Plugin]) -> str:
    """An error in one line, with the last place where it passed through the author's code."""
    error, place = error.__cause__ or error, ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if (module := frame.f_globals.get("__name__", "")) == plugin.__module__ or not is_library(module):
            place = f" ({frame.f_code.co_filename}, line {line})"
    return f"{type(error).__name__}: {error}{place}"
