"""How on-topic each link of a page looks, before the page itself is judged."""

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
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


def matches(texts: Iterable[Iterable[str]], weights: Mapping[str, float]) -> list[float]:
    """`Judge.match` for texts that are already analysed."""
    totals = [sum(filter(None, map(weights.get, terms))) for terms in texts]
    return [1 - math.exp(-total) if total > 0 else 0.0 for total in totals]


def score_links(judge: "Judge", document: Document) -> list[ScoredLink]:
    links, language = document.links, document.language
    anchors, contexts, headings = ([*map(attrgetter(name), links)] for name in ("anchor", "context", "heading"))
    texts = list(dict.fromkeys(anchors + contexts + headings))
    terms = dict(zip(texts, judge.analyzer.terms_of_each(texts, language), strict=True))
    match = dict(zip(texts, matches(terms.values(), judge.term_weights(language)), strict=True)).get
    columns = links, map(match, anchors), map(match, contexts), map(match, headings), map(terms.get, anchors)
    return list(map(ScoredLink._make, zip(*columns, strict=True)))
