"""A stream of pages, boiled down to what clustering needs of them and kept on the disk."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from focused.clustering._vectors import Counts
from focused.zstd import zstd

TABLE = "CREATE TABLE pages (id INTEGER PRIMARY KEY, vector BLOB, opening BLOB)"
_LONGEST_TITLE, _LONGEST_OPENING = 200, 6000


def opening(text: str, length: int) -> str:
    # Half a word would pass for a spelling.
    return text if len(text) <= length else text[:length].rpartition(" ")[0] or text[:length]


class Spool:
    """Only the addresses stay in memory. An id is a hash, so the lowest are a fair sample, in any order of adding."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.urls: dict[int, str] = {}
        self.groups: dict[tuple[str, str], list[int]] = {}
        """The ids of each topic and language."""

    def add(self, group: tuple[str, str], url: str, title: str, text: str, vector: Counts) -> None:
        """A page that comes twice counts once."""
        id_ = int.from_bytes(blake2b("\n".join([*group, url]).encode(errors="surrogatepass"), digest_size=7).digest())
        if id_ not in self.urls:
            self.urls[id_] = url
            self.groups.setdefault(group, []).append(id_)
            start = " ".join(title[:_LONGEST_TITLE].split()), opening(text, _LONGEST_OPENING)
            row = id_, pickle.dumps(vector), zstd.compress(pickle.dumps(start), 1)
            self._database.execute("INSERT INTO pages VALUES (?, ?, ?)", row)

    def vectors(self, ids: Iterable[int]) -> Iterator[Counts]:
        return (pickle.loads(self._read("vector", id_)) for id_ in ids)

    def start_of(self, id_: int) -> tuple[str, str]:
        """The page's title, and the start of its text."""
        title, text = pickle.loads(zstd.decompress(self._read("opening", id_)))
        return title, text

    def _read(self, column: str, id_: int) -> bytes:
        return bytes(self._database.execute(f"SELECT {column} FROM pages WHERE id = ?", (id_,)).fetchone()[0])
