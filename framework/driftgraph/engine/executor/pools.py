"""The two homes of supervised workers: this machine's cores, and the threads of a Dask cluster."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any
from weakref import WeakKeyDictionary

from driftgraph.engine.executor.worker import Failure, SharedWork, Task, Worker
from driftgraph.errors import DriftgraphError, import_extra

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


class LocalPool:
    """A thread for each worker process, which only waits for it."""

    def __init__(self, workers: int | None) -> None:
        from joblib import cpu_count

        self.size: int = workers or cpu_count()
        self._threads = ThreadPoolExecutor(self.size)
        self._workers: dict[int, Worker] = {}
        self._closed = False

    def attempt(self, tasks: Sequence[Task], shared_work: SharedWork) -> Generator[tuple[int, Any]]:
        dropped = threading.Event()

        def supervise(task: Task) -> Any:
            return _own_worker(self._workers).attempt(task, shared_work, lambda: self._closed or dropped.is_set())

        futures = {self._threads.submit(supervise, task): index for index, task in enumerate(tasks)}
        try:
            for future in as_completed(futures):
                yield futures.pop(future), future.result()
        finally:
            for future in futures:
                future.cancel()
            dropped.set()

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.stop()


class ClusterPool:
    """Each Dask thread supervises a process, so a crash or a time limit never costs the user a Dask worker."""

    def __init__(self, address: str) -> None:
        self._dask = import_extra("distributed", "dask")
        self._address, self._client = address, None
        self._sent: tuple[SharedWork, Any] | None = None
        try:
            self._client = client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except (OSError, RuntimeError) as error:
            self.close()
            raise DriftgraphError(
                f"cluster: no scheduler with a worker answers at {address} ({error}). "
                f"Start `dask scheduler` there, and `dask worker {address}` on each machine."
            ) from None
        self.size: int = sum(client.nthreads().values()) or 1

    def attempt(self, tasks: Sequence[Task], shared_work: SharedWork) -> Generator[tuple[int, Any]]:
        client: Any = self._client
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if self._sent is None or self._sent[0] is not shared_work:
                # Not `scatter`, whose data dies with the worker that holds it.
                self._sent = (shared_work, client.submit(_Sealed(shared_work).open, pure=False))
            sent = client.map(_supervise, [_Sealed(task) for task in tasks], shared_work=self._sent[1], pure=False)
        futures = {future: index for index, future in enumerate(sent)}
        try:
            for future in self._dask.as_completed(sent, loop=client.loop):
                yield futures[future], self._result(future)
        finally:
            for future in sent:
                future.release()

    def _result(self, future: Any) -> Any:
        try:
            return future.result()
        except self._dask.KilledWorker:
            return Failure("crash", "Every Dask worker that took it died.")
        except Exception as error:
            raise DriftgraphError(
                f"The cluster at {self._address} failed: {type(error).__name__}: {error}\n"
                "It must stay up, and its workers need the same Python, driftgraph and plugins as this machine."
            ) from None

    def close(self) -> None:
        if self._client:
            self._client.close()


class _Sealed:
    """Dask looks inside tuples and dataclasses for tasks of its own, and leaves other objects alone."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def open(self) -> Any:
        return self._content


# On a Dask worker. When the client leaves, however abruptly, Dask forgets its work, and the processes end with it.
_workers_by_client: WeakKeyDictionary[SharedWork, dict[int, Worker]] = WeakKeyDictionary()


def _supervise(task: _Sealed, shared_work: SharedWork) -> Any:
    from distributed import get_worker

    host = get_worker()
    state = host.state.tasks[host.get_current_task()]
    worker = _own_worker(_workers_by_client.setdefault(shared_work, {}))
    return worker.attempt(task.open(), shared_work, lambda: state.state == "cancelled")


def _own_worker(by_thread: dict[int, Worker]) -> Worker:
    return by_thread.setdefault(threading.get_ident(), Worker())
