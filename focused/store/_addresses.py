"""Every address that the crawl knows.

There may be many millions, so each query spells out the condition of the partial index that serves it.
"""

from collections.abc import Iterable, Iterator

from focused.store._database import Asked, Database
from focused.store._rows import Address, Kind, State
from focused.store._table import Table


class Addresses(Table[Address]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "addresses", Address)

    def ask_best(self, host: str, count: int) -> Asked[list[Address]]:
        return self._ask(f"state = {State.WAITING} AND host = ? ORDER BY priority DESC, seq LIMIT ?", host, count)

    def ask_following(self, last: int, count: int) -> Asked[list[Address]]:
        """The next rows in the order of ids, whatever their state, so that the cost is fixed."""
        return self._ask("id > ? ORDER BY id LIMIT ?", last, count)

    def set_priorities(self, addresses: Iterable[Address]) -> None:
        self._database.update("addresses", "id", "priority", [(it.id, it.priority) for it in addresses])

    def seeds(self) -> Iterator[Address]:
        # Two workers may have given the same `seq`.
        condition, seq, id_ = "seed AND seq >= ? AND (seq > ? OR id > ?) ORDER BY seq, id LIMIT 200", -1, 0
        while batch := self._where(condition, seq, seq, id_):
            seq, id_ = batch[-1].seq, batch[-1].id
            yield from batch

    def undecided(self) -> Iterator[list[Address]]:
        return self._batches(f"state IN ({State.WAITING}, {State.SHELVED})", size=2000)

    def requeue(self, host: str, to: str) -> None:
        self._database.send(f"UPDATE addresses SET host = ? WHERE state = {State.WAITING} AND host = ?", to, host)

    def release_held(self, host: str) -> None:
        statement = f"UPDATE addresses SET state = {State.WAITING} WHERE state = {State.HELD} AND host = ?"
        self._database.send(statement, host)

    def retry(self, state: int) -> set[str]:
        """Let the addresses in that state wait again. Gives their hosts."""
        rows = self._database.execute(
            f"UPDATE addresses SET state = {State.WAITING}, attempts = 0, note = NULL "
            f"WHERE state = {state} RETURNING host"
        )
        return {host for (host,) in rows}

    def unpark(self) -> None:
        self._database.send(f"UPDATE addresses SET state = {State.WAITING} WHERE state = {State.PARKED}")

    def park(self) -> None:
        self._database.send(
            f"UPDATE addresses SET state = {State.PARKED} WHERE state = {State.WAITING} AND kind <> ? AND NOT seed",
            Kind.ROBOTS,
        )

    def cancel_revisits(self) -> None:
        self._database.send("UPDATE addresses SET state = ?, revisit = FALSE WHERE revisit", State.DONE)

    def count_waiting(self) -> int:
        """Those that a run may still fetch, with the ones in flight."""
        conditions = (
            f"state = {State.WAITING} AND kind <> '{Kind.ROBOTS}'",
            f"state = {State.HELD}",
            f"state = {State.PARKED}",
            f"id IN (SELECT address FROM leases) AND kind <> '{Kind.ROBOTS}'",
        )
        counts = " + ".join(f"(SELECT count(*) FROM addresses WHERE {condition})" for condition in conditions)
        return int(self._database.execute(f"SELECT {counts}")[0][0])

    def count_by_note(self) -> list[tuple[int, str, int]]:
        """State, note and count of the addresses that gave no page, the commonest first."""
        return self._database.execute(
            "SELECT state, note, count(*) FROM addresses WHERE note IS NOT NULL AND kind <> ? "
            "GROUP BY state, note ORDER BY 3 DESC, note",
            Kind.ROBOTS,
        )

    def any_waits(self, host: str, scheme: str) -> bool:
        statement = f"SELECT 1 FROM addresses WHERE state = {State.WAITING} AND host = ? AND url LIKE ? LIMIT 1"
        return bool(self._database.execute(statement, host, f"{scheme}%"))

    def unread_robots(self, count: int) -> list[Address]:
        """The robots.txt files that keep their sites' addresses waiting until a later run."""
        states = (State.POSTPONED, State.SHELVED)
        condition = "note IS NOT NULL AND state IN (?, ?) AND kind = ? ORDER BY seq LIMIT ?"
        return self._where(condition, *states, Kind.ROBOTS, count)

    def unshelve(self, host: str, note: str) -> None:
        statement = "UPDATE addresses SET state = ?, note = NULL WHERE state = ? AND kind = ? AND note = ? AND host = ?"
        self._database.send(statement, State.WAITING, State.SHELVED, Kind.PAGE, note, host)
