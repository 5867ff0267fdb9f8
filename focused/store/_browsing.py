"""Queries for showing a crawl to people. They only read."""

from collections.abc import Collection
from typing import NamedTuple

from focused.store._addresses import IN_FLIGHT, TO_FETCH
from focused.store._database import Database
from focused.store._rows import Fate, Kind, Note, State, public_id

_LISTED_KINDS = ", ".join(f"'{kind}'" for kind in (Kind.PAGE, Kind.FEED, Kind.SITEMAP, Kind.ASSET, Kind.TDM_FILE))
_ROBOTS_FAILED = "'robots.txt could not be fetched: '"
_ASKS_FOR_ROBOTS = " OR ".join(
    f"EXISTS (SELECT 1 FROM addresses WHERE {condition} AND host = name AND kind = '{Kind.ROBOTS}')"
    for condition in (f"state = {State.WAITING}", IN_FLIGHT)
)
# What keeps each host from being asked.
_TROUBLES = f"""WITH troubles AS (SELECT host, max(cause) AS cause FROM (
    SELECT name AS host, CASE WHEN {_ASKS_FOR_ROBOTS} THEN {_ROBOTS_FAILED} ELSE '' END || error AS cause
    FROM hosts WHERE error IS NOT NULL UNION ALL
    SELECT host, {_ROBOTS_FAILED} || note FROM addresses
    WHERE note IS NOT NULL AND state IN ({State.POSTPONED}, {State.SHELVED}) AND kind = '{Kind.ROBOTS}'
) AS causes GROUP BY host)"""
_HELD_UP = " UNION ALL ".join(
    f"SELECT id, cause FROM troubles JOIN addresses USING (host) WHERE {it}" for it in TO_FETCH
)
_REFERRER = "(SELECT url FROM addresses AS linking WHERE linking.id = listed.parent AND NOT listed.seed)"

_MOST_LATEST = 5000


class AddressRow(NamedTuple):
    url: str
    priority: float
    cause: str | None
    referrer: str | None


class DiscoveredSite(NamedTuple):
    """A site that has given pages and has no seed."""

    site: str
    kept: int
    pages: int
    found_through: str | None  # The page that led to its first one.


class PageRow(NamedTuple):
    """What a list shows of a page. Reading these is several times quicker than reading whole `Page`s."""

    id: int
    seq: int
    url: str
    host: str
    title: str
    fate: str
    score: float
    topic: str | None
    language: str
    published: str | None
    reason: str | None
    answer: bool | None
    replica_of: int | None
    reviewer_answer: str | None


class Browsing:
    def __init__(self, database: Database) -> None:
        self._execute, self._value = database.execute, database.value

    def _pages(self, condition: str, *parameters: object) -> list[PageRow]:
        statement = f"SELECT {', '.join(PageRow._fields)} FROM pages WHERE {condition}"
        return list(map(PageRow._make, self._execute(statement, *parameters)))

    def pages(self) -> list[PageRow]:
        """All of them, in the order of fetching."""
        # The table is in the order of ids. Reading it so and sorting is quicker than going through the index.
        return sorted(self._pages("TRUE"), key=lambda page: page.seq)

    def pages_after(self, seq: int) -> list[PageRow]:
        return self._pages("seq > ? ORDER BY seq", seq)

    def pages_of(self, ids: Collection[int]) -> list[PageRow]:
        return self._pages("id IN ??", list(ids)) if ids else []

    def kept(self) -> set[int]:
        return {id_ for (id_,) in self._execute("SELECT id FROM pages WHERE fate = ?", Fate.KEPT)}

    def answers(self) -> dict[int, bool]:
        return {page.id: bool(page.answer) for page in self._pages("answer IS NOT NULL")}

    def reviewer_answers(self) -> dict[str, str]:
        """By address."""
        return {it.url: str(it.reviewer_answer) for it in self._pages("reviewer_answer IS NOT NULL ORDER BY url")}

    def parents(self, ids: Collection[int]) -> dict[int, str]:
        """The public id of the address that led to each of these. A seed has none."""
        statement = "SELECT id, parent FROM addresses WHERE id IN ?? AND NOT seed AND parent IS NOT NULL"
        return {id_: public_id(parent) for id_, parent in self._execute(statement, list(ids))} if ids else {}

    def discovered_sites(self) -> list[DiscoveredSite]:
        """Those that gave most come first."""
        rows = self._execute(
            f"SELECT name, kept, hosts.pages, {_REFERRER} FROM hosts "
            "JOIN (SELECT host, min(seq) AS seq FROM pages GROUP BY host) AS firsts ON firsts.host = name "
            "JOIN pages ON pages.seq = firsts.seq LEFT JOIN addresses AS listed ON listed.id = pages.id "
            "WHERE NOT hosts.seed AND hosts.pages > 0 ORDER BY kept DESC, hosts.pages DESC, name"
        )
        return list(map(DiscoveredSite._make, rows))

    def count_untried_sites(self) -> int:
        """Those with waiting addresses that have given no page, and have not failed."""
        parked = f"name IN (SELECT host FROM addresses WHERE state = {State.PARKED})"
        untried = f"pages = 0 AND failures = 0 AND (best IS NOT NULL OR {parked})"
        return int(self._value(f"SELECT count(*) FROM hosts WHERE {untried}"))

    def seed_site_with_search(self) -> str | None:
        rows = self._execute("SELECT name FROM hosts WHERE seed AND search IS NOT NULL ORDER BY name LIMIT 1")
        return str(rows[0][0]) if rows else None

    def latest_yield(self, spent: int) -> list[tuple[bool, float]]:
        """For the later half of the pages, in order: whether each is kept, and the priority that it was fetched at."""
        rows = self._execute(
            "SELECT fate = ?, (SELECT priority FROM addresses WHERE addresses.id = pages.id) FROM pages "
            "WHERE fate <> ? ORDER BY seq DESC LIMIT ?",
            *(Fate.KEPT, Fate.INDEX, min(max(1, spent // 2), _MOST_LATEST)),
        )
        return [(bool(kept), priority or 0.0) for kept, priority in reversed(rows)]

    def sum_of_best_priorities(self, count: int, parked: bool) -> float:
        """Of the `count` best pages that wait. A seed's priority, which is above 1, counts as 1."""
        rows = self._execute(
            "SELECT sum(CASE WHEN priority > 1 THEN 1 ELSE priority END) FROM (SELECT priority FROM addresses "
            f"WHERE state = {State.PARKED if parked else State.WAITING} AND kind = ? "
            "ORDER BY priority DESC LIMIT ?) AS best",
            *(Kind.PAGE, count),
        )
        return float(rows[0][0] or 0)

    def queue(self, start: int, count: int) -> list[AddressRow]:
        """All that `count_waiting` counts, the best first."""
        waiting = " UNION ALL ".join(f"SELECT id, priority, seq FROM addresses WHERE {it}" for it in TO_FETCH)
        cause = (
            f"coalesce(cause, CASE state WHEN {State.HELD} THEN 'waits for robots.txt' "
            f"WHEN {State.LEASED} THEN 'handed to a worker' END)"
        )
        return self._addresses(
            f"{_TROUBLES} SELECT url, priority, {cause}, {_REFERRER} FROM addresses AS listed "
            f"LEFT JOIN troubles USING (host) WHERE id IN (SELECT id FROM ({waiting}) AS waiting "
            "ORDER BY priority DESC, seq, id LIMIT ? OFFSET ?) ORDER BY priority DESC, seq, id",
            *(count, start),
        )

    def count_held_up(self) -> list[tuple[str, int]]:
        """The waiting addresses whose site has trouble, by its cause."""
        return self._execute(
            f"{_TROUBLES} SELECT cause, count(*) FROM ({_HELD_UP}) AS it GROUP BY 1 ORDER BY 2 DESC, 1"
        )

    def held_up(self, cause: str, start: int, count: int) -> list[AddressRow]:
        """An empty `cause` stands for any."""
        return self._addresses(
            f"{_TROUBLES} SELECT url, priority, cause, {_REFERRER} FROM ({_HELD_UP}) AS held "
            "JOIN addresses AS listed USING (id) WHERE ? IN ('', cause) ORDER BY host, id LIMIT ? OFFSET ?",
            *(cause, count, start),
        )

    def noted(self, shelved: bool, note: str, start: int, count: int) -> list[AddressRow]:
        """The addresses that were `shelved`, or else those that failed, by site. An empty `note` stands for any."""
        others = (State.WAITING, State.LEASED, State.DONE, State.HELD, State.POSTPONED, State.PARKED)
        return self._addresses(
            f"SELECT url, priority, note, {_REFERRER} FROM addresses AS listed WHERE id IN (SELECT id FROM addresses "
            f"WHERE note IS NOT NULL AND state IN ({State.SHELVED if shelved else ', '.join(map(str, others))}) "
            f"AND kind IN ({_LISTED_KINDS}) AND note {'=' if note else '<>'} ? ORDER BY host, id LIMIT ? OFFSET ?) "
            "ORDER BY host, id",
            *(note or Note.REDIRECT, count, start),
        )

    def _addresses(self, statement: str, *parameters: object) -> list[AddressRow]:
        return list(map(AddressRow._make, self._execute(statement, *parameters)))

    def has_site(self, site: str) -> bool:
        """Whether the crawl knows an address on that host and port, or on that domain or a subdomain."""
        domain = site.removesuffix(":80").removesuffix(":443")
        names = [domain, f"%.{domain}", f"{domain}:%", f"%.{domain}:%"]
        return bool(self._execute(f"SELECT 1 FROM hosts WHERE {' OR '.join(['name LIKE ?'] * 4)} LIMIT 1", *names))
