"""How many pages of each shape of address have lately brought nothing new."""

from focused.store._database import Database


class ShapeTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def most_wasteful(self, count: int) -> list[tuple[str, str, float]]:
        """Host, shape and waste."""
        return self._database.execute("SELECT host, shape, waste FROM shapes ORDER BY waste DESC LIMIT ?", count)

    def save(self, host: str, shape: str, waste: float) -> None:
        self._database.send("DELETE FROM shapes WHERE host = ? AND shape = ?", host, shape)
        if waste:
            self._database.send("INSERT INTO shapes VALUES (?, ?, ?)", host, shape, waste)
