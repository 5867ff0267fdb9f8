"""Adds the links of a batch of pages to the evidence about their targets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from focused.documents import Link, is_media
from focused.links._evidence import BESTS, LAYOUT, MEANS, NAME, OF_THE_NAME, SIZE, current, key, link_score
from focused.links._naming import Naming, share
from focused.links._paths import read_path
from focused.links._scoring import ScoredLink
from focused.links._surveys import SURVEY_FROM_PAGE

if TYPE_CHECKING:
    from focused.relevance import Judge

_OF_A_LIST = (
    *("list_key", "slot_key", "parent_page", "parent", "parent_title", "breadth", "portal", "from_listing"),
    *("best_parent", "english", "from_links", "from_front", "list_news", "list_matches"),
    *("in_list", "in_navigation", "in_index", "in_heading", "slot_size", "slot_fetched", "blogroll"),
    *("best_list", "list_title", "list_name", "list_score", "list_anchors", "list_outcome"),
)
_OF_A_LINK = (
    *("target", "list", "anchor", "context", "heading", "position", "foreign", "mentions"),
    *("neighbours", "below", "crowd"),
)
_BEST_LIST, _PAGE_NUMBER = BESTS.index("best_list"), OF_THE_NAME.index("page_number")
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5"))

_MAX_PARENTS = 2**16 - 1
_MEAN_OVER = 32
"""A mean follows about this many latest parents, since half precision would lose smaller steps."""
_ANCHOR_BYTES, _ALL_ANCHOR_BYTES = 44, 56
_USUAL_LINKS, _MANY_LINKS = 30, 200
_USUAL_SCORE = 0.35
_KEYWORDS_OF_A_LEAD = 2

_key = lru_cache(4096)(key)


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


@dataclass(slots=True)
class _List:
    """The links of a page that share a slot of the site's template."""

    row: int
    size: int = 0
    fetched: int = 0
    outcome: float = 0.0
    anchors: float = 0.0
    front_pages: int = 0
    """Of other sites."""


class _Batch:
    """The evidence of the waiting addresses, and a row for each new link to one, and for each list of links."""

    def __init__(self, stored: Mapping[int, bytes | None]) -> None:
        self.places = {id_: place for place, id_ in enumerate(stored)}
        packed = list(map(current, stored.values()))
        self.fixed = bytearray(b"".join([it[:SIZE] for it in packed]))
        self.anchors = [it[SIZE:] for it in packed]
        self.lists: list[tuple[float, ...]] = []
        self.links: list[tuple[float, ...]] = []
        self.unseen = {place for place, it in enumerate(packed) if it[2:4] == b"\0\0"}


class Pooling:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._naming = Naming(judge)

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
        batch = _Batch(stored)
        for parent, targets in pages:
            self._read_page(batch, parent, targets)
        if batch.links:
            columns = np.array(batch.links, np.float64).T
            of_lists = np.array(batch.lists, np.float64).take(columns[1].astype(np.intp), axis=0).T
            seen = dict(zip(_OF_A_LINK + _OF_A_LIST, (*columns, *of_lists), strict=True))
            _merge(np.frombuffer(batch.fixed, LAYOUT), seen)
        fixed, anchors = bytes(batch.fixed), batch.anchors
        return {id_: fixed[place * SIZE : (place + 1) * SIZE] + anchors[place] for id_, place in batch.places.items()}

    def _read_page(self, batch: _Batch, parent: Parent, targets: Mapping[int, Target]) -> None:
        site, folder, count = parent.url.split("/", 3)[2], _folder(parent.url), parent.counts.get
        outcomes = [0.0, 0.0, *(0.0 if it.score is None else it.score - _USUAL_SCORE for it in targets.values())]
        lists: dict[tuple[str, str], _List] = {}
        unnamed: dict[int, ScoredLink] = {}
        news, matches, is_deep = 0, 0.0, folder.count("/") > 3
        for rank, (id_, (links, score, on_path)) in enumerate(targets.items()):
            scored = links[0] if len(links) == 1 else max(links, key=_informativeness)
            link, anchor, context, heading, terms = scored
            _, _, host, path = link.url.split("/", 3)
            if (own := lists.get((link.slot, link.place))) is None:
                own = lists[link.slot, link.place] = _List(len(batch.lists) + len(lists))
            own.size += 1
            own.anchors += anchor
            own.front_pages += not path and host != site
            if score is not None:
                own.fetched += 1
                own.outcome += outcomes[rank + 2]
            if (place := batch.places.get(id_)) is None:
                continue
            if is_new := place in batch.unseen:
                batch.unseen.remove(place)
            if link.place != "navigation":
                news, matches = news + is_new, matches + anchor
            if not batch.fixed[place * SIZE + 1] and (terms or is_new):
                unnamed[place] = scored
            if on_path or is_new or b"\n" not in batch.anchors[place]:
                batch.anchors[place] = _with_anchor(batch.anchors[place], link.anchor, on_path or is_new)
            batch.links.append(
                (
                    *(place, own.row, anchor, context, heading, link.position),
                    *(host != site, min(map(count, terms, repeat(0))) if terms else 0, sum(outcomes[rank : rank + 5])),
                    *(is_deep and link.url.startswith(folder), own.size),
                )
            )
        names = self._naming.read(list(unnamed.values()), parent.language) if unnamed else ()
        for (place, scored), name in zip(unnamed.items(), names, strict=True):
            batch.fixed[place * SIZE + 1] = bool(scored.terms)
            batch.fixed[(place + 1) * SIZE - NAME.size : (place + 1) * SIZE] = name
        batch.lists += self._rows_of_lists(parent, lists, math.log1p(min(news, 30)), math.log1p(min(matches, 30)))

    def _rows_of_lists(
        self, parent: Parent, lists: Mapping[tuple[str, str], _List], news: float, matches: float
    ) -> list[tuple[float, ...]]:
        """`news` is how many addresses the page was the first to show, and `matches` how on topic its anchors are."""
        path, language, score = read_path(parent.url), parent.language, parent.score
        title = self._judge.match(parent.title, language)
        name = share(self._naming.words(f"{path.name} {path.query}", language), self._judge.term_weights(language))
        listing, seed = parent.listing or parent.index or path.role == "tag", parent.seed and not parent.index
        breadth = math.log(min(1 + sum(map(attrgetter("size"), lists.values())), _MANY_LINKS) / _USUAL_LINKS)
        list_key, rows = key("list", path.list_address), list[tuple[float, ...]]()
        # A seed that is off topic is a portal.
        of_page = (
            *(min(path.page, 1000) or 1, score, title, breadth, seed * (1 - score), listing, 1.0 if seed else score),
            *(language[:2] in ("en", "un"), path.role == "page_of_links", path.role == "front_page", news, matches),
        )
        for (slot, place), own in lists.items():
            anchors, outcome = own.anchors / (own.size + 1), own.outcome / (own.fetched + 2)
            # How on topic the list seems. An address inherits from the most promising list that holds it.
            promise = 0.1 + 0.3 * score + (title + name + 0.5 * score) * listing + outcome + 1.5 * anchors
            in_heading = not _HEADINGS.isdisjoint(slot.replace(".", " ").split())
            of_content = promise, title * listing, name * listing, score * listing, anchors, outcome
            rows.append(
                (
                    *(list_key, _key(path.site, slot) if slot else 0, *of_page),
                    *(place == "list", place == "navigation", place == "index", in_heading),
                    *(math.log(own.size), own.fetched / own.size, math.log1p(min(own.front_pages, 30))),
                    *(repeat(0.0, len(of_content)) if place == "navigation" else of_content),
                )
            )
        return rows


def _merge(table: np.ndarray, seen: dict[str, NDArray[np.float64]]) -> None:
    """Pools `seen`, whose columns have an entry for each link, into the `table` of evidence."""
    targets = seen["target"].astype(np.intp)
    name = table["name"][targets]
    # What a page of a list brought is evidence only about the list's other pages.
    continues = (table["name_keys"][targets, 0] == seen["list_key"]) & (name[:, _PAGE_NUMBER] > 1)
    seen |= {
        "best_anchor": seen["anchor"],
        "best_context": seen["context"],
        "best_link": link_score(seen["anchor"], seen["context"], name[:, 0].astype(np.float64)),
        "mentions": np.log1p(seen["mentions"]),
        "crowd": np.log1p(seen["crowd"] // 100),
        "next_page": continues & (name[:, _PAGE_NUMBER] == seen["parent_page"] + 1),
        "list_news": continues * seen["list_news"],
        "list_matches": continues * seen["list_matches"],
    }
    # Each target's links come together, the one in the most promising list first.
    order = np.lexsort((-seen["best_list"], targets))
    places, starts, counts = np.unique(targets[order], return_index=True, return_counts=True)
    given = np.array([seen[name] for name in MEANS + BESTS], np.float32).T[order]
    rows, best = table[places], order[starts]

    is_better = (rows["parents"] == 0) | (seen["best_list"][best] > rows["bests"][:, _BEST_LIST] + 0.01)
    keys = np.array([seen["list_key"][best], seen["slot_key"][best]]).T.astype(np.uint32)
    np.copyto(rows["link_keys"], keys, where=(is_better[:, None] & (keys != 0)) | (rows["link_keys"] == 0))

    parents, means = rows["parents"] + counts, rows["means"].astype(np.float32)
    steps = np.add.reduceat(given[:, : len(MEANS)], starts) - counts[:, None] * means
    rows["means"] = means + steps / np.maximum(np.minimum(parents, _MEAN_OVER), counts)[:, None]
    rows["bests"] = np.maximum(rows["bests"], np.maximum.reduceat(given[:, len(MEANS) :], starts))
    rows["parents"] = np.minimum(parents, _MAX_PARENTS)
    table[places] = rows


def _informativeness(scored: ScoredLink) -> tuple[bool, float, int, float]:
    """Of a page's several links to one address, the highest speaks for all."""
    return scored.link.place != "navigation", scored.anchor, min(len(scored.terms), 3), scored.context


def _folder(url: str) -> str:
    return url[: url.partition("?")[0].rfind("/") + 1]


def _with_anchor(anchors: bytes, anchor: str, first: bool) -> bytes:
    new = anchor.replace("\n", " ").encode(errors="replace")[:_ANCHOR_BYTES]
    old = anchors.partition(b"\n")[0]
    head, other = (new, old) if first else (old, new)
    return (head + b"\n" + other)[:_ALL_ANCHOR_BYTES] if other and other.lower() != head.lower() else head
