"""The index of replicas."""

from collections.abc import Iterable

from focused.store._database import Asked, Database


class Repeats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ask_pages_by_key(self, keys: list[int]) -> Asked[dict[int, int]]:
        """The latest page with each of these replica keys."""
        rows = self._database.ask("SELECT band, page FROM replica_keys WHERE band IN ??", keys) if keys else list
        return lambda: dict(rows())

    def index_page(self, page: int, keys: Iterable[int]) -> None:
        """Two workers that index copies at once write the same rows, so the later one runs again."""
        self._database.insert("replica_keys", ("band", "page"), [(key, page) for key in sorted(keys)], overwrite=True)
