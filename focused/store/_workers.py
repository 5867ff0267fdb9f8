"""What workers share: who is alive, who is fetching what, and the log that they learn from."""

from collections.abc import Collection
from typing import NamedTuple

from focused.store._database import Asked, Queries, Rows, Table
from focused.store._rows import Worker

REVIEWER = "review"
_HOST_OF_THE_LEASE = "FROM hosts WHERE name = (SELECT host FROM addresses WHERE id = leases.address)"


class Workers(Table[Worker]):
    """Those that have joined the crawl and not left it. One that has expired stays until another removes it."""

    def all(self) -> list[Worker]:
        return self.ask_all()()

    def ask_all(self) -> Asked[list[Worker]]:
        return self._ask("TRUE ORDER BY name")


class LeaseTable(Queries):
    def add(self, leases: Rows) -> None:
        """Each has its token, its address's id, its worker, and whether the page would count against the budget."""
        self._database.insert("leases", ("token", "address", "worker", "counts"), leases)

    def end(self, tokens: Collection[int]) -> None:
        if tokens:
            self._database.send("DELETE FROM leases WHERE token IN ??", list(tokens))

    def ask_counts(self, worker: str) -> Asked[tuple[int, int, int]]:
        """All leases, those that hold a page of the budget, and the worker's on hosts that fail or never answered."""
        unproven = f"worker = ? AND (SELECT failures > 0 OR latency = 0 {_HOST_OF_THE_LEASE})"
        statement = f"SELECT count(*), count(*) FILTER (WHERE counts), count(*) FILTER (WHERE {unproven}) FROM leases"
        rows = self._database.ask(statement, worker)
        return lambda: rows()[0]

    def count_pages_of(self, domain: str) -> int:
        statement = f"SELECT count(*) FROM leases WHERE counts AND ? = (SELECT domain {_HOST_OF_THE_LEASE})"
        return int(self._database.value(statement, domain))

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


class News(NamedTuple):
    """An entry of the log as one worker needs it. Its own entries hold only their number."""

    seq: int
    worker: str
    lesson: bytes | None
    sample: bytes | None  # Of the page, if it was asked for. So are the fields after it.
    seed: bool | None
    answer: bool | None
    given_score: float | None


class LessonLog(Queries):
    """Its numbers rise in the order of commits, and may have gaps."""

    def add(self, entries: Rows) -> None:
        """Each has its worker, its page's id or None, and its lesson or None."""
        self._database.insert("lessons", ("worker", "page", "lesson"), entries)

    def last_of(self, page: int) -> bytes | None:
        statement = "SELECT lesson FROM lessons WHERE page = ? AND lesson IS NOT NULL ORDER BY seq DESC LIMIT 1"
        return next((bytes(lesson) for (lesson,) in self._database.execute(statement, page)), None)

    def ask_news(self, after: int, reader: str, all_pages: bool) -> Asked[list[News]]:
        """Pages that the user has answered come along, and with `all_pages` those of other workers too."""
        rows = self._database.ask(
            "SELECT lessons.seq, worker, CASE WHEN worker <> ? THEN lesson END, sample, seed, answer, "
            "CASE WHEN NOT revisable THEN score END FROM lessons "
            f"LEFT JOIN pages ON pages.id = CASE WHEN worker = '{REVIEWER}' OR (? AND worker <> ?) THEN page END "
            "LEFT JOIN contents ON contents.id = pages.id WHERE lessons.seq > ? ORDER BY lessons.seq",
            *(reader, all_pages, reader, after),
        )
        return lambda: list(map(News._make, rows()))

    def after(self, seq: int) -> list[tuple[int, bytes | None]]:
        """Each entry's number and the link model's lesson."""
        return self._database.execute("SELECT seq, lesson FROM lessons WHERE seq > ? ORDER BY seq", seq)

    def forget(self, up_to: int) -> None:
        self._database.send("DELETE FROM lessons WHERE seq <= ?", up_to)
