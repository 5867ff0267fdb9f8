"""One walk over a page's tree gives its blocks of text, the elements around them, and its anchors.

A *block* is a paragraph, a heading, a list item, a table row or a piece of code. A *region* is a block-level element
that holds at least one block. Both are numbered in document order, and kept in parallel lists for NumPy.
"""

import re
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter, sub

from selectolax.lexbor import LexborNode

from focused.documents._elements import (
    ANCHOR,
    ARTICLE,
    ASIDE,
    AUTHOR_LINK_MARK,
    AUTHOR_MARK,
    BLOCK,
    BY_NAME,
    BY_TAG,
    CODE,
    CONTROL,
    DATA_TABLE,
    ELEMENTS,
    H1,
    HEADING,
    LINK,
    LISTED,
    MAIN,
    MUTED,
    NAME_MARK,
    ONE_BLOCK,
    OUTSIDE_CONTENT,
    QUOTE,
    ROW,
    SCRIPT,
    Element,
)
from focused.documents._formulas import formula, script_signs
from focused.documents._limits import MAX_LINKS, MAX_NESTING
from focused.documents._model import LinkKind, Place, Unreadable
from focused.documents._strings import clean, first_text, one_line

# The walk does not enter these. Most are never text; `Layout.read_leaf` takes from the others what they offer.
_LEAVES = frozenset({
    None, "-comment", "style", "template", "select", "datalist", "textarea", "noembed", "noframes", "title", "rt", "rp",
    "rtc", "svg", "video", "audio", "canvas", "input", "meta", "link", "source", "script", "img", "math", "area",
    "frame", "iframe", "embed", "param", "br",
})  # fmt: skip
_ADDRESS_ATTRIBUTES = {
    "area": "href",
    "object": "data",
    "param": "value",
    "frame": "src",
    "iframe": "src",
    "embed": "src",
}
_ENDS_A_HEADING = frozenset({"p", "pre", "ul", "ol", "table"})
_NOT_IN_A_DATA_TABLE = ":is(table, pre, h1, h2, h3, h4, h5, h6, blockquote, form, hr, td > div + div)"
_MORE_THAN_COLOURS = re.compile(
    '<(?!/|span|code)|user-select|hidden|display:.?none|\\bl(?:nt?|inenos?|ine-numbers-rows)"'
)
_PERMALINK = re.compile("[\\s¶#§🔗⚓∞↩\u200b\ufe0e\ufe0f\ue000-\uf8ff]+|(?i:perma(?:nent )?link|anchor)")
_PERMALINK_SLOTS = frozenset(f"a.{it}" for it in ("headerlink", "anchor", "hash-link", "anchor-link", "header-anchor"))
_AUTHOR_ADDRESS = re.compile("/aut(?:hors?|or|oren|eur)/")
_NOT_THE_PAGE_S_BYLINE = re.compile("comment|related|sidebar|widget|footer|updated|modified|event|<aside|<nav")
_EXCUSES = {BY_NAME: 0, BY_TAG: QUOTE, OUTSIDE_CONTENT: ARTICLE | MAIN}
"""A quotation's footer is no navigation, nor is an article's header."""
_SLOT_DEPTH = 4
_LONGEST_DATA_CELL, _LONGEST_ANCHOR, _LONGEST_HEADING, _SHORTEST_ARTICLE, _MOST_MARKS = 600, 300, 150, 200, 60
_BODY = ELEMENTS["body", None, None, None, None, None, None, False]
_is_named, _flags = attrgetter("is_named"), attrgetter("flags")

_Open = tuple[LexborNode, Element, int, int, int, int, int]
"""An element that the walk is in, the flags and region outside it, and the parts, blocks and anchors before it."""


@dataclass(slots=True)
class Anchor:
    href: str
    kind: LinkKind
    rel: str
    label: str
    """Words that are not in the page's text: an image's alt text, a title."""
    place: Place
    slot: str
    heading: str
    first_block: int
    start: int
    """Its first part."""
    last_block: int = 0
    end: int = 0
    words: str = ""


@dataclass(slots=True)
class Layout:
    parts: list[str] = field(default_factory=list)
    """The pieces of text as the markup has them."""
    sources: dict[int, LexborNode] | None = None
    """If asked for, the node that each part comes from: a text, a table cell that it opens, or a <sup> or <sub>."""
    anchors: list[Anchor] = field(default_factory=list)
    marks: list[tuple[int, str]] = field(default_factory=list)
    """The rank and text of each element that is marked as the author or the date."""
    heading: str = ""
    """The last so far."""

    # For each block.
    texts: list[str] = field(default_factory=list)
    """One line, except for code."""
    spans: list[tuple[int, int]] = field(default_factory=list)
    """The range of its parts."""
    linked: list[int] = field(default_factory=list)
    """How many of its characters are in links."""
    flags: list[int] = field(default_factory=list)
    regions: list[int] = field(default_factory=list)
    inlines: list[Element] = field(default_factory=list)
    """The last element that was opened before it ended."""
    in_navigation: list[bool] = field(default_factory=list)

    # For each region, the body first.
    nodes: list[LexborNode] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)

    def has_template(self) -> bool:
        """A page without one has no clutter but what its tags declare."""
        return any(map(_is_named, self.elements)) or any(flags & ASIDE for flags in set(map(_flags, self.elements)))

    def outside_navigation(self) -> list[int]:
        return [block for block, is_navigation in enumerate(self.in_navigation) if not is_navigation]

    def text_of(self, blocks: list[int]) -> str:
        return "\n".join(map(self.texts.__getitem__, blocks))

    def end_block(self, start: int, region: int, flags: int, linked: int, inline: Element) -> int:
        """Makes a block of the parts from `start` on, and returns where the next one starts."""
        parts = self.parts
        text = "".join(parts[start:])
        if flags & CODE:
            text = clean(text).replace("\r", "").rstrip()
            text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
        elif "  " in (text := text.strip()) or not text.isprintable():
            text = " ".join(text.split())
            text = text if text.isprintable() else " ".join(clean(text).split())
        if text:
            self.texts.append(text)
            self.spans.append((start, len(parts)))
            self.linked.append(linked if linked < len(text) else len(text))
            self.flags.append(flags)
            self.regions.append(region)
            self.inlines.append(inline)
            if flags & HEADING:
                self.heading = text[:_LONGEST_HEADING]
        parts.append("\n")
        return len(parts)

    def write(self, text: str, source: LexborNode) -> None:
        if self.sources is not None:
            self.sources[len(self.parts)] = source
        self.parts.append(text)

    def add_anchor(
        self, href: str, kind: LinkKind, rel: str | None, label: str | None, flags: int, slot: str
    ) -> Anchor:
        if len(self.anchors) >= MAX_LINKS:
            raise Unreadable("too many links", "html")
        block, part = len(self.texts), len(self.parts)
        place: Place = "list" if flags & LISTED else "text"
        label = one_line(label) if label else ""
        anchor = Anchor(href, kind, rel or "", label, place, slot, self.heading, block, part, block, part)
        self.anchors.append(anchor)
        return anchor

    def read_leaf(self, tag: str | None, node: LexborNode, flags: int) -> None:
        if tag == "img":
            if flags & LINK and (alt := node.attrs.get("alt")):
                self.label_link(alt)
        elif tag == "math":
            self.write(formula(node), node)
        elif tag == "script":
            if (node.attrs.get("type") or "").startswith("math/tex"):
                self.write(node.text(), node)
        elif tag in _ADDRESS_ATTRIBUTES:
            attributes = node.attributes
            # A frame that loads lazily has its address in `data-src`.
            href = attributes.get("data-src") or attributes.get(_ADDRESS_ATTRIBUTES[tag])
            if href and (tag != "param" or attributes.get("name") in ("src", "url")):
                label = attributes.get("alt") or attributes.get("title")
                self.add_anchor(href, "page" if tag == "area" else "frame", attributes.get("rel"), label, flags, "")

    def label_link(self, words: str) -> None:
        anchor = self.anchors[-1]
        anchor.label = one_line(f"{anchor.label} {words}" if words != anchor.label else words)

    def note_mark(self, rank: int, node: LexborNode, first_part: int, outer: list[_Open]) -> None:
        around = [entry[1] for entry in outer[:-5:-1]]
        if rank == NAME_MARK and not any("author" in element.words for element in around):
            return
        for element in around:
            if element.tag == "article":
                break
            if _NOT_THE_PAGE_S_BYLINE.search(element.words):
                return
        if len(self.marks) < _MOST_MARKS:
            text = node.attrs.get("datetime") or " ".join(self.parts[first_part : first_part + 30])
            self.marks.append((rank, text[:1000]))


def lay_out(body: LexborNode, *, with_sources: bool = False) -> Layout:
    """Every node of every page passes through this loop, so its state is in local variables and it calls little."""
    layout = Layout(
        sources={} if with_sources else None, nodes=[body], elements=[_BODY], parents=[0], starts=[0], ends=[0]
    )
    parts, sources, texts, anchors = layout.parts, layout.sources, layout.texts, layout.anchors
    nodes, elements, parents, starts, ends = layout.nodes, layout.elements, layout.parents, layout.starts, layout.ends
    navigation: list[tuple[int, int, int, int, bool]] = []
    stack: list[_Open] = []
    flags = region = start = linked = 0
    latest, node = _BODY, body.first_child
    while True:
        if node is None:
            if not stack:
                break
            node, element, outer_flags, outer_region, first_part, first_block, first_anchor = stack[-1]
            if element.mark:
                layout.note_mark(element.mark, node, first_part, stack)
            if region != outer_region:
                if len(parts) > start:
                    start, linked = layout.end_block(start, region, flags, linked, latest), 0
                if len(texts) > first_block:
                    ends[region] = len(texts)
                else:
                    del nodes[-1], elements[-1], parents[-1], starts[-1], ends[-1]
                if element.navigation and not flags & _EXCUSES[element.navigation]:
                    by_name = element.navigation == BY_NAME
                    navigation.append((first_block, len(texts), first_anchor, len(anchors), by_name))
            elif element.treatment:
                _leave(layout, stack, flags, start)
            flags, region = outer_flags, outer_region
            del stack[-1]
        elif (text := node.text_content) is not None:
            # Most text nodes are only the indentation of the markup.
            if len(parts) > start or flags & CODE or not text.isspace():
                if sources is not None:
                    sources[len(parts)] = node
                parts.append(text)
                if flags & LINK:
                    linked += len(text.strip())
        elif (tag := node.tag) in _LEAVES or tag is None:
            if tag != "br":
                layout.read_leaf(tag, node, flags)
            elif flags & ONE_BLOCK:
                parts.append("\n")
            elif len(parts) > start:
                start, linked = layout.end_block(start, region, flags, linked, latest), 0
        else:
            if len(stack) >= MAX_NESTING:
                raise Unreadable("nested too deeply", "html")
            attributes = node.attributes
            get = attributes.get
            element = ELEMENTS[
                tag, get("class"), get("id"), get("role"), get("itemprop"), get("style"), get("aria-hidden"),
                "hidden" in attributes,
            ]  # fmt: skip
            treatment, child = element.treatment, node.first_child
            is_listing = tag == "code" and len(parts) == start and not flags & ONE_BLOCK and _is_listing(node)
            if is_listing or (
                treatment == BLOCK
                and (not flags & ONE_BLOCK or (flags & ONE_BLOCK == HEADING and tag in _ENDS_A_HEADING))
            ):
                if len(parts) > start:
                    start, linked = layout.end_block(start, region, flags, linked, latest), 0
                stack.append((node, element, flags, region, start, len(texts), len(anchors)))
                flags = flags & element.inherited & ~HEADING | element.flags
                parents.append(region)
                region = len(nodes)
                nodes.append(node)
                elements.append(element)
                starts.append(len(texts))
                ends.append(0)
                if is_listing or (
                    flags & CODE and sources is None and not _MORE_THAN_COLOURS.search(node.inner_html or "")
                ):
                    layout.write(_listing(node) if is_listing else node.text(), node)
                    flags, child = flags | CODE, None
                elif tag == "table" and _is_data_table(node):
                    flags |= DATA_TABLE
                elif tag == "tr" and flags & DATA_TABLE:
                    flags |= ROW
            else:
                stack.append((node, element, flags, region, len(parts), len(texts), len(anchors)))
                if treatment == ANCHOR and (href := get("href")):
                    slot = " ".join([outer[1].slot for outer in stack[-_SLOT_DEPTH:]])
                    layout.add_anchor(href, "page", get("rel"), get("aria-label") or get("title"), flags, slot)
                    flags |= LINK
                elif treatment or tag == "object":
                    flags = _enter(layout, node, element, flags, start)
            latest, node = element, child
            continue
        node = node.next
    layout.end_block(start, 0, 0, linked, latest)
    ends[0] = len(texts)
    _mark_navigation(layout, navigation)
    return layout


def _enter(layout: Layout, node: LexborNode, element: Element, flags: int, start: int) -> int:
    """Enters an element that opens no region, and returns the flags inside it."""
    if element.treatment == CONTROL:
        # A headline that is animated letter by letter is hidden from screen readers, which get a copy.
        is_animated = flags & H1 and "aria-hidden" in node.attrs
        is_shown = _opens_a_section(node, flags) if element.tag == "button" else is_animated
        return flags if is_shown else flags | MUTED
    if element.treatment == SCRIPT:
        layout.write("", node)
    elif element.treatment == BLOCK:
        if flags & ROW and element.tag in ("td", "th"):
            layout.write(" ", node)
        else:
            _separate(layout.parts, flags, start)
        return flags & element.inherited | element.flags & LISTED
    elif element.tag == "object":
        layout.read_leaf("object", node, flags)
    return flags


def _leave(layout: Layout, stack: list[_Open], flags: int, start: int) -> None:
    """Leaves an element that opened no region."""
    node, element, _, _, first, _, first_anchor = stack[-1]
    parts = layout.parts
    if element.treatment == ANCHOR:
        if flags & LINK and first_anchor < len(layout.anchors):
            anchor = layout.anchors[first_anchor]
            anchor.words = words = one_line("".join(parts[first : first + 100]), _LONGEST_ANCHOR)
            if "#" in anchor.href and first >= start and _is_permalink(words, element, flags, first > start):
                del parts[first:]
            anchor.end, anchor.last_block = len(parts), len(layout.texts) - (first < len(parts) == start)
            if "author" in anchor.rel or ("/aut" in anchor.href and _AUTHOR_ADDRESS.search(anchor.href)):
                layout.note_mark(AUTHOR_MARK if "author" in anchor.rel else AUTHOR_LINK_MARK, node, first, stack)
    elif element.treatment == BLOCK:
        _separate(parts, flags, start)
    elif element.treatment == CONTROL:
        if flags & MUTED:
            muted = "".join(parts[first : first + 20])
            if flags & LINK:
                layout.label_link(muted)
            parts[first:] = [" "] if " " in muted and first > start and not flags & CODE else []
            while layout.sources and next(reversed(layout.sources)) >= first:
                layout.sources.popitem()
    elif first > start:
        base, script = "".join(parts[max(start, first - 3) : first])[-1:], "".join(parts[first : first + 20]).strip()
        parts[first], closing = script_signs(element.tag, base, script)
        layout.write(closing, node)


def _opens_a_section(button: LexborNode, flags: int) -> bool:
    """The button of an accordion holds a heading or a question."""
    is_title = flags & HEADING or (button.parent is not None and button.parent.tag == "dt")
    return bool(is_title) or ("aria-expanded" in button.attrs and first_text(button).endswith("?"))


def _separate(parts: list[str], flags: int, start: int) -> None:
    if len(parts) > start and not parts[-1].endswith("\n"):
        parts.append("\n" if flags & CODE else " ")


def _is_permalink(words: str, element: Element, flags: int, follows_text: bool) -> bool:
    is_named = flags & HEADING and follows_text and element.slot in _PERMALINK_SLOTS and " " not in words
    return bool(is_named or _PERMALINK.fullmatch(words))


def _is_data_table(table: LexborNode) -> bool:
    """Other tables only position the parts of a page."""
    if any(child.css_first(_NOT_IN_A_DATA_TABLE) for child in table.iter()):
        return False
    if table.css_first("th"):
        return True
    return table.css_first("td + td") is not None and all(
        len(it.text()) <= _LONGEST_DATA_CELL for it in table.css("td")
    )


def _is_listing(code: LexborNode) -> bool:
    """Older manuals write a listing as a paragraph that is all one <code>, with <br> between its lines."""
    following = code.next
    is_alone = following is None or (following.next is None and following.is_empty_text_node)
    return is_alone and any(child.tag == "br" for child in code.iter())


def _listing(code: LexborNode) -> str:
    pieces = ("\0" if node.tag == "br" else node.text_content or "" for node in code.traverse(include_text=True))
    return "\n".join(line.strip(" ") for line in re.sub("[ \t\n]+", " ", "".join(pieces)).split("\0"))


def _mark_navigation(layout: Layout, regions: list[tuple[int, int, int, int, bool]]) -> None:
    """`regions` are ranges of blocks and of anchors, inner ones first, and whether only a name marks them."""
    layout.in_navigation = [False] * len(layout.texts)
    prose = [0, *accumulate(map(sub, map(len, layout.texts), layout.linked))] if regions else []
    marked = len(layout.texts), len(layout.anchors)
    for start, end, first_anchor, end_anchor, by_name in reversed(regions):
        own = prose[end] - prose[start]
        # A wrapper called "with-sidebar", or a header never closed, holds the page itself.
        is_wrapper = own > max((0.5 if by_name else 0.95) * prose[-1], _SHORTEST_ARTICLE)
        is_wrapper = is_wrapper or (by_name and end - start > max(0.8 * len(layout.texts), 20))
        if not is_wrapper and (start < marked[0] or first_anchor < marked[1]):
            marked = start, first_anchor
            layout.in_navigation[start:end] = [True] * (end - start)
            for anchor in layout.anchors[first_anchor:end_anchor]:
                anchor.place = "navigation"
