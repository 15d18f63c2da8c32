"""Writing files so that a crash, a full disk or a second run never leaves half a result."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock

from driftgraph.errors import OutputError, listing

STAGE = ".saving"


def write_file(path: Path, content: str | bytes, overwrite: bool = True) -> None:
    """The path holds its old content or all of the new, at every moment."""
    staged = path.with_name(f".writing-{uuid.uuid4().hex}")
    with _explained(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _write(staged, content)
            if not overwrite:
                refuse_to_overwrite(path.parent, [path.name])
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)


def write_files(folder: Path, contents: Mapping[str, str | bytes], overwrite: bool = False) -> None:
    """The folder shows all the old files or all the new, at every moment. Put last the one that marks it whole.

    Without symbolic links, a save that is killed may leave only some of either, but never some of both.
    """
    if len(contents) == 1:
        ((name, content),) = contents.items()
        return write_file(folder / name, content, overwrite)
    # Signals are raised in the main thread only, so Ctrl-C waits for this one.
    with _explained(folder), ThreadPoolExecutor(1) as thread:
        folder.mkdir(parents=True, exist_ok=True)
        return thread.submit(_replace_together, folder, contents, overwrite).result()


def _replace_together(folder: Path, contents: Mapping[str, str | bytes], overwrite: bool) -> None:
    stage = folder / STAGE
    with FileLock(folder / ".lock"):
        _settle(stage)  # after a save that was killed
        if not overwrite:
            refuse_to_overwrite(folder, contents)
        try:
            (stage / "new").mkdir(parents=True)
            for name, content in contents.items():
                _write(stage / "new" / name, content)
            try:
                _switch(stage, list(contents))
            except OSError:  # there are no links on FAT, and on most of Windows
                _resolve_links(folder)
                _swap(stage, list(contents))
        finally:
            _settle(stage)


def _switch(stage: Path, names: list[str]) -> None:
    """No rename moves several files. So each becomes a link through `current`, and one rename turns that to the new."""

    def point(link: Path, target: Path, is_folder: bool = False) -> None:
        (stage / "link").symlink_to(target, is_folder)
        (stage / "link").replace(link)

    (stage / "old").mkdir()
    point(stage / "current", Path("old"), is_folder=True)
    for name in names:
        if (shown := stage.parent / name).exists():
            (stage / "old" / name).hardlink_to(shown.resolve())
        point(shown, Path(STAGE, "current", name))
    point(stage / "current", Path("new"), is_folder=True)


def _swap(stage: Path, names: list[str]) -> None:
    """All the old files step aside, the one that marks them whole first, before any new one comes in."""
    folder, aside = stage.parent, stage / "aside"
    aside.mkdir()
    for name in reversed(names):
        if (folder / name).exists():
            (folder / name).replace(aside / name)
    for name in names:
        (stage / f"placed-{name}").touch()
        (stage / "new" / name).replace(folder / name)


def _settle(stage: Path) -> None:
    """Leave plain files, all old or all new, and remove the stage. If this fails too, the stage keeps the old ones."""
    if not stage.exists():
        return
    folder, aside = stage.parent, stage / "aside"
    _resolve_links(folder)
    if aside.exists() and any((stage / "new").glob("*")):  # a swap stopped half way
        for note in list(stage.glob("placed-*")):
            (folder / note.name.removeprefix("placed-")).unlink(missing_ok=True)
            note.unlink()
        for old in list(aside.iterdir()):
            old.replace(folder / old.name)
    shutil.rmtree(stage)


def _resolve_links(folder: Path) -> None:
    """Make each link into the stage the file that it shows."""
    for path in folder.iterdir():
        if path.is_symlink() and path.readlink().parts[0] == STAGE:
            path.resolve().replace(path) if path.exists() else path.unlink()


def _write(path: Path, content: str | bytes) -> None:
    with path.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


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
