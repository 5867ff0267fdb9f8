"""Room on the disk for what would make memory grow with a crawl."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from focused.errors import FocusedError

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


@contextmanager
def scratch_database(tables: str) -> Iterator[sqlite3.Connection]:
    """A database without a name, which not even a killed process leaves behind. It is in memory up to 16 MB."""
    with closing(sqlite3.connect("")) as database:
        try:
            database.executescript(
                f"PRAGMA temp_store = FILE; PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF; {tables}"
            )
            yield database
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in _NO_ROOM:
                raise
            raise FocusedError(
                f"Could not write a temporary file: {error}. Set TMPDIR to a folder with more room, and try again."
            ) from error
