"""The full-text index: an SQLite file beside the store, which can always be made again."""

import logging
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from focused import __version__
from focused.collection.search_terms import Phrase, Terms
from focused.errors import FocusedError
from focused.store import Fate, Page, Store

logger = logging.getLogger(__name__)

_FILE = "search.sqlite"
# Another release may make other terms of the same text.
_VERSION = zlib.crc32(f"1 {__version__}".encode()) >> 1
_LEAST_ROOM = 20_000_000
_TITLE_WEIGHT = 4.0
_CACHED_LANGUAGES = 12
_PAGES_IN_A_COMMIT = 500
_SECONDS_TO_WAIT_FOR_A_WRITER = 600
_SECONDS_BEFORE_A_NOTICE = 3
# The terms table holds no text, so nothing can be taken out of it. A page leaves by losing its row in `pages`.
_SCHEMA = (
    "DROP TABLE IF EXISTS pages",
    "DROP TABLE IF EXISTS terms",
    "DROP TABLE IF EXISTS state",
    "CREATE TABLE state AS SELECT NULL AS last_revised",
    "CREATE TABLE pages (row INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER UNIQUE, revised REAL, language TEXT)",
    "CREATE INDEX pages_language ON pages (language)",
    "CREATE VIRTUAL TABLE terms USING fts5(title, text, content='', tokenize='ascii')",
    f"PRAGMA user_version = {_VERSION}",
)


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.terms = lru_cache(_CACHED_LANGUAGES)(Terms)

    def catch_up(self, store: Store) -> None:
        """Index what is new or changed, and forget what has left. An interrupted run goes on where it stopped."""
        if self._is_worn_out():
            with self._writing():
                if self._is_worn_out():  # Another search may have been first.
                    for statement in _SCHEMA:
                        self._connection.execute(statement)
        last_revised = store.pages.last_revised()
        if self._connection.execute("SELECT last_revised FROM state").fetchone()[0] == (last_revised or 0):
            return
        indexed = dict(self._connection.execute("SELECT id, revised FROM pages"))
        notice_at: float | None = time.monotonic() + _SECONDS_BEFORE_A_NOTICE
        for batch in store.pages.batches([Fate.KEPT], _PAGES_IN_A_COMMIT):
            if stale := [page for page in batch if indexed.pop(page.id, -1) != page.revised]:
                self._add(store, stale)
                if notice_at and time.monotonic() > notice_at:
                    logger.warning("Indexing the pages. Later searches index only what is new.")
                    notice_at = None
        with self._writing():
            self._connection.executemany("DELETE FROM pages WHERE id = ?", [(id_,) for id_ in indexed])
            self._connection.execute("UPDATE state SET last_revised = ?", (last_revised or 0,))

    def languages(self) -> list[str]:
        return [language for (language,) in self._connection.execute("SELECT DISTINCT language FROM pages")]

    def ranks(self, phrases: Collection[Phrase], every: bool, languages: list[str]) -> list[tuple[int, float]]:
        """Id and BM25 rank (the lowest is the best) of the pages with every phrase, or with any."""
        # A term has only letters, digits and marks, and in quotes it is no operator.
        expression = (" AND " if every else " OR ").join(f'"{" ".join(phrase)}"' for phrase in phrases)
        query = (
            f"SELECT id, bm25(terms, {_TITLE_WEIGHT}, 1.0) FROM terms CROSS JOIN pages ON row = terms.rowid "
            f"WHERE terms MATCH ? AND language IN ({', '.join('?' * len(languages))})"
        )
        return self._connection.execute(query, (expression, *languages)).fetchall() if phrases else []

    def _is_worn_out(self) -> bool:
        if self._connection.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
            return True
        live, ever = self._connection.execute(
            "SELECT count(*), (SELECT seq FROM sqlite_sequence) FROM pages"
        ).fetchone()
        return bool((ever or 0) > 2 * live)

    def _add(self, store: Store, pages: list[Page]) -> None:
        with self._writing():
            for page, content in store.with_contents(pages):
                row = (page.id, page.revised, page.language)
                added = self._connection.execute("REPLACE INTO pages (id, revised, language) VALUES (?, ?, ?)", row)
                title, text = (
                    " ".join(self.terms(page.language).of(part)) for part in (page.title, content.clean_text)
                )
                self._connection.execute(
                    "INSERT INTO terms (rowid, title, text) VALUES (?, ?, ?)", (added.lastrowid, title, text)
                )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield


@contextmanager
def open_index(store: Store) -> Iterator[Index]:
    """The crawl's index, up to date."""
    with _writable_place(store.folder / _FILE) as path:
        try:
            with closing(sqlite3.connect(path, _SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None)) as connection:
                index = Index(connection)
                index.catch_up(store)
                yield index
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                path.unlink()
                raise DamagedIndex(f"{store.folder / _FILE} is damaged. Delete it, and it is made again.") from error
            raise FocusedError(f"{path}: {error}. Check that the disk has room and that SQLite has FTS5.") from error


class DamagedIndex(FocusedError):
    """The file has been removed if it could be, so another try may succeed."""


@contextmanager
def _writable_place(path: Path) -> Iterator[Path]:
    has_room = shutil.disk_usage(path.parent).free > _LEAST_ROOM
    if has_room and os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK)):
        yield path
        return
    with TemporaryDirectory(prefix="focused-") as scratch:
        with suppress(FileNotFoundError, PermissionError):
            shutil.copyfile(path, Path(scratch, path.name))
        yield Path(scratch, path.name)
