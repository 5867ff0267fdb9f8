"""What scoring needs to know of a page."""

import json
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from io import BytesIO
from itertools import compress, groupby
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

import numpy as np

from focused.documents import Document, Link
from focused.relevance._arrays import Floats, Indices
from focused.text import Analyzer
from focused.zstd import zstd

OUTLIER = "outlier"
THRESHOLD = 0.5
_MAX_TITLE_TERMS = 30
_LATER_FIELDS = ("captured_at", "host", "listing", "faceted", "contexts", "tags", "kinds", "section")
"""A sample from an earlier release has only the first of these, or none."""
_TF_POWER, _OPENING_BONUS = 0.65, 1 + np.exp(np.arange(400) / -60)
"""A page says what it is about at its start."""
_TAG_ADDRESS = re.compile(r"/(?:tags?|tagged|labels?|categor(?:y|ies)|topics?|series)/[^/]|[?&](?:tag|cat|category)=")
# A site's menus and tag clouds link to tag pages too, but they are longer, and themes name them differently.
_OWN_SLOT = re.compile(r"tag|categor|cat-links|term|label|meta|crumb|post|entry|article")
_SHARED_SLOT = re.compile(r"menu|widget|side|cloud|related|popular|\bnav\.(?!bread)")
_MAX_IN_A_SLOT, _MAX_TAGS, _MAX_CHARACTERS = 12, 24, 60
_MAX_RUNS = 2
"""A page's tags stand together, above or below its text. Those of teasers have the teasers' links between them."""
_ON_ANY_PAGE = frozenset({
    "Article", "BlogPosting", "BreadcrumbList", "CreativeWork", "ImageObject", "Organization", "Person",
    "SiteNavigationElement", "WebPage", "WebSite", "WPFooter", "WPHeader", "WPSideBar",
})  # fmt: skip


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

    @staticmethod
    def counts_in(data: bytes, wanted: Container[bytes]) -> dict[bytes, int]:
        """The counts of a few terms in a packed sample, for half of what unpacking it costs."""
        _, counts, _, joined = _unpacked(data)
        terms = joined.split(b"\n")
        return {terms[at]: int(counts[at]) for at in compress(range(len(counts)), map(wanted.__contains__, terms))}

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        head, numbers, embedding, terms = _unpacked(data)
        language, title, address, published, text, *later = json.loads(head)
        counts = Counter(dict(zip(terms.decode().split("\n"), numbers.tolist(), strict=False)))
        sample = cls(counts, language, tuple(title), tuple(address), published, text, embedding)
        for name, value in zip(_LATER_FIELDS, later, strict=False):
            setattr(sample, name, tuple(value) if isinstance(value, list) else value)
        return sample


def _unpacked(data: bytes) -> tuple[bytes, Indices, bytes, bytes]:
    file = BytesIO(zstd.decompress(data))
    head, counts, embedding = map(file.read, struct.unpack("<3I", file.read(12)))
    return head, np.frombuffer(counts, "<u4"), embedding, file.read()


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
        kinds=_declared_kinds(document.structured),
        section=path.rstrip("/").rpartition("/")[0].partition("/")[0].strip("0123456789")[:40],
    )


def tfidf(sample: Sample, analyzer: Analyzer, most: int | None = None) -> tuple[list[str], Floats]:
    """The page's terms, or its `most` frequent, and their weights. IDF is the language's: a crawl's is biased."""
    terms, weights = list(sample.counts), np.fromiter(sample.counts.values(), np.float32) ** _TF_POWER
    weights[: len(_OPENING_BONUS)] *= _OPENING_BONUS[: len(terms)]
    if most and len(terms) > most:
        places = np.argpartition(weights, -most)[-most:]
        terms, weights = list(map(terms.__getitem__, places.tolist())), weights[places]
    return terms, weights * np.sqrt(np.fromiter(analyzer.rarities(terms, sample.language), np.float32))


def _declared_kinds(items: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """The types of schema.org items in words, such as "job posting"."""
    stated = (item.get("@type") for item in items)
    types = (each for own in stated for each in (own if isinstance(own, list) else [own]) if isinstance(each, str))
    names = sorted({each.rpartition("/")[2].rpartition(":")[2][:_MAX_CHARACTERS] for each in types} - _ON_ANY_PAGE)
    return tuple(re.sub(r"(?<=\w)(?=[A-Z][a-z])", " ", name).lower() for name in names[:_MAX_TAGS])


def own_tags(links: Iterable[Link]) -> tuple[str, ...]:
    """The tags that the page's author filed it under."""
    slots, runs = defaultdict[str, dict[str, str]](dict), Counter[str]()
    for are_tags, run in groupby(links, lambda link: link.kind == "page" and bool(_TAG_ADDRESS.search(link.url))):
        if are_tags and (tag_links := list(run)):
            runs.update({link.slot for link in tag_links})
            for link in tag_links:
                slots[link.slot][link.url] = link.anchor[:_MAX_CHARACTERS]
    own = (slot for slot in slots if _OWN_SLOT.search(slot) and not _SHARED_SLOT.search(slot))
    lists = (slots[slot].values() for slot in own if len(slots[slot]) <= _MAX_IN_A_SLOT and runs[slot] <= _MAX_RUNS)
    return tuple(dict.fromkeys(tag for tags in lists for tag in tags if tag))[:_MAX_TAGS]
