"""What the store needs of a database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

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

    shared: bool
    """Whether several workers may crawl on it at once."""
    round_trip = 0.0
    """The seconds that the simplest query takes."""
    has_other_users = True
    """Within `upgrade`: whether another process may have it open."""
    description: str
    """Where it is, for messages. It holds no password."""
    types: dict[str, str]
    """Its own names for the column types that the schema leaves open."""

    @abstractmethod
    def ask(self, statement: str, *parameters: Any) -> Asked[list[Row]]: ...

    def execute(self, statement: str, *parameters: Any) -> list[Row]:
        return self.ask(statement, *parameters)()

    def send(self, statement: str, *parameters: Any) -> None:
        self.ask(statement, *parameters)

    @abstractmethod
    def execute_many(self, statement: str, rows: Rows) -> None: ...

    @abstractmethod
    def insert(self, table: str, columns: tuple[str, ...], rows: Rows, overwrite: bool = False) -> None:
        """With `overwrite`, a row replaces the one that has the same value in the first column."""

    @abstractmethod
    def update(self, table: str, key: str, column: str, rows: Rows) -> None:
        """Each row has a key and the column's new value."""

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
