"""Adds the links of a batch of pages to the evidence about their targets."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from focused.documents import Link, is_media
from focused.links._evidence import BESTS, LAYOUT, MEANS, NAME, NO_EVIDENCE, NUMBERS, SIZE, current, key, link_score
from focused.links._naming import read_names, share, words_of
from focused.links._paths import AddressParts, read_path
from focused.links._scoring import ScoredLink

if TYPE_CHECKING:
    from focused.relevance import Judge

SURVEY_FROM_PAGE = 3
"""A site that has given this many pages is promising, since the crawl has chosen to come back to it."""

_OF_A_LINK = ("target", "anchor", "context", "heading", "position", "neighbours", "foreign", "below")
_OF_A_LIST = (
    *("list_key", "parent_page", "list_news", "parent", "parent_title", "breadth", "portal", "from_listing"),
    *("best_parent", "english", "slot_key", "in_list", "in_navigation", "in_index"),
    *("slot_size", "slot_fetched", "blogroll", "best_list", "list_name"),
)
_MEAN_OVER = 32
"""A mean follows about this many latest parents, since half precision would lose smaller steps."""
_ANCHOR_BYTES, _ALL_ANCHOR_BYTES = 44, 72
_USUAL_SCORE = 0.35
_KEYWORDS_OF_A_LEAD = 2


def index_priority(fetched: int) -> float:
    """Of a feed or sitemap, given how many its site has given. A few come before its pages, and hundreds give way."""
    return min(1.0, (6 / (fetched + 1)) ** 2)


@dataclass(slots=True)
class Parent:
    """The fetched page that holds the links."""

    url: str
    score: float
    seed: bool = False
    language: str = "und"
    counts: Mapping[str, int] = field(default_factory=dict)
    """Of its terms."""
    title: str = ""
    listing: bool = False
    index: bool = False
    """Whether it is a feed or a sitemap."""
    site_pages: int = 0
    """How many pages its site has given."""

    @property
    def relevant(self) -> bool:
        return self.seed or self.score >= 0.5

    @property
    def surveys(self) -> bool:
        """Whether its site's sitemaps and feed are worth their requests."""
        return self.relevant or self.site_pages >= SURVEY_FROM_PAGE

    def is_worth_following(self, link: Link) -> bool:
        if link.kind not in ("feed", "sitemap") or self.index:
            return not is_media(link.url)
        # A list's own feed matters where the list does. A document's own feed holds its comments.
        own = read_path(self.url)
        if own.name and read_path(link.url).list_address == own.list_address:
            return self.seed or (self.relevant and self.listing)
        return self.surveys


class Target(NamedTuple):
    """An address that a page links to."""

    links: Sequence[ScoredLink]
    score: float | None = None
    """Its score, if it has been fetched."""
    on_path: bool = True
    """Whether the page is the last step of the best path to it."""


_Row = tuple[float, ...]
_Rows = list[tuple[_Row, list[_Row]]]
"""For each list its `_OF_A_LIST`, and the `_OF_A_LINK` of its waiting entries."""


class Pooling:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge

    def is_a_miss(self, parent: Parent) -> bool:
        """Whether the page counts toward the irrelevant pages in a row after which a path is given up."""
        if parent.relevant or parent.index:
            return False
        if not self._judge.trained:
            return True
        # A model that knows professors' pages rejects the list of them, although that is the way to more.
        weights = self._judge.term_weights(parent.language).items()
        return sum(weight >= 1 and term in parent.counts for term, weight in weights) < _KEYWORDS_OF_A_LEAD

    def pool_pages(
        self, pages: Sequence[tuple[Parent, Mapping[int, Target]]], stored: Mapping[int, bytes | None]
    ) -> dict[int, bytes]:
        """The new evidence by address id, given each page's targets in order.

        `stored` has the evidence of each target that waits, or None for a new one. Other targets gain none.
        """
        places, evidence = {id_: place for place, id_ in enumerate(stored)}, list(map(current, stored.values()))
        if rows := [row for parent, targets in pages for row in self._read_page(parent, targets, places, evidence)]:
            _merge(evidence, rows)
        return dict(zip(stored, evidence, strict=True))

    def _read_page(
        self, parent: Parent, targets: Mapping[int, Target], places: Mapping[int, int], evidence: list[bytes]
    ) -> _Rows:
        """Writes the targets' names and anchors into `evidence`, and gives the numbers to pool."""
        path, folder = read_path(parent.url), parent.url.partition("?")[0].rpartition("/")[0] + "/"
        chosen = [links[0] if len(links) == 1 else max(links, key=_informativeness) for links, _, _ in targets.values()]
        outcomes = [0.0, 0.0, *[0.0 if score is None else score - _USUAL_SCORE for _, score, _ in targets.values()]]
        # A list is the links that share a slot of the site's template.
        slots: list[tuple[str, str]] = [(scored.link.slot, scored.link.place) for scored in chosen]
        lists, front_pages = defaultdict[tuple[str, str], list[_Row]](list), Counter[tuple[str, str]]()
        unnamed: dict[int, ScoredLink] = {}
        news, is_deep = 0, folder.count("/") > 3
        for rank, (id_, target) in enumerate(targets.items()):
            if (place := places.get(id_)) is None:
                continue
            link, anchor, context, heading, terms = chosen[rank]
            packed, (_, _, host, rest) = evidence[place], link.url.split("/", 3)
            is_new, foreign = packed == NO_EVIDENCE, host != path.site
            if foreign and not rest:
                front_pages[slots[rank]] += 1
            if is_new or (terms and not packed[SIZE - 1]):
                unnamed[place], news = chosen[rank], news + (is_new and link.place != "navigation")
            if target.on_path or packed.find(b"\n", SIZE) < 0:
                evidence[place] = packed[:SIZE] + _with_anchor(packed[SIZE:], link.anchor, target.on_path or is_new)
            beside, below = sum(outcomes[rank : rank + 5]), is_deep and link.url.startswith(folder)
            lists[slots[rank]].append((place, anchor, context, heading, link.position, beside, foreign, below))
        for place, name in zip(unnamed, read_names(self._judge, [*unnamed.values()], parent.language), strict=True):
            evidence[place] = evidence[place][: SIZE - NAME.size] + name + evidence[place][SIZE:]

        sizes, fetched = Counter(slots), Counter(compress(slots, outcomes[2:]))
        of_page, of_content = self._describe(parent, path, len(targets), news)
        rows = []
        for own, links in lists.items():
            (slot, kind), size = own, sizes[own]
            of_slot = key(path.site, f"<{slot}") if slot else 0, kind == "list", kind == "navigation", kind == "index"
            of_list = *of_slot, math.log(size), fetched[own] / size, min(front_pages[own], 100)
            rows.append((of_page + of_list + ((0, 0) if kind == "navigation" else of_content), links))
        return rows

    def _describe(self, parent: Parent, path: AddressParts, links: int, news: int) -> tuple[_Row, _Row]:
        """What holds for all the page's lists, and for all but its menus. It was the first to show `news` addresses."""
        judge, language, score = self._judge, parent.language, parent.score
        listing, seed = parent.listing or parent.index or path.role == "tag", parent.seed and not parent.index
        title = judge.match(parent.title, language)
        name = listing and share(words_of(judge, f"{path.name} {path.query}", language), judge.term_weights(language))
        portal = seed * (1 - score)  # A seed that is off topic was chosen for its links.
        of_page = (
            *(key("list", path.list_address), min(path.page, 1000) or 1, math.log1p(min(news, 30)), score, title),
            *(math.log(min(1 + links, 200) / 30), portal, listing, 1 if seed else score, language[:2] in ("en", "un")),
        )
        # An address belongs to the most promising list that holds it.
        return of_page, (0.1 + 0.3 * score + (title + name + 0.5 * score) * listing, name)


def _merge(evidence: list[bytes], rows: _Rows) -> None:
    """Pools the numbers of the new links into the evidence of their targets."""
    lists, links = zip(*rows, strict=True)
    of_links = np.fromiter(chain(*chain(*links)), np.float64).reshape(-1, len(_OF_A_LINK)).T
    of_lists = np.array(lists, np.float64).T.repeat(list(map(len, links)), axis=1)
    # Each target's links come together, the one in the most promising list first.
    order = np.lexsort((-of_lists[_OF_A_LIST.index("best_list")], of_links[0]))
    seen = dict(zip(_OF_A_LINK + _OF_A_LIST, np.concatenate((of_links, of_lists)).take(order, axis=1), strict=True))
    counts = np.bincount(seen["target"].astype(np.intp))
    places, counts = counts.nonzero()[0].tolist(), counts[counts > 0]
    starts = counts.cumsum() - counts
    table = np.frombuffer(bytearray(b"".join([evidence[place][:SIZE] for place in places])), LAYOUT)
    numbers = table["numbers"].T.astype(np.float64)
    page, address = numbers[[NUMBERS.index("page_number"), NUMBERS.index("address")]].repeat(counts, axis=1)
    # What a page of a list brought is evidence only about the list's other pages.
    continues = (table["name_keys"][:, 0].repeat(counts) == seen["list_key"]) & (page > 1)
    seen["next_page"] = continues & (page == seen["parent_page"] + 1)
    seen["list_news"] *= continues
    seen["best_anchor"], seen["best_link"] = seen["anchor"], link_score(seen["anchor"], seen["context"], address)

    is_better = seen["best_list"][starts] > numbers[NUMBERS.index("best_list")] + 0.01
    keys = np.array([seen["list_key"][starts], seen["slot_key"][starts]], np.uint32).T
    np.copyto(table["link_keys"], keys, where=(is_better[:, None] & (keys != 0)) | (table["link_keys"] == 0))
    parents, means, bests = table["parents"] + counts, numbers[: len(MEANS)], numbers[len(MEANS) :][: len(BESTS)]
    sums = np.add.reduceat([seen[name] for name in MEANS], starts, axis=1)
    means += (sums - counts * means) / np.maximum(np.minimum(parents, _MEAN_OVER), counts)
    np.maximum(bests, np.maximum.reduceat([seen[name] for name in BESTS], starts, axis=1), out=bests)
    table["numbers"], table["parents"] = numbers.T, np.minimum(parents, 2**16 - 1)
    for place, packed in zip(places, table.view(f"V{SIZE}").tolist(), strict=True):
        evidence[place] = packed + evidence[place][SIZE:]


def _informativeness(scored: ScoredLink) -> tuple[bool, float, int, float]:
    """Of a page's several links to one address, the highest speaks for all."""
    return scored.link.place != "navigation", scored.anchor, min(len(scored.terms), 3), scored.context


def _with_anchor(anchors: bytes, anchor: str, first: bool) -> bytes:
    new = anchor.replace("\n", " ").encode(errors="replace")[:_ANCHOR_BYTES]
    old = anchors.partition(b"\n")[0]
    head, other = (new, old) if first else (old, new)
    return (head + b"\n" + other)[:_ALL_ANCHOR_BYTES] if other and other.lower() != head.lower() else head
