"""What reading a page gives."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

LinkKind = Literal["page", "refresh", "frame", "feed", "sitemap"]
Place = Literal["text", "list", "navigation", "index"]
DocumentKind = Literal["html", "pdf", "docx", "odt", "pptx", "epub", "text", "feed", "sitemap"]
DETAILS = ("description", "tags", "structured", "page_type", "list_chance")
"""The fields of a document that items and records carry as they are, and that are stored together."""


class Link(NamedTuple):
    url: str  # Absolute and normalised, http or https.
    anchor: str = ""
    context: str = ""  # The words on either side of the anchor, without it.
    heading: str = ""  # The nearest one above.
    place: Place = "text"  # A table counts as a list. The entries of feeds and sitemaps are in an index.
    position: float = 0.0  # 0 for a page's first link, 1 for its last.
    kind: LinkKind = "page"
    nofollow: bool = False
    slot: str = ""  # The tags and first classes of the nearest elements, as in `ul.tags li a`.


class Byline(NamedTuple):
    """Where a page may show its author and date. Only a page that is kept is worth the search for them."""

    marks: list[tuple[int, str]]  # As in `Layout`.
    below_headline: list[str]
    lines: list[str]  # The short blocks near the headline and near the end of the content.
    has_author: bool  # The metadata names one, other than the site.


@dataclass(slots=True)
class Document:
    url: str
    kind: DocumentKind = "html"
    title: str = ""
    text: str = ""
    language: str = "und"  # An ISO 639 code.
    published: str | None = None  # YYYY-MM-DD.
    author: str | None = None
    canonical: str | None = None
    links: list[Link] = field(default_factory=list)
    noindex: bool = False
    nofollow: bool = False
    empty_shell: bool = False  # Scripts and next to no text: only a browser would see the content.
    error_page: bool = False  # It says "not found" or the like, whatever its status.
    listing: bool = False  # A list of other pages, such as a tag page. Decided from `list_chance`.
    rights: tuple[str, ...] = ()  # The licence and the opt-outs that its markup declares.
    languages_of_links: dict[str, str] = field(default_factory=dict)  # Each address's `hreflang`.
    captured_at: str | None = None  # When a web archive captured it, in ISO 8601.
    faceted: bool = False  # It links to variants of its own address, as a calendar's days and a shop's filters do.
    robots: dict[str, set[str]] = field(default_factory=dict)  # Directives by meta tag: `robots`, or a crawler's name.
    description: str | None = None
    tags: list[str] = field(default_factory=list)  # The keywords that its metadata declares.
    structured: list[dict[str, Any]] = field(default_factory=list)  # Its schema.org items.
    page_type: str | None = None  # For HTML, one of the classifier's PAGE_TYPES.
    list_chance: float = 0.0
    fields: dict[str, Any] = field(default_factory=dict)  # Those of FOCUSED_FIELDS.
    outline: str = field(default="", compare=False)  # A letter for each line of `text`, for marking boilerplate.
    byline: Byline | None = field(default=None, compare=False)
    routes: list[Link] = field(default_factory=list)  # Its `#/name` links, which only a browser can follow.
    search: str | None = None  # The address of its search form, with `{searchTerms}` for the query.
    opensearch: str | None = None  # The address of its OpenSearch description.

    def details(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DETAILS}

    def apply_robots_tags(self, product_token: str) -> None:
        """Sets `noindex` and `nofollow` from the tags that are meant for this crawler."""
        directives = self.robots.get("robots", set()) | self.robots.get(product_token, set())
        self.noindex = not directives.isdisjoint(("noindex", "none"))
        self.nofollow = not directives.isdisjoint(("nofollow", "none"))


class Unreadable(Exception):
    """The bytes give no document. The reason is the same for the same fault; `kind` is what they were meant to be."""

    def __init__(self, reason: str, kind: DocumentKind | None = None) -> None:
        super().__init__(reason)
        self.kind = kind


def positioned(links: list[Link]) -> list[Link]:
    last = max(len(links) - 1, 1)
    return [link._replace(position=index / last) for index, link in enumerate(links)]
