"""Tables of address and label."""

import re
import unicodedata

from focused.documents import address_key
from focused.errors import InputError
from focused.topics._addresses import shown, to_address, with_scheme
from focused.topics._files import StrPath, read_text, warn_of_skipped
from focused.topics._tables import Row, Spreadsheet, heading, read_table

# In the order of preference, for a table that has several of them. An export has `cluster_label` and `topic`.
_LABEL_HEADINGS = (
    *("labels?", r"(?!cluster label$).*\blabels?\b.*", "answers?|verdicts?|decisions?", "keep", "on.topic"),
    *("class(es)?", "relevan(t|ce)", "categor(y|ies)", "topics?", "tags?"),
)
# "not relevant" is one label, and must not be taken for "relevant".
_QUALIFIERS = "no|not|non|off|out|less|maybe|partly|partially|possibly|somewhat|nicht|pas|niet|não|μη|не"
_MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "\\n", "?"}
_FIX = "Put an address and its label on each line, with a tab or a comma between."


def read_labels(path: StrPath) -> dict[str, tuple[str, ...]]:
    """Each address key's labels: the whole cell first, then its words if it may list several labels."""
    table = read_table(read_text(path), expect_columns=True)
    table = table if table.separator else _split_at_spaces(table)
    column = _label_column(table, path)
    labels: dict[str, tuple[str, ...]] = {}
    problems = []
    width = len(table.header.cells) if table.header else 0
    for row in table.rows:
        address, label = to_address(row.cell(table.address_column)), " ".join(row.cell(column).split())
        if address is None:
            problems.append(f"line {row.line}: {shown(row.cell(table.address_column))} is not an http or https address")
        elif width > 1 and any(row.cells[width:]):
            problems.append(f"line {row.line}: the row is longer than the header (quote a cell that holds a separator)")
        elif is_missing_label(label):
            problems.append(f"line {row.line}: the address has no label")
        else:
            key = address_key(address)
            is_qualified = re.search(rf"(?i)(^|[ \"'“‘„«(\[])({_QUALIFIERS}) ", unicodedata.normalize("NFKC", label))
            words = [] if is_qualified else label.split()
            labels[key] = tuple(dict.fromkeys([*labels.get(key, ()), label, *words]))
    if not labels:
        raise InputError(f"{path}, {problems[0]}. {_FIX}" if problems else f"{path} is empty. {_FIX}")
    warn_of_skipped([f"{path}, {problem}" for problem in problems], _FIX)
    return labels


def is_missing_label(label: str) -> bool:
    """Whether it is empty, or what pandas, R, a spreadsheet or a database writes for an empty cell."""
    return label.casefold() in _MISSING


def _split_at_spaces(table: Spreadsheet) -> Spreadsheet:
    rows = []
    for row in table.rows:
        cells = row.cells[0].split(None, 1)
        if not with_scheme(cells[0]) and with_scheme(row.cells[0].split()[-1]):
            cells = row.cells[0].rsplit(None, 1)[::-1]
        rows.append(Row(row.line, cells))
    if rows and len(rows[0].cells) > 1 and heading(rows[0].cells[0]) in ("url", "address"):
        del rows[0]
    return table._replace(header=None, rows=rows)


def _label_column(table: Spreadsheet, path: StrPath) -> int:
    headings = [heading(cell) for cell in table.header.cells] if table.header else []
    for pattern in _LABEL_HEADINGS:
        for column, name in enumerate(headings):
            if re.fullmatch(pattern, name):
                return column
    rows = [row for row in table.rows if with_scheme(row.cell(table.address_column))]
    used = {column for row in rows for column, cell in enumerate(row.cells) if cell} - {table.address_column}
    if len(used) <= 1:
        return min(used, default=table.address_column + 1)
    line = table.header.line if table.header else max(rows, key=lambda row: sum(map(bool, row.cells))).line
    raise InputError(
        f"{path}, line {line}: several columns could hold the labels. Head the right one 'label' and the addresses"
        " 'url', and quote any address that holds a separator."
    )
