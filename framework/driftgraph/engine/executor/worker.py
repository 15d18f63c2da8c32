"""One supervised process, which outlives its tasks unless one crashes it or runs past its time."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple

import cloudpickle

from driftgraph.engine.executor.plugins import packed_plugins, unpack_plugins
from driftgraph.errors import DriftgraphError, PluginError

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
POLL_SECONDS = 0.2
PR_SET_PDEATHSIG = 1

_starting = threading.Lock()
_supervisor: Connection | None = None  # set in workers only


class Task(NamedTuple):
    function: Callable[[Any, Any], Any]
    item: Any
    time_limit: float | None


class Failure(NamedTuple):
    status: Literal["error", "crash", "timeout"]
    message: str
    error: Exception | None = None


@dataclass(frozen=True, eq=False)
class SharedWork:
    """What all tasks share, pickled once, with the plugins that were registered in this process."""

    plugins: bytes
    shared: bytes
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(cls, shared: Any) -> SharedWork:
        with packed_plugins() as plugins:
            try:
                return cls(plugins, cloudpickle.dumps(shared))
            except Exception as error:
                raise PluginError(f"The work cannot be sent to other processes ({error}). Set workers = 1.") from error


class Worker:
    """The supervisor's side. The process starts on first use, and again after it was lost."""

    def __init__(self) -> None:
        self._process: Any = None
        self._token: str | None = None
        self.stop: Callable[[], Any] = lambda: None

    def attempt(self, task: Task, shared_work: SharedWork, abandoned: Callable[[], bool]) -> Any:
        """The task's value, or a Failure."""
        if self._process is None or not self._process.is_alive():
            self._start()
        message = cloudpickle.dumps(task)
        deadline = inf
        with suppress(EOFError, OSError):  # the process is gone
            self._pipe.send((message, None if shared_work.token == self._token else shared_work))
            while time.monotonic() < deadline and not abandoned():
                if self._pipe.poll(max(min(POLL_SECONDS, deadline - time.monotonic()), 0)):
                    kind, value = self._pipe.recv()
                    if kind == "done":
                        return cloudpickle.loads(value)
                    self._token, deadline = shared_work.token, time.monotonic() + (task.time_limit or inf) + value
                elif not self._process.is_alive():  # a child of its own may hold the pipe open
                    raise EOFError
            self.stop()
            return Failure("timeout", f"It ran past the time limit of {task.time_limit or inf:g} s.")
        self._process.join(1)
        self.stop()
        code = self._process.exitcode
        return Failure("crash", f"The process died: {signal.strsignal(-code) if code < 0 else f'exit status {code}'}.")

    def _start(self) -> None:
        from joblib.externals.loky.backend import get_context

        # Unlike multiprocessing's, loky's processes do not run the user's script again.
        context, current = get_context("loky"), multiprocessing.current_process()
        with _starting:
            _shield_children_from_interrupts()
            self._pipe, far_end = context.Pipe()
            lifeline, held = context.Pipe(duplex=False)
            self._process = context.Process(target=_serve, args=(far_end, lifeline), env=ONE_THREAD, daemon=True)
            self._token = None
            # A Dask worker is a daemon, which may have no children lest they be orphaned. Ours follow their parent.
            was_daemon, current.daemon = current.daemon, False
            try:
                self._process.start()
            finally:
                current.daemon = was_daemon
                far_end.close()
                lifeline.close()
        self.stop = weakref.finalize(self, _kill, self._process, self._pipe, held)


def restart_clock(grace: float = 0.0) -> None:
    """From within a task: its time limit counts from now, plus `grace` seconds."""
    if _supervisor:
        _supervisor.send(("clock", grace))


def on_each(shared: Any, chunk: tuple[Callable[[Any, Any], Any], list[Any]]) -> list[Any]:
    function, items = chunk
    return [function(shared, item) for item in items]


def _shield_children_from_interrupts() -> None:
    """A process inherits its starting thread's mask, so Ctrl-C does not break into its imports with a traceback."""
    if os.name == "posix":
        from multiprocessing import resource_tracker as standard_tracker

        from joblib.externals.loky.backend import resource_tracker

        for tracker in (resource_tracker, standard_tracker):  # loky would start them later, which clears the mask
            tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _kill(process: Any, *pipes: Connection) -> None:
    if process.is_alive():
        with suppress(OSError):
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    process.join()
    for pipe in pipes:
        pipe.close()


def _serve(supervisor: Connection, lifeline: Connection) -> None:
    global _supervisor
    _supervisor, shared = supervisor, None
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's to handle
    multiprocessing.current_process().daemon = False  # a plugin may want processes of its own
    _follow_parent(lifeline)
    with suppress(EOFError, OSError):
        while True:
            message, shared_work = supervisor.recv()
            try:
                if shared_work:
                    unpack_plugins(shared_work.plugins)
                    shared, shared_work = cloudpickle.loads(shared_work.shared), None
                task = cloudpickle.loads(message)
                restart_clock()
                reply = cloudpickle.dumps(task.function(shared, task.item))
            except Exception as error:
                reply = cloudpickle.dumps(_failure(error))
            supervisor.send(("done", reply))


def _failure(error: Exception) -> Failure:
    message = str(error) if isinstance(error, DriftgraphError) else f"{type(error).__name__}: {error}"
    try:
        return Failure("error", message, cloudpickle.loads(cloudpickle.dumps(error)))
    except Exception:  # not every exception survives pickling
        return Failure("error", message)


def _follow_parent(lifeline: Connection) -> None:
    """Die with the supervisor, even if it is killed outright: on every system, that closes its end of a pipe."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":  # this holds while a task keeps the GIL, too
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
