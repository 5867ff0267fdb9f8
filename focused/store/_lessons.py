"""The log that workers learn from. Its numbers rise in the order of commits, and may have gaps."""

from typing import NamedTuple

from focused.store._database import Asked, Database

REVIEWER = "review"


class News(NamedTuple):
    """An entry of the log as one worker needs it. Its own entries hold only their number."""

    seq: int
    worker: str
    lesson: bytes | None
    sample: bytes | None
    """Of the page, if it was asked for. So are the fields after it."""
    seed: bool | None
    answer: bool | None
    given_score: float | None


class LessonLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, worker: str, page: int | None, lesson: bytes | None) -> None:
        self._database.insert("lessons", ("worker", "page", "lesson"), [(worker, page, lesson)])

    def add_answer(self, page: int | None, lesson: bytes | None) -> None:
        self.add(REVIEWER, page, lesson)

    def last_of(self, page: int) -> bytes | None:
        statement = "SELECT lesson FROM lessons WHERE page = ? AND lesson IS NOT NULL ORDER BY seq DESC LIMIT 1"
        return next((bytes(lesson) for (lesson,) in self._database.execute(statement, page)), None)

    def ask_news(self, after: int, reader: str, all_pages: bool) -> Asked[list[News]]:
        """Pages that the user has answered come along, and with `all_pages` those of other workers too."""
        rows = self._database.ask(
            "SELECT lessons.seq, worker, CASE WHEN worker <> ? THEN lesson END, sample, seed, answer, "
            "CASE WHEN NOT revisable THEN score END FROM lessons "
            f"LEFT JOIN pages ON pages.id = CASE WHEN worker = '{REVIEWER}' OR (? AND worker <> ?) THEN page END "
            "LEFT JOIN contents ON contents.id = pages.id WHERE lessons.seq > ? ORDER BY lessons.seq",
            *(reader, all_pages, reader, after),
        )
        return lambda: list(map(News._make, rows()))

    def after(self, seq: int) -> list[tuple[int, bytes | None]]:
        """Each entry's number and the link model's lesson."""
        return self._database.execute("SELECT seq, lesson FROM lessons WHERE seq > ? ORDER BY seq", seq)

    def forget(self, up_to: int) -> None:
        self._database.send("DELETE FROM lessons WHERE seq <= ?", up_to)
