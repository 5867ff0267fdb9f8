"""What is known about an address before it is fetched, and what fetching it taught."""

import json
from dataclasses import dataclass
from struct import Struct
from typing import Literal, Self, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from focused.text import word_embedder

Floats = NDArray[np.float32]
Keys = NDArray[np.uint32]
_Scores = TypeVar("_Scores", float, NDArray[np.float64])

MEANS = (
    *("anchor", "context", "heading", "position", "neighbours", "foreign", "below"),
    *("parent", "parent_title", "breadth", "portal", "from_listing"),
    *("in_list", "in_navigation", "slot_size", "slot_fetched"),
)
"""Averaged over the pages that link to the address."""
BESTS = (
    *("best_parent", "english", "in_index", "blogroll", "best_list", "list_name"),
    *("best_anchor", "best_link", "next_page", "list_news"),
)
"""The highest over those pages."""
OF_THE_NAME = (
    *("address", "name_share", "keywords", "semantic", "page_number", "path_depth"),
    *("index_like", "numbered", "anchor_words", "rarest_word", "commonest_word", "title_case"),
)
"""Read once, from the address and its first anchor that has words."""
NUMBERS = MEANS + BESTS + OF_THE_NAME

# A key is a 32-bit hash that stands for a group of addresses, and 0 is none.
KEYS_OF_THE_LINK = ("list", "slot")
KEYS_OF_THE_NAME = ("own_list", "directory", "shape", "topic_terms", *5 * ["words"])
VECTORS = 4
"""How many words of the name are kept, as rows of the word vectors."""

_VERSION = 4
LAYOUT = np.dtype(
    [
        ("version", "<u2"),
        ("parents", "<u2"),
        ("link_keys", "<u4", len(KEYS_OF_THE_LINK)),
        ("numbers", "<f2", len(NUMBERS)),
        ("name_keys", "<u4", len(KEYS_OF_THE_NAME)),
        ("vectors", "<u2", VECTORS),
        ("role", "u1"),
        ("has_words", "u1"),
    ]
)
"""Example anchors follow it."""
NAME = Struct(f"<{len(OF_THE_NAME)}e{len(KEYS_OF_THE_NAME)}I{VECTORS}HBB")
"""The end of `LAYOUT`."""
SIZE = LAYOUT.itemsize
NO_EVIDENCE = bytes([_VERSION]).ljust(SIZE, b"\0")

_EARLIER = {
    1: (
        Struct("<80x31e"),
        "parent - - portal - - neighbours anchor context heading position in_list in_navigation best_parent best_link "
        "best_anchor - address path_depth index_like numbered - - anchor_words rarest_word commonest_word title_case "
        "semantic below - -",
    ),
    2: (
        Struct("<72x50e"),
        "parent parent_title - - portal from_listing - - anchor context heading position in_list in_navigation "
        "- neighbours slot_size slot_fetched best_parent best_link best_anchor - in_index english best_list - "
        "list_name - - - list_news address - - path_depth index_like numbered - - - "
        "- - anchor_words rarest_word commonest_word title_case semantic below - -",
    ),
}
"""The numbers of each earlier version. Those that are still in use carry over, and all else starts from 0."""


def current(packed: bytes | None) -> bytes:
    """Stored evidence in today's layout. What a later version wrote counts as no evidence."""
    if packed and packed[0] == _VERSION and len(packed) >= SIZE:
        return packed
    if not packed or packed[0] not in _EARLIER or len(packed) < _EARLIER[packed[0]][0].size:
        return NO_EVIDENCE
    (layout, names), row = _EARLIER[packed[0]], np.frombuffer(NO_EVIDENCE, LAYOUT).copy()
    numbers = dict(zip(names.split(), layout.unpack_from(packed), strict=True))
    numbers["keywords"] = numbers["name_share"] = numbers["best_anchor"]
    # The network leans on the anchor's meaning, which the stored anchors still have.
    vectors = word_embedder().rows(packed[layout.size :].decode(errors="ignore"))[:VECTORS]
    row["vectors"][0, : len(vectors)] = vectors
    numbers.setdefault("english", bool(vectors))
    row["parents"], row["numbers"] = int.from_bytes(packed[2:4], "little"), [numbers.get(it, 0) for it in NUMBERS]
    return row.tobytes() + packed[layout.size :]


def key(kind: str, text: str) -> int:
    return crc32(f"{kind} {text}".encode(errors="replace"))


def link_score(anchor: _Scores, context: _Scores, address: _Scores) -> _Scores:
    return 0.4 * anchor + 0.35 * context + 0.25 * address


@dataclass(slots=True, unsafe_hash=True)
class Evidence:
    """What all the links to an address say about it, in about 200 bytes. A crawl makes it, and strategies read it.

    >>> Evidence().parents, Evidence().best_link
    (0, 0.0)
    """

    _packed: bytes = NO_EVIDENCE

    @classmethod
    def from_bytes(cls, packed: bytes | None) -> Self:
        return cls(current(packed))

    def to_bytes(self) -> bytes:
        return self._packed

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
        return float(np.frombuffer(self._packed, LAYOUT, 1)["numbers"][0, NUMBERS.index(name)])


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
