import os
import threading
import time

import pytest

from compare_helpers import registered
from driftgraph.engine.executor import Executor
from driftgraph.engine.store import Store, key_of
from driftgraph.engine.store.provenance import Provenance, source_digest
from driftgraph.errors import PluginError, SpecError
from driftgraph.spec import Spec, parse
from driftgraph.spec.resources import Resources


def test_a_small_job_stays_in_this_process_and_need_not_pickle():
    with Executor(workers=4) as executor:
        values = list(executor.map(lambda _, item: (item, os.getpid()), range(50), shared=threading.Lock()))
    assert values == [(item, os.getpid()) for item in range(50)]


def test_a_large_job_spreads_in_order_and_sends_what_is_shared_once(slow_down):
    slow_down()

    def work(shared, item):
        from threadpoolctl import threadpool_info

        time.sleep(0.01 * (item % 3))
        if item == 99:
            raise SpecError("ninety-nine")
        shared.append(item)
        return item, os.getpid(), len(shared), {pool["num_threads"] for pool in threadpool_info()}

    shared = []
    with Executor(workers=2) as executor:
        values = [*executor.map(work, range(12), shared), *executor.map(work, range(12, 24), shared)]
        with pytest.raises(SpecError, match="ninety-nine"):
            list(executor.map(work, [1, 2, 99, 3], shared))
        with pytest.raises(PluginError, match="workers = 1"):
            list(executor.map(lambda _, item: item, range(5), threading.Lock()))
    assert [value[0] for value in values] == list(range(24))
    workers = {value[1] for value in values} - {os.getpid()}
    assert len(workers) == 2
    for worker in workers:  # its copy only ever grows: it was not sent again
        sizes = [size for _, pid, size, _ in values if pid == worker]
        assert sorted(sizes) == list(range(2, 2 + len(sizes)))
        assert all(threads == {1} for _, pid, _, threads in values if pid == worker)
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


@pytest.mark.parametrize("address", ["", "localhost", "tcp://:8786", "http://localhost:80", "localhost:port"])
def test_a_cluster_address_is_never_completed_by_a_guess(address):
    with pytest.raises(SpecError, match="cluster"):
        parse(Resources, {"cluster": address})


def test_the_store_returns_what_was_put_and_ignores_damage(tmp_path):
    store, key = Store(tmp_path), key_of("a", {"x": 1, "y": 2})
    assert key == key_of("a", {"y": 2, "x": 1}) != key_of("a", {"x": 1, "y": 3})
    assert store.get(key) is None
    store.put(key, {"f1": 0.25})
    assert store.get(key) == {"f1": 0.25}
    file = tmp_path / f"{key}.json"
    whole = file.read_text()
    for damaged in (whole[:-4], whole.replace("0.25", "0.75"), "[]", ""):
        file.write_text(damaged)
        assert store.get(key) is None


def test_a_plugin_that_was_registered_in_this_process_is_never_taken_for_an_earlier_one():
    def mine(x, y, z):
        return 0.5

    with registered(mine):
        spec = parse(Spec, {"test": "mine"})
        assert Provenance().of(spec) != Provenance().of(spec)
    assert Provenance().of(Spec()) == Provenance().of(Spec())


def test_a_package_is_known_by_all_its_files(tmp_path, monkeypatch):
    (tmp_path / "edited_plugin").mkdir()
    (tmp_path / "edited_plugin/__init__.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("edited_plugin")
    digests = []
    for content in ("A = 1", "A = 2", "A = 1"):
        (tmp_path / "edited_plugin/inner.py").write_text(content)
        digests.append(source_digest("edited_plugin.test"))
    assert digests[0] == digests[2] != digests[1]
