"""Excel workbooks."""

import re
import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from driftgraph.data.reading import limits
from driftgraph.data.reading.columns import Wanted
from driftgraph.data.reading.layout import filled_rows, find_layout, finish_table
from driftgraph.data.reading.options import ReadOptions
from driftgraph.errors import DataError, SpecError, listing, suggestion


def read_workbook(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            sheet = _chosen_sheet(book, options.sheet)
            limits.check_shape(sheet.height, sheet.width)
            rows = sheet.to_python(skip_empty_area=False)  # keeps the sheet's own row numbers
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"The file cannot be read as a workbook ({error}). Save it again, or as CSV.") from error
    first = ([_as_shown(cell) for cell in row] for row in rows[: (options.header or 0) + 200])
    layout = find_layout(filled_rows(first, options.skip), options.header)
    body = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object).iloc[layout.header :]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if layout.header <= top < len(rows) and left < body.shape[1]:  # a cell merged down holds for each of its rows
            body.loc[top + 1 : bottom + 1, left] = rows[top][left]
    body = body.mask(body == "").drop(index=list(options.skip), errors="ignore")
    return finish_table(body, layout, options, wanted, None, "sheet row")


def _as_shown(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _check_size(path: Path) -> None:
    """Before loading: a sheet is held as a dense grid, however few of its cells are filled."""
    limits.check_bytes(path.stat().st_size, limits.MAX_WORKBOOK_BYTES)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), limits.MAX_WORKBOOK_BYTES)
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', member.read(4096))
            if corner:
                columns = sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(corner[1])))
                if columns * int(corner[2]) > limits.MAX_CELLS:
                    limits.check_shape(int(corner[2]), columns)


def _chosen_sheet(book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None:
        if name not in (names := [sheet.name for sheet in sheets]):
            raise SpecError(f"read.sheet: the workbook has no sheet {name!r}. {suggestion(name, names)}")
        return book.get_sheet_by_name(name, load_merged_cells=True)
    visible = (_chosen_sheet(book, sheet.name) for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
    filled = [sheet for sheet in visible if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if len(tables) > 1:
        raise DataError(f"The sheets {listing(sheet.name for sheet in tables)} hold tables. Name one in read.sheet.")
    if not tables:
        raise DataError("The workbook is empty.")
    return tables[0]
