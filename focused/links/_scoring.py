"""How on-topic each link of a page looks, before the page itself is judged."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

from focused.documents import Document, Link

if TYPE_CHECKING:
    from focused.relevance import Judge


class ScoredLink(NamedTuple):
    """A link, and how well its anchor, the words around it and its heading match the topic, each from 0 to 1."""

    link: Link
    anchor: float = 0.0
    context: float = 0.0
    heading: float = 0.0
    terms: Sequence[str] = ()
    """The anchor's."""

    @property
    def url(self) -> str:
        return self.link.url


def match(terms: Iterable[str], weights: Mapping[str, float]) -> float:
    """`Judge.match` for text that is already analysed."""
    total = sum(map(weights.get, terms, repeat(0.0)))
    return 1 - math.exp(-total) if total > 0 else 0.0


def score_links(judge: "Judge", document: Document) -> list[ScoredLink]:
    links, weights = document.links, judge.term_weights(document.language)
    texts = list(dict.fromkeys(text for link in links for text in (link.anchor, link.context, link.heading)))
    terms = dict(zip(texts, judge.analyzer.terms_of_each(texts, document.language), strict=True))
    matches = {text: match(found, weights) for text, found in terms.items()}
    return [
        ScoredLink(link, matches[link.anchor], matches[link.context], matches[link.heading], terms[link.anchor])
        for link in links
    ]
