"""xlsx, xls and ods workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from drymodel import limits
from drymodel.data.cells import Cells, Row
from drymodel.data.files.sheet import Sheet
from drymodel.data.names import column_position
from drymodel.errors import InputError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """By content: loggers often give a text file the name .xls."""
    return data.startswith((_ZIP, _OLD_EXCEL))


def workbook_sheets(file: str, data: bytes) -> list["WorkbookSheet"]:
    with _reading(file):
        if data.startswith(_ZIP):
            _check_size(file, zipfile.ZipFile(BytesIO(data)))
        book = CalamineWorkbook.from_filelike(BytesIO(data))
    has_merges = b"opendocument" not in data[:200]
    return [
        WorkbookSheet(file, book, sheet.name, sheet.visible != SheetVisibleEnum.Visible, has_merges)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


class WorkbookSheet(Sheet):
    def __init__(
        self, file: str, book: CalamineWorkbook, name: str, hidden: bool, has_merges: bool
    ) -> None:
        self.file, self.name, self.hidden = file, name, hidden
        self._book, self._has_merges = book, has_merges

    @cached_property
    def _rows(self) -> list[Row]:
        with _reading(self.file):
            sheet = self._book.get_sheet_by_name(self.name, load_merged_cells=self._has_merges)
            last_row, last_column = sheet.end or (0, 0)
            limits.SHEET_CELLS.check((last_row + 1) * (last_column + 1), self.place)
            raw = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merges = sheet.merged_cell_ranges if self._has_merges else None
        rows = [[cell if type(cell) is float else _plain(cell) for cell in row] for row in raw]
        # A cell merged down several rows belongs to each of them.
        for (top, left), (bottom, _) in merges or ():
            for row in rows[top + 1 : bottom + 1] if left <= last_column else ():
                row[left] = rows[top][left]
        return rows

    def rows(self, most: int | None = None) -> list[Row]:
        return self._rows[:most]

    def columns(self, first_row: int, numeric: Collection[int], mark: str | None) -> list[Cells]:
        cells = np.array(self._rows[first_row:], dtype=object).reshape(-1, len(self._rows[0]))
        return [
            column.astype(float) if set(map(type, column)) == {float} else column
            for column in cells.T
        ]


def _plain(cell: object) -> object:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int):
        return float(cell)
    return cell.value if isinstance(cell, CellError) else cell


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise InputError(f"{file} is locked with a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(
            f"{file} is damaged, or is not a workbook ({error}). Open it in a spreadsheet and "
            "save it again as xlsx or CSV."
        ) from None


def _check_size(file: str, archive: zipfile.ZipFile) -> None:
    """The reader sets memory aside for every cell up to a sheet's far corner, empty or not."""
    limits.WORKBOOK_MB.check(sum(entry.file_size for entry in archive.infolist()) // 10**6, file)
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        with archive.open(name) as sheet:
            stated = re.findall(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4000))
        if stated and _cells_up_to(stated) <= limits.SHEET_CELLS.most:
            continue
        # The stated corner also counts cells that are only formatted.
        valued = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(name))
        limits.SHEET_CELLS.check(_cells_up_to(valued), file)


def _cells_up_to(addresses: list[tuple[bytes, bytes]]) -> int:
    columns = {letters for letters, _ in addresses}
    width = max((column_position(letters.decode()) + 1 for letters in columns), default=0)
    return width * max((int(row) for _, row in addresses), default=0)
