"""An HTML page as its site served it, parsed once, and what it says about itself."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from focused.documents._addresses import Resolver, normalise, origin_of
from focused.documents._model import Unreadable
from focused.documents._nesting import check_markup
from focused.documents._sniffing import isolated_kind, sniffed, unpacked
from focused.documents._strings import first_text, one_line, without_tags
from focused.documents._structured import Item, linked_data, listed

_EMBEDDED_IMAGE = r'(<img\s[^<>]*?="data:[\w.+/-]{1,50};base64,)[^"]{2000,}+'
_RESTRICTION = re.compile(r"\bno(?:index|follow|ne|ai|imageai|archive)\b", re.I)
_AUTHOR_NAMES = ("author", "citation_author", "dc.creator", "dcterms.creator", "parsely-author", "article:author")
_MOST_THINGS, _MOST_TAGS, _LARGE_PAGE = 50, 50, 200_000
# What the Wayback Machine adds to a page, and where that names the page's own address.
_HOST, _CAPTURE = r"(?:https?:)?//(?:web|wayback)\.archive\.org", r"/web/\d{1,14}(?:[a-z]{2}_)?/"
_INSERTS = {
    "<!-- BEGIN WAYBACK TOOLBAR INSERT": "END WAYBACK TOOLBAR INSERT -->",
    "<!-- Start Wayback Rewrite JS Include": "End Wayback Rewrite JS Include -->",
}
_LIVE = r"https?://(?!(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$))"
_STATED = r"""__wm\.wombat\(\s*"([^"]+)"|id="wmtbURL"[^<>]{0,200}?value="([^"]+)"|wbCurrentUrl = "([^"]+)\""""


class HtmlPage:
    """Raises Unreadable if the page is past a limit."""

    def __init__(self, url: str, html: str, encoding: str = "utf-8") -> None:
        if len(html) > _LARGE_PAGE:  # Images in `data:` addresses can be most of it, and the parser would copy them.
            html = re.sub(_EMBEDDED_IMAGE, r"\1", html)
        if html.startswith("<?xml"):  # XHTML allows <script/>, which in HTML starts a script that never ends.
            html = re.sub(r"<(script|style|title|textarea|iframe)(\s[^<>]*)?/>", r"<\1\2></\1>", html)
        was_captured = original_address(url) or any(html.find(end, 0, _LARGE_PAGE) >= 0 for end in _INSERTS.values())
        self.html = _as_served(html) if was_captured else html
        if "shadowroot" in self.html:
            self.html = _with_open_shadow_roots(self.html)
        check_markup(self.html)
        self.tree = LexborHTMLParser(self.html, options=LexborDocumentOptions.WO_EVENTS)
        if templates := self.tree.tags("template"):
            _place_streamed_parts(self.tree, templates)
        self.attributes = self.tree.root.attributes if self.tree.root else {}
        self.metas: dict[str, list[LexborNode]] = {}  # By name, in lower case.
        self.robots: dict[str, set[str]] = {}
        for node in self.tree.tags("meta"):
            self._read_meta(node)
        links = [link for node in self.tree.tags("link") if (link := node.attributes).get("href")]
        self.links = [((link.get("rel") or "").lower().split(), link) for link in links]
        self.scripts = self.tree.tags("script")
        sources = [it.text() for it in self.scripts if "ld+json" in it.attrs.sget("type").lower()]
        self.items = [item for source in sources[:_MOST_THINGS] for item in linked_data(source)]
        main = [it for item in self.items for it in listed(item.get("mainEntity")) if isinstance(it, dict)]
        self.things = [*self.items, *main][:_MOST_THINGS]
        # A drawing's <title> is a tooltip.
        titles = [it for it in self.tree.tags("title") if it.parent and it.parent.tag in ("head", "body")]
        self.title = one_line(titles[0].text() if titles else "") or one_line(self.meta("og:title"))
        self.url = self.base = (was_captured and _captured_address(url, html, self.tree, self.title)) or url
        base = next(filter(None, [it.attrs.get("href") for it in self.tree.tags("base")]), None)
        if base and (normalised := normalise(base, self.url)):
            self.base = normalised
        self.resolve = Resolver(self.base, encoding)

    def _read_meta(self, node: LexborNode) -> None:
        attributes = node.attributes
        for key in ("name", "property", "itemprop", "http-equiv") if attributes.get("content") else ():
            if name := (attributes.get(key) or "").strip().lower():
                if (key == "http-equiv") == (name in ("refresh", "content-language")):
                    self.metas.setdefault(name, []).append(node)
                if key == "name" and _RESTRICTION.search(content := node.attrs.sget("content").lower()):
                    self.robots.setdefault(name, set()).update(re.findall(r"[\w-]+(?:\s*:\s*[\w-]+)?", content))

    def stated(self, *names: str) -> list[str]:
        """The values of the meta tags with these names."""
        return [node.attrs.sget("content") for name in names if name in self.metas for node in self.metas[name]]

    def meta(self, *names: str) -> str:
        return next(iter(self.stated(*names)), "")

    def link(self, relation: str) -> str | None:
        """The address of the first <link> with this relation."""
        return next((self.resolve(link["href"] or "") for rel, link in self.links if relation in rel), None)

    def tags(self) -> list[str]:
        stated = self.stated("article:tag", "keywords", "news_keywords", "citation_keywords", "dc.subject")
        stated += [it for thing in self.things for it in listed(thing.get("keywords")) if isinstance(it, str)]
        tags = [one_line(tag, 100) for value in stated for tag in value.split(",", 10 * _MOST_TAGS)]
        return list({tag.casefold(): tag for tag in tags if tag}.values())[:_MOST_TAGS]

    def author(self) -> str | None:
        groups = [list(self._names(thing)) for thing in self.things]
        groups += [self.stated(name) for name in (*_AUTHOR_NAMES, "byl") if name in self.metas]
        names = (without_tags("; ".join(dict.fromkeys(it for it in each if "://" not in it)), 1000) for each in groups)
        return next((re.sub(r"(?i)^by:? ", "", name) for name in names if name), None)

    def _names(self, thing: Item) -> Iterator[str]:
        """An author is a name, an object with a name, or a reference to another thing."""
        for author in listed(thing.get("author"))[:_MOST_THINGS]:
            if isinstance(author, dict):
                same = (it for it in self.things if "@id" in author and it.get("@id") == author["@id"])
                author = author.get("name") or next(same, {}).get("name")
            if author and isinstance(author, str):
                yield author


def html_page(url: str, body: bytes, content_type: str | None) -> HtmlPage | None:
    """None unless the body is HTML and within the limits."""
    with suppress(Unreadable):
        if not isolated_kind(body := unpacked(body)) and (found := sniffed(body, content_type))[0] == "html":
            return HtmlPage(url, *found[1:])
    return None


def _with_open_shadow_roots(html: str) -> str:
    """A browser shows what <template shadowrootmode> holds, but the parser hides it like any template's content."""
    are_roots: list[bool] = []

    def unwrapped(tag: re.Match[str]) -> str:
        if not tag[1]:
            are_roots.append("shadowroot" in tag[0])
        is_root = are_roots and (are_roots.pop() if tag[1] else are_roots[-1])
        return "" if is_root else tag[0]

    return re.sub(r"<(/?)template(?:\s[^<>]*)?>", unwrapped, html)


def _place_streamed_parts(tree: LexborHTMLParser, templates: list[LexborNode]) -> None:
    """React sends a late part as a hidden `S:1`, and a script moves it to the template `B:1` or `P:1`."""
    places = {re.sub("[BP]:", "S:", it.id): it for it in templates if it.id and ":" in it.id}
    for part in tree.css(":is([hidden][id], table[hidden] [id])") if places else ():
        outer = place = places.pop(part.id or "", None)
        while outer is not None and outer.mem_id != part.mem_id:
            outer = outer.parent
        if place is not None and outer is None:
            # What stands in for the part meanwhile, such as "Loading", ends at a comment.
            while "B:" in (place.id or "") and (stand_in := place.next) and not stand_in.is_comment_node:
                stand_in.decompose(recursive=False)
            place.insert_before(part, move=True)
            part.unwrap()


def original_address(url: str) -> str | None:
    """The address that a capture's address names. Some tools fold its double slash, and it may have no scheme."""
    found = re.match(rf"{_HOST}{_CAPTURE}(?:(https?):/*)?(.+)", url) if "archive.org" in url else None
    return normalise(f"{found[1] or 'http'}://{found[2]}") if found else None


def _as_served(html: str) -> str:
    """A capture's markup without the toolbar, and with its original links."""
    for opening, closing in _INSERTS.items():
        if 0 <= (start := html.find(opening)) < (end := html.find(closing, start)):
            html = html[:start] + html[end + len(closing) :]
    return re.sub(rf"(?:{_HOST})?{_CAPTURE}(?=https?:|//|mailto:)", "", html)


def _captured_address(url: str, capture: str, tree: LexborHTMLParser, title: str) -> str | None:
    """By the capture's address, the toolbar, the canonical address, or else where the page's headline links to."""
    # A live page that carries the marks, as a restored site does, must not pass for another site's page.
    if re.match(_LIVE, url) or original_address(url):
        return original_address(url)
    stated = [unescape(it[it.lastindex or 0]).replace("\\/", "/") for it in re.finditer(_STATED, capture)]
    stated += [it.attrs.sget("href") for it in tree.css("link[rel~=canonical i]")]
    stated += [it.attrs.sget("content") for it in tree.css("meta[property='og:url']")]
    titled = (it for it in tree.css("a[href]") if len(words := first_text(it)) >= 10 and title.startswith(words))
    permalinks = (normalise(it.attrs.sget("href")) for it in titled)
    pages = (it for it in permalinks if it and it != origin_of(it) + "/")
    return next(filter(None, map(normalise, stated)), None) or next(pages, None)
