"""Blocks with their structure and styles. Only the Markdown export needs these, so the walk does not keep them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from focused.documents._elements import CODE, HEADING, ROW
from focused.documents._layout import Layout

_MARKS = {
    "b": "strong", "strong": "strong", "i": "em", "em": "em", "code": "code", "tt": "code", "kbd": "code",
    "samp": "code", "sub": "sub", "sup": "sup", "del": "del", "s": "del", "strike": "del",
}  # fmt: skip
_DEEPEST_STYLE = 20


class Style(NamedTuple):
    href: str | None = None
    marks: frozenset[str] = frozenset()
    """Some of strong, em, code, sub, sup and del."""


@dataclass(slots=True, eq=False)
class Region:
    element: LexborNode
    tag: str
    parent: "Region | None"


@dataclass(slots=True, eq=False)
class Block:
    kind: Literal["paragraph", "heading", "row", "code"]
    region: Region
    text: str
    cells: list[list[tuple[str, Style]]]
    """Its pieces of text. Only a row has more than one cell."""


def styled_blocks(layout: Layout, numbers: list[int]) -> list[Block]:
    """The layout must have its sources."""
    regions: list[Region] = []
    for node, element, parent in zip(layout.nodes, layout.elements, layout.parents, strict=True):
        regions.append(Region(node, element.tag, regions[parent] if regions else None))
    blocks = []
    for number in numbers:
        flags, cells = layout.flags[number], _cells(layout, number)
        block = Block("paragraph", regions[layout.regions[number]], layout.texts[number], cells)
        block.kind = "code" if flags & CODE else "row" if flags & ROW else "heading" if flags & HEADING else "paragraph"
        blocks.append(block)
    return blocks


def _cells(layout: Layout, block: int) -> list[list[tuple[str, Style]]]:
    cells: list[list[tuple[str, Style]]] = [[]]
    for part in range(*layout.spans[block]):
        source = (layout.sources or {}).get(part)
        if source is not None and source.tag in ("td", "th"):
            cells.append([])
        elif source is None or source.tag not in ("sup", "sub"):
            cells[-1].append((layout.parts[part], _style(source)))
    return cells[1:] or cells


def _style(node: LexborNode | None) -> Style:
    href, marks = None, set()
    for _ in range(_DEEPEST_STYLE):
        if node is None:
            break
        if node.tag == "a":
            href = href or node.attrs.get("href")
        elif node.tag in _MARKS:
            marks.add(_MARKS[node.tag])
        node = node.parent
    return Style(href, frozenset(marks))
