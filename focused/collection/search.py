"""Ranked full-text search of a crawl's kept pages."""

from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice

from focused.collection.records import Record, batched, read_contents
from focused.collection.search_index import DamagedIndex, Index, open_index
from focused.collection.search_terms import Match, Phrase, Terms
from focused.collection.selection import Selection
from focused.errors import InputError
from focused.store import Page

_MOST_TERMS = 200
_SNIPPET_LENGTH, _LONGEST_WORD, _MOST_MATCHES = 200, 25, 300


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
        terms, (cluster, label) = index.terms(page.language), selection.cluster_of(page)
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
    if start and (space := text.find(" ", start - 1, min(first, start + _LONGEST_WORD))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LONGEST_WORD), end + 1)) >= 0:
        end = space
    shown = "… " * (start > 0) + text[start:end] + " …" * (end < len(text))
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
