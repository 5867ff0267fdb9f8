"""A stream of pages, boiled down to what clustering needs of them and kept on the disk."""

import pickle
import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import count

import numpy as np

from focused.clustering._options import ClusterOptions, ClusterPage
from focused.clustering._vectors import DICTIONARY_SIZE, Vectors, as_matrix, columns_of, vector_size
from focused.text import Analyzer

# A page's id is a hash, so the lowest ids are a fair sample, whatever the order in which the pages came.
TABLES = """
CREATE TABLE pages (id INTEGER PRIMARY KEY, vector BLOB, opening BLOB);
CREATE TABLE members (pile INTEGER, id INTEGER, url BLOB, rank REAL, PRIMARY KEY (pile, id)) WITHOUT ROWID;
"""
# Labels are spelt from the starts of pages. A large collection keeps shorter ones, since it has more pages to read.
_LONG_OPENINGS, _LONG_OPENING, _SHORT_OPENING = 2000, 20_000, 1500
_LONGEST_TITLE = 200
_LONGEST_TEXT = 200_000
"""The most frequent terms of so many characters are those of the whole text."""
_BLOCK = 2000


def _opening(text: str, length: int) -> str:
    # Half a word would pass for a spelling.
    return text if len(text) <= length else text[:length].rpartition(" ")[0] or text[:length]


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def page_vector(page: ClusterPage, options: ClusterOptions, analyzer: Analyzer) -> dict[str, float]:
    """The page's most frequent terms, with their counts."""
    language, counts = page.language or "und", page.counts
    if counts is None:
        counts = analyzer.counts(f"{page.title}\n{_opening(page.text, _LONGEST_TEXT)}", language)
    if isinstance(options.dictionary, tuple):
        counts = {term: counts[term] for term in _terms(options.dictionary, analyzer, language) if term in counts}
    values = np.fromiter(counts.values(), np.float64, len(counts))
    size = DICTIONARY_SIZE if options.dictionary is True else vector_size(values, options.terms_per_page)
    if size >= len(values):
        return dict(counts)
    # Of equally frequent terms, the longer say more.
    terms, frequent = list(counts), np.flatnonzero(values >= np.partition(values, -size)[-size]).tolist()
    ranked = sorted((-counts[term], -len(term), term) for term in map(terms.__getitem__, frequent))
    return {term: -count for count, _, term in ranked[:size]}


@lru_cache(16)
def _terms(words: tuple[str, ...], analyzer: Analyzer, language: str) -> frozenset[str]:
    return frozenset(term for word in words for term in analyzer.terms(word, language))


@dataclass
class PageBlock:
    """Some pages of a pile, in memory."""

    ids: Sequence[int]
    urls: Sequence[bytes]
    counts: Vectors
    columns: Mapping[str, int]
    """The terms, by alphabet. One further column stands for all other terms."""


class Spool:
    """Holds the pages in numbered piles: one for each topic and language, and later one for each cluster."""

    def __init__(self, database: sqlite3.Connection, options: ClusterOptions, analyzer: Analyzer) -> None:
        self._database, self._options, self._analyzer = database, options, analyzer
        self._total = 0
        self.new_pile = count().__next__
        self.groups = defaultdict[tuple[str, str], int](self.new_pile)
        """The pile of each topic and language."""
        self.sizes = Counter[int]()

    def add(self, page: ClusterPage) -> None:
        """A page that comes twice counts once."""
        topic, language, text = page.topic or "", page.language or "und", f"{page.title}\n{page.text}"
        id_ = int.from_bytes(blake2b(_encoded(f"{topic}\n{language}\n{page.url}"), digest_size=7).digest())
        vector = page_vector(page, self._options, self._analyzer)
        opening = _opening(text, _LONG_OPENING if self._total < _LONG_OPENINGS else _SHORT_OPENING)
        start = page.title[:_LONGEST_TITLE], opening.encode(errors="replace").decode()
        row = id_, pickle.dumps(vector), zlib.compress(pickle.dumps(start), 1)
        if self._database.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?)", row).rowcount:
            self._total += 1
            self.put([(self.groups[topic, language], id_, _encoded(page.url), 0.0)])

    def put(self, members: Sequence[tuple[int, int, bytes, float]]) -> None:
        """Each is a pile, a page's id and address, and how far up in the pile it is."""
        self._database.executemany("INSERT INTO members VALUES (?, ?, ?, ?)", members)
        self.sizes.update(member[0] for member in members)

    def sample(self, pile: int, size: int) -> PageBlock:
        """The whole pile, if it is no larger. The pages are ordered by address."""
        rows = sorted(self._rows(pile, -1, size), key=lambda row: row[1])
        return self._block(rows, columns_of(pickle.loads(row[2]) for row in rows))

    def rest(self, pile: int, sample: PageBlock) -> Iterator[PageBlock]:
        block = sample
        while rows := self._rows(pile, max(block.ids), _BLOCK):
            yield (block := self._block(rows, sample.columns))

    def _rows(self, pile: int, after: int, most: int) -> list[tuple[int, bytes, bytes]]:
        query = "SELECT id, url, vector FROM members JOIN pages USING (id) WHERE pile = ? AND members.id > ?"
        return self._database.execute(f"{query} ORDER BY members.id LIMIT ?", (pile, after, most)).fetchall()

    def _block(self, rows: list[tuple[int, bytes, bytes]], columns: Mapping[str, int]) -> PageBlock:
        ids, urls, vectors = zip(*rows, strict=True)
        return PageBlock(ids, urls, as_matrix(map(pickle.loads, vectors), columns), columns)

    def vectors(self, most: int) -> Iterable[dict[str, float]]:
        """A sample of all piles."""
        rows = self._database.execute("SELECT vector FROM pages ORDER BY id LIMIT ?", (most,))
        return (pickle.loads(vector) for (vector,) in rows)

    def ranked(self, pile: int, most: int = -1) -> Iterator[tuple[int, str]]:
        """Ids and addresses, from the top of the pile."""
        query = "SELECT id, url FROM members WHERE pile = ? ORDER BY rank DESC, url LIMIT ?"
        return ((id_, url.decode(errors="surrogatepass")) for id_, url in self._database.execute(query, (pile, most)))

    def start_of(self, id_: int) -> tuple[str, str]:
        """The page's title, and the start of its title and text."""
        [(packed,)] = self._database.execute("SELECT opening FROM pages WHERE id = ?", (id_,))
        title, opening = pickle.loads(zlib.decompress(packed))
        return title, _opening(opening, _SHORT_OPENING) if self._total > _LONG_OPENINGS else opening


@dataclass(frozen=True)
class PileAddresses:
    """Those of a pile, read anew each time."""

    spool: Spool
    pile: int

    def __iter__(self) -> Iterator[str]:
        return (url for _, url in self.spool.ranked(self.pile))
