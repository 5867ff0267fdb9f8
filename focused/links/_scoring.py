"""How on-topic each link of a page looks, before the page itself is judged."""

import re
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from focused.documents import Document, Link

if TYPE_CHECKING:
    from focused.relevance import Judge

_SEPARATORS = re.compile(r"[\W_]+")


class ScoredLink(NamedTuple):
    link: Link
    anchor: float = 0.0
    context: float = 0.0
    address: float = 0.0

    @property
    def score(self) -> float:
        return 0.5 * self.anchor + 0.3 * self.context + 0.2 * self.address


def score_links(judge: "Judge", document: Document) -> list[ScoredLink]:
    language = document.language
    return [
        ScoredLink(
            link,
            judge.match(link.anchor, language),
            judge.match(link.context, language),
            judge.match(_SEPARATORS.sub(" ", unquote(link.url.split("/", 3)[-1])), language),
        )
        for link in document.links
    ]
