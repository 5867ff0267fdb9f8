"""The store on a PostgreSQL server: one schema per crawl."""

import json
import logging
import random
import threading
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import psycopg
from psycopg import errors

from focused.errors import InputError
from focused.store._connecting import SECONDS_OF_AN_IDLE_TRANSACTION, connect, without_password
from focused.store._database import Asked, Database, Row, Rows, StoreError, T, overwriting
from focused.store._rows import stable_id

logger = logging.getLogger(__name__)

_SECONDS_TO_WAIT_FOR_THE_SERVER = 3600
_CONFLICTS = (errors.SerializationFailure, errors.DeadlockDetected, errors.UniqueViolation)
_CONFLICTS_BEFORE_GOING_ALONE = 4
_MOST_HELD_ROWS = 5000
_SECONDS_OF_A_FROZEN_SESSION = 4.0
_CLOCK = "SELECT extract(epoch FROM clock_timestamp())::float8"
_END_FROZEN_SESSIONS = (
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user "
    "AND datname = current_database() AND wait_event_type = 'Client' AND state_change < now() - ? * interval '1 s' "
    "AND pid IN (SELECT pid FROM pg_locks WHERE relation = to_regclass('gate') AND mode <> 'AccessShareLock')"
)


@lru_cache(1000)
def _for_psycopg(statement: str) -> str:
    return statement.replace("%", "%%").replace("IN ??", "= ANY(?)").replace("?", "%s")


class Postgres(Database):
    """Workers' transactions run side by side, each on a snapshot. Of two that write one row, the later runs again.

    A transaction is a psycopg pipeline. It takes a lock on the empty table `gate`, which concurrent ones share.
    """

    shared = True

    def __init__(self, address: str, crawl: str) -> None:
        self.description = f"crawl {crawl!r} at {without_password(address)}"
        self.types = {"id": "BIGINT", "bytes": "BYTEA", "clustered": ""}
        self._address, self._schema = address, f"focused_{crawl}"
        self._in_transaction = self._closed = False
        self._inserts: dict[tuple[str, tuple[str, ...], bool], list[Any]] = {}
        """Rows that wait for the next other statement, so that each table gets one."""
        self._clock_offset: Asked[float] = float
        self._up_since = 0.0
        self._frozen_after = _SECONDS_OF_A_FROZEN_SESSION
        self._impatient = threading.Event()
        self._in_use = threading.RLock()
        try:
            self._connect()
        except psycopg.Error as error:
            raise InputError(
                f"Can't open {self.description}: {_first_line(error)}. Check the address, user and password in "
                "FOCUSED_STORE or PGPASSWORD, and that the server runs."
            ) from None
        self.round_trip = min(timeit.repeat(self.now, number=1, repeat=3))

    def _connect(self, was_away: bool = False) -> None:
        self._connection = connect(self._address, self._schema)
        # A worker that starts after a restart, or notices it late, never finds the server away.
        moment = "now()" if was_away else "pg_postmaster_start_time()"
        self._up_since = max(self._up_since, self._start(f"SELECT extract(epoch FROM {moment})::float8")()[0][0])

    def create_schema(self) -> None:
        if not self.has_table("facts"):
            self.upgrade(lambda: self.send(f'CREATE SCHEMA IF NOT EXISTS "{self._schema}"'))

    def _start(self, statement: str, *parameters: Any) -> Asked[list[Row]]:
        cursor = self._connection.execute(_for_psycopg(statement), parameters, binary=True)
        gives_rows = statement.startswith(("SELECT", "WITH")) or " RETURNING " in statement
        return cursor.fetchall if gives_rows else list

    def ask(self, statement: str, *parameters: Any) -> Asked[list[Row]]:
        with self._in_use:
            if not self._in_transaction:
                rows = self._patiently(lambda: self._start(statement, *parameters)())
                return lambda: rows
            self._send_inserts()
            return self._start(statement, *parameters)

    def insert(self, table: str, columns: tuple[str, ...], rows: Rows, overwrite: bool = False) -> None:
        with self._in_use:
            if rows and not self._in_transaction:
                self.atomically(lambda: self.insert(table, columns, rows, overwrite), concurrent=True)
            elif rows:
                held = self._inserts.setdefault((table, columns, overwrite), [])
                held += rows
                if len(held) > _MOST_HELD_ROWS:
                    self._send_inserts()

    def _send_inserts(self) -> None:
        inserts, self._inserts = self._inserts, {}
        for (table, columns, overwrite), rows in inserts.items():
            names, ending = ", ".join(columns), overwriting(columns) if overwrite else ""
            # One statement can't update a row twice.
            latest = list({row[0]: row for row in rows}.values()) if overwrite else rows
            # Any number of rows are one parameter, to which the server gives the table's own types.
            records = [dict(zip(columns, row, strict=True)) for row in latest]
            source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, ?::json)"
            as_json = json.dumps(records, ensure_ascii=False, default=lambda data: f"\\x{data.hex()}")
            self._start(f"INSERT INTO {table} ({names}) {source} {ending}", as_json)

    def atomically(self, work: Callable[[], T], concurrent: bool = False) -> T:
        lock = f"LOCK gate IN {'ROW SHARE' if concurrent else 'SHARE ROW EXCLUSIVE'} MODE"
        return self._transaction(work, "BEGIN ISOLATION LEVEL REPEATABLE READ", lock)

    def upgrade(self, work: Callable[[], None]) -> None:
        self._transaction(work, "BEGIN", f"SELECT 1 FROM pg_advisory_xact_lock({stable_id(self._schema)})")

    def _transaction(self, work: Callable[[], T], begin: str, lock: str) -> T:
        conflicts = 0

        def run() -> T:
            nonlocal conflicts
            # A long transaction could lose to short ones for ever.
            alone = conflicts >= _CONFLICTS_BEFORE_GOING_ALONE
            try:
                return self._attempt(work, begin, "LOCK gate IN EXCLUSIVE MODE" if alone else lock)
            except psycopg.Error as error:
                conflicts = 0 if alone else conflicts + isinstance(error, _CONFLICTS)
                if alone and isinstance(error, errors.UniqueViolation):
                    raise StoreError(f"{self.description}: {_first_line(error)}.") from error
                raise

        with self._in_use:
            return work() if self._in_transaction else self._patiently(run)

    def _attempt(self, work: Callable[[], T], begin: str, lock: str) -> T:
        failure: BaseException | None = None
        try:
            with self._connection.pipeline():
                try:
                    self._in_transaction = True
                    self.send(begin)
                    self.send(lock)
                    clock = self.ask(_CLOCK)
                    self._clock_offset = cache(lambda: clock()[0][0] - time.monotonic())
                    result = work()
                    self.send("COMMIT")
                except BaseException as error:
                    # Raised through the pipeline, it would make psycopg log the statements that failed after it.
                    failure = error
        except psycopg.Error as error:
            failure = failure or error
        finally:
            self._in_transaction, self._inserts = False, {}
        if failure is None:
            return result
        with suppress(psycopg.Error):
            self._connection.rollback()
        raise failure

    def _patiently(self, work: Callable[[], T]) -> T:
        blocked = False
        while True:
            try:
                if blocked:
                    self._end_frozen_sessions()
                return work()
            except psycopg.Error as error:
                if self._closed:
                    raise StoreError(f"{self.description} has been closed.") from error
                blocked = isinstance(error, errors.LockNotAvailable)
                if self._connection.closed or isinstance(error, errors.AdminShutdown):
                    logger.warning("Lost the connection to %s. Waiting for it to come back.", self.description)
                    self._reconnect()
                elif isinstance(error, _CONFLICTS):
                    logger.debug("Another worker wrote the same rows, so the transaction runs again: %s", error)
                    time.sleep(random.uniform(0, 0.02))
                elif not blocked:
                    raise StoreError(f"{self.description}: {_first_line(error)}.") from error

    def _end_frozen_sessions(self) -> None:
        """A worker that froze within a transaction holds its locks. If it was only slow, it runs that one again."""
        if self._start(_END_FROZEN_SESSIONS, self._frozen_after)():
            logger.info("Ended the transaction of a worker that has stopped answering.")
            # Two slow workers must not cut each other short for ever.
            self._frozen_after = min(2 * self._frozen_after, SECONDS_OF_AN_IDLE_TRANSACTION)

    def _reconnect(self) -> None:
        self._connection.close()
        deadline, was_away = time.monotonic() + _SECONDS_TO_WAIT_FOR_THE_SERVER, False
        while True:
            try:
                self._connect(was_away)
            except psycopg.OperationalError as error:
                was_away = True
                if self._impatient.wait(0.5) or time.monotonic() > deadline:
                    raise StoreError(
                        f"{self.description} is away: {_first_line(error)}. Run the same command when it is back."
                    ) from error
            else:
                logger.info("Connected to %s again.", self.description)
                return

    def up_since(self) -> float:
        return self._up_since

    def now(self) -> float:
        """A transaction asks the server once, and counts on from there."""
        with self._in_use:
            return self._clock_offset() + time.monotonic() if self._in_transaction else self.execute(_CLOCK)[0][0]

    def has_table(self, name: str) -> bool:
        return bool(self.execute("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?", self._schema, name))

    def stop_waiting(self) -> None:
        self._impatient.set()

    def close(self) -> None:
        self._closed = True
        self._connection.close()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
