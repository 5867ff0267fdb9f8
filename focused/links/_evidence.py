"""What is known about an address before it is fetched, and what fetching it taught."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from struct import Struct
from typing import Literal, Self

from focused.links._scoring import ScoredLink

_NUMBERS = Struct("<I2f")
_ANCHORS = 3
_ANCHOR_LENGTH = 80


@dataclass(slots=True)
class Parent:
    """The fetched page that holds a link."""

    id: int
    url: str
    score: float
    relevant: bool
    seed: bool
    links: int
    language: str = "und"
    title: str = ""


@dataclass(slots=True)
class Evidence:
    """Pooled over every page that links to an address, in a fixed size."""

    parents: int = 0
    best_link: float = 0.0
    best_parent: float = 0.0
    anchors: list[str] = field(default_factory=list)

    def add(self, links: Sequence[ScoredLink], parent: Parent) -> None:
        """Pool one page's links to the address."""
        self.parents += 1
        self.best_link = max(self.best_link, *(link.score for link in links))
        self.best_parent = max(self.best_parent, 1.0 if parent.seed else parent.score)
        anchor = links[0].link.anchor[:_ANCHOR_LENGTH].replace("\n", " ")
        if anchor and anchor not in self.anchors and len(self.anchors) < _ANCHORS:
            self.anchors.append(anchor)

    def to_bytes(self) -> bytes:
        return _NUMBERS.pack(self.parents, self.best_link, self.best_parent) + "\n".join(self.anchors).encode()

    @classmethod
    def from_bytes(cls, packed: bytes | None) -> Self:
        if not packed:
            return cls()
        parents, best_link, best_parent = _NUMBERS.unpack_from(packed)
        anchors = packed[_NUMBERS.size :].decode()
        return cls(parents, best_link, best_parent, anchors.split("\n") if anchors else [])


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

    def to_bytes(self) -> bytes:
        it = self.candidate
        plain = [
            it.id,
            it.url,
            it.host,
            it.depth,
            it.misses,
            it.parent,
            self.outcome,
            self.score,
            self.relevant,
            self.seed,
        ]
        return json.dumps(plain).encode() + b"\n" + it.evidence.to_bytes()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        head, _, evidence = packed.partition(b"\n")
        id_, url, host, depth, misses, parent, *result = json.loads(head)
        return cls(Candidate(id_, url, host, depth, misses, parent, Evidence.from_bytes(evidence)), *result)
