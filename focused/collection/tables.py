"""CSV and Parquet, which hold the same cells, and the link graph."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from focused.collection.destination import Destination
from focused.collection.entries import Entry
from focused.collection.records import to_json
from focused.documents import DETAILS
from focused.errors import missing_extra
from focused.escaping import for_spreadsheet
from focused.store import Address, Store, address_id

_COLUMNS = (
    *("id", "status", "url", "title", "topic", "score", "language", "fetched_at", "published", "author"),
    *("canonical", "kind", "cluster", "cluster_label", "replicas", "text"),
    *("captured_at", "capture_url"),
)
_PROVENANCE_AND_RIGHTS = (
    *("seed", "referrer", "depth", "warc_file", "warc_offset"),
    *("reviewed", "licence", "opt_outs", "reviewer_answer"),
)
_TYPES = {"score": "float64", "cluster": "int64", "depth": "int64", "warc_offset": "int64", "reviewed": "bool"}
_TYPES["list_chance"] = "float64"
_CHARACTERS_IN_A_ROW_GROUP = 8_000_000
_CHARACTERS_BESIDE_THE_TEXT = 1000
_MOST_REDIRECTS = 30


def table_columns(store: Store) -> dict[str, str]:
    """The name and Parquet type of each column. Fields that a user's pipelines added come last."""
    columns = {name: _TYPES.get(name, "string") for name in (*_COLUMNS, *_PROVENANCE_AND_RIGHTS, *DETAILS)}
    return columns | {
        name: kind or "string" for name, kind in store.fact("added_fields", {}).items() if name not in columns
    }


def _row(store: Store, entry: Entry, columns: dict[str, str]) -> list[Any]:
    record = entry.record(store)
    for name in ("replicas", "opt_outs"):
        record[name] = " ".join(record.get(name) or ())
    return [_cell(record.get(name), kind) for name, kind in columns.items()]


def _cell(value: Any, kind: str) -> Any:
    if value is None or kind != "string":
        return value
    # CSV can't tell an empty text from none, and its readers stop at a NUL.
    return (value if isinstance(value, str) else to_json(value)).replace("\0", "") or None


def _guarded(cell: Any) -> Any:
    """Puts an apostrophe before a formula, also one that has apostrophes already, so removing one restores the text."""
    if not isinstance(cell, str):
        return cell
    bare = cell.lstrip("'")
    return cell[: len(cell) - len(bare)] + for_spreadsheet(bare)


def _write_rows(out: Destination, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with out.text() as file:
        csv.writer(file).writerow(map(_guarded, header))
        # Quoted throughout, since a spreadsheet may split at semicolons too.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_guarded, row) for row in rows)


def write_csv(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    columns = table_columns(store)
    _write_rows(out, list(columns), (_row(store, entry, columns) for entry in entries))


def write_parquet(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise missing_extra("Parquet, unlike CSV,", "parquet") from error

    columns = table_columns(store)
    schema = pyarrow.schema(columns.items())
    with out.binary() as file, pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in _row_groups(_row(store, entry, columns) for entry in entries):
            writer.write_table(pyarrow.table([list(column) for column in zip(*rows, strict=True)], schema=schema))


def _row_groups(rows: Iterable[list[Any]]) -> Iterator[list[list[Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row[_COLUMNS.index("text")] or "") + _CHARACTERS_BESIDE_THE_TEXT
        if size >= _CHARACTERS_IN_A_ROW_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group


def write_links(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    def rows() -> Iterator[list[str | None]]:
        for entry in entries:
            source, linked = entry.page, store.addresses.get_many(entry.content.links)
            ends = (_redirected(store, linked[id_]) for id_ in entry.content.links if id_ in linked)
            targets = {address.id: address for address in ends if address.id != source.id}
            pages = store.pages.get_many(targets)
            for id_, address in targets.items():
                page = pages.get(id_)
                fetched = (page.public_id, page.fate) if page else (None, None)
                yield [source.url, address.url, source.public_id, *fetched]

    _write_rows(out, ("source", "target", "source_id", "target_id", "target_fate"), rows())


def _redirected(store: Store, address: Address) -> Address:
    for _ in range(_MOST_REDIRECTS):
        following = store.addresses.get(address_id(address.redirects_to)) if address.redirects_to else None
        if following is None:
            break
        address = following
    return address
