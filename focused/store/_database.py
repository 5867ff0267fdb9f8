"""What the store needs of a database, and a table whose rows are dataclasses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from typing import Any, Generic, TypeAlias, TypeVar

from focused.errors import FocusedError

T = TypeVar("T")
Row = tuple[Any, ...]
Rows = Sequence[Sequence[Any]]
Asked: TypeAlias = Callable[[], T]
"""Gives a query's result, and waits for it if need be. All queries that were asked before share that round trip."""


class StoreError(FocusedError):
    """The store can't be read or written."""


def overwriting(columns: Sequence[str]) -> str:
    """The end of an upsert. The first column is the key."""
    return f"ON CONFLICT ({columns[0]}) DO UPDATE SET " + ", ".join(f"{it} = excluded.{it}" for it in columns[1:])


class Database(ABC):
    """One connection, used by one thread at a time.

    Statements mark a parameter with `?`, and `IN ??` takes a list as one parameter. Within a transaction, only
    `execute` and a call of what `ask` gave wait for a server.
    """

    shared: bool  # Whether several workers may crawl on it at once.
    round_trip = 0.0  # The seconds that the simplest query takes.
    has_other_users = True  # Within `upgrade`: whether another process may have it open.
    description: str  # Where it is, for messages. It holds no password.
    types: dict[str, str]  # Its own names for the column types that the schema leaves open.

    @abstractmethod
    def ask(self, statement: str, *parameters: Any) -> Asked[list[Row]]: ...

    def execute(self, statement: str, *parameters: Any) -> list[Row]:
        return self.ask(statement, *parameters)()

    def value(self, statement: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.execute(statement, *parameters)), None)

    def send(self, statement: str, *parameters: Any) -> None:
        self.ask(statement, *parameters)

    def execute_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.ask(statement, *row)

    @abstractmethod
    def insert(self, table: str, columns: tuple[str, ...], rows: Rows, overwrite: bool = False) -> None:
        """With `overwrite`, a row replaces the one that has the same value in the first column."""

    @abstractmethod
    def atomically(self, work: Callable[[], T], concurrent: bool = False) -> T:
        """Run `work` in a transaction. It runs again if another wrote the same rows, or if the connection was lost.

        Those that are not `concurrent` take turns with each other, so each sees all that the last one wrote.
        """

    @abstractmethod
    def upgrade(self, work: Callable[[], None]) -> None:
        """Run `work` in a transaction that may change the tables themselves."""

    @abstractmethod
    def now(self) -> float:
        """Seconds since the epoch, by a clock that all workers share."""

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    def up_since(self) -> float:
        """When the last outage ended, by the clock of `now`."""
        return 0.0

    def stop_waiting(self) -> None:  # noqa: B027
        """From any thread: fail from now on rather than wait for a server that is away."""


class Queries:
    def __init__(self, database: Database) -> None:
        self._database = database


class Table(Queries, Generic[T]):
    """The row's first field is the key."""

    def __init__(self, database: Database, name: str, row: type[T]) -> None:
        self._database, self._name, self._row = database, name, row
        self._columns = tuple(field.name for field in fields(row))  # type: ignore[arg-type]
        self.key_of = attrgetter(self._columns[0])
        self._values = attrgetter(*self._columns)
        self._select = f"SELECT {', '.join(self._columns)} FROM {name}"

    def get(self, key: Any) -> T | None:
        return next(iter(self._where(f"{self._columns[0]} = ?", key)), None)

    def get_many(self, keys: Iterable[Any]) -> dict[Any, T]:
        return self.ask_many(keys)()

    def ask_many(self, keys: Iterable[Any]) -> Asked[dict[Any, T]]:
        wanted = list(keys)
        rows = self._ask(f"{self._columns[0]} IN ??", wanted) if wanted else list
        return lambda: {self.key_of(row): row for row in rows()}

    def save(self, *rows: T) -> None:
        self._database.insert(self._name, self._columns, list(map(self._values, rows)), overwrite=True)

    def remove(self, key: Any) -> None:
        self._database.send(f"DELETE FROM {self._name} WHERE {self._columns[0]} = ?", key)

    def _ask(self, condition: str, *parameters: Any) -> Asked[list[T]]:
        rows = self._database.ask(f"{self._select} WHERE {condition}", *parameters)
        return lambda: list(starmap(self._row, rows()))

    def _where(self, condition: str, *parameters: Any) -> list[T]:
        return self._ask(condition, *parameters)()

    def _count(self, condition: str, *parameters: Any) -> int:
        return int(self._database.value(f"SELECT count(*) FROM {self._name} WHERE {condition}", *parameters))

    def _update(self, changes: str, condition: str, *parameters: Any) -> None:
        self._database.send(f"UPDATE {self._name} SET {changes} WHERE {condition}", *parameters)

    def _batches(self, condition: str, *parameters: Any, order: str = "id", size: int = 200) -> Iterator[list[T]]:
        """Rows in the order of a numeric column. Nothing is held between batches, so the caller may write."""
        last = -(2**63)
        while rows := self._where(f"({condition}) AND {order} > ? ORDER BY {order} LIMIT {size}", *parameters, last):
            last = getattr(rows[-1], order)
            yield rows
