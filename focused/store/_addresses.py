"""Every address that the crawl knows.

There may be many millions, so each query spells out the condition of the partial index that serves it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from operator import attrgetter

from focused.store._database import Asked, Queries, Table
from focused.store._rows import Address, Kind, State, part_of

IN_FLIGHT = "id IN (SELECT address FROM leases)"
TO_FETCH = [
    f"{condition} AND kind <> '{Kind.ROBOTS}'"
    for condition in (f"state = {State.WAITING}", f"state = {State.HELD}", f"state = {State.PARKED}", IN_FLIGHT)
]
"""Together, the addresses that a run may still fetch."""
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


class Addresses(Table[Address]):
    def ask_best(self, host: str, count: int) -> Asked[list[Address]]:
        return self._ask(f"state = {State.WAITING} AND host = ? ORDER BY priority DESC, seq LIMIT ?", host, count)

    def ask_following(self, last: int, count: int) -> Asked[list[Address]]:
        """The next rows in the order of ids, whatever their state, so that the cost is fixed."""
        return self._ask("id > ? ORDER BY id LIMIT ?", last, count)

    def seeds(self) -> Iterator[Address]:
        # Two workers may have given the same `seq`.
        condition, seq, id_ = "seed AND seq >= ? AND (seq > ? OR id > ?) ORDER BY seq, id LIMIT 200", -1, 0
        while batch := self._where(condition, seq, seq, id_):
            seq, id_ = batch[-1].seq, batch[-1].id
            yield from batch

    def undecided(self) -> Iterator[list[Address]]:
        return self._batches(f"state IN ({State.WAITING}, {State.SHELVED})", size=2000)

    def requeue(self, host: str, to: str) -> None:
        self._update("host = ?", f"state = {State.WAITING} AND host = ?", to, host)

    def release_held(self, host: str) -> None:
        self._update(f"state = {State.WAITING}", f"state = {State.HELD} AND host = ?", host)

    def retry(self, state: int) -> set[str]:
        """Let the addresses in that state wait again. Gives their hosts."""
        statement = f"UPDATE addresses SET state = {State.WAITING}, attempts = 0, note = NULL WHERE state = {state}"
        return {host for (host,) in self._database.execute(f"{statement} RETURNING host")}

    def unpark(self) -> None:
        self._update(f"state = {State.WAITING}", f"state = {State.PARKED}")

    def park(self) -> None:
        self._update(f"state = {State.PARKED}", f"state = {State.WAITING} AND kind <> ? AND NOT seed", Kind.ROBOTS)

    def cancel_revisits(self) -> None:
        self._update(f"state = {State.DONE}, revisit = FALSE", "revisit")

    def count_waiting(self) -> int:
        """With those in flight. One query counts them all, as workers move them meanwhile."""
        counts = (f"(SELECT count(*) FROM addresses WHERE {condition})" for condition in TO_FETCH)
        return int(self._database.value(f"SELECT {' + '.join(counts)}"))

    def count_by_note(self) -> list[tuple[int, str, int]]:
        """State, note and count of the addresses that gave no page, the commonest first."""
        return self._database.execute(
            "SELECT state, note, count(*) FROM addresses WHERE note IS NOT NULL AND kind <> ? "
            "GROUP BY state, note ORDER BY 3 DESC, note",
            Kind.ROBOTS,
        )

    def any_waits(self, host: str, scheme: str) -> bool:
        return bool(self._where(f"state = {State.WAITING} AND host = ? AND url LIKE ? LIMIT 1", host, f"{scheme}%"))

    def unread_robots(self, count: int) -> list[Address]:
        """The robots.txt files that keep their sites' addresses waiting until a later run."""
        condition = f"note IS NOT NULL AND state IN ({State.POSTPONED}, {State.SHELVED}) AND kind = ?"
        return self._where(f"{condition} ORDER BY seq LIMIT ?", Kind.ROBOTS, count)

    def unshelve(self, host: str, note: str) -> None:
        condition = f"state = {State.SHELVED} AND kind = ? AND note = ? AND host = ?"
        self._update(f"state = {State.WAITING}, note = NULL", condition, Kind.PAGE, note, host)


class Inbox(Queries):
    """Addresses that a worker has found on other workers' hosts. Only a shared store has any."""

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
