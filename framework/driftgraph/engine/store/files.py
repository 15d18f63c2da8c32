"""Writing files so that a crash, a full disk or a second run never leaves half a result."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock

from driftgraph.errors import OutputError, listing


def write_file(path: Path, content: str | bytes, overwrite: bool = True) -> None:
    """The path holds its old content or all of the new, at every moment."""
    write_files(path.parent, {path.name: content}, overwrite)


def write_files(folder: Path, contents: Mapping[str, str | bytes], overwrite: bool = False) -> None:
    """Stage every file, then move them into place in order. Put last the one that marks the set as whole."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        stage = folder / f".writing-{uuid.uuid4().hex}"
        stage.mkdir()
        try:
            for name, content in contents.items():
                with (stage / name).open("wb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                    file.flush()
                    os.fsync(file.fileno())
            with FileLock(folder / ".lock") if len(contents) > 1 else nullcontext():
                if not overwrite:
                    refuse_to_overwrite(folder, contents)
                for name in contents:
                    (stage / name).replace(folder / name)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise OutputError(
            f"{folder} already holds {listing(taken)}. Choose another place, or ask to overwrite (--overwrite)."
        )


def check_writable(folder: Path) -> None:
    """Find out before the work, not after it."""
    with _explained(folder):
        nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
        TemporaryFile(dir=nearest).close()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
