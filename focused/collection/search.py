"""Ranked full-text search of a crawl's kept pages. The index is an SQLite file, which can always be made again."""

import logging
import os
import shutil
import sqlite3
import zlib
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from itertools import chain, groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import regex  # type: ignore[import-untyped, unused-ignore]

from focused import __version__
from focused.collection.records import BATCH, Record, batched, read_contents
from focused.collection.selection import Selection
from focused.errors import FocusedError, InputError
from focused.store import Fate, Page, Store
from focused.text import chunks, fold, is_unspaced, make_stemmer, words

logger = logging.getLogger(__name__)

_MOST_TERMS = 200
_SNIPPET_LENGTH, _MOST_CUT_OFF, _MOST_MATCHES = 200, 25, 300
# Another release may make other terms of the same text.
_VERSION = zlib.crc32(f"1 {__version__}".encode()) >> 1
_LEAST_ROOM = 20_000_000
_TITLE_WEIGHT = 4.0
_CACHED_LANGUAGES = 12
_SECONDS_TO_WAIT_FOR_A_WRITER = 600
_PAGES_WORTH_A_NOTICE = 3000
# The terms table holds no text, so nothing can be taken out of it. A page leaves by losing its row in `pages`.
_SCHEMA = f"""
DROP TABLE IF EXISTS pages; DROP TABLE IF EXISTS terms; DROP TABLE IF EXISTS state;
CREATE TABLE state AS SELECT NULL AS last_revised;
CREATE TABLE pages (row INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER UNIQUE, revised REAL, language TEXT);
CREATE INDEX pages_language ON pages (language);
CREATE VIRTUAL TABLE terms USING fts5(title, text, content='', tokenize='ascii');
PRAGMA user_version = {_VERSION}"""
# Whether more than half of the indexed rows belong to pages that have since left or changed.
_IS_WORN_OUT = "SELECT (SELECT seq FROM sqlite_sequence) > 2 * count(*) FROM pages"
Phrase = tuple[str, ...]

_CACHED_CHUNKS = 50_000
_LONGEST_WORD = 60
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}\u00ad\u200c\u200d\u2060]+")


class Match(NamedTuple):
    start: int
    end: int
    phrase: Phrase


class Terms(dict[bytes, Phrase]):
    """The terms of each chunk of text in one language, worked out on first sight and kept up to a limit.

    Unlike a scorer's, they include stop words and single letters: people look for "The Who" and "vitamin C". A script
    without spaces has a term for each character, so that any part of a sentence is a phrase.
    """

    def __init__(self, language: str) -> None:
        self._stem = make_stemmer("snowball", "en" if language in ("", "und") else language.partition("-")[0])

    def __missing__(self, chunk: bytes) -> Phrase:
        terms = tuple(term for word in words(chunk) for term in self._of_word(word) if term)
        if len(chunk) <= _LONGEST_WORD:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = terms
        return terms

    def _of_word(self, word: str) -> Phrase:
        return tuple(word) if is_unspaced(word) else (self._stem(word) if len(word) <= _LONGEST_WORD else fold(word),)

    def of(self, text: str) -> Phrase:
        return tuple(chain.from_iterable(map(self.__getitem__, chunks(text))))

    def placed(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each term, with where its word starts and ends in `text`."""
        for match in _WORD.finditer(text):
            start = match.start()
            for part in (match[0],) if match[0].isascii() else _parts(match[0]):
                for term in self.of(part):
                    yield term, start, start + len(part)
                start += len(part)

    def occurrences(self, text: str, phrases: Collection[Phrase]) -> Iterator[Match]:
        """Where each of the phrases starts and ends in `text`, in the order of their ends."""
        endings = {phrase[-1] for phrase in phrases}
        recent: deque[tuple[str, int]] = deque(maxlen=max(map(len, phrases), default=1))
        for term, start, end in self.placed(text):
            recent.append((term, start))
            if term in endings:
                seen, starts = zip(*recent, strict=True)
                yield from (Match(starts[-len(it)], end, it) for it in phrases if seen[-len(it) :] == it)

    def phrases(self, query: str, loosely: bool = False) -> list[Phrase]:
        """One for each word. A run without spaces is one too, or `loosely` one for each pair of its characters."""
        found: list[Phrase] = []
        for word in chain.from_iterable(map(words, chunks(query))):
            terms = tuple(filter(None, self._of_word(word)))
            found += [terms[at : at + 2] for at in range(len(terms) - 1)] if loosely and len(terms) > 2 else [terms]
        return list(dict.fromkeys(filter(None, found)))


def _parts(word: str) -> Iterator[str]:
    for unspaced, letters in groupby(word, is_unspaced):
        run = "".join(letters)
        yield from run if unspaced else [run]


class DamagedIndex(FocusedError):
    """The file has been removed, so another try may succeed."""


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._execute = connection, connection.execute
        self.terms = lru_cache(_CACHED_LANGUAGES)(Terms)

    def catch_up(self, store: Store) -> None:
        """Index what is new or changed, and forget what has left. An interrupted run goes on where it stopped."""
        execute, last_revised = self._execute, store.pages.last_revised() or 0
        with self._connection:
            execute("BEGIN IMMEDIATE")
            if execute("PRAGMA user_version").fetchone()[0] != _VERSION or execute(_IS_WORN_OUT).fetchone()[0]:
                for statement in _SCHEMA.split(";"):
                    execute(statement)
        if execute("SELECT last_revised FROM state").fetchone()[0] == last_revised:
            return
        indexed = dict(execute("SELECT id, revised FROM pages"))
        if store.counters().kept - len(indexed) > _PAGES_WORTH_A_NOTICE:
            logger.warning("Indexing the pages. Later searches index only what is new.")
        for batch in store.pages.batches([Fate.KEPT], BATCH):
            with self._connection:
                for page, content in store.with_contents([it for it in batch if indexed.pop(it.id, -1) != it.revised]):
                    row = execute("REPLACE INTO pages VALUES (NULL, ?, ?, ?)", (page.id, page.revised, page.language))
                    parts = (" ".join(self.terms(page.language).of(it)) for it in (page.title, content.clean_text))
                    execute("INSERT INTO terms (rowid, title, text) VALUES (?, ?, ?)", (row.lastrowid, *parts))
        with self._connection:
            self._connection.executemany("DELETE FROM pages WHERE id = ?", zip(indexed))
            execute("UPDATE state SET last_revised = ?", (last_revised,))

    def ranks(self, query: str, every: bool) -> dict[int, float]:
        """By page id, the BM25 rank of the pages with `every` word, or with any. The lowest is the best."""
        # The query has no language of its own: each page is matched against the stems of the page's language.
        readings, ranks = dict[str, list[str]](), dict[int, float]()
        for (language,) in self._execute("SELECT DISTINCT language FROM pages").fetchall():
            # A term has only letters, digits and marks, and in quotes it is no operator.
            if phrases := [f'"{" ".join(it)}"' for it in self.terms(language).phrases(query, loosely=not every)]:
                readings.setdefault((" AND " if every else " OR ").join(phrases), []).append(language)
        for expression, languages in readings.items():
            ranks.update(
                self._execute(
                    f"SELECT id, bm25(terms, {_TITLE_WEIGHT}, 1.0) FROM terms CROSS JOIN pages ON row = terms.rowid "
                    f"WHERE terms MATCH ? AND language IN ({', '.join('?' * len(languages))})",
                    (expression, *languages),
                )
            )
        return ranks


@contextmanager
def open_index(store: Store) -> Iterator[Index]:
    """The crawl's index, up to date. Where it can't be written to, a temporary copy."""
    path = own = store.folder / "search.sqlite"
    is_writable = all(os.access(it, os.W_OK) for it in (own, store.folder) if it.exists())
    with ExitStack() as stack:
        if not is_writable or shutil.disk_usage(store.folder).free < _LEAST_ROOM:
            path = Path(stack.enter_context(TemporaryDirectory(prefix="focused-")), own.name)
            with suppress(FileNotFoundError, PermissionError):
                shutil.copyfile(own, path)
        try:
            with closing(sqlite3.connect(path, _SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level="IMMEDIATE")) as database:
                index = Index(database)
                index.catch_up(store)
                yield index
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                path.unlink()
                raise DamagedIndex(f"{own} is damaged. Delete it, and it is made again.") from error
            raise FocusedError(f"{path}: {error}. Check that the disk has room and that SQLite has FTS5.") from error


def search(selection: Selection, query: str, limit: int) -> list[Record]:
    """The best pages with every word of `query`, or if there is none, the best with any. No word is an operator."""
    if len(Terms("und").of(query)) > _MOST_TERMS:
        raise InputError(f"The query is too long. Give at most {_MOST_TERMS} words.")

    def attempt() -> list[Record]:
        with open_index(selection.store) as index:
            return _hits(index, selection, query, limit, True) or _hits(index, selection, query, limit, False)

    try:
        return attempt()
    except DamagedIndex:
        return attempt()


def _hits(index: Index, selection: Selection, query: str, limit: int, every: bool) -> list[Record]:
    ranks = index.ranks(query, every)

    def selected() -> Iterator[Page]:
        for ids in batched(sorted(ranks, key=lambda id_: (ranks[id_], id_))):
            yield from selection.among(filter(None, map(selection.store.pages.get_many(ids).get, ids)))

    pages, hits = list(islice(selected(), limit)), []
    for page, content in zip(pages, read_contents(selection.store, (page.id for page in pages)), strict=True):
        terms = index.terms(page.language)
        cluster, label = selection.cluster_of(page)
        snippet, matches = _snippet(content.clean_text, terms.phrases(query, loosely=not every), terms)
        hits.append(
            {"id": page.public_id, "url": page.url, "title": page.title, "snippet": snippet, "matches": matches}
            | {"rank": float(f"{-ranks[page.id]:.5g}"), "has_every_word": every, "topic": page.topic}
            | {"score": round(page.score, 4), "language": page.language, "published": page.published}
            | {"cluster": cluster, "cluster_label": label}
        )
    return hits


def _snippet(text: str, phrases: Collection[Phrase], terms: Terms) -> tuple[str, list[tuple[int, int]]]:
    """The passage that best shows why a page was found, and where each match starts and ends in it."""
    text = " ".join(text.split())
    best = _richest_run(terms.occurrences(text, phrases), len(phrases))
    first, last = (best[0].start, best[-1].end) if best else (0, 0)
    start = max(0, min(first - max(0, _SNIPPET_LENGTH - (last - first)) // 3, len(text) - _SNIPPET_LENGTH))
    end = min(len(text), max(last, start + _SNIPPET_LENGTH))
    if start and (space := text.find(" ", start - 1, min(first, start + _MOST_CUT_OFF))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(last, end - _MOST_CUT_OFF), end + 1)) >= 0:
        end = space
    shown = ("… " if start else "") + text[start:end] + (" …" if end < len(text) else "")
    spans: list[tuple[int, int]] = []
    for match in sorted(terms.occurrences(shown, phrases)):
        if spans and match.start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], match.end))
        else:
            spans.append((match.start, match.end))
    return shown, spans


def _richest_run(matches: Iterator[Match], wanted: int) -> list[Match]:
    """The first matches that fit into a snippet and cover the most of the query. Longer words count for more."""
    best, best_worth, run = [], 0, deque[Match](maxlen=_MOST_MATCHES)
    for match in matches:
        run.append(match)
        while len(run) > 1 and match.end - run[0].start > _SNIPPET_LENGTH:
            run.popleft()
        covered = {member.phrase for member in run}
        if (worth := sum(len(term) for phrase in covered for term in phrase)) > best_worth:
            best, best_worth = list(run), worth
        if len(covered) == wanted:
            break
    return best
