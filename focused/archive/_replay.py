"""Looks up pages by address in any WARC, ARC or WACZ files."""

import logging
import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from focused.archive._exchange import Exchange
from focused.archive._files import ZIP_ERRORS, ArchiveFile, Paths, archive_files
from focused.archive._reading import Capture, captures, revisited, with_body_of
from focused.archive._records import Record, read_records
from focused.archive._writer import SOFTWARE
from focused.documents import Unreadable, address_key, normalise, origin_of

logger = logging.getLogger(__name__)

# Far above any page, so that an archived film is refused as too large without being held in memory.
_MAX_BLOCK = 64 * 1024 * 1024
_MAX_WARNINGS = 10
_MAX_REDIRECTS = 5
# The file number of records that were copied to the temporary file, and how large that gets before it goes to disk.
_SPOOL, _SPOOL_IN_MEMORY = -1, 1024 * 1024

# Among the captures of one address, the lowest rank is replayed. Within a rank, the newest is.
_PAGE, _PART, _REDIRECT, _ERROR, _RENDERED, _NEVER = range(6)

_SCHEMA = """
CREATE TABLE capture (
    key TEXT, rank INTEGER, date REAL, revisit INTEGER, record_id TEXT, digest TEXT, file INTEGER, offset INTEGER
);
CREATE INDEX by_key ON capture (key, rank, date);
CREATE INDEX by_id ON capture (record_id) WHERE NOT revisit;
CREATE INDEX by_digest ON capture (digest) WHERE NOT revisit;
"""


class Replay(AbstractContextManager["Replay"]):
    """WARC, ARC and WACZ files in place of the web. The index is a temporary database on disk."""

    def __init__(self, paths: Paths) -> None:
        self._files = archive_files(paths)
        self._lock = threading.RLock()
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.executescript(_SCHEMA)
        ours = [self._add(number) for number in range(len(self._files))]
        self.written_by_focused = bool(ours) and all(ours)

    def get(self, url: str) -> Exchange | None:
        """The newest good capture of an address, as a browser rendered it if that was stored too.

        A page is better than a redirect, and a redirect better than an error.
        """
        return self._best(_key(url))

    def __contains__(self, url: str) -> bool:
        key = _key(url)
        if self._rows("SELECT 1 FROM capture WHERE key = ? AND rank < ? AND NOT revisit LIMIT 1", key, _NEVER):
            return True
        return self._best(key) is not None

    def __iter__(self) -> Iterator[Exchange]:
        """What `get` gives for each address, in the order of their first captures."""
        for (key,) in self._index.execute("SELECT key FROM capture GROUP BY key ORDER BY min(rowid)"):
            if exchange := self._best(key):
                yield exchange

    def robots_files(self) -> Iterator[tuple[str, bytes]]:
        """Each origin's robots.txt, with its redirects followed."""
        for (key,) in self._rows("SELECT DISTINCT key FROM capture WHERE key LIKE '%/robots.txt'"):
            exchange = self._best(key) if key == f"{origin_of(key)}/robots.txt" else None
            for _ in range(_MAX_REDIRECTS):
                if exchange and exchange.status // 100 == 3:
                    exchange = self.get(normalise(exchange.header("Location") or "", exchange.url) or "")
            if exchange and exchange.status == 200:
                with suppress(Unreadable):
                    yield origin_of(key), exchange.content()

    def close(self) -> None:
        with self._lock:
            self._index.close()
            self._spool.close()

    def __exit__(self, *error: object) -> None:
        self.close()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._index.execute(query, values).fetchall()

    def _add(self, number: int) -> bool:
        """Indexes a file, and says whether this crawler wrote it."""
        file, ours = self._files[number], False

        def records() -> Iterator[Record]:
            nonlocal ours
            for record in _records_of(file):
                ours |= record.type == "warcinfo" and f"software: {SOFTWARE}/".encode() in record.block
                yield record

        for capture in captures(records()):
            answer = capture.answer
            ranking = _key(capture.url), _rank(capture), answer.date.timestamp()
            identity = answer.type == "revisit", answer["WARC-Record-ID"], _digest(answer)
            row = (*ranking, *identity, *self._place(number, capture))
            self._index.execute("INSERT INTO capture VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._index.commit()
        return ours

    def _place(self, number: int, capture: Capture) -> tuple[int, int]:
        """The file and offset to load a capture from. One that can't be reached by seeking is copied to the spool."""
        records = [record for record in capture if record]
        offsets = [record.offset for record in records if record.offset is not None]
        if len(offsets) == len(records) and not self._files[number].member:
            return number, min(offsets)
        offset = self._spool.seek(0, os.SEEK_END)
        self._spool.writelines(record.packed() for record in records)
        return _SPOOL, offset

    def _load(self, number: int, offset: int) -> Capture | None:
        with self._lock, nullcontext(self._spool) if number == _SPOOL else self._files[number].open() as file:
            return next(captures(read_records(file, lambda offset, damage: None, offset, _MAX_BLOCK)), None)

    def _best(self, key: str) -> Exchange | None:
        rows = self._rows(
            "SELECT rank, date, file, offset FROM capture WHERE key = ? AND rank < ?"
            " ORDER BY rank, date DESC, rowid DESC",
            key,
            _NEVER,
        )
        for rank, _, *place in rows:
            capture = self._load(*place)
            original = capture and self._original(capture)
            if not capture or not original:
                continue
            exchange = capture.exchange() if original is capture else revisited(capture.exchange(), original.exchange())
            since = original.answer.date.timestamp()
            dom = next((row[2:] for row in rows if row[0] == _RENDERED and row[1] >= since), None)
            if rank == _PAGE and dom and (rendered := self._load(*dom)):
                return with_body_of(rendered.exchange(), exchange, "content-type")
            return exchange
        return None

    def _original(self, capture: Capture) -> Capture | None:
        """The capture that holds the body: itself, unless it is a revisit."""
        answer = capture.answer
        if answer.type != "revisit":
            return capture
        # A field that the revisit lacks is NULL, which matches nothing.
        record_id, digest = answer["WARC-Refers-To"] or None, _digest(answer) or None
        key = _key(answer["WARC-Refers-To-Target-URI"].strip("<>") or capture.url)
        # Those of a 304 often name no original, and carry the digest of their own empty body.
        until = answer.date.timestamp() if "not-modified" in answer["WARC-Profile"] else None
        for condition, *values in (
            ("record_id = ?", record_id),
            ("key = ? AND rank = ? AND date <= ?", key, _PAGE, until),
            ("digest = ? AND key = ?", digest, key),
            ("digest = ?", digest),
        ):
            query = f"SELECT file, offset FROM capture WHERE NOT revisit AND {condition} ORDER BY date DESC LIMIT 1"
            if rows := self._rows(query, *values):
                return self._load(*rows[0])
        return None


def _records_of(file: ArchiveFile) -> Iterator[Record]:
    """The readable records of a file. Damage is logged."""
    faults = 0

    def complain(offset: int, damage: str) -> None:
        nonlocal faults
        faults += 1
        if faults <= _MAX_WARNINGS:
            logger.warning("%s is damaged at byte %d: %s. What is readable is used.", file, offset, damage)

    try:
        with file.open() as stream:
            yield from read_records(stream, complain, limit=_MAX_BLOCK)
    except ZIP_ERRORS as error:
        logger.warning("%s is damaged: %s. What is readable is used.", file, error)
    if faults > _MAX_WARNINGS:
        logger.warning("%s is damaged in %d more places", file, faults - _MAX_WARNINGS)


def _key(url: str) -> str:
    normalised = normalise(url)
    return address_key(normalised) if normalised else url.encode(errors="replace").decode()


def _digest(record: Record) -> str:
    return record["WARC-Payload-Digest"].rpartition(":")[2].upper()


def _rank(capture: Capture) -> int:
    if capture.rendered:
        return _RENDERED
    if capture.answer.type == "conversion":
        return _PART
    exchange = capture.exchange()
    if exchange.method != "GET":
        return _NEVER
    if exchange.status == 304:
        return _PAGE if capture.answer.type == "revisit" else _NEVER
    if exchange.status == 206:
        return _ERROR
    return {2: _PART if exchange.truncated else _PAGE, 3: _REDIRECT}.get(exchange.status // 100, _ERROR)
