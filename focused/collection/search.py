"""Ranked full-text search of a crawl's kept pages."""

import heapq
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from typing import Any

from focused.collection.search_index import DamagedIndex, Index, open_index
from focused.collection.search_terms import Phrase, Terms
from focused.collection.selection import Filters, Selection
from focused.collection.snippets import snippet
from focused.errors import InputError
from focused.store import Store

_MOST_TERMS = 200
_BATCH = 200

Hit = dict[str, Any]


def search(store: Store, query: str, filters: Filters, limit: int) -> list[Hit]:
    """The best pages with every word of `query`, or if there is none, the best with any. No word is an operator."""
    if len(Terms("und").of(query)) > _MOST_TERMS:
        raise InputError(f"The query is too long. Give at most {_MOST_TERMS} words.")
    selection = Selection(store, filters)

    def first(index: Index, every: bool) -> list[Hit]:
        # Its cursors must be closed before the index is.
        with closing(_hits(store, index, selection, query, every)) as hits:
            return list(islice(hits, limit))

    def attempt() -> list[Hit]:
        with open_index(store) as index:
            return first(index, every=True) or first(index, every=False)

    try:
        return attempt()
    except DamagedIndex:
        return attempt()


def _hits(store: Store, index: Index, selection: Selection, query: str, every: bool) -> Generator[Hit, None, None]:
    # The query has no language of its own: each page is matched against the stems of the page's language.
    readings: dict[tuple[Phrase, ...], list[str]] = {}
    for language in index.languages():
        readings.setdefault(tuple(index.terms[language].phrases(query, loosely=not every)), []).append(language)
    ranked = heapq.merge(*(index.ranked(phrases, every, codes) for phrases, codes in readings.items() if phrases))
    while batch := list(islice(ranked, _BATCH)):
        pages = store.pages.get_many(id_ for _, id_ in batch)
        for rank, id_ in batch:
            if (page := pages.get(id_)) and page in selection and (content := store.contents.get(id_)):
                terms = index.terms[page.language]
                passage, matches = snippet(content.clean_text, terms.phrases(query, loosely=not every), terms)
                cluster, label = selection.cluster_of(page)
                yield {
                    "id": page.public_id,
                    "url": page.url,
                    "title": page.title,
                    "snippet": passage,
                    "matches": matches,
                    "rank": float(f"{-rank:.5g}"),
                    "has_every_word": every,
                    "topic": page.topic,
                    "score": round(page.score, 4),
                    "language": page.language,
                    "published": page.published,
                    "cluster": cluster,
                    "cluster_label": label,
                }
