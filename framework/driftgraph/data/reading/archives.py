"""A table that was packed: zip, gzip, bzip2 or xz."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from driftgraph.data.reading import limits
from driftgraph.data.reading.options import ReadOptions
from driftgraph.errors import DataError, listing

_STREAMS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PACKED = (".zip", *_STREAMS)
_PROSE = ("", ".txt", ".md", ".pdf", ".html", ".xml", ".json", ".doc", ".docx")  # that may come with a table


@contextmanager
def unpacked(path: Path, options: ReadOptions) -> Iterator[tuple[Path, ReadOptions]]:
    """The table as a temporary file, since it is read more than once; and the options that are left for it."""
    try:
        with TemporaryDirectory() as folder:
            if path.suffix.lower() in _STREAMS:
                with _STREAMS[path.suffix.lower()](path) as stream:
                    copy = _copied(stream, path.stem, folder)
            else:
                with zipfile.ZipFile(path) as archive:
                    name = _chosen_member(archive.namelist(), options.sheet)
                    with _opened(archive, name) as stream:
                        copy = _copied(stream, name, folder)
                options = options.model_copy(update={"sheet": None}) if name == options.sheet else options
            yield copy, options
    except (zipfile.BadZipFile, lzma.LZMAError) as error:
        raise DataError(f"The file cannot be unpacked ({error}).") from error


def _chosen_member(names: list[str], chosen: str | None) -> str:
    if chosen in names:
        return chosen
    files = [name for name in names if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in files if PurePosixPath(name).suffix.lower() not in _PROSE] or files
    if len(tables) != 1:
        raise DataError(f"The archive holds {listing(tables)}. Name one in read.sheet." if tables else "It is empty.")
    return tables[0]


def _opened(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError as error:  # a password, or an unknown method
        raise DataError(f"The file cannot be unpacked ({error}). Unpack it first.") from error


def _copied(stream: IO[bytes], name: str, folder: str) -> Path:
    """Only the ending of its name is used, so an archive cannot choose where it is written."""
    copy = Path(folder, "table").with_suffix(PurePosixPath(name.replace("\\", "/")).suffix)
    with copy.open("wb") as file:
        while block := stream.read(2**20):
            limits.check_bytes(file.tell() + len(block), limits.MAX_FILE_BYTES)
            file.write(block)
    return copy
