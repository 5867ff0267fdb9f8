"""What the model knows of a page as a whole, to tell its type."""

import re
from collections import defaultdict

import numpy as np

from focused.documents._elements import CODE, HEADING
from focused.documents._facets import has_other_days
from focused.documents._features import Floats
from focused.documents._layout import Layout
from focused.documents._links import Targets
from focused.documents._page import HtmlPage
from focused.documents._structured import Item

_TAG_ADDRESS = re.compile(r"/(?:tags?|categor(?:y|ies)|authors?)(?:/[^/]*|/.*/page/\d+|\.html?)?/?$")
_ARCHIVE_ADDRESS = re.compile(
    r"/(?:archives?|topics)(?:/?|\.html?)$|/series/|/page/?\d+/?$|/index\d+\.html$"
    r"|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$|[?&](?:tag|cat|category|author|paged?|s|q)="
)
_WORD = re.compile("[a-z]{2,20}")
_LONGEST_LEAD_IN = 30


def page_words(page: HtmlPage, items: list[Item]) -> str:
    """Those of its address, of the types that it declares, and of its body's classes."""
    declared = " ".join([page.metadata.stated("og:type"), *(str(item.get("@type"))[:50] for item in items)])
    classes = page.tree.body and page.tree.body.attrs.get("class")
    sources = {"/": _path(page.url), "@": declared, ".": classes or ""}
    words = (sign + word for sign, text in sources.items() for word in _WORD.findall(text[:300].lower()))
    return " ".join(dict.fromkeys(words))


def page_features(url: str, layout: Layout, targets: Targets, content: list[int], headline: int | None) -> Floats:
    """A list consists of entries, each perhaps with a teaser. A document has prose of its own."""
    entries, path = _entries(url, layout, targets), _path(url)
    texts, linked, flags = layout.texts, layout.linked, layout.flags
    size = links = prose = longest = run = longest_run = lead = headings = linked_headings = code = 0
    in_lead = True
    for block in sorted(entries.keys() | content):
        length, in_links = len(texts[block]), linked[block]
        size += length
        links += in_links
        if flags[block] & HEADING:
            headings += 1
            linked_headings += 2 * in_links > length
        if block in entries:
            run, in_lead = 0, False
        elif flags[block] & CODE:
            code += 1
        elif (own := length - in_links) > 60:
            prose, run, lead = prose + own, run + own, lead + own * in_lead
            longest, longest_run = max(longest, own), max(longest_run, run)
    outside = layout.outside_navigation()
    all_size, all_links = sum([len(texts[it]) for it in outside]), sum([linked[it] for it in outside])
    titles, articles = sum(entries.values()), sum([element.tag == "article" for element in layout.elements])
    within = len(entries.keys() & content)
    heads = sum([flags[block] & HEADING for block in entries])
    amounts = [
        size, prose, longest, longest_run, lead, headings, linked_headings, code, len(content), all_size, len(entries),
        within, heads, articles, titles / (len(entries) + 1), prose / (len(entries) + 1), prose / (within + 1),
    ]  # fmt: skip
    shares = [
        links / (size + 1), prose / (size + 1), longest_run / (prose + 1), lead / (prose + 1), size / (all_size + 1),
        all_links / (all_size + 1), linked_headings / (headings + 1), titles / (all_size + 1),
    ]  # fmt: skip
    facts = [
        path == "/", _TAG_ADDRESS.search(path) is not None, _ARCHIVE_ADDRESS.search(path) is not None,
        has_other_days(url, [target for target, _ in targets]), headline is None, headline in entries,
        layout.has_template(),
    ]  # fmt: skip
    return np.concatenate([np.log1p(amounts), np.minimum(shares, 1), facts], dtype=np.float32)


def is_tag_page(url: str, layout: Layout, targets: Targets) -> bool:
    """Its address says so, and a heading leads to a post. It may show that post whole, and so read like it."""
    return bool(_TAG_ADDRESS.search(_path(url))) and any(
        layout.flags[block] & HEADING for block in _entries(url, layout, targets)
    )


def _entries(url: str, layout: Layout, targets: Targets) -> dict[int, int]:
    """Each block that a link within the site starts, with its weight, in the slot that weighs most."""
    site = url[url.find("//") : url.find("/", 8) + 1].replace("//www.", "//")
    count = len(layout.texts)
    slots: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for target, anchor in targets:
        # A link to the page itself, to a folder above it or to a fragment is a title, a breadcrumb or a permalink.
        if anchor.place != "navigation" and "#" not in anchor.href and anchor.kind == "page":
            is_near = target.replace("//www.", "//", 1).find(site, 0, len(site) + 6) > 0 and not url.startswith(target)
            # A link with only a label may cover the card that it ends.
            block = anchor.first_block if anchor.words else anchor.first_block - 1 if anchor.label else -1
            if is_near and 0 <= block < count and anchor.words[:3] in layout.texts[block][:_LONGEST_LEAD_IN]:
                is_heading = layout.flags[block] & HEADING
                slots[anchor.slot][block] = len(anchor.words or anchor.label) * (3 if is_heading else 1)
    return max(slots.values(), key=lambda sizes: sum(sizes.values()), default={})


def _path(url: str) -> str:
    """With the query, and without a file name such as `index.html`."""
    path = "/" + url.partition("://")[2].partition("/")[2]
    folder, _, name = path.rpartition("/")
    return f"{folder}/" if name.startswith("index.") and "?" not in name else path
