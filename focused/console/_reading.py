"""One page as a curator reads it: its text with the terms marked, and the path that led to it."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from focused.collection.explanation import path_to, weigh_terms
from focused.collection.judging import stored_topics
from focused.collection.search import Match, Phrase, Terms
from focused.relevance import Judge
from focused.store import PageRow, Store

_LONGEST_TEXT = 100_000
_LONGEST_PATH = 100


def page_details(
    store: Store, id_: int, judge: Judge | None, row: Callable[[PageRow], list[Any]]
) -> dict[str, Any] | None:
    """Without a `judge`, only the keywords are marked."""
    page, content = store.page_with_content(id_)
    if page is None or content is None:
        return None
    address = store.addresses.get(id_)
    steps = path_to(store, address)[-_LONGEST_PATH:] if address else []
    ids = {id_, *(step.id for step, _ in steps), *filter(None, [page.replica_of])}
    rows = {found.id: row(found) for found in store.browsing.pages_of(ids)}
    terms = weigh_terms(judge, page, content) if judge else None
    topics = stored_topics(store)
    marks = {
        "for": terms["pro"] if terms else [],
        "against": [*(terms["contra"] if terms else []), *(word for topic in topics for word in topic.unwanted)],
        "keyword": [word for it in topics for word in chain(it.keywords, *it.keywords_by_language.values())],
    }
    text = content.clean_text
    text = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} […]"
    stems = Terms(page.language)
    # A word of several kinds gets the last.
    wanted = {stems.of(word): (kind, word) for kind, words in marks.items() for word in reversed(words)}
    found = list(stems.occurrences(text, wanted.keys() - {()}))
    return {
        "page": rows[id_],
        "original": rows.get(page.replica_of or 0),
        "path": [{"row": rows.get(it.id), "url": it.url, "anchor": anchor} for it, anchor in steps],
        "terms": terms,
        "keywords": Counter(wanted[it.phrase][1] for it in found if wanted[it.phrase][0] == "keyword").most_common(),
        "text": list(_marked(text, found, wanted)),
    }


def _marked(text: str, found: list[Match], wanted: dict[Phrase, tuple[str, str]]) -> Iterator[tuple[str, str | None]]:
    """The text in pieces, each with the kind of its mark."""
    done = 0
    for start, end, phrase in sorted(found, key=lambda it: (it.start, -it.end)):
        if end > done:
            yield text[done:start], None
            yield text[max(done, start) : end], wanted[phrase][0]
            done = end
    yield text[done:], None
