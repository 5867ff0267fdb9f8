"""Who is fetching what, and which workers are alive."""

from collections.abc import Collection, Iterable

from focused.store._database import Asked, Database


class LeaseTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, worker: str, leases: Iterable[tuple[int, int, bool]]) -> None:
        """Record leases: token, address id, and whether the page would count against the budget."""
        rows = [(token, address, worker, counts) for token, address, counts in leases]
        self._database.insert("leases", ("token", "address", "worker", "counts"), rows)

    def end(self, tokens: Collection[int]) -> None:
        if tokens:
            self._database.send("DELETE FROM leases WHERE token IN ??", list(tokens))

    def ask_count(self) -> Asked[tuple[int, int]]:
        """All leases, and those that hold a page of the budget."""
        rows = self._database.ask("SELECT count(*), count(*) FILTER (WHERE counts) FROM leases")
        return lambda: rows()[0]

    def ask_of(self, worker: str) -> Asked[dict[int, int]]:
        """The address id of each token."""
        rows = self._database.ask("SELECT token, address FROM leases WHERE worker = ?", worker)
        return lambda: dict(rows())

    def orphaned(self) -> dict[int, int]:
        """The same for the leases of workers that are gone."""
        statement = "SELECT token, address FROM leases WHERE worker NOT IN (SELECT name FROM workers)"
        return dict(self._database.execute(statement))

    def workers(self, now: float) -> list[str]:
        return [row[0] for row in self._database.execute("SELECT name FROM workers WHERE expires > ? ORDER BY 1", now)]

    def ask_count_on_unproven_hosts(self, worker: str) -> Asked[int]:
        """Hosts that are failing, or have never answered."""
        rows = self._database.ask(
            "SELECT count(*) FROM leases WHERE worker = ? AND "
            "(SELECT failures > 0 OR latency = 0 FROM hosts WHERE name = "
            "(SELECT host FROM addresses WHERE id = leases.address))",
            worker,
        )
        return lambda: rows()[0][0]
