"""The finished tests of an interrupted run."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from driftgraph.engine.store import key_of, method_of
from driftgraph.engine.store.files import write_file
from driftgraph.engine.store.provenance import Provenance, is_resumable
from driftgraph.plugin import Tester
from driftgraph.signals import sigterm_as_exit
from driftgraph.spec import Spec

PREFIX = "unfinished-"


@contextmanager
def keeping_tests(tester: Tester, spec: Spec, folder: Path | None) -> Iterator[None]:
    """Start from the tests that the same data, spec and code left in the folder. Ctrl-C and SIGTERM leave them."""
    if folder is None or not is_resumable(spec):
        yield
        return

    def path() -> Path:
        return folder / f"{PREFIX}{key_of(tester.test.table.fingerprint, method_of(spec), Provenance().of(spec))}.npz"

    # Hashing the code takes a moment, so only a folder with unfinished work pays for it.
    earlier = path() if any(folder.glob(f"{PREFIX}*.npz")) else None
    if earlier:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), earlier.open("rb") as file:
            kept = np.load(file, allow_pickle=False)
            tester.resume(kept["keys"], kept["answers"], kept["counts"].tolist())
    try:
        with sigterm_as_exit():
            yield
    except (KeyboardInterrupt, SystemExit):
        content, (keys, answers) = io.BytesIO(), tester.store.arrays()
        np.savez(content, keys=keys, answers=answers, counts=[tester.computed, tester.untestable, tester.largest_set])
        write_file(earlier or path(), content.getvalue())
        raise
    if earlier:
        earlier.unlink(missing_ok=True)
