"""What tells a page's type: its address, its prose, and its links to other pages of its site."""

import re
from collections import defaultdict
from math import log1p

from focused.documents._elements import CODE, HEADING
from focused.documents._layout import Layout
from focused.documents._links import Targets
from focused.documents._page import HtmlPage
from focused.documents._structured import Item

_TAG_ADDRESS = re.compile(r"/(?:tags?|categor(?:y|ies)|authors?)(?:/[^/]*|/.*/page/\d+|\.html?)?/?$")
_ARCHIVE_ADDRESS = re.compile(
    r"/(?:archives?|topics)(?:/?|\.html?)$|/series/|/page/?\d+/?$|/index\d+\.html$"
    r"|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$|[?&](?:tag|cat|category|author|paged?|s|q)="
)
_DATED_ADDRESS = re.compile(r"[/=]\d{4}(?:[-/]\d\d?){1,2}(?:\.\w{3,4})?/?(?:$|[?&])")
_WORD = re.compile("[a-z]{2,20}")
_LONGEST_LEAD_IN, _FEWEST_VARIANTS = 30, 3


def page_words(page: HtmlPage, items: list[Item]) -> str:
    """Those of its address, of the types that it declares, and of its body's classes."""
    declared = " ".join([page.meta("og:type"), *[str(item.get("@type"))[:50] for item in items]])
    sources = {"/": _path(page.url), "@": declared, ".": page.tree.body.attrs.sget("class") if page.tree.body else ""}
    return " ".join({sign + word: 0 for sign, text in sources.items() for word in _WORD.findall(text[:300].lower())})


def page_features(url: str, layout: Layout, targets: Targets, content: list[int], headline: int | None) -> list[float]:
    """A list consists of entries, each perhaps with a teaser. A document has prose of its own."""
    entries, path, outside = _entries(url, layout, targets), _path(url), layout.outside_navigation
    texts, linked, flags = layout.texts, layout.linked, layout.flags
    size = links = prose = longest = run = longest_run = lead = headings = linked_headings = code = heads = 0
    in_lead = True
    for block in sorted(entries.keys() | content):
        length, in_links = len(texts[block]), linked[block]
        size, links = size + length, links + in_links
        if flags[block] & HEADING:
            headings, heads = headings + 1, heads + (block in entries)
            linked_headings += 2 * in_links > length
        if block in entries:
            run, in_lead = 0, False
        elif flags[block] & CODE:
            code += 1
        elif (own := length - in_links) > 60:
            prose, run, lead = prose + own, run + own, lead + own * in_lead
            longest, longest_run = max(longest, own), max(longest_run, run)
    all_size, all_links = sum([len(texts[it]) for it in outside]), sum([linked[it] for it in outside])
    titles, articles = sum(entries.values()), sum([element.tag == "article" for element in layout.elements])
    within, is_filed = len(entries.keys() & content), _TAG_ADDRESS.search(path) is not None
    amounts = [
        size, prose, longest, longest_run, lead, headings, linked_headings, code, len(content), all_size, len(entries),
        within, heads, articles, titles / (len(entries) + 1), prose / (len(entries) + 1), prose / (within + 1),
    ]  # fmt: skip
    shares = [
        links / (size + 1), prose / (size + 1), longest_run / (prose + 1), lead / (prose + 1), size / (all_size + 1),
        all_links / (all_size + 1), linked_headings / (headings + 1), titles / (all_size + 1),
    ]  # fmt: skip
    facts = [
        path == "/", is_filed, is_filed and heads > 0, _ARCHIVE_ADDRESS.search(path) is not None,
        _has_other_days(url, targets), headline is None, headline in entries, layout.has_template,
    ]  # fmt: skip
    return [*map(log1p, amounts), *[min(share, 1) for share in shares], *facts]


def _entries(url: str, layout: Layout, targets: Targets) -> dict[int, int]:
    """Each block that a link within the site starts, with its weight, in the slot that weighs most."""
    host, slots = url[url.find("//") + 2 : url.find("/", 8) + 1], defaultdict[str, dict[int, int]](dict)
    site = tuple(f"{scheme}://{www}{host.removeprefix('www.')}" for scheme in ("http", "https") for www in ("", "www."))
    for target, anchor in targets:
        # A link to the page itself, to a folder above it or to a fragment is a title, a breadcrumb or a permalink.
        if anchor.place != "navigation" and target.startswith(site) and not url.startswith(target):
            # A link with only a label may cover the card that it ends.
            block = anchor.first_block if anchor.words else anchor.first_block - 1 if anchor.label else -1
            is_entry = "#" not in anchor.href and anchor.kind == "page" and 0 <= block < len(layout.texts)
            if is_entry and anchor.words[:3] in layout.texts[block][:_LONGEST_LEAD_IN]:
                weight = 3 if layout.flags[block] & HEADING else 1
                slots[anchor.slot][block] = weight * len(anchor.words or anchor.label)
    return max(slots.values(), key=lambda sizes: sum(sizes.values()), default={})


def _path(url: str) -> str:
    """With the query, and without a file name such as `index.html`."""
    folder, _, name = url[url.find("/", 8) :].rpartition("/")
    return f"{folder}/" if name.startswith("index.") and "?" not in name else f"{folder}/{name}"


def is_list_address(url: str) -> bool:
    """Whether it is named like a tag page or an archive. It may still be a document."""
    return any(pattern.search(_path(url)) for pattern in (_TAG_ADDRESS, _ARCHIVE_ADDRESS))


def is_faceted(url: str, targets: Targets) -> bool:
    """Whether it links to other days, or to several addresses that add a filter to its own or swap one."""
    own = url.partition("?")[0].rstrip("/").split("/")
    section, depth, variants = "/".join(own[:4]), len(own) - 3, 0
    # Near the top of a site only a query makes a variant.
    for target in {it for it, _ in targets if it.startswith(section) and (depth > 1 or "&" in it)} - {url}:
        if (other := target.partition("?")[0].rstrip("/").split("/")) == own:
            variants += "&" in target
        elif len(other) != len(own):
            variants += depth >= 2 and other[:-1] == own and "." not in other[-1]
        elif depth >= 3:  # As from /records/genre-jazz/label-a/ to /records/genre-folk/label-a/ or .../label-b/.
            same_key = "-" in own[-2] and "-" in own[-1] and own[-1].partition("-")[0] == other[-1].partition("-")[0]
            variants += other[-1] == own[-1] or same_key
    return variants >= _FEWEST_VARIANTS or _has_other_days(url, targets)


def _has_other_days(url: str, targets: Targets) -> bool:
    dated = _DATED_ADDRESS.search(url)
    return dated is not None and any(it != url and _DATED_ADDRESS.match(it, dated.start()) for it, _ in targets)
