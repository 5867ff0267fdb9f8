"""Finds and reads the WARC, ARC and WACZ files that a user names, and looks up pages in them by address."""

import io
import logging
import os
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import count
from pathlib import Path

from focused.archive._captures import Capture, captures, revisited, with_body_of
from focused.archive._exchange import Exchange
from focused.archive._records import Record, read_records, starts_a_record
from focused.archive._writer import SOFTWARE
from focused.documents import Unreadable, address_key, normalise, origin_of
from focused.errors import InputError

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 5
# Among the captures of one address, the lowest rank is replayed. Within a rank, the newest is.
_PAGE, _PART, _REDIRECT, _ERROR, _RENDERED, _NEVER = range(6)
# A capture that can't be reached by seeking in its file has a `copy`.
_SCHEMA = """
CREATE TABLE capture (key, rank, date, revisit, record_id, digest, file, offset, copy);
CREATE INDEX by_key ON capture (key, rank, date);
CREATE INDEX by_id ON capture (record_id) WHERE NOT revisit;
CREATE INDEX by_digest ON capture (digest, key, date) WHERE NOT revisit;
"""
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MAX_BLOCK = 64 * 1024 * 1024
"""Far above any page, so that an archived film is refused as too large without being held in memory."""
_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
_MAX_WARNINGS = 10


class Replay(AbstractContextManager["Replay"]):
    """WARC, ARC and WACZ files in place of the web, for one thread at a time. The index is a temporary database."""

    def __init__(self, paths: Paths) -> None:
        self._files = archive_files(paths)
        self._ours: set[Path] = set()
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.executescript(_SCHEMA)
        rows = (_row(it, number) for number, file in enumerate(self._files) for it in captures(self._records(file)))
        self._index.executemany("INSERT INTO capture VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.written_by_focused = 0 < len(self._ours) == len(self._files)

    def get(self, url: str) -> Exchange | None:
        """The newest good capture of an address, as a browser rendered it if that was stored too.

        A page is better than a redirect, and a redirect better than an error.
        """
        return self._best(_key(url))

    def __contains__(self, url: str) -> bool:
        query = "SELECT 1 FROM capture WHERE key = ? AND rank < ? AND NOT revisit"
        return bool(self._index.execute(query, [_key(url), _NEVER]).fetchone() or self.get(url))

    def __iter__(self) -> Iterator[Exchange]:
        """What `get` gives for each address, in the order of their first captures."""
        keys = self._index.execute("SELECT key FROM capture GROUP BY key ORDER BY min(rowid)")
        return (exchange for (key,) in keys if (exchange := self._best(key)))

    def robots_files(self) -> Iterator[tuple[str, bytes]]:
        """Each origin's robots.txt, with its redirects followed."""
        for (key,) in self._index.execute("SELECT DISTINCT key FROM capture WHERE key LIKE '%/robots.txt'"):
            exchange = self._best(key) if key == f"{origin_of(key)}/robots.txt" else None
            for _ in range(_MAX_REDIRECTS):
                if exchange and exchange.status // 100 == 3:
                    exchange = self.get(normalise(exchange.header("Location") or "", exchange.url) or "")
            if exchange and exchange.status == 200:
                with suppress(Unreadable):
                    yield origin_of(key), exchange.content()

    def __exit__(self, *error: object) -> None:
        self._index.close()

    def _records(self, file: Path) -> Iterator[Record]:
        for record in records_of(file):
            if record.type == "warcinfo" and f"software: {SOFTWARE}/".encode() in record.block:
                self._ours.add(file)
            yield record

    def _first(self, condition: str, *values: object) -> Capture | None:
        row = self._index.execute(f"SELECT file, offset, copy FROM capture WHERE {condition}", values).fetchone()
        if row is None:
            return None
        number, offset, copy = row
        with io.BytesIO(copy) if copy else self._files[number].open("rb") as file:
            return next(captures(read_records(file, offset, MAX_BLOCK)), None)

    def _best(self, key: str) -> Exchange | None:
        query = "SELECT rowid, rank, date FROM capture WHERE key = ? AND rank < ? ORDER BY rank, date DESC, rowid DESC"
        rows = self._index.execute(query, [key, _NEVER]).fetchall()
        for row, rank, _ in rows:
            if (capture := self._first("rowid = ?", row)) and (original := self._original(capture)):
                page = capture.exchange() if original is capture else revisited(capture.exchange(), original.exchange())
                since = original.answer.date.timestamp()
                doms = (self._first("rowid = ?", it[0]) for it in rows if it[1] == _RENDERED and it[2] >= since)
                dom = next(doms, None) if rank == _PAGE else None
                return with_body_of(dom.exchange(), page, "content-type") if dom else page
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
        return (
            self._first("NOT revisit AND record_id = ?", record_id)
            or self._first("NOT revisit AND key = ? AND rank = ? AND date <= ? ORDER BY date DESC", key, _PAGE, until)
            or self._first("NOT revisit AND digest = ? AND key = ? ORDER BY date DESC", digest, key)
            or self._first("NOT revisit AND digest = ?", digest)
        )


def _row(capture: Capture, file: int) -> tuple[object, ...]:
    answer, records = capture.answer, [record for record in capture if record]
    offsets = [record.offset for record in records if record.offset is not None]
    place = (min(offsets), None) if len(offsets) == len(records) else (0, b"".join(it.packed() for it in records))
    identity = answer.type == "revisit", answer["WARC-Record-ID"], _digest(answer)
    return _key(capture.url), _rank(capture), answer.date.timestamp(), *identity, file, *place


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


def named_as_archive(path: Path) -> bool:
    return path.name.lower().endswith((*_SUFFIXES, ".wacz"))


def is_archive(path: Path) -> bool:
    """Whether a file is WARC, ARC or WACZ, by its content."""
    return bool(_members(path))


def _members(path: Path) -> list[str]:
    """The archives' names within a WACZ file. A WARC or ARC file has one, without a name."""
    with suppress(*_ZIP_ERRORS), path.open("rb") as file:
        if not (opening := file.read(1024)).startswith(b"PK\x03\x04"):
            return [""] if starts_a_record(opening) else []
        names = zipfile.ZipFile(file).namelist()
        return sorted(name for name in names if name.lower().endswith(_SUFFIXES) and "/._" not in name)
    return []


def archive_files(paths: Paths) -> list[Path]:
    """The archives among the given files and in the given folders, in a fixed order, once each."""
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
        readable = {file: is_archive(file) for file in files if file.is_file()}
        if not any(readable.values()):
            fault = "holds nothing that reads as an archive" if path.exists() else "does not exist"
            raise InputError(f"{path} {fault}. Name a WARC, ARC or WACZ file, or a folder of them.")
        for file in readable:
            if readable[file]:
                found.append(file)
            elif named_as_archive(file):
                logger.warning("%s does not read as an archive and is left out", file)
    return list(dict.fromkeys(found))


def records_of(path: Path) -> Iterator[Record]:
    """The readable records of a file. Those within a WACZ file have no offset. Damage is logged."""
    faults = count(1)

    def complain(offset: int, damage: str) -> None:
        if (number := next(faults)) <= _MAX_WARNINGS:
            more = " Further damage is not reported." if number == _MAX_WARNINGS else ""
            logger.warning("%s is damaged at byte %d: %s. What is readable is used.%s", name, offset, damage, more)

    for member in _members(path):
        name = f"{path}, {member}" if member else path
        try:
            with (zipfile.Path(path, member) if member else path).open("rb") as stream:
                for record in read_records(stream, 0, MAX_BLOCK, complain):
                    record.offset = None if member else record.offset
                    yield record
        except _ZIP_ERRORS as error:
            logger.warning("%s is damaged: %s. What is readable is used.", name, error)
