"""What is recorded when a lease ends. Each part is made by one stage of the crawl, and no later stage changes it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from focused.documents import Document
from focused.frontier.download import Download
from focused.frontier.lease import Follow, Lease
from focused.links import ScoredLink
from focused.relevance import Sample
from focused.store import Fate

_LONGEST_REASON = 300


@dataclass(frozen=True, slots=True)
class Reading:
    """What parsing a response gave."""

    document: Document | None = None
    fate: Fate | None = None
    """Set if the page can't be collected whatever its topic, as with a feed or a page marked noindex."""
    reason: str | None = None
    nofollow: Set[str] = frozenset()
    """Addresses that the page links to, but asks crawlers not to follow."""
    unchanged: bool = False
    """On a revisit, it says what it said before."""

    @property
    def needs_verdict(self) -> bool:
        return self.document is not None and self.fate is None and not self.unchanged


class Analysis(NamedTuple):
    """The text that a page was judged by, and its terms."""

    text: str
    sample: Sample
    title: str = ""


class Original(NamedTuple):
    """The first copy of a replica."""

    id: int
    url: str


@dataclass(frozen=True, slots=True)
class Decision:
    """A page's item as it left the last pipeline, or as it was dropped."""

    fate: Fate
    reason: str | None = None
    document: Document | None = None
    """The item's title, text and other standard fields."""
    added_fields: Mapping[str, Any] = field(default_factory=dict)
    """The item's other fields, as JSON values."""
    edited: bool = False
    """A user's code changed the title or the text."""
    has_item: bool = True
    """False if no item stood for the page, as when a project's spider makes items of its parts."""
    score: float = 0.0
    topic: str | None = None
    revisable: bool = True
    """False if a user's pipeline gave the verdict, which the built-in scorer must then leave alone."""
    analysis: Analysis | None = None
    learned: bool = False
    """The built-in scorer has learned from the page."""
    original: Original | None = None

    @classmethod
    def lost_to(cls, error: BaseException, document: Document | None = None) -> Self:
        return cls(Fate.ERROR, f"{type(error).__name__}: {error}"[:_LONGEST_REASON], document)


@dataclass(frozen=True, slots=True)
class Outcome:
    lease: Lease
    download: Download
    reading: Reading = Reading()
    links: Sequence[ScoredLink] = ()
    """What was left in `meta["focused_links"]`."""
    decision: Decision | None = None
    """None if the download brought no page, or no new version of one."""
    follows: Sequence[Follow] = ()

    @property
    def fate(self) -> Fate | None:
        return self.decision.fate if self.decision else None
