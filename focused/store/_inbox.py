"""Addresses that a worker has found on other workers' hosts. Only a shared store has any."""

from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter

from focused.store._database import Asked, Database
from focused.store._rows import Address, part_of

_FIELDS = (
    *("id", "url", "host", "kind", "depth", "misses", "chain", "parent", "seed", "evidence", "redirects"),
    *("request", "spider_priority"),
)
_TAKE = (
    "WITH taken AS (DELETE FROM inbox WHERE ctid = ANY(ARRAY(SELECT ctid FROM inbox WHERE part >= ? AND part < ? "
    f"ORDER BY part LIMIT 2000)) RETURNING {', '.join(_FIELDS)}) "
    f"SELECT taken.*, {', '.join(f'addresses.{field.name}' for field in fields(Address))} "
    "FROM taken LEFT JOIN addresses ON addresses.id = taken.id"
)


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, offers: Iterable[Address]) -> None:
        values = attrgetter(*_FIELDS)
        self._database.insert("inbox", ("part", *_FIELDS), [(part_of(it.host), *values(it)) for it in offers])

    def take(self, share: range) -> Asked[list[tuple[Address, Address | None]]]:
        """Remove a batch of offers. Gives each with the stored address, if there is one."""
        rows = self._database.ask(_TAKE, share.start, share.stop) if self._database.shared else list
        size = len(_FIELDS)
        return lambda: [
            (Address(**dict(zip(_FIELDS, row, strict=False))), None if row[size] is None else Address(*row[size:]))
            for row in rows()
        ]

    def is_empty(self) -> bool:
        return not (self._database.shared and self._database.execute("SELECT 1 FROM inbox ORDER BY part LIMIT 1"))
