"""What each address last answered, in short: the table of what a site repeats."""

from dataclasses import dataclass
from statistics import median
from typing import Final

from focused.documents import LONGEST_NOTICE
from focused.store._database import Database
from focused.store._table import Table


class Doubt:
    """How far it is known whether a reply is its address's own."""

    NONE: Final = 0
    NEXT_RUN: Final = 1
    """It was taken for the address's own, but could be a wall. The next run may ask again."""
    SUSPECTED: Final = 2
    TESTED: Final = 3
    """The site has given a real page since, and the address is being asked again."""
    CONFIRMED: Final = 4
    """It has lasted while the site gave real pages."""


@dataclass(slots=True)
class Reply:
    id: int
    signature: int
    """A hash of the page's host and text, of the redirect's target, or of the status."""
    host: str
    length: int = 0
    """Of the page's title and text. 0 if the reply was no page."""
    wall: str | None = None
    """What wall it is taken for."""
    doubt: int = Doubt.NONE


class Replies(Table[Reply]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "replies", Reply)

    def like(self, reply: Reply, count: int) -> list[Reply]:
        """Other addresses' replies with the same signature."""
        return self._where("signature = ? AND id <> ? LIMIT ?", reply.signature, reply.id, count)

    def confirm(self, reply: Reply) -> None:
        self._database.send(
            f"UPDATE replies SET doubt = {Doubt.CONFIRMED} "
            f"WHERE doubt > 0 AND doubt IN ({Doubt.SUSPECTED}, {Doubt.TESTED}) AND host = ? AND signature = ?",
            *(reply.host, reply.signature),
        )

    def remove(self, id_: int) -> None:
        self._database.send("DELETE FROM replies WHERE id = ?", id_)

    def usual_length(self, reply: Reply, on_any_site: bool = False) -> float:
        """Of some other pages of its site. 0 if there are none."""
        statement = "SELECT length FROM replies WHERE {} length > 0 AND wall IS NULL AND signature <> ? LIMIT 25"
        site = () if on_any_site else (reply.host,)
        rows = self._database.execute(statement.format("host = ? AND" * len(site)), *site, reply.signature)
        return median(length for (length,) in rows) if rows else 0.0

    def first_real_page(self, host: str) -> int | None:
        """The id of the earliest page of the host that no suspicion rests on. It is often the front page."""
        rows = self._database.execute(
            "SELECT id FROM replies WHERE host = ? AND length > 0 AND wall IS NULL "
            "ORDER BY (SELECT seq FROM pages WHERE pages.id = replies.id) NULLS LAST LIMIT 1",
            host,
        )
        return rows[0][0] if rows else None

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
        condition = f"doubt > 0 AND doubt = {Doubt.NEXT_RUN} AND length BETWEEN 1 AND {LONGEST_NOTICE}"
        return int(self._database.execute(f"SELECT count(*) FROM replies WHERE {condition}")[0][0])

    def count_walls(self) -> list[tuple[str, str, int]]:
        """Each kind of wall, a host that it stood before, and how many addresses it hides. Copies hide nothing."""
        return self._database.execute(
            "SELECT wall, min(host), count(*) FROM replies WHERE wall IS NOT NULL AND "
            f"(doubt > 0 AND (doubt < {Doubt.CONFIRMED} OR EXISTS "
            "(SELECT 1 FROM addresses WHERE addresses.id = replies.id AND note = wall))) "
            "GROUP BY wall ORDER BY 3 DESC, 1"
        )
