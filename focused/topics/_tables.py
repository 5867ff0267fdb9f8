"""Reading CSV, TSV and plain lists that have a column of addresses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from focused.topics._addresses import SCHEME, unwrap, with_scheme

_ADDRESS_HEADING = (
    r"((seed|page|site|web|start|target|source) )?(urls?|uris?|address(es)?|links?|href)|seeds?|web ?sites?|sites?"
    r"|domains?|pages?|homepage"
)
_SAMPLE = 200


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def has_address(self) -> bool:
        return any(map(with_scheme, self.cells))

    @property
    def is_marked_as_comment(self) -> bool:
        return self.cells[0].startswith(("#", "// ", "```"))


class Spreadsheet(NamedTuple):
    separator: str
    """Empty for a plain list, whose rows are whole lines."""
    header: Row | None
    rows: list[Row]
    address_column: int


def heading(cell: str) -> str:
    return re.sub(r"[\W_]+", " ", cell).strip().casefold()


def read_table(text: str, expect_columns: bool) -> Spreadsheet:
    """With `expect_columns`, a comma on every line is a separator even if it could be part of the addresses."""
    lines = text.split("\n")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE):  # Excel's own hint
        separator, lines[0] = declared[1], ""
    else:
        separator = _find_separator(lines, expect_columns)
    rows = list(_rows(lines, separator))
    header = _find_header(rows[:_SAMPLE])
    if header:
        rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
    column = _address_column(header, rows[:_SAMPLE])
    # A title or a row's number may begin with "#" too, and then the address is in its column.
    rows = [row for row in rows if not row.is_marked_as_comment or (column and with_scheme(row.cell(column)))]
    return Spreadsheet(separator, header, rows, column)


def _names_addresses(cell: str) -> bool:
    return bool(re.fullmatch(_ADDRESS_HEADING, heading(cell)))


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Without the empty ones, and the rules of a Markdown table."""
    start = 0
    while start < len(lines):
        cells, length = [lines[start]], 1
        if separator:
            rest = (lines[index] + "\n" for index in range(start, len(lines)))
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, length = next(reader), reader.line_num
            except csv.Error:  # A stray quote must not swallow the rows after it.
                cells = [cell.strip().strip('"') for cell in lines[start].split(separator)]
        if any(cell.strip().strip("-=:") for cell in cells):
            yield Row(start + 1, [cell.strip() for cell in cells])
        start += length


def _find_separator(lines: list[str], expect_columns: bool) -> str:
    """The one that gives a header, or else the most rows of one width."""
    merits = {}
    for separator in "\t|;,":
        rows = list(islice(_rows(lines, separator), _SAMPLE))
        header, data = _find_header(rows), _data(rows)
        widths = Counter(len(row.cells) for row in data if len(row.cells) > 1)
        is_headed = bool(header and len(header.cells) > 1)
        # A separator may be only a part of the addresses, as in /0,1518,00.html.
        sure = sum(separator == "\t" or _cannot_be_one_address(row.cells) for row in data if len(row.cells) > 1)
        is_throughout = widths.total() == len(data) and (sure or (expect_columns and not header))
        if widths and (is_headed or 2 * sure > len(data) or is_throughout):
            merits[separator] = is_headed, max(widths.values())
    return max(merits, key=merits.__getitem__, default="")


def _data(rows: list[Row]) -> list[Row]:
    """The rows with an address. Those that may be comments count only if there is nothing else."""
    others = [row for row in rows if not row.is_marked_as_comment]
    is_list = any("://" in cell for row in others for cell in row.cells)
    return [row for row in others if row.has_address] or [row for row in rows if row.has_address and not is_list]


def _cannot_be_one_address(cells: list[str]) -> bool:
    """Whether these cells are surely columns, and not the pieces of one address that holds the separator."""
    first = with_scheme(cells[0])
    if first is None or first.endswith("/") or first.count("/") == 2:
        return not (first and "@" in cells[1].partition("/")[0])
    return " " not in first and (not cells[-1] or any(" " in cell or SCHEME.match(cell) for cell in cells[1:]))


def _find_header(rows: list[Row]) -> Row | None:
    if not (data := _data(rows)):
        return None
    above = [row for row in rows if row.line < data[0].line and not row.has_address]
    as_wide = [row for row in above if len(row.cells) == len(data[0].cells) > 1]
    named = [row for row in above if any(map(_names_addresses, row.cells))]
    if named := [row for row in named if row in as_wide or not row.is_marked_as_comment]:
        return max(reversed(named), key=lambda row: sum(map(bool, row.cells)))
    # Unknown headings, as in another language: take the row above the data if it is as wide and holds no address.
    last = next((row for row in reversed(above) if not row.is_marked_as_comment), None)
    return last if last and last in as_wide and not re.search(r"//|www\.", " ".join(last.cells)) else None


def _address_column(header: Row | None, rows: list[Row]) -> int:
    found: Counter[int] = Counter()
    for row in _data(rows):
        for column, cell in enumerate(row.cells):
            found[column] += 2 if SCHEME.match(unwrap(cell)) else bool(with_scheme(cell))
    named = [column for column, cell in enumerate(header.cells) if _names_addresses(cell)] if header else []
    columns = [column for column in named if found[column]] or sorted(found)
    return max(columns, key=lambda column: found[column], default=0)
