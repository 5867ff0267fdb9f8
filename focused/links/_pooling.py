"""Adds a page's links to the evidence about their targets."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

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
from focused.links._meaning import Meanings
from focused.links._paths import read_path
from focused.links._scoring import ScoredLink, match

if TYPE_CHECKING:
    from focused.relevance import Judge


def _numbers(names: tuple[str, ...]) -> slice:
    start = 2 + len(KEYS) + NUMBERS.index(names[0])
    return slice(start, start + len(names))


def _keys(first: str, last: str) -> slice:
    return slice(2 + KEYS.index(first), 2 + KEYS.index(last) + GROUPS[last])


# Places in the unpacked evidence.
_PARENTS = 1
_MEANS, _BESTS, _ADDRESS, _ANCHOR, _PATH = map(_numbers, (MEANS, BESTS, OF_THE_ADDRESS, OF_THE_ANCHOR, OF_THE_PATH))
_ADDRESS_KEYS, _ANCHOR_KEYS = _keys("site", "address_words"), _keys("anchor_form", "anchor_words")
_PATH_KEYS, _PARENT_KEYS = _keys("block", "heading"), _keys("parents", "parents")

_MOST_PARENTS = 2**16 - 1
_MEAN_OVER = 32
"""Half-precision means can't take in smaller steps."""
_ANCHOR_BYTES, _ALL_ANCHOR_BYTES = 44, 56
_USUAL_LINKS, _MANY_LINKS = 30, 200
_NEIGHBOURS = 5
_CROWD = 100
_USUAL_SCORE = 0.45
_USUAL_RARITY, _RARITY_SPREAD = 5.0, 5.0
_FORMS = bytes(
    ord("A" if char.isupper() else "a" if char.islower() else "0" if char.isdigit() else char) if char < "\x80" else 97
    for char in map(chr, range(256))
)
_RUNS = re.compile(rb"(?<=(.))\1+")


@dataclass(slots=True)
class Parent:
    """The fetched page that holds the links."""

    id: int
    url: str
    score: float
    seed: bool = False
    language: str = "und"
    counts: Mapping[str, int] = field(default_factory=dict)
    """Of its terms."""


class Target(NamedTuple):
    """An unfetched address that a page links to."""

    evidence: Evidence
    links: Sequence[ScoredLink]
    on_path: bool = True
    """Whether the page is the last step of the best path to it."""
    rank: int = 0
    """Its place among the page's links."""


class Pooling:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._meanings = Meanings(judge)
        self._folder_words = lru_cache(256)(self._read_folders)

    def pool(self, parent: Parent, targets: Sequence[Target], fetched: Sequence[float | None]) -> list[Evidence]:
        """Each target's evidence with the page's links in it.

        `fetched` has an entry for each address that the page links to, in order: its score, if it has one yet.
        """
        weights = self._judge.term_weights(parent.language)
        best = [links[0] if len(links) == 1 else max(links, key=_promise) for _, links, _, _ in targets]
        rows = [list(FIXED.unpack_from(target.evidence.to_bytes())) for target in targets]
        unnamed = (scored for scored, row in zip(best, rows, strict=True) if not row[_ANCHOR.start])
        meanings = self._meanings.of(map(_name, unnamed))

        site, folder = parent.url.split("/", 3)[2], _folder(parent.url)
        score, vouched, count = parent.score, 1.0 if parent.seed else parent.score, parent.counts.get
        breadth = math.log(min(len(fetched) + 1, _MANY_LINKS) / _USUAL_LINKS)
        # Many links on a page that is off topic make a list, and a seed that is off topic is a portal.
        of_the_page = (score, score * breadth, (1 - score) * breadth, parent.seed * (1 - score))
        parent_key = key(str(parent.id))
        company = [0, 0, *(0 if known is None else known - _USUAL_SCORE for known in fetched)]
        alike = [0, 0]
        pooled = []
        for target, scored, row in zip(targets, best, rows, strict=True):
            link, anchor, context, heading, terms = scored
            parents = row[_PARENTS]
            if not parents:
                self._describe_address(row, link.url, parent.language, weights)
            if not row[_ANCHOR.start]:
                self._describe_anchor(row, scored, parent.language, meanings.get(_name(scored), 0.0) if meanings else 0)
            bests = vouched, link_score(anchor, context, row[_ADDRESS.start]), anchor, context
            values = (
                *of_the_page,
                link.url.split("/", 3)[2] == site,
                math.log1p(min(map(count, terms, repeat(0)), default=0)),
                sum(company[target.rank : target.rank + _NEIGHBOURS]),
                *(anchor, context, heading, link.position, link.place == "list", link.place == "navigation"),
            )
            if parents:
                step = 1 / min(parents + 1, _MEAN_OVER)
                row[_MEANS] = [old + (new - old) * step for old, new in zip(row[_MEANS], values, strict=True)]
                row[_BESTS] = map(max, row[_BESTS], bests)
            else:
                row[_MEANS], row[_BESTS] = values, bests
            row[_PARENTS] = min(parents + 1, _MOST_PARENTS)
            row[_PARENT_KEYS.start + parents % GROUPS["parents"]] = parent_key
            on_path = target.on_path or not parents
            if on_path:
                # Priorities are only brought up to date a slice at a time, so thousands of like links from one page
                # must not all start high: they would have to be fetched to be found wanting.
                promising = anchor > 0.5 or row[_ADDRESS.start] > 0.5
                alike[promising] += 1
                row[_PATH] = *_nesting(folder, link.url), math.log(max(1.0, alike[promising] / _CROWD))
                row[_PATH_KEYS] = (
                    key(f"{parent_key} {link.place} {link.heading}"),
                    key(f"{parent_key} {target.rank // _NEIGHBOURS}"),
                    key(link.heading.lower()),
                )
            anchors = target.evidence.to_bytes()[FIXED.size :]
            pooled.append(Evidence(FIXED.pack(*row) + _with_anchor(anchors, link.anchor, on_path)))
        return pooled

    def _describe_address(self, row: list[Any], url: str, language: str, weights: Mapping[str, float]) -> None:
        path = read_path(url)
        folder_words, folder_keys = self._folder_words(path.folder_words, language)
        words = [term for term in self._judge.analyzer.terms(path.words, language) if not term.isdigit()]
        groups = key(path.site), key(path.directory), key(path.shape)
        row[_ADDRESS_KEYS] = *groups, *folder_keys, *_term_keys(words, "address_words")
        row[_ADDRESS] = match(dict.fromkeys(words + folder_words), weights), math.log1p(path.depth), *path[-4:]

    def _read_folders(self, text: str, language: str) -> tuple[list[str], list[int]]:
        words = [term for term in reversed(self._judge.analyzer.terms(text, language)) if not term.isdigit()]
        return words, _term_keys(words, "folder_words")

    def _describe_anchor(self, row: list[Any], scored: ScoredLink, language: str, meaning: float) -> None:
        text, terms = scored.link.anchor, scored.terms
        rarities = self._judge.analyzer.rarities(terms, language) or [_USUAL_RARITY]
        row[_ANCHOR] = (
            math.log1p(min(len(terms), 4)),
            (max(rarities) - _USUAL_RARITY) / _RARITY_SPREAD,
            (min(rarities) - _USUAL_RARITY) / _RARITY_SPREAD,
            text.istitle(),
            meaning,
        )
        form = _RUNS.sub(b"", text[:30].encode(errors="replace").translate(_FORMS))[:8].decode()
        row[_ANCHOR_KEYS] = key(form), key(terms[-1][-3:]) if terms else 0, *_term_keys(terms, "anchor_words")


def _promise(scored: ScoredLink) -> tuple[float, bool, float]:
    return scored.anchor, bool(scored.terms), scored.context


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
