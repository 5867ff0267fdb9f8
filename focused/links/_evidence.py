"""What is known about an address before it is fetched, and what fetching it taught."""

import json
from dataclasses import dataclass
from struct import Struct
from typing import Literal, Self, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_Scores = TypeVar("_Scores", float, NDArray[np.float64])

VERSION = 3

MEANS = (
    *("parent", "parent_title", "breadth", "portal", "from_listing", "in_list", "in_navigation", "in_heading"),
    *("slot_size", "slot_fetched", "anchor", "context", "heading", "position", "foreign", "mentions", "neighbours"),
    "below",
)
"""Averaged over the pages that link to the address."""
BESTS = (
    *("best_parent", "best_link", "best_anchor", "best_context", "english", "best_list", "list_title", "list_name"),
    *("list_score", "list_anchors", "list_outcome", "blogroll", "from_links", "from_front", "in_index", "crowd"),
    *("next_page", "list_news", "list_matches"),
)
"""The highest over those pages."""
OF_THE_NAME = (
    *("address", "last_step", "anchor_share", "last_step_words", "path_depth", "index_like", "numbered"),
    *("page_number", "anchor_words", "rarest_word", "commonest_word", "title_case", "semantic"),
    *("dated", "rare_match"),
)
"""Read once, from the address and its first anchor that has words."""
NUMBERS = MEANS + BESTS + OF_THE_NAME

# A key is a 32-bit hash that stands for a group of addresses, and 0 is none.
KEYS_OF_THE_LINK = ("list", "slot")
KEYS_OF_THE_NAME = (
    *("own_list", "directory", "shape", "parent_domain", "anchor_form"),
    *3 * ["address_words"],
    *5 * ["anchor_words"],
)
WORDS = 6
"""How many words of the name are kept, as rows of the word vectors."""

LAYOUT = np.dtype(
    [
        ("version", "u1"),
        ("named", "u1"),
        ("parents", "<u2"),
        ("means", "<f2", len(MEANS)),
        ("bests", "<f2", len(BESTS)),
        ("link_keys", "<u4", len(KEYS_OF_THE_LINK)),
        ("name", "<f2", len(OF_THE_NAME)),
        ("name_keys", "<u4", len(KEYS_OF_THE_NAME)),
        ("words", "<u2", WORDS),
        ("role", "u1"),
    ]
)
"""Example anchors follow it."""
NAME = Struct(f"<{len(OF_THE_NAME)}e{len(KEYS_OF_THE_NAME)}I{WORDS}HB")
"""The end of `LAYOUT`."""
SIZE = LAYOUT.itemsize

_NOTHING = bytes([VERSION]).ljust(SIZE, b"\0")
_HALF = Struct("<e")
_OFFSETS = {name: 4 + 2 * place for place, name in enumerate(MEANS + BESTS)} | {
    name: SIZE - NAME.size + 2 * place for place, name in enumerate(OF_THE_NAME)
}

_EARLIER = {
    1: (
        Struct("<80x31e"),
        "parent - - portal - mentions neighbours anchor context heading position in_list in_navigation best_parent "
        "best_link best_anchor best_context address path_depth index_like numbered query file anchor_words rarest_word "
        "commonest_word title_case semantic below above crowd",
    ),
    2: (
        Struct("<72x50e"),
        "parent parent_title - - portal from_listing - mentions anchor context heading position in_list in_navigation "
        "in_heading neighbours slot_size slot_fetched best_parent best_link best_anchor best_context in_index english "
        "best_list list_title list_name list_score list_anchors list_outcome list_news address last_step "
        "last_step_words path_depth index_like numbered query file - - - anchor_words rarest_word commonest_word "
        "title_case semantic below above crowd",
    ),
}
"""The numbers of each earlier version. Those that are still in use carry over, and all else starts from 0."""


def _upgraded(packed: bytes) -> bytes:
    if packed[0] not in _EARLIER or len(packed) < _EARLIER[packed[0]][0].size:
        return _NOTHING
    (layout, names), new = _EARLIER[packed[0]], bytearray(_NOTHING)
    new[2:4] = packed[2:4]
    numbers = dict(zip(names.split(), layout.unpack_from(packed), strict=True))
    numbers["rare_match"] = numbers["anchor_share"] = numbers["best_anchor"]
    for name in numbers.keys() & _OFFSETS.keys():
        _HALF.pack_into(new, _OFFSETS[name], numbers[name])
    return bytes(new) + packed[layout.size :]


def current(packed: bytes | None) -> bytes:
    """Stored evidence in today's layout. What a later version wrote counts as no evidence."""
    if not packed:
        return _NOTHING
    return packed if packed[0] == VERSION and len(packed) >= SIZE else _upgraded(packed)


def key(kind: str, text: str) -> int:
    return crc32(f"{kind} {text}".encode(errors="replace"))


def link_score(anchor: _Scores, context: _Scores, address: _Scores) -> _Scores:
    return 0.4 * anchor + 0.35 * context + 0.25 * address


class Evidence:
    """What all the links to an address say about it, in a few hundred bytes. A crawl makes it, and strategies read it.

    >>> Evidence().parents, Evidence().best_link
    (0, 0.0)
    """

    __slots__ = ("_packed",)

    def __init__(self, packed: bytes = _NOTHING) -> None:
        self._packed = packed

    @classmethod
    def from_bytes(cls, packed: bytes | None) -> Self:
        return cls(current(packed))

    def to_bytes(self) -> bytes:
        return self._packed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evidence) and self._packed == other._packed

    def __hash__(self) -> int:
        return hash(self._packed)

    def __repr__(self) -> str:
        return f"<Evidence from {self.parents} pages: {self.anchors}>"

    @property
    def parents(self) -> int:
        """How many fetched pages link to the address."""
        return int.from_bytes(self._packed[2:4], "little")

    @property
    def anchors(self) -> list[str]:
        """One or two, cut short. The first is on the best path to the address, and may be empty."""
        return self._packed[SIZE:].decode(errors="ignore").split("\n") if self.parents else []

    @property
    def best_parent(self) -> float:
        """The highest score of a page that links to it. A seed has 1."""
        return self._number("best_parent")

    @property
    def best_link(self) -> float:
        """How well the best link's anchor, surrounding words and address match the topic, from 0 to 1."""
        return self._number("best_link")

    @property
    def mean_link(self) -> float:
        """The same for the average link."""
        return link_score(self._number("anchor"), self._number("context"), self._number("address"))

    def _number(self, name: str) -> float:
        return float(_HALF.unpack_from(self._packed, _OFFSETS[name])[0])


@dataclass(slots=True)
class Candidate:
    """An address that waits."""

    id: int
    url: str
    host: str
    depth: int
    misses: int
    """Irrelevant pages in a row at the end of the best path to it."""
    parent: int | None
    evidence: Evidence


@dataclass(slots=True)
class Lesson:
    """What came of fetching a candidate."""

    candidate: Candidate
    outcome: Literal["page", "replica", "dead"]
    score: float = 0.0
    relevant: bool = False
    seed: bool = False
    listing: bool = False
    """Whether the page is a list or an index, which is followed but not kept."""

    def to_bytes(self) -> bytes:
        it, evidence = self.candidate, self.candidate.evidence.to_bytes()
        about = [it.id, it.url, it.host, it.depth, it.misses, it.parent]
        result = [self.outcome, self.score, self.relevant, self.seed, self.listing]
        return b"".join((json.dumps([about, result, len(evidence)]).encode(), b"\n", evidence))

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        head, _, rest = packed.partition(b"\n")
        (id_, url, host, depth, misses, parent), (outcome, score, relevant, seed, *listing), size = json.loads(head)
        candidate = Candidate(id_, url, host, depth, misses, parent, Evidence.from_bytes(rest[:size]))
        return cls(candidate, outcome, score, relevant, seed, any(listing))
