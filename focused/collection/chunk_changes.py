"""Writes chunks, and notes which were sent, so that an export with `since` sends only those that changed."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from focused.collection.chunks import chunk_records
from focused.collection.destination import Destination
from focused.collection.entries import Entry
from focused.collection.records import to_json
from focused.store import Store, stable_id

_TABLE = "CREATE TABLE IF NOT EXISTS sent (series, page, time, chunks, PRIMARY KEY (series, page, time))"
_LATEST = "SELECT chunks FROM sent WHERE series = ? AND page = ? AND time <= ? ORDER BY time DESC LIMIT 1"


def write_chunks(
    store: Store,
    entries: Iterable[Entry],
    out: Destination,
    words: int,
    series: str,
    since: datetime | None,
    until: datetime,
) -> None:
    """Exports of one `series` keep one copy in step. Each holds the collection as it is at `until`."""
    with out.text() as file, closing(_Sent(store.folder / "exports.sqlite", f"{series} {words}")) as sent:
        for entry in entries:
            whole_page: dict[str, object] = {
                "id": entry.page.public_id,
                "page_id": entry.page.public_id,
                "status": "gone",
                "url": entry.page.url,
            }
            records = [] if entry.status == "gone" else list(chunk_records(store, entry, words))
            digests = {str(it["id"]): stable_id(ascii(it | {"status": None, "position": None})) for it in records}
            if since and entry.status != "new":
                earlier = sent.at(entry.page.id, since) if records else {}
                gone = [whole_page | {"id": id_} for id_ in earlier if id_ not in digests] if earlier else [whole_page]
                records = gone + [it for it in records if earlier.get(str(it["id"])) != digests[str(it["id"])]]
            file.writelines(to_json(record) + "\n" for record in records)
            sent.note(entry.page.id, until, digests)


class _Sent:
    """Each page's chunks at each export, as digests by id. Where it can't be kept, changed pages are sent whole."""

    def __init__(self, path: Path, series: str) -> None:
        self._path, self._series = path, stable_id(series)
        self._database: sqlite3.Connection | None = None
        with suppress(sqlite3.Error):
            self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._execute("PRAGMA synchronous = OFF")
        self._execute(_TABLE)

    def at(self, page: int, time: datetime) -> dict[str, int]:
        rows = self._execute(_LATEST, self._series, page, time.timestamp())
        return json.loads(rows[0][0]) if rows else {}

    def note(self, page: int, time: datetime, digests: dict[str, int]) -> None:
        if digests != self.at(page, time):
            self._execute(
                "REPLACE INTO sent VALUES (?, ?, ?, ?)", self._series, page, time.timestamp(), json.dumps(digests)
            )

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall() if self._database else []
        except sqlite3.Error:
            # With this export missing from it, the file would mislead the next.
            self.close()
            with suppress(OSError):
                self._path.unlink()
            return []
