"""What is known of each site: its turn, its domain's use of the crawl, and its languages."""

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter

from focused.store._database import Asked, Database, Queries, Table
from focused.store._rows import Domain, Host, Rest, State, part_of, stable_id

_AWAKE_WITH_WORK = f"rest = {Rest.AWAKE} AND best IS NOT NULL"
_WAKE, _FAILING = f"rest = {Rest.AWAKE}", f"rest > 0 AND rest = {Rest.FAILING}"
_IN_SHARE = "part >= ? AND part < ?"
_REFRESH = (
    f"UPDATE hosts SET best = (SELECT priority FROM addresses WHERE state = {State.WAITING} AND host = hosts.name "
    "ORDER BY priority DESC LIMIT 1)"
)


class Hosts(Table[Host]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "hosts", Host)
        self._columns = tuple(name for name in self._columns if name != "best")
        self._values = attrgetter(*self._columns)

    def _part(self, name: str) -> int:
        return part_of(name) if self._database.shared else 0

    def save(self, *rows: Host) -> None:
        values = [(*self._values(it), self._part(it.name)) for it in rows]
        self._database.insert("hosts", (*self._columns, "part"), values, overwrite=True)

    def refresh(self, names: Collection[str], saved: Collection[str] = ()) -> None:
        """Bring `best` up to date after these hosts' queues changed. Those that were not `saved` may be new."""
        unsaved = [(name, self._part(name)) for name in names if name not in saved]
        self._database.insert("hosts", ("name", "part"), unsaved, overwrite=True)
        if names:
            self._database.send(f"{_REFRESH} WHERE name IN ??", list(names))

    def refresh_all(self) -> None:
        self._database.send(_REFRESH)

    def wake(self, share: range, now: float) -> None:
        resting = f"rest > 0 AND rest IN ({Rest.PAUSED}, {Rest.FAILING}, {Rest.AWAY})"
        self._update(_WAKE, f"{resting} AND ready_at <= ? AND {_IN_SHARE}", now, share.start, share.stop)

    def forgive(self, now: float) -> None:
        """Give every failing host a fresh start. A pause that a host asked for stands."""
        self._update(f"{_WAKE}, failures = 0, denials = 0, ready_at = ? + crawl_delay", _FAILING, now)

    def shorten_rests(self, failures: int, until: float) -> bool:
        """Of the failing hosts that have failed fewer times. Tells whether there were any."""
        statement = f"UPDATE hosts SET {_WAKE}, ready_at = ? + crawl_delay WHERE {_FAILING} AND denials = 0"
        return bool(self._database.value(f"{statement} AND failures > 0 AND failures < ? RETURNING 1", until, failures))

    def reopen_shares(self) -> bool:
        """Wake the hosts whose domain had had its share. Tells whether there were any."""
        statement = f"UPDATE hosts SET {_WAKE} WHERE rest > 0 AND rest = {Rest.SHARE_SPENT} RETURNING 1"
        return bool(self._database.value(statement))

    def lift_crawl_delays(self, now: float) -> None:
        self._update(f"{_WAKE}, ready_at = ?", "rest > 0 AND crawl_delay > 0 AND error IS NULL", now)

    def ask_ready(
        self, share: range, now: float, concurrency: int, count: int, failing: bool = True, untried: bool = True
    ) -> Asked[list[Host]]:
        """The best hosts that may be asked now. `failing` and `untried` say whether such hosts count."""
        # The sum keeps the planner on the index of priorities.
        return self._ask(
            f"{_AWAKE_WITH_WORK} AND ready_at + 0 <= ? AND busy < ? AND {_IN_SHARE} "
            "AND (domain IS NULL OR domain NOT IN (SELECT name FROM domains WHERE ready_at > ?)) "
            f"{'' if failing else 'AND failures = 0'} {'' if untried else 'AND latency > 0'} "
            "ORDER BY best DESC, name LIMIT ?",
            *(now, concurrency, share.start, share.stop, now, count),
        )

    def best(self, count: int) -> list[Host]:
        return self._where(f"{_AWAKE_WITH_WORK} ORDER BY best DESC, name LIMIT ?", count)

    def prompt(self, share: range, now: float, seconds: float, count: int, untried: bool) -> list[Host]:
        """The best hosts that are healthy and answer within `seconds`."""
        return self._where(
            f"{_AWAKE_WITH_WORK} AND failures = 0 AND latency < ? AND {_IN_SHARE} "
            f"{'' if untried else 'AND latency > 0'} AND (busy = 0 OR leased_at > ?) ORDER BY best DESC LIMIT ?",
            *(seconds, share.start, share.stop, now - seconds, count),
        )

    def ask_next_turn(self, share: range, now: float) -> Asked[float | None]:
        """When the next host with work, or the next domain, may be asked."""
        rows = self._database.ask(
            f"SELECT (SELECT ready_at FROM hosts WHERE ready_at > ? AND best IS NOT NULL AND {_IN_SHARE} "
            "ORDER BY ready_at LIMIT 1), (SELECT min(ready_at) FROM domains WHERE ready_at > ?)",
            *(now, share.start, share.stop, now),
        )
        return lambda: min(filter(None, rows()[0]), default=None)

    def resting(self, rest: int, floor: float, count: int) -> list[Host]:
        """Hosts at rest where an address of at least that priority waits."""
        return self._where("rest > 0 AND rest = ? AND best >= ? ORDER BY ready_at LIMIT ?", rest, floor, count)

    def count_with_work(self, share: range) -> int:
        return self._count(f"{_AWAKE_WITH_WORK} AND {_IN_SHARE}", share.start, share.stop)

    def count_visited(self) -> int:
        return self._count("pages > 0")


class Domains(Table[Domain]):
    def count_with_seeds(self) -> int:
        return self._count("seed")


class LanguageCounts(Queries):
    """The languages met at single addresses and in parts of sites.

    A place is any text that stands for a set of addresses. Only its hash is stored.
    """

    def add(self, seen: Iterable[tuple[str, str]]) -> None:
        """Count one page for each pair of place and language."""
        self._database.execute_many(
            "INSERT INTO languages VALUES (?, ?, 1) "
            "ON CONFLICT (place, language) DO UPDATE SET pages = languages.pages + 1",
            sorted((stable_id(place), language) for place, language in seen),
        )

    def at(self, places: Iterable[str]) -> Mapping[str, Mapping[str, int]]:
        """For each place, the pages by language."""
        by_id = {stable_id(place): place for place in places}
        counts: dict[str, dict[str, int]] = {place: {} for place in by_id.values()}
        statement = "SELECT place, language, pages FROM languages WHERE place IN ??"
        for id_, language, pages in self._database.execute(statement, list(by_id)):
            counts[by_id[id_]][language] = pages
        return counts
