"""Every fetched page's verdict."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from focused.store._database import Asked, Database
from focused.store._rows import Fate, Page
from focused.store._table import Table

_EVER_KEPT = f"first_kept IS NOT NULL AND fate <> '{Fate.REJECTED}'"


class Pages(Table[Page]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "pages", Page)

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

    def ever_kept(self) -> Iterator[list[Page]]:
        """Pages that are in the collection or may come back to it."""
        return self._batches(_EVER_KEPT, size=2000)

    def hubs(self) -> Iterator[list[Page]]:
        """Other pages that are seeds, feeds or sitemaps, or first led to a page that was kept."""
        return self._batches(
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
        self._database.send("UPDATE pages SET revised = ? WHERE host = ? AND fate = ?", now, host, Fate.KEPT)

    def count_empty_shells(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM pages WHERE empty_shell")[0][0])

    def count_kept_after(self, seq: int) -> int:
        return int(
            self._database.execute("SELECT count(*) FROM pages WHERE seq > ? AND fate = ?", seq, Fate.KEPT)[0][0]
        )

    def broken_indexes(self, count: int) -> list[Page]:
        return self._where("fate = ? AND reason IS NOT NULL ORDER BY seq LIMIT ?", Fate.INDEX, count)

    def commonest_languages(self, count: int) -> list[str]:
        statement = "SELECT language FROM pages GROUP BY language ORDER BY count(*) DESC, language LIMIT ?"
        return [row[0] for row in self._database.execute(statement, count)]

    def last_revised(self) -> float | None:
        revised: float | None = self._database.execute("SELECT max(revised) FROM pages")[0][0]
        return revised
