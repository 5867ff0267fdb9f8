"""Writes blocks as CommonMark with pipe tables. Everything that a page says is escaped, so it stays text."""

import re
from itertools import groupby
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from focused.documents._elements import CODE, HEADING, ROW
from focused.documents._layout import Layout
from focused.documents._page import HtmlPage
from focused.documents._strings import clean

_Piece = tuple[str, str | None, frozenset[str]]  # Text, the address that it links to, and its marks.
_SPECIAL = re.compile(r"[\\`*_\[\]<>~$|]|&(?=#?\w*(?:;|$))")
_SPECIAL_START = re.compile(r"^([ \t]*(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#+=-]|:-)))", re.M)
_ESCAPE = r"\\\g<0>"
_MARKS = {
    "b": "**", "strong": "**", "i": "*", "em": "*", "code": "code", "tt": "code", "kbd": "code", "samp": "code",
    "sub": "sub", "sup": "sup", "del": "del", "s": "del", "strike": "del",
}  # fmt: skip
_DEEPEST_NESTING = 8  # Renderers stop at a depth of 20, and a list with its item counts as two.
_DEEPEST_STYLE = _WIDEST_SPAN = 20


def titled(markdown: str, title: str) -> str:
    """With the title as its first heading, unless it is that already."""
    first = re.sub(r"\]\(http\S*?\)|</?(?:sub|sup|del)>", "", markdown.partition("\n")[0])
    if not title.strip() or (first.startswith("#") and re.findall(r"[^\W_]+", first) == re.findall(r"[^\W_]+", title)):
        return markdown
    return f"{_heading(_SPECIAL.sub(_ESCAPE, ' '.join(title.split())), 1)}\n\n{markdown}"


def paragraphs(text: str) -> str:
    """Plain text with a paragraph for each line."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return _SPECIAL_START.sub(r"\1\\", _SPECIAL.sub(_ESCAPE, "\n\n".join(lines)))


def blocks_of(text: str, layout: Layout) -> list[int]:
    """The blocks that the text was made of, or none if it was not made of them.

    A heading also stands in the table of contents above it, so the lines are matched backwards from the text's end.
    """
    wanted = text.split("\n")
    lines = [(line, block) for block, own in enumerate(layout.texts) for line in own.split("\n")]
    places, end = iter(range(len(lines))), 0
    for line in wanted:
        if (end := next((place for place in places if lines[place][0] == line), -1)) < 0:
            return []
    places = iter(range(end, -1, -1))
    found = [next(lines[place][1] for place in places if lines[place][0] == line) for line in reversed(wanted)]
    return list(dict.fromkeys(reversed(found))) if text else []


def render(page: HtmlPage, layout: Layout, blocks: list[int]) -> str:
    """The layout must have its sources."""
    lines, indents, numbers = list[str](), dict[int, str](), dict[int, int]()
    tables = [layout.parents[layout.regions[it]] if layout.flags[it] & ROW else -1 - it for it in blocks]
    for _, group in groupby(zip(tables, blocks, strict=True), lambda pair: pair[0]):
        rows = [block for _, block in group]
        containers, region = list[int](), layout.regions[rows[0]]
        while region:
            containers += [region] * (layout.elements[region].tag in ("li", "blockquote"))
            region = layout.parents[region]
        containers = containers[::-1][:_DEEPEST_NESTING]
        markers = gap = "".join(indents.get(container, "") for container in containers)
        for container in [it for it in containers if it not in indents]:
            markers += (marker := _marker(layout, container, numbers))
            indents[container] = marker if marker == "> " else " " * len(marker)
        lines.append(gap.rstrip())
        text = _table(page, layout, rows) if layout.flags[rows[0]] & ROW else _block(page, layout, rows[0])
        for line in text.split("\n"):
            lines.append(markers + line if line else markers.rstrip())
            markers = "".join(map(indents.__getitem__, containers))
    return "\n".join(lines[1:])


def _marker(layout: Layout, container: int, numbers: dict[int, int]) -> str:
    """`numbers` holds the last number of each ordered list."""
    node, parent = layout.nodes[container], layout.parents[container]
    if node.tag == "blockquote" or layout.elements[parent].tag != "ol":
        return "- " if node.tag == "li" else "> "
    numbers[parent] = _number(node, "value", numbers.get(parent, _number(layout.nodes[parent], "start") - 1) + 1)
    return f"{numbers[parent]}. "


def _number(node: LexborNode, attribute: str, default: int = 1) -> int:
    return int(stated) if re.fullmatch("[0-9]{1,6}", stated := node.attrs.sget(attribute)) else default


def _block(page: HtmlPage, layout: Layout, block: int) -> str:
    text, region = layout.texts[block], layout.regions[block]
    node, wrapper = layout.nodes[region], layout.nodes[layout.parents[layout.parents[region]]]
    if layout.flags[block] & CODE:
        classes = " ".join(it.attrs.sget("class") for it in (node.css_first("code"), node, wrapper) if it)
        language = re.search(r"\b(?:lang|language|highlight)-(?!default|none)([a-zA-Z][\w+#-]{0,20})", classes, re.A)
        return f"{_fence(text, 3)}{language[1] if language else ''}\n{text}\n{_fence(text, 3)}"
    text = _inline(_cells(page, layout, block)[0])
    is_heading = layout.flags[block] & HEADING
    return _heading(text, int(layout.elements[region].tag[1])) if is_heading else _SPECIAL_START.sub(r"\1\\", text)


def _heading(text: str, level: int) -> str:
    return "#" * level + " " + re.sub(r"(?<!\S)#+$", _ESCAPE, text)


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _table(page: HtmlPage, layout: Layout, blocks: list[int]) -> str:
    rows: list[list[str]] = []
    spanned: dict[int, int] = {}  # For each column, the first row that no cell from above reaches into.
    for number, block in enumerate(blocks):
        rows.append(row := list[str]())
        nodes = layout.nodes[layout.regions[block]].css("td, th")
        for pieces, node in zip(_cells(page, layout, block), nodes, strict=False):
            while len(row) < _WIDEST_SPAN and spanned.get(len(row), 0) > number:
                row.append("")
            width = max(min(_number(node, "colspan"), _WIDEST_SPAN), 1)
            spanned |= dict.fromkeys(range(len(row), len(row) + width), number + _number(node, "rowspan"))
            row += [_inline(pieces, in_table=True), *[""] * (width - 1)]
    # A renderer fills short rows, but cuts long ones to the width of the first.
    rows[0] += [""] * (max(map(len, rows)) - len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def _cells(page: HtmlPage, layout: Layout, block: int) -> list[list[_Piece]]:
    """Only a row has more than one."""
    cells: list[list[_Piece]] = [[]]
    for part in range(*layout.spans[block]):
        around = [(layout.sources or {}).get(part)]
        while around[-1] is not None and len(around) < _DEEPEST_STYLE:
            around.append(around[-1].parent)
        tags = [node and node.tag for node in around]
        if tags[0] in ("td", "th"):
            cells.append([])
        elif tags[0] not in ("sup", "sub") and (text := clean(layout.parts[part])):
            href = next((node.attrs.sget("href").strip() for node in around if node and node.tag == "a"), "")
            target, _, fragment = href.partition("#")
            # A heading's link within the page is its permalink, or leads back to the table of contents.
            address = page.resolve(target or page.base) if target or (href and ~layout.flags[block] & HEADING) else None
            marks = frozenset(_MARKS[tag] for tag in tags if tag in _MARKS)
            # Code takes no other marks, so that two code spans never touch.
            cells[-1].append((text, address and address + f"#{fragment}" * bool(fragment), marks & {"code"} or marks))
    return cells[1:] or cells


def _inline(pieces: list[_Piece], in_table: bool = False) -> str:
    parts: list[str] = []
    for address, group in groupby(pieces, lambda piece: piece[1]):
        runs = [(marks, "".join(it[0] for it in run)) for marks, run in groupby(group, lambda piece: piece[2])]
        texts = ["", *(text for _, text in runs), ""]
        text = "".join(_marked(*run, texts[n], texts[n + 2], in_table) for n, run in enumerate(runs))
        if address and text.strip():
            if parts and parts[-1].endswith("!"):
                parts[-1] = parts[-1][:-1] + "\\!"
            target = quote(address, safe="%/:?#@!$&'*+,;=~[]").replace("&", "&amp;" if ";" in address else "&")
            text = _wrapped(text, "[", f"]({target})")
        parts.append(text)
    return " ".join("".join(parts).split())


def _marked(marks: frozenset[str], text: str, before: str, after: str, in_table: bool) -> str:
    if not (words := text.strip()):
        return text
    if "code" in marks:
        fence, pad = _fence(text, 1), " " * ("`" in (words[0], words[-1]))
        return _wrapped(text.replace("|", "\\|") if in_table else text, fence + pad, pad + fence)
    part, stars = _SPECIAL.sub(_ESCAPE, text), "".join(marks & {"*", "**"})
    # Stars that touch a word may be shown as stars, so such emphasis is left out.
    ends = (before[-1:], text[0]), (after[:1], text[-1])
    if stars and all(not out.strip() or own.isspace() or (own.isalnum() and out in ".,;:!?()") for out, own in ends):
        part = _wrapped(part, stars, stars)
    for tag in sorted(marks - {"*", "**"}):
        part = _wrapped(part, f"<{tag}>", f"</{tag}>")
    return part


def _wrapped(text: str, opening: str, closing: str) -> str:
    """With the spaces at its ends left outside."""
    return " " * text[0].isspace() + opening + text.strip() + closing + " " * text[-1].isspace()
