"""What the crawl has seen repeat: texts, whole sites, and families of addresses."""

from collections.abc import Iterable

from focused.store._database import Database
from focused.store._rows import stable_id

_CANDIDATES = 5
_PAGES_PER_BAND = 50


class Repeats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def similar_pages(self, keys: list[int]) -> list[int]:
        """The pages that share most replica keys with these."""
        rows = self._database.execute(
            "SELECT page FROM (SELECT page FROM replica_keys WHERE band IN ?? LIMIT ?) AS found "
            "GROUP BY page ORDER BY count(*) DESC, page LIMIT ?",
            *(keys, _PAGES_PER_BAND * len(keys), _CANDIDATES),
        )
        return [row[0] for row in rows]

    def index_page(self, page: int, keys: Iterable[int]) -> None:
        rows = [(key, page) for key in keys]
        self._database.execute_many("INSERT INTO replica_keys VALUES (?, ?) ON CONFLICT DO NOTHING", rows)

    def note_mirror(self, host: str, prefix: str, twin: str, weight: int) -> None:
        self._database.execute(
            "INSERT INTO mirrors VALUES (?, ?, ?, ?) "
            "ON CONFLICT (host, prefix, twin) DO UPDATE SET seen = mirrors.seen + excluded.seen",
            *(host, prefix, twin, weight),
        )

    def mirrors(self, host: str) -> list[tuple[str, str, int]]:
        """Prefixes of this host's addresses, each with another that had the same pages, and the evidence for that."""
        statement = "SELECT prefix, twin, seen FROM mirrors WHERE host = ? ORDER BY seen DESC, 1, 2 LIMIT 10"
        return self._database.execute(statement, host)

    def note_shape(self, shape: str, wasted: bool) -> None:
        """Count the pages in a row that brought nothing new."""
        if wasted:
            statement = "INSERT INTO shapes VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET wasted = shapes.wasted + 1"
        else:
            statement = "DELETE FROM shapes WHERE id = ?"
        self._database.execute(statement, stable_id(shape))

    def wasted(self, shape: str) -> int:
        rows = self._database.execute("SELECT wasted FROM shapes WHERE id = ?", stable_id(shape))
        return rows[0][0] if rows else 0
