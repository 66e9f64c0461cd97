"""What a CSV file and a sheet of a workbook have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property

from drymodel.arrays import Indices
from drymodel.data.cells import Cells, Row, decimal_marks

HEAD_ROWS = 300


class Sheet(ABC):
    """Rows and columns count from 0 here, and empty rows count too, as in a spreadsheet."""

    file: str
    name: str = ""  # A text file has one sheet, with no name.
    hidden: bool = False
    assumed: str = ""  # A sentence on what had to be guessed in order to read it.

    @property
    def place(self) -> str:
        return f"{self.file}, sheet {self.name!r}" if self.name else self.file

    @abstractmethod
    def rows(self, most: int | None = None) -> list[Row]:
        """The first rows, all of one length."""

    @abstractmethod
    def columns(self, first_row: int, numeric: Collection[int], mark: str | None) -> list[Cells]:
        """Every column from a row down. Those in `numeric` may come as float64."""

    def check_fields(self, header_row: int, rows: Indices, columns: list[Cells]) -> None:  # noqa: B027
        """Refuse rows whose values may have slipped under the wrong header."""

    @cached_property
    def head(self) -> list[Row]:
        return self.rows(HEAD_ROWS)

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal marks that the first rows prove."""
        return decimal_marks({cell for row in self.head for cell in row})
