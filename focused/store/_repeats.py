"""What the crawl has seen repeat: texts, whole sites, and families of addresses."""

from collections.abc import Iterable

from focused.store._database import Database
from focused.store._rows import stable_id


class Repeats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pages_by_key(self, keys: list[int]) -> dict[int, int]:
        """The latest page with each of these replica keys."""
        return dict(self._database.execute("SELECT band, page FROM replica_keys WHERE band IN ??", keys))

    def index_page(self, page: int, keys: Iterable[int]) -> None:
        """Two workers that index copies at once write the same rows, so the later one runs again."""
        statement = "INSERT INTO replica_keys VALUES (?, ?) ON CONFLICT (band) DO UPDATE SET page = excluded.page"
        self._database.execute_many(statement, [(key, page) for key in sorted(keys)])

    def note_mirror(self, host: str, prefix: str, twin: str, weight: int) -> None:
        self._database.send(
            "INSERT INTO mirrors VALUES (?, ?, ?, ?) "
            "ON CONFLICT (host, prefix, twin) DO UPDATE SET seen = mirrors.seen + excluded.seen",
            *(host, prefix, twin, weight),
        )

    def mirrors(self, host: str) -> list[tuple[str, str, int]]:
        """Prefixes of this host's addresses, each with another that had the same pages, and the evidence for that."""
        statement = "SELECT prefix, twin, seen FROM mirrors WHERE host = ? ORDER BY seen DESC, 1, 2 LIMIT 10"
        return self._database.execute(statement, host)

    def note_shape(self, shape: str, wasted_on: str | None) -> None:
        """Count the pages in a row that brought nothing new. `wasted_on` is the host of one that is such."""
        if wasted_on:
            self._database.execute_many(
                "INSERT INTO shapes VALUES (?, 1, ?) "
                "ON CONFLICT (id) DO UPDATE SET wasted = shapes.wasted + 1, host = excluded.host",
                [(stable_id(shape), wasted_on)],
            )
        else:
            self._database.execute_many("DELETE FROM shapes WHERE id = ?", [(stable_id(shape),)])

    def spent_shapes(self, host: str) -> set[int]:
        """The hashes of the host's shapes whose last eight pages brought nothing new."""
        return {id_ for (id_,) in self._database.execute("SELECT id FROM shapes WHERE wasted >= 8 AND host = ?", host)}
