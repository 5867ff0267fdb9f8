"""What scoring needs to know of a page."""

import json
import struct
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from focused.documents import Document
from focused.relevance._tags import declared_kinds, own_tags
from focused.text import Analyzer
from focused.zstd import zstd

OUTLIER = "outlier"
THRESHOLD = 0.5
MAX_LANGUAGES = 256
_MAX_TITLE_TERMS = 30
_LATER_FIELDS = ("captured_at", "host", "listing", "faceted", "contexts", "tags", "kinds", "section")
"""A sample from an earlier release has only the first of these, or none."""


class Flaw(StrEnum):
    """Why a page is not kept, whatever its topic."""

    LISTING = "listing"
    STUFFED = "stuffed"
    BOILERPLATE = "boilerplate"


class Verdict(NamedTuple):
    topic: str
    """The topic that fits best, or `outlier` when none fits."""
    score: float
    kept: bool
    flaw: Flaw | None = None
    settled: bool = True
    """False while what the crawl learns later may still turn the verdict."""


class Review(NamedTuple):
    """A language model's reply about a page."""

    answer: bool | None
    """None if the reply was empty, cut off or unclear."""
    tokens: int


@dataclass(slots=True)
class Sample:
    """A page as `Judge.analyse` leaves it. It is stored, so that the page can be judged again without parsing."""

    counts: Counter[str]
    """The terms of the title and the text, in order of first occurrence."""
    language: str = "en"
    title: tuple[str, ...] = ()
    address: tuple[str, ...] = ()
    """The terms of the address's path."""
    published: str | None = None
    text: str | None = None
    """Kept only for a scorer that reads raw text."""
    embedding: bytes = b""
    """Half-precision floats, with the `semantic` extra."""
    captured_at: str | None = None
    """When a web archive captured it."""
    host: str = ""
    listing: bool = False
    faceted: bool = False
    contexts: tuple[int, ...] = ()
    """For a listing or a facet, hashes of the terms around its keywords."""
    tags: tuple[str, ...] = ()
    """The tags and categories that the page shows as its own."""
    kinds: tuple[str, ...] = ()
    """What it declares itself to be, such as "recipe" or "job posting"."""
    section: str = ""
    """The first folder of its address."""
    reviewed: bool | None = None
    """A language model's answer. It is not packed."""
    given_score: float | None = None
    """The score that a user's own pipeline gave the page, for the judge to learn from. It is not packed."""
    weighed: Any = field(default=None, compare=False, repr=False)
    """Its `WeighedPage`, if it comes from `Judge.recall`."""

    def to_bytes(self) -> bytes:
        later = [getattr(self, name) for name in _LATER_FIELDS]
        head = json.dumps([self.language, self.title, self.address, self.published, self.text, *later]).encode()
        counts = struct.pack(f"<{len(self.counts)}I", *self.counts.values())
        sizes = struct.pack("<3I", len(head), len(counts), len(self.embedding))
        return zstd.compress(b"".join((sizes, head, counts, self.embedding, "\n".join(self.counts).encode())), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        data = zstd.decompress(data)
        head_size, counts_size, embedding_size = struct.unpack_from("<3I", data)
        counts_at = 12 + head_size
        embedding_at = counts_at + counts_size
        terms_at = embedding_at + embedding_size
        language, title, address, published, text, *later = json.loads(data[12:counts_at])
        numbers = struct.unpack_from(f"<{counts_size // 4}I", data, counts_at)
        counts = Counter(dict(zip(data[terms_at:].decode().split("\n"), numbers, strict=False)))
        sample = cls(counts, language, tuple(title), tuple(address), published, text, data[embedding_at:terms_at])
        for name, value in zip(_LATER_FIELDS, later, strict=False):
            setattr(sample, name, tuple(value) if isinstance(value, list) else value)
        return sample


def known_language(code: str) -> str:
    """Pages too short to tell go with the English ones, as they do in the analyzer."""
    return "en" if code == "und" else code


def make_sample(document: Document, analyzer: Analyzer, terms: Iterable[str] | None = None) -> Sample:
    language = document.language
    scheme, _, rest = document.url.partition("://")
    # A saved file's path says where it was put, as in "positive/", and not what it is.
    host, _, path = rest.partition("/") if scheme in ("http", "https") else ("", "", "")
    return Sample(
        analyzer.counts(f"{document.title}\n{document.text}", language) if terms is None else Counter(terms),
        language,
        tuple(analyzer.terms(document.title, language)[:_MAX_TITLE_TERMS]),
        tuple(analyzer.terms(unquote(path), language)[:_MAX_TITLE_TERMS]),
        document.published,
        captured_at=document.captured_at,
        host=host,
        listing=document.listing,
        faceted=document.faceted,
        tags=() if document.listing else own_tags(document.links),
        kinds=declared_kinds(document.structured),
        section=path.rstrip("/").rpartition("/")[0].partition("/")[0].strip("0123456789")[:40],
    )
