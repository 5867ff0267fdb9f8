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


def match(terms: Iterable[str], weights: Mapping[str, float]) -> float:
    """`Judge.match` for text that is already analysed."""
    total = sum(map(weights.get, terms, repeat(0.0)))
    return 1 - math.exp(-total) if total > 0 else 0.0


def score_links(judge: "Judge", document: Document) -> list[ScoredLink]:
    language, analyse = document.language, judge.analyzer.terms
    weights = judge.term_weights(language)
    matches = {"": 0.0}
    for link in document.links:
        for text in (link.context, link.heading):
            if text not in matches:
                matches[text] = match(analyse(text, language), weights)
    scored = []
    for link in document.links:
        terms = analyse(link.anchor, language)
        scored.append(ScoredLink(link, match(terms, weights), matches[link.context], matches[link.heading], terms))
    return scored
