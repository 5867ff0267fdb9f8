"""The index of replicas."""

from collections.abc import Iterable

from focused.store._database import Database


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
