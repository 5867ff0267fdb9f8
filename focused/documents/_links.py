"""An HTML page's links: its anchors with the words around them, those of its head, and those of scripts and forms."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote, urlencode

from selectolax.lexbor import LexborNode

from focused.documents._addresses import normalise, origin_of
from focused.documents._layout import Anchor, Layout
from focused.documents._limits import MAX_ADDRESS_LENGTH, MAX_LINKS
from focused.documents._model import Link, LinkKind, Unreadable
from focused.documents._page import HtmlPage
from focused.documents._strings import CONTEXT_CHARACTERS, CONTEXT_WORDS, clean, first_text, one_line

Targets = list[tuple[str, Anchor]]

_FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"})
_VIEWED_FILE = re.compile(r"(?:[?&#](?:file|url|src)=|#)([^&#=]+\.(?:pdf|docx|pptx|odt|epub)\b[^&#]*)", re.I)
_ADDRESS = r"""(?:(?:https?:/|\.{0,2})/[^\s'"<>\\]++|[\w/.-]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:\?[^\s'"<>\\]*+)?)"""
# A whole string, and no piece of a sum. It is where the script goes, or it looks like an address.
_GOES_TO = r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*['"]([^\s'"<>]+)['"](?!\s*\+)"""
_ADDRESS_IN_SCRIPT = re.compile(rf"""{_GOES_TO}|[(,]\s*['"]({_ADDRESS})['"]\s*[,)]""")
_NOT_A_VISIT = re.compile(r"track|push|\b(?:_?ga\w*|gtag|fetch|ajax|post|delete|confirm|submit|sendBeacon)\b", re.I)
_SEARCH_FIELDS = frozenset({"q", "s", "query", "search", "keywords", "keys", "searchword", "search_query", "wd"})
_NEAR_PARTS = 24
_MOST_SCRIPTED, _MOST_OPTIONS, _LONGEST_HANDLER = 500, 300, 2000
_LONGEST_REDIRECT_TEXT, _LONGEST_REDIRECT_SCRIPT = 300, 1000


def anchor_targets(page: HtmlPage, layout: Layout) -> Targets:
    """The anchors that lead to another page, each with its address."""
    elsewhere, resolve = page.base != page.url, page.resolve
    return [
        (_viewed_file(url, anchor.href) if anchor.kind == "frame" else url, anchor)
        for anchor in layout.anchors
        if (elsewhere or anchor.href[0] != "#") and (url := resolve(anchor.href))
    ]


def route_links(page: HtmlPage, layout: Layout) -> list[Link]:
    """An application's `#/name` and `#!/name` addresses, which are pages of their own only in a browser."""
    links = []
    for anchor in layout.anchors if "#/" in page.html or "#!/" in page.html else ():
        path, _, route = anchor.href.strip().partition("#")
        if route.lstrip("!").startswith("/") and route.strip("!/") and (url := page.resolve(path or page.base)):
            address = f"{url}#{quote(route, safe='!/?&=%:,+')}"
            if len(address) <= MAX_ADDRESS_LENGTH and origin_of(url) == origin_of(page.url):
                links.append(Link(address, anchor.words, place=anchor.place, nofollow="nofollow" in anchor.rel.lower()))
    return links


def _viewed_file(url: str, href: str) -> str:
    """The document that a viewer such as PDF.js is told to show. Any other address comes back as it is."""
    found = _VIEWED_FILE.search(href)
    return (found and normalise(unquote(found[1]), url)) or url


def page_links(page: HtmlPage, layout: Layout, targets: Targets) -> list[Link]:
    links, last = list(_head_links(page, layout)), max(len(targets) - 1, 1)
    for index, (url, anchor) in enumerate(targets):
        words = anchor.words
        if anchor.label and anchor.label not in words:
            words = f"{words} {anchor.label}".lstrip()
        context = _words_beside(layout, anchor)
        if len(context) <= 3 and anchor.place != "navigation":
            context = _words_in_other_blocks(layout, targets, index, context)
        nofollow = "nofollow" in anchor.rel.lower()
        fields = url, words, context, anchor.heading, anchor.place, index / last, anchor.kind, nofollow, None
        links.append(Link(*fields, anchor.slot))
    known = {link.url for link in links} | {page.url}
    for href, words in (*_handlers(page), *_jump_menus(page)):
        if (address := page.resolve(href)) and address not in known:
            known.add(address)
            links.append(Link(address, one_line(words), place="list", position=1.0))
    if len(links) > MAX_LINKS:
        raise Unreadable("too many links", "html")
    return links


def _words_beside(layout: Layout, anchor: Anchor) -> str:
    """Those in the link's own block."""
    spans, start, end = layout.spans, anchor.start, anchor.end
    if anchor.last_block >= len(spans):
        return ""
    first, last = spans[anchor.first_block][0], spans[anchor.last_block][1]
    if first >= start and last <= end:
        return ""
    before = "".join(layout.parts[max(first, start - _NEAR_PARTS) : start])
    return _nearest_words(before, "".join(layout.parts[end : min(last, end + _NEAR_PARTS)]))


def _words_in_other_blocks(layout: Layout, targets: Targets, index: int, own: str) -> str:
    """For a link that stands alone, the words above and below it that belong to no other link."""
    anchor, texts = targets[index][1], layout.texts
    first = max(targets[index - 1][1].last_block + 1 if index else 0, anchor.first_block - CONTEXT_WORDS)
    last = targets[index + 1][1].first_block if index + 1 < len(targets) else len(texts)
    before = texts[first : anchor.first_block]
    after = texts[anchor.last_block + 1 : min(last, anchor.last_block + 1 + CONTEXT_WORDS)]
    return _nearest_words(" ".join(before), " ".join([own, *after])) if before or after else own


def _nearest_words(before: str, after: str) -> str:
    before = " ".join(before[-4 * CONTEXT_CHARACTERS :].rsplit(None, CONTEXT_WORDS)[-CONTEXT_WORDS:])
    after = " ".join(after[: 4 * CONTEXT_CHARACTERS].split(None, CONTEXT_WORDS)[:CONTEXT_WORDS])
    words = f"{before[-CONTEXT_CHARACTERS:]} {after[:CONTEXT_CHARACTERS]}".strip()
    return words if words.isprintable() else clean(words)


def _head_links(page: HtmlPage, layout: Layout) -> Iterator[Link]:
    metadata = page.metadata
    # An AMP page's original is the same content, and is followed as eagerly as this page was.
    for target in (metadata.refresh() or _script_redirect(page, layout), metadata.is_amp() and metadata.canonical()):
        if target and (url := page.resolve(target)) and url != normalise(page.url):
            yield Link(url, kind="refresh")
    if (pdf := metadata.pdf()) and (url := page.resolve(pdf)):
        yield Link(url, metadata.title(), kind="frame")
    for relations, attributes in metadata.links:
        kind: LinkKind
        if "alternate" in relations and (attributes.get("type") or "").partition(";")[0].strip().lower() in _FEED_TYPES:
            kind = "feed"
        elif "sitemap" in relations:
            kind = "sitemap"
        elif "next" in relations:
            kind = "page"
        else:
            continue
        if url := page.resolve(attributes["href"] or ""):
            yield Link(url, one_line(attributes.get("title")), place="navigation", kind=kind)


def _script_redirect(page: HtmlPage, layout: Layout) -> str | None:
    """Where a page goes that is next to nothing but a short script."""
    if len(layout.texts) > 10 or sum(map(len, layout.texts)) > _LONGEST_REDIRECT_TEXT or "location" not in page.html:
        return None
    scripts = (node.attrs.get("onload") or node.text() for node in page.tree.css("script, body[onload]"))
    found = (re.search(_GOES_TO, script) for script in scripts if len(script) <= _LONGEST_REDIRECT_SCRIPT)
    return next((match[1].replace("\\/", "/") for match in found if match), None)


def _handlers(page: HtmlPage) -> Iterator[tuple[str, str]]:
    """The addresses that are written out in `onclick` or `javascript:`, each with its element's text."""
    if not any(mark in page.html for mark in ("onclick", "onClick", "ONCLICK", "avascript:", "avaScript:")):
        return
    for node in page.tree.css(':is([onclick], a[href^="javascript:" i])')[:_MOST_SCRIPTED]:
        attributes = node.attributes
        href = attributes.get("href") or "#"
        # Beside a true address, a handler only counts the click or opens a window for it.
        if href.lower().startswith(("#", "javascript:")) and "nofollow" not in (attributes.get("rel") or "").lower():
            script = f"{attributes.get('onclick') or ''};{href}"[:_LONGEST_HANDLER]
            if not _NOT_A_VISIT.search(_ADDRESS_IN_SCRIPT.sub("", script)):
                for found in _ADDRESS_IN_SCRIPT.finditer(script):
                    yield found[1] or found[2], attributes.get("value") or first_text(node)


def _jump_menus(page: HtmlPage) -> Iterator[tuple[str, str]]:
    """The options that are addresses, and those of a GET form whose only field is one drop-down list."""
    for menu in page.tree.tags("select")[:20]:
        name, form = menu.attrs.get("name"), _form_around(menu)
        fields = form.css("select, textarea, input:not([type=hidden], [type=submit], [type=image])") if form else []
        for option in menu.css("option[value]")[:_MOST_OPTIONS]:
            value = (option.attrs.get("value") or "").strip()[:_LONGEST_HANDLER]
            if re.fullmatch(_ADDRESS, value):
                yield value, option.text()
            elif value and name and form and len(fields) == 1 and (address := _submitted(page, form, name)):
                yield address + urlencode({"": value}), option.text()


def search_template(page: HtmlPage) -> str | None:
    """The address of the site's own search, with `{searchTerms}` for the query."""
    for form in page.tree.tags("form")[:20]:
        boxes = form.css("input[name]:is([type=search], [type=text], [type=password], [type=email], :not([type]))")
        name = boxes[0].attrs.get("name") or "" if len(boxes) == 1 else ""
        is_search = name and "search" in (form.attrs.get("role"), boxes[0].attrs.get("type"))
        if (is_search or name.lower() in _SEARCH_FIELDS) and (address := _submitted(page, form, name)):
            return address + "={searchTerms}"
    return None


def _form_around(node: LexborNode | None) -> LexborNode | None:
    while node is not None and node.tag != "form":
        node = node.parent
    return node


def _submitted(page: HtmlPage, form: LexborNode, name: str) -> str | None:
    """The address that a GET form asks for, up to the name of its last field."""
    action = page.resolve(form.attrs.get("action") or page.url)
    if action is None or (form.attrs.get("method") or "get").lower() != "get":
        return None
    hidden = [(it.attrs.sget("name"), it.attrs.sget("value")) for it in form.css("input[type=hidden][name]")[:20]]
    return f"{action.partition('?')[0]}?{urlencode([*hidden, (name, '')])[:-1]}"
