"""What a page says about itself."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from focused.documents._dates import iso_day
from focused.documents._strings import one_line, without_tags
from focused.documents._structured import Item, linked_data, listed

_DATE_NAMES = (
    "article:published_time", "og:article:published_time", "datepublished", "citation_publication_date",
    "citation_date", "dcterms.issued", "dc.date.issued", "parsely-pub-date", "sailthru.date", "pubdate", "publishdate",
    "publish-date", "publish_date", "publication_date", "published_time", "og:published_time", "article.published",
    "originalpublicationdate", "dcterms.created", "dc.date.created", "dcterms.date", "dc.date", "date",
)  # fmt: skip
_AUTHOR_NAMES = (
    "author",
    "citation_author",
    "dc.creator",
    "dcterms.creator",
    "parsely-author",
    "article:author",
    "byl",
)
_DATE_ELEMENTS = '[itemprop~="datePublished"], time[pubdate], time.published, abbr.published, .dt-published'
_DATE_IN_PATH = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-][^/?]*[^\W\d]")
_DIRECTIVE = re.compile(r"[\w-]+(?:\s*:\s*[\w-]+)?")
_RESTRICTION = re.compile(r"\bno(?:index|follow|ne)\b", re.I)
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.+)", re.I | re.S)
_ARTICLE_TYPE = re.compile("Article|BlogPosting|Report")
_MOST_THINGS = 50
_MOST_TAGS = 50
_TAG_NAMES = ("article:tag", "keywords", "news_keywords", "citation_keywords", "dc.subject")


class Metadata:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._values: dict[str, str] = {}
        self._repeated: dict[str, list[str]] = {}
        """Every value of each meta tag. `_values` has the first."""
        self.items: list[Item] = []
        """Those of its JSON-LD."""
        self.robots: dict[str, set[str]] = {}
        self.base: str | None = None
        self.links: list[tuple[list[str], dict[str, str | None]]] = []
        """Each <link> that has an address: its relations and its attributes."""
        self._title: str | None = None
        for node in tree.css("meta, link, base, title, script[type*=json]"):
            attributes = node.attributes
            if node.tag == "meta":
                self._read_meta(attributes)
            elif node.tag == "link" and attributes.get("href"):
                self.links.append(((attributes.get("rel") or "").lower().split(), attributes))
            # A drawing's <title> is a tooltip.
            elif node.tag == "title" and self._title is None and node.parent and node.parent.tag in ("head", "body"):
                self._title = one_line(node.text())
            elif node.tag == "base" and self.base is None:
                self.base = attributes.get("href")
            elif node.tag == "script" and "ld+json" in (attributes.get("type") or "").lower():
                self.items += linked_data(node.text()) if len(self.items) < _MOST_THINGS else ()
        main = (it for item in self.items for it in listed(item.get("mainEntity")) if isinstance(it, dict))
        self._linked_data = [*self.items, *main][:_MOST_THINGS]

    def _read_meta(self, attributes: dict[str, str | None]) -> None:
        if content := attributes.get("content"):
            for key in ("name", "property", "itemprop", "http-equiv"):
                if not (name := attributes.get(key)):
                    continue
                name = name.strip().lower()
                if key == "name" and _RESTRICTION.search(content):
                    self.robots.setdefault(name, set()).update(_DIRECTIVE.findall(content.lower()))
                if (key == "http-equiv") == (name in ("refresh", "content-language")):
                    self._values.setdefault(name, content)
                    self._repeated.setdefault(name, []).append(content)

    def title(self) -> str:
        return self._title or one_line(self._values.get("og:title"))

    def headlines(self) -> list[str]:
        """The titles that the page gives itself for other programs, which less often hold the site's name."""
        stated = [thing.get("headline") for thing in self._linked_data]
        stated += map(self._values.get, ("citation_title", "og:title", "twitter:title", "dc.title"))
        return [title for value in stated if isinstance(value, str) and (title := without_tags(value))]

    def site_name(self) -> str:
        return one_line(self._values.get("og:site_name") or self._values.get("application-name"))

    def description(self) -> str:
        return one_line(self._values.get("description") or self._values.get("og:description"), 1000)

    def tags(self) -> list[str]:
        stated = [value for name in _TAG_NAMES for value in self._repeated.get(name, ())]
        stated += [value for thing in self._linked_data for value in listed(thing.get("keywords"))]
        tags = (one_line(tag, 100) for value in stated if isinstance(value, str) for tag in value.split(","))
        return list({tag.casefold(): tag for tag in tags if tag}.values())[:_MOST_TAGS]

    def language(self) -> str | None:
        attributes = self._tree.root.attributes if self._tree.root else {}
        stated = attributes.get("lang") or attributes.get("xml:lang")
        return stated or self._values.get("content-language") or self._values.get("og:locale")

    def canonical(self) -> str | None:
        return self.link("canonical")

    def link(self, relation: str) -> str | None:
        return next((link["href"] for relations, link in self.links if relation in relations), None)

    def stated(self, name: str) -> str:
        return self._values.get(name, "")

    def is_amp(self) -> bool:
        attributes = self._tree.root.attributes if self._tree.root else {}
        return "amp" in attributes or "⚡" in attributes

    def article_body(self) -> str:
        """The article as its JSON-LD gives it, in plain text or HTML."""
        return max(map(_article_body, self._linked_data), key=len, default="")

    def pdf(self) -> str | None:
        """The address of the paper that the page presents."""
        return self._values.get("citation_pdf_url")

    def refresh(self) -> str | None:
        if not (found := _REFRESH.match(self._values.get("refresh", ""))):
            return None
        target = found[1].strip()
        return target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target

    def published(self, url: str, html: str) -> str | None:
        return next(filter(None, map(iso_day, self._stated_dates(url, html))), None)

    def _stated_dates(self, url: str, html: str) -> Iterator[str | None]:
        yield self._values.get(_DATE_NAMES[0])
        yield from (str(thing.get("datePublished", "")) for thing in self._linked_data)
        yield from map(self._values.get, filter(self._values.__contains__, _DATE_NAMES))
        has_times = "<time" in html
        # Several dated items make a list, which has no date of its own.
        stated = {
            iso_day(
                node.attributes.get("datetime")
                or node.attributes.get("content")
                or node.attributes.get("title")
                or node.text()
            )
            for node in (self._tree.css(_DATE_ELEMENTS)[:10] if has_times or "ublished" in html else ())
        } - {None}
        if len(stated) == 1:
            yield stated.pop()
        if found := _DATE_IN_PATH.search(url):
            yield found[1]
        if has_times and len(times := self._tree.css("article time[datetime], main time[datetime]")) == 1:
            yield times[0].attributes["datetime"]

    def author(self) -> str | None:
        stated = [_names(thing.get("author"), self._linked_data) for thing in self._linked_data]
        stated += ["; ".join(dict.fromkeys(self._repeated.get(name, ()))) for name in _AUTHOR_NAMES]
        names = (without_tags(name, 1000) for name in stated if name and "://" not in name)
        return next((re.sub(r"(?i)^by:? ", "", name) for name in names if name), None)


def _article_body(thing: dict[str, Any]) -> str:
    body = thing.get("articleBody") or (_ARTICLE_TYPE.search(str(thing.get("@type"))) and thing.get("text"))
    return "\n".join(part for part in (body if isinstance(body, list) else [body]) if isinstance(part, str))


def _names(authors: object, things: list[dict[str, Any]]) -> str:
    """An author is a name, an object with a name, or a reference to one of `things`."""
    names = []
    for author in (authors if isinstance(authors, list) else [authors])[:_MOST_THINGS]:
        if isinstance(author, dict):
            same = (thing for thing in things if "@id" in author and thing.get("@id") == author["@id"])
            author = author.get("name") or next(same, {}).get("name")
        names.append(author)
    return "; ".join(dict.fromkeys(name for name in names if isinstance(name, str) and name))
