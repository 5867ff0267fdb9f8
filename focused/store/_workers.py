"""The workers that have joined the crawl and have not left it."""

import json
from dataclasses import dataclass

from focused.store._database import Asked, Database
from focused.store._rows import EVERY_PART
from focused.store._table import Table


@dataclass(slots=True)
class Worker:
    name: str
    place: str = ""
    """Its machine and process, for people."""
    seen: float = 0.0
    expires: float = 0.0
    quota: int = 0
    """Pages of the budget that it has drawn and not leased yet."""
    bar: float = 0.0
    """The priority that its prompt hosts offer."""
    pages: int = 0
    rate: float = 0.0
    """Pages a second, lately."""
    first_part: int = 0
    end_part: int = len(EVERY_PART)
    tally: str = "{}"
    """What it has added to the counters, as JSON."""

    @property
    def share(self) -> range:
        return range(self.first_part, self.end_part)

    @property
    def counted(self) -> dict[str, int]:
        counted: dict[str, int] = json.loads(self.tally)
        return counted


class Workers(Table[Worker]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "workers", Worker)

    def all(self) -> list[Worker]:
        return self.ask_all()()

    def ask_all(self) -> Asked[list[Worker]]:
        """With those that have expired, until another worker removes them."""
        rows = self._ask("TRUE")
        return lambda: sorted(rows(), key=lambda worker: worker.name)

    def remove(self, name: str) -> None:
        self._database.send("DELETE FROM workers WHERE name = ?", name)
