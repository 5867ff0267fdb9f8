"""Adds a page's links to the evidence about their targets."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from focused.documents import Link, is_media
from focused.links._evidence import (
    BESTS,
    FIXED,
    GROUPS,
    KEYS,
    MEANS,
    NUMBERS,
    OF_THE_ADDRESS,
    OF_THE_ANCHOR,
    OF_THE_PATH,
    Evidence,
    key,
    link_score,
)
from focused.links._lists import lists_by_slot
from focused.links._paths import list_address, read_path
from focused.links._scoring import ScoredLink, match
from focused.links._semantic import SemanticScores
from focused.text import WordEmbedder

if TYPE_CHECKING:
    from focused.relevance import Judge

Rows = NDArray[np.float64]
"""Evidence with the columns of `FIXED`: one row, or a row for each address."""
_FIELDS = np.dtype([("head", "<u2", 2), ("keys", "<u4", len(KEYS)), ("numbers", "<f2", len(NUMBERS))])
_FIELD_PLACES = {"head": slice(2), "keys": slice(2, 2 + len(KEYS)), "numbers": slice(2 + len(KEYS), None)}


def _number(name: str) -> int:
    return 2 + len(KEYS) + NUMBERS.index(name)


def _numbers(names: tuple[str, ...]) -> slice:
    return slice(_number(names[0]), _number(names[-1]) + 1)


def _keys(first: str, last: str) -> slice:
    return slice(2 + KEYS.index(first), 2 + KEYS.index(last) + GROUPS[last])


# Places in a row.
_PARENTS, _SLOT, _LIST = 1, 2 + KEYS.index("slot"), 2 + KEYS.index("list")
_MEANS, _BESTS, _ADDRESS, _ANCHOR, _PATH = map(_numbers, (MEANS, BESTS, OF_THE_ADDRESS, OF_THE_ANCHOR, OF_THE_PATH))
_ADDRESS_KEYS, _ANCHOR_KEYS = _keys("site", "address_words"), _keys("anchor_form", "anchor_words")
_PATH_KEYS = _keys("block", "heading")
_BEST_LIST, _LIST_NEWS, _TAXONOMY, _PAGINATED = map(_number, ("best_list", "list_news", "taxonomy", "paginated"))

_MAX_PARENTS = 2**16 - 1
_MEAN_OVER = 32
"""A mean follows about this many latest parents, since half precision would lose smaller steps."""
_ANCHOR_BYTES, _ALL_ANCHOR_BYTES = 44, 56
_USUAL_LINKS, _MANY_LINKS = 30, 200
_NEIGHBOURS = 5
_CROWD = 100
"""Beyond this many like links on one page, each further one starts lower."""
_USUAL_SCORE = 0.45
_PLAIN_LIST = 0.5
"""The promise that a list may have without being on topic."""
_KEYWORDS_OF_A_LEAD = 2
_USUAL_RARITY, _RARITY_SPREAD = 5.0, 5.0
# An anchor's form keeps only its runs of capitals, small letters and digits: "CS 512" becomes "A 0".
_FORMS = bytes(
    ord("A" if char.isupper() else "a" if char.islower() else "0" if char.isdigit() else char) if char < "\x80" else 97
    for char in map(chr, range(256))
)
_RUNS = re.compile(rb"(?<=(.))\1+")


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

    @property
    def relevant(self) -> bool:
        return self.seed or self.score >= 0.5

    def is_worth_following(self, link: Link) -> bool:
        if link.kind not in ("feed", "sitemap") or self.index:
            return not is_media(link.url)
        # A site's feeds are on every page of it, and only worth a request where the topic is. A document's own feed
        # holds its comments.
        return self.relevant and (self.listing or self.seed or list_address(link.url) != list_address(self.url))


class Target(NamedTuple):
    """An address that a page links to."""

    links: Sequence[ScoredLink]
    evidence: Evidence | None = None
    """None if it no longer waits."""
    score: float | None = None
    """Its score, if it has been fetched."""
    on_path: bool = True
    """Whether the page is the last step of the best path to it."""


class Pooling:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._semantic = SemanticScores(judge)
        self._folder_words = lru_cache(256)(self._read_folders)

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
        pooled = {id_: Evidence.from_bytes(packed) for id_, packed in stored.items()}
        for parent, targets in pages:
            own = [target._replace(evidence=pooled.get(id_)) for id_, target in targets.items()]
            pooled.update(zip([id_ for id_ in targets if id_ in pooled], self.pool(parent, own), strict=True))
        return {id_: evidence.to_bytes() for id_, evidence in pooled.items()}

    def pool(self, parent: Parent, targets: Sequence[Target]) -> list[Evidence]:
        """Given all the page's targets in order, gives the new evidence of those that wait."""
        weights = self._judge.term_weights(parent.language)
        ranks = [rank for rank, target in enumerate(targets) if target.evidence is not None]
        packed = [target.evidence.to_bytes() for target in targets if target.evidence is not None]
        if not packed:
            return []
        best = [_most_informative(targets[rank].links) for rank in ranks]
        rows = _unpack(packed)
        self._describe_new(rows, best, parent.language, weights)

        name = self._last_step_terms(read_path(list_address(parent.url) + "/").words, parent.language)
        page = _PageEvidence(parent, targets, self._judge.match(parent.title, parent.language), _share(name, weights))
        parents = rows[:, _PARENTS].tolist()
        on_path = [targets[rank].on_path or not count for rank, count in zip(ranks, parents, strict=True)]
        page.add_links(rows, best, ranks)
        if places := list(compress(range(len(rows)), on_path)):
            page.add_paths(rows, places, list(compress(best, on_path)))
        fixed, size = _pack(rows), FIXED.size
        return [
            Evidence(fixed[start : start + size] + _with_anchor(old[size:], scored.link.anchor, first))
            for start, old, scored, first in zip(range(0, len(fixed), size), packed, best, on_path, strict=True)
        ]

    def _describe_new(self, rows: Rows, links: list[ScoredLink], language: str, weights: Mapping[str, float]) -> None:
        """Fills in what is read only once: the address, and the first anchor that has words."""
        unnamed = [(rows[place], links[place]) for place in np.flatnonzero(rows[:, _ANCHOR.start] == 0).tolist()]
        semantic = self._semantic.of(_name(scored) for _, scored in unnamed)
        for row, scored in unnamed:
            if not row[_PARENTS]:
                self._describe_address(row, scored.url, language, weights)
            self._describe_anchor(row, scored, language, semantic.get(_name(scored), 0.0) if semantic else 0.0)

    def _describe_address(self, row: Rows, url: str, language: str, weights: Mapping[str, float]) -> None:
        path = read_path(url)
        folder_words, folder_keys = self._folder_words(path.folder_words, language)
        words = self._last_step_terms(path.words, language)
        groups = key(path.site), key(path.directory), key(path.shape)
        row[_ADDRESS_KEYS] = *groups, *folder_keys, *_term_keys(words, "address_words")
        row[_ADDRESS] = (
            *(match(dict.fromkeys(words + folder_words), weights), _share(words, weights)),
            *(math.log1p(min(len(words), 6)), math.log1p(path.depth)),
            *(path.index_like, path.numbered, path.query, path.file, path.taxonomy, path.page > 0, path.page == 1),
        )

    def _last_step_terms(self, text: str, language: str) -> list[str]:
        return [term for term in self._judge.analyzer.terms(text, language) if not term.isdigit()]

    def _read_folders(self, text: str, language: str) -> tuple[list[str], list[int]]:
        words = self._last_step_terms(text, language)[::-1]
        return words, _term_keys(words, "folder_words")

    def _describe_anchor(self, row: Rows, scored: ScoredLink, language: str, semantic: float) -> None:
        text, terms = scored.link.anchor, scored.terms
        rarities = self._judge.analyzer.rarities(terms, language) or [_USUAL_RARITY]
        row[_ANCHOR] = (
            math.log1p(min(len(terms), 4)),
            (max(rarities) - _USUAL_RARITY) / _RARITY_SPREAD,
            (min(rarities) - _USUAL_RARITY) / _RARITY_SPREAD,
            text.istitle(),
            semantic,
        )
        form = _RUNS.sub(b"", text[:30].encode(errors="replace").translate(_FORMS))[:8].decode()
        row[_ANCHOR_KEYS] = key(form), key(terms[-1][-3:]) if terms else 0, *_term_keys(terms, "anchor_words")


class _PageEvidence:
    """What one page says about the addresses that it links to. `title` and `name` are how well its title and the
    last step of its address match the topic."""

    def __init__(self, parent: Parent, targets: Sequence[Target], title: float, name: float) -> None:
        self._parent = parent
        self._site, self._folder = parent.url.split("/", 3)[2], _folder(parent.url)
        self._list_key = key(list_address(parent.url))
        lists = lists_by_slot((target.links, target.score) for target in targets)
        self._slots = {slot: (key(f"{self._site} {slot}") if slot else 0, *entries) for slot, entries in lists.items()}
        self._outcomes = [0, 0, *(0 if target.score is None else target.score - _USUAL_SCORE for target in targets)]
        score, listing, seed = parent.score, parent.listing or parent.index, parent.seed and not parent.index
        breadth = math.log(min(len(targets) + 1, _MANY_LINKS) / _USUAL_LINKS)
        # A seed that is off topic is a portal.
        self._means = score, title, score * breadth, (1 - score) * breadth, seed * (1 - score), listing
        self._vouched, self._english = 1.0 if seed else score, WordEmbedder.reads(parent.language)
        self._as_listing = (title, name, score) if listing else (0.0, 0.0, 0.0)
        self._promise = 0.1 + 0.3 * score + (title + name + 0.5 * score) * listing

    def add_links(self, rows: Rows, links: Sequence[ScoredLink], ranks: Sequence[int]) -> None:
        """`ranks` are their places among all the page's targets."""
        given = np.array([self._read(scored) for scored in links], np.float64).T
        same_site, mentions, anchor, context, heading, position, in_list, navigation, in_index, slot = given[:10]
        log_size, fetched, outcome, anchors, in_heading = given[10:]
        in_content, parents = navigation == 0, rows[:, _PARENTS]
        # How on-topic the list that holds a link seems. It picks the list that an address inherits from.
        promise = np.where(in_content, self._promise + outcome + 1.5 * anchors, 0.0)
        news = self._news(rows, promise)
        is_best_list = (parents == 0) | (promise > rows[:, _BEST_LIST])
        rows[is_best_list, _LIST] = self._list_key
        np.copyto(rows[:, _SLOT], slot, where=(slot != 0) & (is_best_list | (rows[:, _SLOT] == 0)))
        neighbours = [sum(self._outcomes[rank : rank + _NEIGHBOURS]) for rank in ranks]
        means = _columns(
            len(rows),
            *(*self._means, same_site, mentions, anchor, context, heading, position, in_list, navigation, in_heading),
            *(neighbours, log_size, fetched),
        )
        bests = _columns(
            len(rows),
            *(self._vouched, link_score(anchor, context, rows[:, _ADDRESS.start]), anchor, context),
            *(in_index, self._english, promise),
            *(np.where(in_content, it, 0.0) for it in (*self._as_listing, anchors, outcome)),
            0.0,
        )
        rows[:, _MEANS] += (means - rows[:, _MEANS]) * (1 / np.minimum(parents + 1, _MEAN_OVER))[:, None]
        rows[:, _BESTS] = np.where(bests > rows[:, _BESTS], bests, rows[:, _BESTS])
        rows[:, _PARENTS] = np.minimum(parents + 1, _MAX_PARENTS)
        for place in np.flatnonzero(rows[:, _PAGINATED]).tolist():
            if key(list_address(links[place].url)) == self._list_key:
                rows[place, _LIST], rows[place, _LIST_NEWS] = self._list_key, max(rows[place, _LIST_NEWS], news)

    def _read(self, scored: ScoredLink) -> tuple[float, ...]:
        link, anchor, context, heading, terms = scored
        place = link.place
        return (
            link.url.split("/", 3)[2] == self._site,
            math.log1p(min(map(self._parent.counts.get, terms, repeat(0)))) if terms else 0.0,
            *(anchor, context, heading, link.position, place == "list", place == "navigation", place == "index"),
            *self._slots[link.slot],
        )

    def _news(self, rows: Rows, promise: Rows) -> float:
        """How much a listing tells that no list has told before. Its next page is likely to tell as much."""
        if not self._parent.listing:
            return 0.0
        rises = promise - np.maximum(rows[:, _BEST_LIST], _PLAIN_LIST)
        counted = (rises > 0) & (rows[:, _TAXONOMY] == 0) & (rows[:, _PAGINATED] == 0)
        return min(math.log1p(sum(rises[counted].tolist())), 3.0)

    def add_paths(self, rows: Rows, places: list[int], links: Sequence[ScoredLink]) -> None:
        # Priorities are brought up to date a slice at a time. If thousands of like links from one page all started
        # high, many would be fetched before the model's lower opinion reached them.
        alike, paths, keys = [0, 0], [], []
        for scored, address in zip(links, rows[places, _ADDRESS.start].tolist(), strict=True):
            link, promising = scored.link, scored.anchor > 0.5 or address > 0.5
            alike[promising] += 1
            paths.append((*_nesting(self._folder, link.url), math.log(max(1.0, alike[promising] / _CROWD))))
            keys.append((key(f"{self._list_key} {link.place} {link.heading}"), key(link.heading.lower())))
        rows[places, _PATH], rows[places, _PATH_KEYS] = paths, keys


def _unpack(packed: Sequence[bytes]) -> Rows:
    table = np.frombuffer(b"".join([evidence[: FIXED.size] for evidence in packed]), _FIELDS)
    return np.concatenate([table[name] for name in _FIELD_PLACES], axis=1, dtype=np.float64)


def _pack(rows: Rows) -> bytes:
    table = np.empty(len(rows), _FIELDS)
    for name, places in _FIELD_PLACES.items():
        table[name] = rows[:, places]
    return table.tobytes()


def _columns(height: int, *columns: ArrayLike) -> Rows:
    """A single number stands for a column of it."""
    table = np.empty((len(columns), height))
    for place, column in enumerate(columns):
        table[place] = column
    return table.T


def _most_informative(links: Sequence[ScoredLink]) -> ScoredLink:
    return links[0] if len(links) == 1 else max(links, key=_informativeness)


def _informativeness(scored: ScoredLink) -> tuple[bool, float, int, float]:
    """Of a page's several links to one address, the highest speaks for all."""
    return scored.link.place != "navigation", scored.anchor, min(len(scored.terms), 3), scored.context


def _share(terms: Sequence[str], weights: Mapping[str, float]) -> float:
    """The terms' mean weight in the topic: 1 for a tag that is named after a keyword."""
    return sum(map(weights.get, terms, repeat(0.0))) / max(1, len(terms))


def _name(scored: ScoredLink) -> str:
    """What to call the target: its anchor, or the words of its address."""
    if scored.terms:
        return scored.link.anchor[:100]
    return read_path(scored.link.url).words.replace("_", " ").replace("-", " ").strip()[-100:]


def _term_keys(terms: Sequence[str], kind: str) -> list[int]:
    size = GROUPS[kind]
    return [*map(key, terms[:size]), *repeat(0, size - len(terms))]


def _folder(url: str) -> str:
    return url[: url.partition("?")[0].rfind("/") + 1]


def _nesting(folder: str, url: str) -> tuple[bool, bool]:
    """Whether the address lies within the folder, and whether in one above it."""
    other = _folder(url)
    return other.startswith(folder) and folder.count("/") > 3, folder != other and folder.startswith(other)


def _with_anchor(anchors: bytes, anchor: str, first: bool) -> bytes:
    if not first and b"\n" in anchors:
        return anchors
    new = anchor.replace("\n", " ").encode(errors="replace")[:_ANCHOR_BYTES]
    old = anchors.partition(b"\n")[0]
    head, other = (new, old) if first else (old, new)
    return (head + b"\n" + other)[:_ALL_ANCHOR_BYTES] if other and other.lower() != head.lower() else head
