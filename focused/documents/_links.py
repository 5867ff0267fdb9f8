"""An HTML page's links: its anchors with the words around them, those of its head, and those of scripts and forms."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote, urlencode

from selectolax.lexbor import LexborNode

from focused.documents._addresses import Resolver, normalise, origin_of
from focused.documents._layout import Anchor, Layout
from focused.documents._limits import MAX_ADDRESS_LENGTH, MAX_LINKS
from focused.documents._model import Link, LinkKind, Unreadable
from focused.documents._page import HtmlPage
from focused.documents._rights import header_links
from focused.documents._strings import CONTEXT_WORDS, first_text, nearest_words, one_line

Targets = list[tuple[str, Anchor]]

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json")
# The document that a viewer such as PDF.js is told to show.
_VIEWED_FILE = r"(?i)(?:[?&#](?:file|url|src)=|#)([^&#=]+\.(?:pdf|docx|pptx|odt|epub)\b[^&#]*)"
_ADDRESS = r"""(?:(?:https?:/|\.{0,2})/[^\s'"<>\\]++|[\w/.-]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:\?[^\s'"<>\\]*+)?)"""
# A whole string, and no piece of a sum. It is where the script goes, or it looks like an address.
_GOES_TO = r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*['"]([^\s'"<>]+)['"](?!\s*\+)"""
_ADDRESS_IN_SCRIPT = re.compile(rf"""{_GOES_TO}|[(,]\s*['"]({_ADDRESS})['"]\s*[,)]""")
_NOT_A_VISIT = re.compile(r"track|push|\b(?:_?ga\w*|gtag|fetch|ajax|post|delete|confirm|submit|sendBeacon)\b", re.I)
_REFRESH = r"""(?is)\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))"""
_SEARCH_FIELDS = ("q", "s", "query", "search", "keywords", "keys", "searchword", "search_query", "wd")
_TYPED_IN = (
    "textarea[name], input[name]:not([type=hidden], [type=submit], [type=image], [type=button], [type=reset], "
    "[type=checkbox], [type=radio], [type=date])"
)
_NEAR_PARTS, _MOST_SCRIPTED, _MOST_FORMS, _LONGEST_SCRIPT, _LONGEST_REDIRECT_TEXT = 24, 500, 20, 2000, 300


def anchor_targets(page: HtmlPage, layout: Layout) -> Targets:
    """The anchors that lead to another page, each with its address."""
    elsewhere, resolve, targets = page.base != page.url, page.resolve, []
    for anchor in layout.anchors:
        if (elsewhere or anchor.href[0] != "#") and (url := resolve(anchor.href)):
            viewed = anchor.kind == "frame" and re.search(_VIEWED_FILE, anchor.href)
            targets.append(((viewed and normalise(unquote(viewed[1]), url)) or url, anchor))
    return targets


def page_links(page: HtmlPage, layout: Layout, targets: Targets) -> list[Link]:
    links, last = list(_head_links(page, layout)), max(len(targets) - 1, 1)
    for index, (url, it) in enumerate(targets):
        words = it.words if it.label in it.words else f"{it.words} {it.label}".lstrip()
        context, nofollow = _context(layout, targets, index), "nofollow" in it.rel
        links.append(Link(url, words, context, it.heading, it.place, index / last, it.kind, nofollow, it.slot))
    known = {link.url for link in links} | {page.url}
    for href, words in (*_handlers(page), *_jump_menus(page)):
        if (address := page.resolve(href)) and address not in known:
            known.add(address)
            links.append(Link(address, one_line(words), place="list", position=1.0))
    if len(links) > MAX_LINKS:
        raise Unreadable("too many links", "html")
    return links


def _context(layout: Layout, targets: Targets, index: int) -> str:
    """The words in the link's own block. If it stands alone, those above and below that belong to no other link."""
    anchor, texts, parts, own = targets[index][1], layout.texts, layout.parts, ""
    if anchor.first_block <= anchor.last_block < len(texts):
        first, last = layout.spans[anchor.first_block][0], layout.spans[anchor.last_block][1]
        before = "".join(parts[max(first, anchor.start - _NEAR_PARTS) : anchor.start])
        after = "".join(parts[anchor.end : min(last, anchor.end + _NEAR_PARTS)])
        own = nearest_words(before, after) if before or after.strip() else ""
    if len(own) > 3 or anchor.place == "navigation":
        return own
    first = max(targets[index - 1][1].last_block + 1 if index else 0, anchor.first_block - CONTEXT_WORDS)
    last = targets[index + 1][1].first_block if index + 1 < len(targets) else len(texts)
    above, below = texts[first : anchor.first_block], texts[anchor.last_block + 1 : last][:CONTEXT_WORDS]
    return nearest_words(" ".join(above), " ".join([own, *below])) if above or below else own


def _head_links(page: HtmlPage, layout: Layout) -> Iterator[Link]:
    refresh = re.match(_REFRESH, page.meta("refresh"))
    redirect = refresh[refresh.lastindex or 0] if refresh else _script_redirect(page, layout)
    # An AMP page's original is the same content, and is followed as eagerly as this page was.
    for target in (redirect, ("amp" in page.attributes or "⚡" in page.attributes) and page.link("canonical")):
        if target and (url := page.resolve(target)) and url != normalise(page.url):
            yield Link(url, kind="refresh")
    if (pdf := page.meta("citation_pdf_url")) and (url := page.resolve(pdf)):
        yield Link(url, page.title, kind="frame")
    for relations, link in page.links:
        is_feed = "alternate" in relations and (link.get("type") or "").strip().lower().startswith(_FEED_TYPES)
        kind: LinkKind = "feed" if is_feed else "sitemap" if "sitemap" in relations else "page"
        if (kind != "page" or "next" in relations) and (url := page.resolve(link["href"] or "")):
            yield Link(url, one_line(link.get("title")), place="navigation", kind=kind)


def _script_redirect(page: HtmlPage, layout: Layout) -> str | None:
    """Where a page goes that is next to nothing but a short script."""
    if len(layout.texts) > 10 or sum(map(len, layout.texts)) > _LONGEST_REDIRECT_TEXT:
        return None
    scripts = [*(script.text() for script in page.scripts), layout.nodes[0].attrs.sget("onload")]
    found = (re.search(_GOES_TO, script) for script in scripts if len(script) <= _LONGEST_SCRIPT // 2)
    return next((match[1].replace("\\/", "/") for match in found if match), None)


def _handlers(page: HtmlPage) -> Iterator[tuple[str, str]]:
    """The addresses that are written out in `onclick` or `javascript:`, each with its element's text."""
    for node in page.tree.css(':is([onclick], a[href^="javascript:" i])')[:_MOST_SCRIPTED]:
        href = node.attrs.get("href") or "#"
        script = f"{node.attrs.sget('onclick')};{href}"[:_LONGEST_SCRIPT].replace("\\/", "/")
        # Beside a true address, a handler only counts the click or opens a window for it.
        is_link = href.lower().startswith(("#", "javascript:")) and "nofollow" not in node.attrs.sget("rel").lower()
        if is_link and not _NOT_A_VISIT.search(_ADDRESS_IN_SCRIPT.sub("", script)):
            for found in _ADDRESS_IN_SCRIPT.finditer(script):
                yield found[1] or found[2], node.attrs.get("value") or first_text(node)


def _jump_menus(page: HtmlPage) -> Iterator[tuple[str, str]]:
    """The options that are addresses, and those of a GET form whose only field is one drop-down list."""
    for menu in page.tree.tags("select")[:_MOST_FORMS]:
        name, form = menu.attrs.get("name"), menu.parent
        while form is not None and form.tag != "form":
            form = form.parent
        fields = form.css("select, textarea, input:not([type=hidden], [type=submit], [type=image])") if form else []
        action = name and form and len(fields) == 1 and _submitted(page, form, name)
        for option in menu.css("option[value]")[:300]:
            if re.fullmatch(_ADDRESS, value := option.attrs.sget("value").strip()[:_LONGEST_SCRIPT]):
                yield value, option.text()
            elif value and action:
                yield action + urlencode({"": value}), option.text()


def search_template(page: HtmlPage) -> str | None:
    """The address of the site's own search, with `{searchTerms}` for the query."""
    for form in page.tree.tags("form")[:_MOST_FORMS]:
        # A form that wants anything else typed in, such as a comment or a password, does more than search.
        boxes = form.css(_TYPED_IN)
        if len(boxes) != 1 or boxes[0].tag != "input" or not (name := boxes[0].attrs.sget("name")):
            continue
        kind = boxes[0].attrs.sget("type").lower() or "text"
        labels = " ".join([kind, *map(form.attrs.sget, ("role", "class", "id", "action"))]).lower()
        is_search = name.lower() in _SEARCH_FIELDS or re.search(r"(?<![a-z])search", labels)
        if is_search and kind in ("search", "text") and (address := _submitted(page, form, name)):
            return address + "={searchTerms}"
    return None


def _submitted(page: HtmlPage, form: LexborNode, name: str) -> str | None:
    """The address that a GET form asks for, up to the name of its last field."""
    action = (form.attrs.get("method") or "get").lower() == "get" and page.resolve(form.attrs.get("action") or page.url)
    hidden = [(it.attrs.sget("name"), it.attrs.sget("value")) for it in form.css("input[type=hidden][name]")[:20]]
    return f"{action.partition('?')[0]}?{urlencode([*hidden, (name, '')])[:-1]}" if action else None


def route_links(page: HtmlPage, layout: Layout) -> Iterator[Link]:
    """An application's `#/name` and `#!/name` addresses, which are pages of their own only in a browser."""
    for anchor in [it for it in layout.anchors if "#/" in it.href or "#!/" in it.href]:
        path, _, route = anchor.href.strip().partition("#")
        address = f"{page.resolve(path or page.base)}#{quote(route, safe='!/?&=%:,+')}"
        if route.strip("!/") and len(address) <= MAX_ADDRESS_LENGTH and origin_of(address) == origin_of(page.url):
            yield Link(address, anchor.words, place=anchor.place, nofollow="nofollow" in anchor.rel)


def header_hreflangs(url: str, headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    return hreflangs(header_links(headers, "alternate"), Resolver(url))


def hreflangs(links: Iterable[Mapping[str, str | None]], resolve: Resolver) -> dict[str, str]:
    """By address. One that is given several languages picks one for each visitor, and is left out."""
    found: dict[str, dict[str, str]] = {}
    for link in links:
        href, code = link.get("href"), (link.get("hreflang") or "").strip().lower()
        if href and code not in ("", "x-default") and (url := resolve(href)):
            found.setdefault(url, {})[code.replace("_", "-").partition("-")[0]] = code
    return {url: next(iter(codes.values())) for url, codes in found.items() if len(codes) == 1}
