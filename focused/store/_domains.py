"""Each registrable domain's use of the crawl, over all its hosts."""

from dataclasses import dataclass

from focused.store._database import Database
from focused.store._table import Table


@dataclass(slots=True)
class Domain:
    name: str
    ready_at: float = 0.0
    hosts: int = 0
    requests: int = 0
    pages: int = 0
    seed: bool = False


class Domains(Table[Domain]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "domains", Domain)

    def count_with_seeds(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM domains WHERE seed")[0][0])

    def count_pages_in_flight(self, name: str) -> int:
        rows = self._database.execute(
            "SELECT count(*) FROM leases WHERE counts AND ? = "
            "(SELECT domain FROM hosts WHERE name = (SELECT host FROM addresses WHERE id = leases.address))",
            name,
        )
        return int(rows[0][0])
