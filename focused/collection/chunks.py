"""Writes chunks, and notes which were sent, so that an export with `since` sends only those that changed."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

from focused.collection.destination import Destination
from focused.collection.formats import page_markdown
from focused.collection.records import Entry, Record, to_json
from focused.store import Store, stable_id

DEFAULT_WORDS = 300

_FROM_THE_PAGE = ("status", "url", "title", "language", "published", "description", "tags", "licence", "opt_outs")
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
    with out.text() as file, closing(_Sent(store.folder / "exports.sqlite", series)) as sent:
        for entry in entries:
            page, status = entry.page, entry.record["status"]
            records = [] if status == "gone" else list(_chunk_records(store, entry, words))
            digests = {it["id"]: stable_id(ascii(it | {"status": None, "position": None})) for it in records}
            if since and status != "new":
                earlier = sent.at(page.id, since) if records else {}
                lost = [id_ for id_ in earlier or [page.public_id] if id_ not in digests]
                gone = [{"id": id_, "page_id": page.public_id, "status": "gone", "url": page.url} for id_ in lost]
                records = gone + [it for it in records if earlier.get(it["id"]) != digests[it["id"]]]
            file.writelines(to_json(record) + "\n" for record in records)
            sent.note(page.id, until, digests)


def _chunk_records(store: Store, entry: Entry, words: int) -> Iterator[Record]:
    """An id is made from the chunk's own words, so it stays the same when other parts of the page change."""
    from focused.collection.cutting import cut  # Only this format needs the Markdown parser.

    page_id, seen = entry.page.public_id, Counter[object]()
    about = {"page_id": page_id} | {name: entry.record[name] for name in _FROM_THE_PAGE}
    for position, chunk in enumerate(cut(page_markdown(store, entry), words, entry.page.url)):
        seen[chunk] += 1
        digest = blake2b(to_json([*chunk, seen[chunk]]).encode(errors="replace"), digest_size=6).hexdigest()
        yield {"id": f"{page_id}-{digest}", **about, "position": position, **chunk._asdict()}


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
