"""A table whose rows are dataclasses."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from typing import Any, Generic, TypeVar

from focused.store._database import Asked, Database

R = TypeVar("R")
_BEFORE_EVERY_ID = -(2**63)


class Table(Generic[R]):
    """The row's first field is the key."""

    def __init__(self, database: Database, name: str, row: type[R]) -> None:
        self._database = database
        self._name = name
        self._row = row
        self._columns = tuple(field.name for field in fields(row))  # type: ignore[arg-type]
        self.key_of = attrgetter(self._columns[0])
        self._values = attrgetter(*self._columns)
        self._select = f"SELECT {', '.join(self._columns)} FROM {name}"

    def get(self, key: Any) -> R | None:
        rows = self._where(f"{self._columns[0]} = ?", key)
        return rows[0] if rows else None

    def get_many(self, keys: Iterable[Any]) -> dict[Any, R]:
        return self.ask_many(keys)()

    def ask_many(self, keys: Iterable[Any]) -> Asked[dict[Any, R]]:
        wanted = list(keys)
        rows = self._ask(f"{self._columns[0]} IN ??", wanted) if wanted else list
        return lambda: {self.key_of(row): row for row in rows()}

    def save(self, *rows: R) -> None:
        self._database.insert(self._name, self._columns, list(map(self._values, rows)), overwrite=True)

    def _ask(self, condition: str, *parameters: Any) -> Asked[list[R]]:
        rows = self._database.ask(f"{self._select} WHERE {condition}", *parameters)
        return lambda: list(starmap(self._row, rows()))

    def _where(self, condition: str, *parameters: Any) -> list[R]:
        return self._ask(condition, *parameters)()

    def _batches(self, condition: str, *parameters: Any, order: str = "id", size: int = 200) -> Iterator[list[R]]:
        """Rows in the order of a numeric column. Nothing is held between batches, so the caller may write."""
        last = _BEFORE_EVERY_ID
        while rows := self._where(f"({condition}) AND {order} > ? ORDER BY {order} LIMIT {size}", *parameters, last):
            last = getattr(rows[-1], order)
            yield rows
