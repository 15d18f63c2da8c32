"""The largest table that is read."""

from driftgraph.errors import DataError

MAX_COLUMNS = 10_000
MAX_ROWS = 10_000_000
MAX_CELLS = 200_000_000
MAX_FILE_BYTES = 4 * 2**30  # on disk, and again once unpacked
MAX_WORKBOOK_BYTES = 2**29  # unpacked; each cell of a sheet becomes a Python object


def check_shape(rows: int, columns: int) -> None:
    sizes = {"columns": (columns, MAX_COLUMNS), "rows": (rows, MAX_ROWS), "cells": (rows * columns, MAX_CELLS)}
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise DataError(f"The table has {size:,} {what} or more, and the limit is {limit:,}. Use a part of it.")


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise DataError(f"The file holds more than the limit of {limit / 2**20:,.0f} MiB. Use a part of it.")
