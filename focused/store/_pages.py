"""What is known of each fetched page: its verdict, its replica keys, its reply and what it needs of the archive."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from statistics import median

from focused.archive import Location
from focused.documents import LONGEST_NOTICE
from focused.store._database import Asked, Queries, Table
from focused.store._rows import Doubt, Fate, Kind, Page, Reply

_EVER_KEPT = f"first_kept IS NOT NULL AND fate <> '{Fate.REJECTED}'"


class Pages(Table[Page]):
    def save_as_latest(self, page: Page) -> None:
        """Readers follow `seq`, so among workers a trigger replaces the negative one at the commit, in their order."""
        self.save(replace(page, seq=-page.seq) if self._database.shared else page)

    def ask_scores(self, ids: list[int]) -> Asked[dict[int, float]]:
        rows = self._database.ask("SELECT id, score FROM pages WHERE id IN ??", ids) if ids else list
        return lambda: dict(rows())

    def batches(self, fates: Collection[str] | None = None, size: int = 100) -> Iterator[list[Page]]:
        """Pages in the order of fetching."""
        return self._batches("fate IN ??", list(fates or Fate.WORDING), order="seq", size=size)

    def for_learning(self) -> Iterator[list[Page]]:
        """Judged pages in an order that doesn't depend on the order of fetching: seeds and answered pages first."""
        fates = list(Fate.ANSWERABLE)
        yield from self._batches("fate IN ?? AND (seed OR answer IS NOT NULL OR reviewer_answer IS NOT NULL)", fates)
        yield from self._batches("fate IN ?? AND NOT seed AND answer IS NULL AND reviewer_answer IS NULL", fates)

    def least_sure(self, count: int) -> list[Page]:
        judged = [Fate.KEPT, Fate.OFF_TOPIC, Fate.DROPPED]
        return self._where("fate IN ?? AND answer IS NULL ORDER BY abs(score - 0.5), seq LIMIT ?", judged, count)

    def replicas_of(self, page: int) -> list[Page]:
        return self._where("replica_of = ? ORDER BY seq", page)

    def replicas_of_each(self, pages: list[int]) -> dict[int, list[Page]]:
        found: dict[int, list[Page]] = {}
        for replica in self._where("replica_of IN ?? ORDER BY seq", pages) if pages else ():
            found.setdefault(replica.replica_of or 0, []).append(replica)
        return found

    def worth_revisiting(self) -> Iterator[list[Page]]:
        """Those that are or were kept. Then the seeds, feeds and sitemaps, and those that first led to a kept one."""
        yield from self._batches(_EVER_KEPT, size=2000)
        yield from self._batches(
            f"NOT ({_EVER_KEPT}) AND fate <> ? AND (seed OR fate = ? OR id IN "
            "(SELECT parent FROM addresses JOIN pages AS child USING (id) WHERE child.first_kept IS NOT NULL))",
            *(Fate.GONE, Fate.INDEX),
            size=20000,
        )

    def count_by_fate(self) -> dict[Fate, int]:
        rows = self._database.execute("SELECT fate, count(*) FROM pages GROUP BY fate ORDER BY 2 DESC, 1")
        return {Fate(fate): count for fate, count in rows}

    def samples_of_sites(self, least_score: float) -> list[str]:
        """One or two addresses, for http and https, of each live site with a page that is kept or has that score."""
        rows = self._database.execute(
            "SELECT min(url), max(url) FROM pages WHERE (fate IN ?? OR (fate = ? AND score >= ?)) "
            "AND capture_url IS NULL GROUP BY host ORDER BY 1",
            *([Fate.KEPT, Fate.WAITING], Fate.OFF_TOPIC, least_score),
        )
        return [url for row in rows for url in row]

    def revise_site(self, host: str, now: float) -> None:
        """Note that all kept pages of a site have changed."""
        self._update("revised = ?", "host = ? AND fate = ?", now, host, Fate.KEPT)

    def count_empty_shells(self) -> int:
        return self._count("empty_shell")

    def count_kept_after(self, seq: int) -> int:
        return self._count("seq > ? AND fate = ?", seq, Fate.KEPT)

    def broken_indexes(self, count: int) -> list[Page]:
        return self._where("fate = ? AND reason IS NOT NULL ORDER BY seq LIMIT ?", Fate.INDEX, count)

    def commonest_languages(self, count: int) -> list[str]:
        statement = "SELECT language FROM pages GROUP BY language ORDER BY count(*) DESC, language LIMIT ?"
        return [row[0] for row in self._database.execute(statement, count)]

    def last_revised(self) -> float | None:
        revised: float | None = self._database.execute("SELECT max(revised) FROM pages")[0][0]
        return revised


class Repeats(Queries):
    """The index of replicas."""

    def ask_pages_by_key(self, keys: list[int]) -> Asked[dict[int, int]]:
        """The latest page with each of these replica keys."""
        rows = self._database.ask("SELECT band, page FROM replica_keys WHERE band IN ??", keys) if keys else list
        return lambda: dict(rows())

    def index_page(self, page: int, keys: Iterable[int]) -> None:
        """Two workers that index copies at once write the same rows, so the later one runs again."""
        self._database.insert("replica_keys", ("band", "page"), [(key, page) for key in sorted(keys)], overwrite=True)


class Replies(Table[Reply]):
    """What each address last answered, in short: the table of what a site repeats."""

    def like(self, reply: Reply, count: int) -> list[Reply]:
        """Other addresses' replies with the same signature."""
        return self._where("signature = ? AND id <> ? LIMIT ?", reply.signature, reply.id, count)

    def confirm(self, reply: Reply) -> None:
        unsettled = f"doubt > 0 AND doubt IN ({Doubt.SUSPECTED}, {Doubt.TESTED}) AND host = ? AND signature = ?"
        self._update(f"doubt = {Doubt.CONFIRMED}", unsettled, reply.host, reply.signature)

    def usual_length(self, reply: Reply, on_any_site: bool = False) -> float:
        """Of some other pages of its site. 0 if there are none."""
        statement = "SELECT length FROM replies WHERE {} length > 0 AND wall IS NULL AND signature <> ? LIMIT 25"
        site = () if on_any_site else (reply.host,)
        rows = self._database.execute(statement.format("host = ? AND" * len(site)), *site, reply.signature)
        return median(length for (length,) in rows) if rows else 0.0

    def first_real_page(self, host: str) -> int | None:
        """The id of the earliest page of the host that no suspicion rests on. It is often the front page."""
        order = "ORDER BY (SELECT seq FROM pages WHERE pages.id = replies.id) NULLS LAST LIMIT 1"
        return next((it.id for it in self._where(f"host = ? AND length > 0 AND wall IS NULL {order}", host)), None)

    def one_of_each_wall(self, host: str | None = None) -> list[Reply]:
        """The reply of the address that was queued last, for all walls, or for a host's that are yet to be tested."""
        walls = f"doubt = {Doubt.SUSPECTED} AND host = ?" if host else f"doubt >= {Doubt.SUSPECTED}"
        return self._where(
            "id IN (SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY host, signature ORDER BY "
            "(SELECT seq FROM addresses WHERE addresses.id = replies.id) DESC) AS place "
            f"FROM replies WHERE doubt > 0 AND {walls}) AS walls WHERE place = 1)",
            *filter(None, [host]),
        )

    def doubtful(self) -> list[Reply]:
        return self._where(f"doubt > 0 AND doubt = {Doubt.NEXT_RUN}")

    def count_doubtful(self) -> int:
        """Of short pages."""
        return self._count(f"doubt > 0 AND doubt = {Doubt.NEXT_RUN} AND length BETWEEN 1 AND {LONGEST_NOTICE}")

    def count_walls(self) -> list[tuple[str, str, int]]:
        """Each kind of wall, a host that it stood before, and how many addresses it hides. Copies hide nothing."""
        return self._database.execute(
            "SELECT wall, min(host), count(*) FROM replies WHERE wall IS NOT NULL AND "
            f"(doubt > 0 AND (doubt < {Doubt.CONFIRMED} OR EXISTS "
            "(SELECT 1 FROM addresses WHERE addresses.id = replies.id AND note = wall))) "
            "GROUP BY wall ORDER BY 3 DESC, 1"
        )


class Resources(Queries):
    """What a page needs from the archive besides its own record: images, style sheets, and what a browser fetched."""

    def need(self, owner: int, addresses: Iterable[int]) -> None:
        """A page or style sheet needs whatever these addresses turn out to have."""
        rows = [(owner, address) for address in addresses]
        self._database.execute_many("INSERT INTO resources VALUES (?, ?, NULL, NULL) ON CONFLICT DO NOTHING", rows)

    def have(self, owner: int, records: Iterable[tuple[int, Location]]) -> None:
        """These records, by address id, belong with a page or an asset."""
        self._database.execute_many(
            "INSERT INTO resources VALUES (?, ?, ?, ?) ON CONFLICT (owner, address) "
            "DO UPDATE SET archive_file = excluded.archive_file, archive_offset = excluded.archive_offset",
            [(owner, address, *location) for address, location in records],
        )

    def with_needs(self, owners: Iterable[int]) -> set[int]:
        """Those of the pages for which an image or a style sheet has been queued."""
        statement = (
            "SELECT DISTINCT owner FROM resources JOIN addresses ON id = address "
            "WHERE owner IN ?? AND archive_file IS NULL AND kind = ?"
        )
        return {owner for (owner,) in self._database.execute(statement, list(owners), Kind.ASSET)}

    def responses_of(self, pages: list[int]) -> dict[int, Location]:
        """For pages whose own record is what a browser made of them: the record of the server's response."""
        statement = "SELECT owner, archive_file, archive_offset FROM resources WHERE owner IN ?? AND address = owner"
        rows = self._database.execute(statement, pages) if pages else []
        return {page: Location(file, offset) for page, file, offset in rows if file}

    def of(self, pages: list[int]) -> list[Location]:
        found, seen, owners = [], set(pages), pages
        while owners:
            statement = "SELECT address, archive_file, archive_offset FROM resources WHERE owner IN ?? ORDER BY 1"
            rows = self._database.execute(statement, owners)
            found += [Location(file, offset) for _, file, offset in rows if file]
            owners = list({address for address, file, _ in rows if not file} - seen)
            seen.update(owners)
        return found
