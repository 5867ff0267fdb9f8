"""The store in one file."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from focused.store._database import Asked, Database, Row, Rows, StoreError, T, overwriting

_SECONDS_TO_WAIT = 120  # For another writer.
_connect = partial(sqlite3.connect, timeout=_SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False)


def _is_in_wal_mode(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(19)[18:] == b"\x02"
    return False


@cache
def _insertion(table: str, columns: tuple[str, ...], overwrite: bool) -> str:
    ending = overwriting(columns) if overwrite else ""
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) {ending}"


class Sqlite(Database):
    shared = False

    def __init__(self, path: Path) -> None:
        self.description = str(path)
        self.types = {"id": "INTEGER", "bytes": "BLOB", "clustered": "WITHOUT ROWID"}
        self._writable = os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
        try:
            # A read-only copy of a running crawl's store lacks the log's files, which SQLite would have to write.
            is_frozen = not self._writable and _is_in_wal_mode(path) and not Path(f"{path}-wal").exists()
            self._connection = _connect(f"{path.resolve().as_uri()}?immutable=1" if is_frozen else path, uri=is_frozen)
        except sqlite3.Error as error:
            raise self._explained(error) from error
        if self._writable:
            # Readers and the crawl don't block each other, and a commit survives a killed process.
            self._enter_wal_mode(path)
            self.execute("PRAGMA synchronous = NORMAL")
            self.execute("PRAGMA wal_autocheckpoint = 8000")
        self.execute("PRAGMA cache_size = -16000")

    def _enter_wal_mode(self, path: Path) -> None:
        """On a full disk there is no room for the log or its index, and the store must still be read."""
        try:
            self._switch_to_wal()
            self._connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise self._explained(error) from error
            self._connection.close()
            self._connection, self._writable = _connect(path), False
            if _is_in_wal_mode(path):
                # SQLite then keeps the log's index in memory.
                self.execute("PRAGMA locking_mode = EXCLUSIVE")

    def _switch_to_wal(self) -> None:
        """SQLite's own timeout does not cover this: it fails at once while another connection writes or switches."""
        deadline = time.monotonic() + _SECONDS_TO_WAIT
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(0.01)

    def execute(self, statement: str, *parameters: Any) -> list[Row]:
        if "??" in statement:
            statement = statement.replace("??", "(SELECT value FROM json_each(?))")
            parameters = tuple(json.dumps(value) if isinstance(value, list) else value for value in parameters)
        try:
            return self._connection.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def ask(self, statement: str, *parameters: Any) -> Asked[list[Row]]:
        rows = self.execute(statement, *parameters)
        return lambda: rows

    def insert(self, table: str, columns: tuple[str, ...], rows: Rows, overwrite: bool = False) -> None:
        try:
            if rows:
                self._connection.executemany(_insertion(table, columns, overwrite), rows)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def atomically(self, work: Callable[[], T], concurrent: bool = False) -> T:
        self.execute("BEGIN IMMEDIATE")
        try:
            result = work()
            self.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                self._connection.rollback()
            raise
        return result

    def now(self) -> float:
        return time.time()

    def has_table(self, name: str) -> bool:
        return bool(self.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name))

    def upgrade(self, work: Callable[[], None]) -> None:
        """A store that can't be written is upgraded in a temporary copy, for reading."""
        if not self._writable:
            copy = _connect("")
            self._connection.backup(copy)
            self._connection.close()
            self._connection, self.has_other_users = copy, False
        elif self.has_table("facts"):
            self.has_other_users = not self._leave_wal_mode()
            self.execute(f"PRAGMA busy_timeout = {_SECONDS_TO_WAIT * 1000}")
            try:
                self._switch_to_wal()
            except sqlite3.Error as error:
                raise self._explained(error) from error
        self.atomically(work)
        if not self._writable:
            self.execute("PRAGMA query_only = ON")  # What went into the copy would be lost.

    def _leave_wal_mode(self) -> bool:
        """Tells whether it could, which is when no other connection has the file open."""
        try:
            self._connection.execute("PRAGMA busy_timeout = 0")
            self._connection.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error:
            return False
        return True

    def close(self) -> None:
        # The last one out leaves a single file, which opens on read-only media too.
        self._leave_wal_mode()
        self._connection.close()

    def _explained(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            fix = "The disk may be full: make room and run the same command to resume."
        elif code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            fix = "It is damaged or is no crawl's store. The pages can be had again by replaying its archive folder."
        else:
            fix = "Check that the file and its folder can be written."
        return StoreError(f"{self.description}: {error}. {fix}")
