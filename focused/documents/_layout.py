"""One walk over a page's tree gives its blocks of text, the elements around them, and its anchors.

A *part* is a piece of text as the markup has it. A *block* is a paragraph, a heading, a list item, a table row or a
piece of code. A *region* is a block-level element that holds a block. All three are numbered in document order.
"""

import re
from dataclasses import dataclass
from itertools import accumulate
from operator import sub

from selectolax.lexbor import LexborNode

from focused.documents import _elements
from focused.documents._elements import CODE, DATA_TABLE, HEADING, LINK, LISTED, MUTED, ROW, Element, element_of
from focused.documents._limits import MAX_LINKS, MAX_NESTING
from focused.documents._model import LinkKind, Place, Unreadable
from focused.documents._strings import clean, first_text, one_line

# The walk does not enter these. Most are never text; `_read_leaf` takes from the others what they offer.
_LEAVES = frozenset({
    None, "-comment", "style", "template", "select", "datalist", "textarea", "noembed", "noframes", "title", "rt", "rp",
    "rtc", "svg", "video", "audio", "canvas", "input", "meta", "link", "source", "script", "img", "math", "area",
    "frame", "iframe", "embed", "param", "br",
})  # fmt: skip
_ADDRESSES = {"area": "href", "object": "data", "param": "value", "frame": "src", "iframe": "src", "embed": "src"}
_ONE_BLOCK = HEADING | CODE | ROW | MUTED  # Whatever is inside such an element, it starts no new block.
_ENDS_A_HEADING = ("p", "pre", "ul", "ol", "table")
_NOT_IN_A_DATA_TABLE = ":is(table, pre, h1, h2, h3, h4, h5, h6, blockquote, form, hr, td > div + div)"
_NOT_ONLY_COLOUR = re.compile('<(?!/|span|code)|user-select|hidden|display:.?none|l(?:nt?|inenos?|ine-numbers-rows)"')
_PERMALINK = re.compile("[\\s¶#§🔗⚓∞↩\u200b\ufe0e\ufe0f\ue000-\uf8ff]+|(?i:perma(?:nent )?link|anchor)")
_PERMALINK_SLOTS = ("a.headerlink", "a.anchor", "a.hash-link", "a.anchor-link", "a.header-anchor")
_NOT_THE_PAGE_S_BYLINE = re.compile("comment|related|sidebar|widget|footer|updated|modified|event|<aside|<nav")
_OPERATORS = {"msup": "^", "msub": "_", "msubsup": "_^", "mfrac": "/", "munder": "_", "mover": "^", "munderover": "_^"}
_SLOT_DEPTH, _LONGEST_DATA_CELL, _LONGEST_HEADING, _SHORTEST_ARTICLE, _MOST_MARKS = 4, 600, 150, 200, 60


@dataclass(slots=True)
class Anchor:
    href: str
    kind: LinkKind
    rel: str
    label: str  # Words that are not in the page's text: an image's alt text, a title.
    place: Place
    slot: str
    heading: str
    first_block: int
    last_block: int
    start: int  # The range of its parts.
    end: int
    words: str = ""


class Layout:
    """Blocks and regions are kept in parallel lists, for NumPy."""

    def __init__(self, body: LexborNode, with_sources: bool = False) -> None:
        self.parts: list[str] = []
        # If asked for, the node that each part comes from: a text, a table cell that it opens, or a <sup> or <sub>.
        self.sources: dict[int, LexborNode] | None = {} if with_sources else None
        self.anchors: list[Anchor] = []
        self.marks: list[tuple[int, str]] = []  # The rank and text of what is marked as the author or the date.
        self.texts: list[str] = []  # Each block's, on one line except for code.
        self.spans: list[tuple[int, int]] = []  # The range of its parts.
        self.linked: list[int] = []  # How many of its characters are in links.
        self.flags: list[int] = []
        self.regions: list[int] = []
        self.inlines: list[Element] = []  # The last element that was opened before it ended.
        # For each region, the body first. Its blocks range from its start to its end.
        self.nodes, self.elements = [body], [_elements.describe("body")]
        self.parents, self.starts, self.ends = [0], [0], [0]
        # The open elements, each with the flags and region outside it, and the parts and anchors before it.
        self._stack: list[tuple[LexborNode, Element, int, int, int, int]] = []
        # Ranges of blocks and of anchors, inner ones first, and what marks each as navigation.
        self._navigation: list[tuple[int, int, int, int, str]] = []
        self._flags = self._region = self._start = self._linked = 0
        self._heading, self._latest = "", self.elements[0]
        self._walk(body.first_child)
        self.in_navigation = self._find_navigation()
        self.outside_navigation = [block for block, inside in enumerate(self.in_navigation) if not inside]
        # A page without a template has no clutter but what its tags declare.
        self.has_template = any(element.is_template for element in self.elements)

    def text_of(self, blocks: list[int]) -> str:
        return "\n".join(map(self.texts.__getitem__, blocks))

    def _walk(self, node: LexborNode | None) -> None:
        parts, sources, stack = self.parts, self.sources, self._stack
        while node is not None or stack:
            if node is None:
                node = self._leave()
            elif (text := node.text_content) is not None:
                # Most text nodes are only the indentation of the markup.
                if len(parts) > self._start or self._flags & CODE or not text.isspace():
                    if sources is not None:
                        sources[len(parts)] = node
                    parts.append(text)
                    if self._flags & LINK:
                        self._linked += len(text.strip())
            elif (tag := node.tag) in _LEAVES or tag is None:
                self._read_leaf(tag, node)
            else:
                node = self._enter(tag, node)
                continue
            node = node.next
        self._end_block()
        self.ends[0] = len(self.texts)

    def _enter(self, tag: str, node: LexborNode) -> LexborNode | None:
        """Returns the first child to walk."""
        attributes, flags, parts = node.attributes, self._flags, self.parts
        element = element_of(tag, attributes) if attributes else _elements.describe(tag)
        treatment, inside = element.treatment, flags & _ONE_BLOCK
        is_listing = tag == "code" and len(parts) == self._start and not inside and _is_listing(node)
        opens = is_listing or (treatment == "block" and (not inside or (inside == HEADING and tag in _ENDS_A_HEADING)))
        if opens and len(parts) > self._start:
            self._end_block()
        if len(self._stack) >= MAX_NESTING:
            raise Unreadable("nested too deeply", "html")
        self._stack.append((node, element, flags, self._region, len(parts), len(self.anchors)))
        self._latest = element
        if opens:
            self._flags = flags = flags & element.inherited & ~HEADING | element.flags | CODE * is_listing
            self.parents.append(self._region)
            self._region = len(self.nodes)
            self.nodes.append(node)
            self.elements.append(element)
            self.starts.append(len(self.texts))
            self.ends.append(0)
            # Highlighted code has an element for every word, and is read in one call.
            is_plain = flags & CODE and self.sources is None and not _NOT_ONLY_COLOUR.search(node.inner_html or "")
            if is_listing or is_plain:
                self._write(_listing(node) if is_listing else node.text(), node)
                return None
            if tag == "table" and _is_data_table(node):
                self._flags |= DATA_TABLE
            elif tag == "tr" and flags & DATA_TABLE:
                self._flags |= ROW
        elif treatment == "anchor" and (href := attributes.get("href")):
            slot = " ".join([outer[1].slot for outer in self._stack[-_SLOT_DEPTH:]])
            self._add_anchor(href, "page", attributes, attributes.get("aria-label"), slot)
            self._flags |= LINK
        elif treatment == "block":
            if flags & ROW and tag in ("td", "th"):
                self._write(" ", node)
            else:
                self._separate()
            self._flags = flags & element.inherited | element.flags & LISTED
        elif treatment == "control" and not (tag == "button" and _opens_a_section(node, flags)):
            self._flags |= MUTED
        elif treatment == "script":
            self._write("", node)  # The place of its sign.
        elif tag == "object":
            self._read_leaf(tag, node)
        return node.first_child

    def _leave(self) -> LexborNode:
        node, element, outer_flags, outer_region, first, first_anchor = self._stack[-1]
        parts, flags, region, start = self.parts, self._flags, self._region, self._start
        if element.mark:
            self._note_mark(element.mark)
        if region != outer_region:
            if len(parts) > start:
                self._end_block()
            first_block, end = self.starts[region], len(self.texts)
            self.ends[region], self._region = end, outer_region
            if end == first_block:
                del self.nodes[-1], self.elements[-1], self.parents[-1], self.starts[-1], self.ends[-1]
            if element.navigation and not flags & element.excuses:
                self._navigation.append((first_block, end, first_anchor, len(self.anchors), element.navigation))
        elif element.treatment == "anchor" and flags & LINK and first_anchor < len(self.anchors):
            self._end_anchor(self.anchors[first_anchor], element, first)
        elif element.treatment == "block":
            self._separate()
        elif element.treatment == "control" and flags & MUTED:
            self._label_link(muted := "".join(parts[first : first + 20]))
            parts[first:] = [" "] if " " in muted and first > start and not flags & CODE else []
            while self.sources and next(reversed(self.sources)) >= first:
                self.sources.popitem()
        elif element.treatment == "script" and first > start:
            base, script = "".join(parts[max(start, first - 3) : first])[-1:], "".join(parts[first : first + 20])
            parts[first], closing = _script_signs(element.tag, base, script.strip())
            self._write(closing, node)
        self._flags = outer_flags
        return self._stack.pop()[0]

    def _read_leaf(self, tag: str | None, node: LexborNode) -> None:
        if tag == "br" and self._flags & _ONE_BLOCK:
            self.parts.append("\n")
        elif tag == "br" and len(self.parts) > self._start:
            self._end_block()
        elif tag == "img" and self._flags & LINK:
            self._label_link(node.attrs.sget("alt"))
        elif tag == "math" or (tag == "script" and node.attrs.sget("type").startswith("math/tex")):
            self._write(_formula(node), node)
        elif tag in _ADDRESSES:
            attributes = node.attributes
            href = attributes.get("data-src") or attributes.get(_ADDRESSES[tag])  # The first is a lazy frame's.
            if href and (tag != "param" or attributes.get("name") in ("src", "url")):
                self._add_anchor(href, "page" if tag == "area" else "frame", attributes, attributes.get("alt"), "")

    def _write(self, text: str, source: LexborNode) -> None:
        if self.sources is not None:
            self.sources[len(self.parts)] = source
        self.parts.append(text)

    def _separate(self) -> None:
        if len(self.parts) > self._start and not self.parts[-1].endswith("\n"):
            self.parts.append("\n" if self._flags & CODE else " ")

    def _end_block(self) -> None:
        parts, flags = self.parts, self._flags
        text = "".join(parts[self._start :])
        if flags & CODE:
            text = clean(text).replace("\r", "").rstrip()
            text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
        elif "  " in (text := text.strip().replace("\n", " ")) or not text.isprintable():
            text = " ".join(text.split())
            text = text if text.isprintable() else " ".join(clean(text).split())
        if text:
            self.texts.append(text)
            self.spans.append((self._start, len(parts)))
            self.linked.append(self._linked if self._linked < len(text) else len(text))
            self.flags.append(flags)
            self.regions.append(self._region)
            self.inlines.append(self._latest)
            if flags & HEADING:
                self._heading = text[:_LONGEST_HEADING]
        parts.append("\n")
        self._start, self._linked = len(parts), 0

    def _add_anchor(self, href: str, kind: LinkKind, of: dict[str, str | None], label: str | None, slot: str) -> None:
        if len(self.anchors) >= MAX_LINKS:
            raise Unreadable("too many links", "html")
        block, part, rel = len(self.texts), len(self.parts), (of.get("rel") or "").lower()
        place: Place = "list" if self._flags & LISTED else "text"
        label = one_line(label or of.get("title"))
        self.anchors.append(Anchor(href, kind, rel, label, place, slot, self._heading, block, block, part, part))

    def _end_anchor(self, anchor: Anchor, element: Element, first: int) -> None:
        parts, start = self.parts, self._start
        anchor.words = words = one_line("".join(parts[first : first + 100]))
        if "#" in anchor.href and first >= start:
            is_named = self._flags & HEADING and first > start and element.slot in _PERMALINK_SLOTS
            if (is_named and " " not in words) or _PERMALINK.fullmatch(words):
                del parts[first:]
        anchor.end, anchor.last_block = len(parts), len(self.texts) - (first < len(parts) == start)
        if "author" in anchor.rel or ("/aut" in anchor.href and re.search("/aut(?:hors?|or|oren|eur)/", anchor.href)):
            self._note_mark(_elements.AUTHOR_MARK if "author" in anchor.rel else _elements.AUTHOR_LINK_MARK)

    def _label_link(self, words: str) -> None:
        if self._flags & LINK and words != (anchor := self.anchors[-1]).label:
            anchor.label = one_line(f"{anchor.label} {words}")

    def _note_mark(self, rank: int) -> None:
        """Of the element that ends, unless those around it are a comment, a sidebar or the like."""
        node, _, _, _, first, _ = self._stack[-1]
        around = " ".join([outer[1].words for outer in self._stack[:-5:-1]])
        is_own = not _NOT_THE_PAGE_S_BYLINE.search(around.partition("<article")[0])
        if is_own and (rank != _elements.NAME_MARK or "author" in around) and len(self.marks) < _MOST_MARKS:
            stated = node.attrs.get("datetime") or (node.tag == "abbr" and node.attrs.get("title"))
            self.marks.append((rank, (stated or " ".join(self.parts[first : first + 30]))[:1000]))

    def _find_navigation(self) -> list[bool]:
        """Whether each block is in the site's navigation. Anchors that are get that as their place."""
        found, marked = [False] * len(self.texts), (len(self.texts), len(self.anchors))
        prose = [0, *accumulate(map(sub, map(len, self.texts), self.linked))] if self._navigation else []
        for start, end, first_anchor, end_anchor, reason in reversed(self._navigation):
            # A wrapper called "with-sidebar", or a header never closed, holds the page itself.
            most = max((0.5 if reason == "name" else 0.95) * prose[-1], _SHORTEST_ARTICLE)
            is_long = reason == "name" and end - start > max(0.8 * len(found), 20)
            if prose[end] - prose[start] <= most and not is_long and (start < marked[0] or first_anchor < marked[1]):
                marked, found[start:end] = (start, first_anchor), [True] * (end - start)
                for anchor in self.anchors[first_anchor:end_anchor]:
                    anchor.place = "navigation"
        return found


def _opens_a_section(button: LexborNode, flags: int) -> bool:
    """The button of an accordion holds a heading or a question."""
    is_title = flags & HEADING or (button.parent is not None and button.parent.tag == "dt")
    return bool(is_title) or ("aria-expanded" in button.attrs and first_text(button).endswith("?"))


def _is_data_table(table: LexborNode) -> bool:
    """Other tables only position the parts of a page."""
    if any(child.css_first(_NOT_IN_A_DATA_TABLE) for child in table.iter()):
        return False
    are_short = (len(cell.text()) <= _LONGEST_DATA_CELL for cell in table.css("td"))
    return bool(table.css_first("th") or (table.css_first("td + td") and all(are_short)))


def _is_listing(code: LexborNode) -> bool:
    """Older manuals write a listing as a paragraph that is all one <code>, with <br> between its lines."""
    is_alone = code.next is None or (code.next.next is None and code.next.is_empty_text_node)
    return is_alone and any(child.tag == "br" for child in code.iter())


def _listing(code: LexborNode) -> str:
    pieces = ("\0" if node.tag == "br" else node.text_content or "" for node in code.traverse(include_text=True))
    return re.sub(" ?\0 ?", "\n", re.sub("[ \t\n]+", " ", "".join(pieces))).strip(" ")


def _script_signs(tag: str, base: str, script: str) -> tuple[str, str]:
    """What to write around the text of a <sup> or <sub>, lest 10^6 become 106. Ordinals and H2O need nothing."""
    if not script or not base.strip() or tag == "sub":
        return "_" * (base.isdigit() and script[:1].isdigit()), ""
    if script[0] + script[-1] == "()" and base.isalnum() and any(sign in script for sign in "+−*/"):
        return "^", ""
    is_word = script.isalpha() and (len(script) > 1 or script in "aeoº")
    if is_word or not (script[0].isalnum() or script[0] in "+-−–"):
        return "", ""
    return ("^", "") if _grouped(script) == script else ("^(", ")")


def _formula(math: LexborNode) -> str:
    """Its TeX source if the page gives one, or else its MathML on one line."""
    source = math.css_first('annotation[encoding*="tex" i]')
    return (source.text() if source else math.attributes.get("alttext")) or _linear(math, 0)


def _linear(node: LexborNode, depth: int) -> str:
    inner = [child for child in node.iter() if child.is_element_node and "annotation" not in (child.tag or "")]
    if not inner or depth > 30:
        return node.text().strip()
    terms = [_linear(child, depth + 1) for child in inner]
    if signs := _OPERATORS.get(node.tag or ""):
        return "".join(sign + _grouped(term) for sign, term in zip(["", *signs], terms, strict=False))
    if node.tag == "mroot":
        return f"{_grouped(terms[0])}^(1/{_grouped(terms[-1])})"
    text = {"mtr": ", ", "mtable": "; "}.get(node.tag or "", "").join(terms)
    return f"√{_grouped(text)}" if node.tag == "msqrt" else text


def _grouped(term: str) -> str:
    return term if len(term) == 1 or term.lstrip("+-−–").replace(".", "").replace(",", "").isalnum() else f"({term})"
