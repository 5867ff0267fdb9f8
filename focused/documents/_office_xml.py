"""Writes WordprocessingML, PresentationML and OpenDocument as HTML. Their element names hardly clash."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any, NamedTuple

Element = Any

# By local name. The HTML of any other element is its children's.
_TAGS = {
    "tbl": "table",
    "tr": "tr",
    "tc": "td",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "list-item": "li",
}
_CHARACTERS = {"br": "<br>", "cr": "<br>", "line-break": "<br>", "tab": "\t", "noBreakHyphen": "-"}
_LEFT_OUT = frozenset({
    "pPr", "rPr", "del", "moveFrom", "Fallback", "fld", "annotation", "tracked-changes", "note-citation", "desc",
    "binary-data", "rt", "ruby-text",
})  # fmt: skip
# The parts of a formula, by their own and their parent's name.
_FORMULAS = {("f", "num"): "{}/", ("f", "den"): "{}", ("rad", "e"): "√{}"}
_SCRIPTS = {"superscript": "sup", "super": "sup", "subscript": "sub", "sub": "sub"}
_DEFINITIONS = (
    ("style", "styleId"), ("style", "name"), ("list-style", "name"), ("num", "numId"), ("abstractNum", "abstractNumId")
)  # fmt: skip
_OFF = ("0", "false", "off")
_LIST_LEVELS = 9


def attribute(element: Element | None, name: str) -> str:
    """By its local name. Of two with that name, the one with a namespace wins."""
    found = sorted(item for item in (() if element is None else element.items()) if item[0].rpartition("}")[2] == name)
    return str(found[-1][1]) if found else ""


def _number(text: str, otherwise: int = 0) -> int:
    found = re.match("-?[0-9]{1,9}", text)
    return int(found[0]) if found else otherwise


def _link(href: str) -> tuple[str, str]:
    """HTML ignores an end tag's attributes. Here they show where a link that was split in two goes on."""
    return f'<a href="{escape(href)}">', f'</a href="{escape(href)}">'


def _field_link(instruction: str) -> tuple[str, str]:
    found = re.search(r'HYPERLINK\s+(?:"([^"]+)"|([^\s"\\]+))', instruction)
    return _link(found[1] or found[2]) if found else ("", "")


class _Item(NamedTuple):
    """Word and PowerPoint have no element for a list, only paragraphs that are its items."""

    level: int
    number: int | None


class OfficeXml:
    """`definitions` are the parts that hold styles and numberings, and `links` the targets of links by their ids."""

    def __init__(self, links: dict[str, str], definitions: Iterable[Element] = ()) -> None:
        self._links = links
        self._defined = {
            (kind, attribute(element, key)): element
            for root in definitions
            for kind, key in _DEFINITIONS
            for element in root.iter(f"{{*}}{kind}")
            if attribute(element, key)
        }
        self._counters: dict[object, dict[int, int]] = {}
        self._fields: list[str] = []
        """The instructions of the fields that have begun."""

    def html(self, root: Element) -> str:
        return re.sub(r'</a (href="[^"]*")><a \1>', "", re.sub(r"</pre>\s*<pre>", "\n", self._write(root)))

    def _write(self, element: Element) -> str:
        if not isinstance(element.tag, str):  # An entity, which is never expanded.
            return ""
        namespace, _, name = element.tag.rpartition("}")
        if name in _LEFT_OUT or (name in ("r", "span", "p") and self._is_hidden(element)):
            return ""
        if name in ("fldChar", "instrText"):
            return self._field(element)
        if name == "s":
            return " " * min(_number(attribute(element, "c"), 1), 99)
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        # OpenDocument mixes text with elements. In the others, only <t> holds text.
        is_mixed = "opendocument" in namespace or namespace.endswith("/MathML")
        inner = escape((element.text or "") if is_mixed or name == "t" else "") + "".join(
            self._children(element, is_mixed)
        )
        if namespace.endswith("/MathML"):
            return f"<{name}>{inner}</{name}>"
        if namespace.endswith("/math"):
            return _formula(element, name, inner)
        if tag := self._tag(element, name):
            inner = f"<{tag}>{inner}</{tag.partition(' ')[0]}>"
        opening, closing = self._anchor(element, name)
        return opening + inner + closing if inner else ""

    def _children(self, parent: Element, is_mixed: bool) -> Iterator[str]:
        lists: list[tuple[int, str]] = []
        for child in parent:
            if html := self._write(child):
                item = self._item(child) if html.startswith("<p>") and not is_mixed else None
                this = (item.level, "ul" if item.number is None else "ol") if item else (-1, "")
                while lists and lists[-1][0] >= this[0] and lists[-1] != this:
                    yield f"</{lists.pop()[1]}>"
                if item and this not in lists:
                    lists.append(this)
                    yield f'<{this[1]} start="{item.number or 1}">'
                # An item is left open, so that a deeper list is inside it.
                yield f"<li>{html.removeprefix('<p>').removesuffix('</p>')}" if item else html
            if is_mixed:
                yield escape(child.tail or "")
        yield from (f"</{tag}>" for _, tag in reversed(lists))

    def _styles(self, element: Element) -> Iterator[Element]:
        """The element, its style and those that it is based on: the first to state a property decides it."""
        yield element
        name = attribute(element.find("*/{*}pStyle"), "val") or attribute(element.find("{*}rPr/{*}rStyle"), "val")
        name = name or attribute(element, "style-name")
        for _ in range(10):
            if (style := self._defined.get(("style", name))) is None:
                return
            yield style
            name = attribute(style.find("{*}basedOn"), "val") or attribute(style, "parent-style-name")

    def _property(self, element: Element, path: str) -> Element | None:
        return next((found for style in self._styles(element) for found in style.iterfind(path)), None)

    def _is_hidden(self, element: Element) -> bool:
        vanish = self._property(element, "{*}rPr/{*}vanish")
        hidden_in_word = vanish is not None and attribute(vanish, "val") not in _OFF
        return hidden_in_word or attribute(self._property(element, "{*}text-properties"), "display") == "none"

    def _field(self, element: Element) -> str:
        """A field is a row of runs: its beginning, its instruction in pieces, a separator, its text and its end."""
        step = attribute(element, "fldCharType")
        if step == "begin":
            self._fields.append("")
        elif self._fields and step == "end":
            return _field_link(self._fields.pop())[1]
        elif self._fields and step == "separate":
            return _field_link(self._fields[-1])[0]
        elif self._fields:
            self._fields[-1] += element.text or ""
        return ""

    def _anchor(self, element: Element, name: str) -> tuple[str, str]:
        if name == "fldSimple":
            return _field_link(attribute(element, "instr"))
        href = attribute(element, "href") if name == "a" else ""
        if name in ("hyperlink", "r"):
            href = self._links.get(attribute(element if name != "r" else element.find("*/{*}hlinkClick"), "id"), "")
        return _link(href) if "://" in href or (href and name == "a") else ("", "")

    def _tag(self, element: Element, name: str) -> str | None:
        """With its attributes."""
        if name == "h":
            return f"h{min(max(_number(attribute(element, 'outline-level')), 1), 6)}"
        if name == "p":
            return self._paragraph_tag(element)
        if name == "list":
            lists = [element, *element.iterancestors("{*}list")]
            style = self._defined.get(("list-style", attribute(lists[-1], "style-name")), ())
            level = next((it for it in style if attribute(it, "level") == str(len(lists))), None)
            return f"ol start={_number(attribute(level, 'start-value'), 1)}" if attribute(level, "num-format") else "ul"
        if name in ("r", "span"):
            position = (
                attribute(self._property(element, "{*}rPr/{*}vertAlign"), "val")
                or attribute(self._property(element, "{*}text-properties"), "text-position")
                or attribute(element.find("{*}rPr"), "baseline")
            ).partition(" ")[0]
            return _SCRIPTS.get(position) or (("sup" if shift > 0 else "sub") if (shift := _number(position)) else None)
        return _TAGS.get(name)

    def _paragraph_tag(self, element: Element) -> str:
        names = [
            attribute(it.find("{*}name"), "val") or attribute(it, "parent-style-name") for it in self._styles(element)
        ]
        own = attribute(element.find("{*}pPr/{*}pStyle"), "val") or attribute(element, "style-name")
        style = next(filter(None, names), own)
        if found := re.fullmatch(r"(?i)heading ?([1-6])|title", style):
            return f"h{found[1] or 1}"
        if re.search("(?i)preformatted|^(?:source ?)?code", style):
            return "pre"
        return "h2" if attribute(_placeholder(element), "type") in ("title", "ctrTitle") else "p"

    def _item(self, paragraph: Element) -> _Item | None:
        if paragraph.getparent().tag.endswith("txBody"):
            return self._item_of_a_slide(paragraph)
        list_id = attribute(self._property(paragraph, "{*}pPr/{*}numPr/{*}numId"), "val")
        if list_id in ("", "0"):
            return None
        level = min(_number(attribute(self._property(paragraph, "{*}pPr/{*}numPr/{*}ilvl"), "val")), _LIST_LEVELS)
        numbering = self._defined.get(("num", list_id))
        abstract = None if numbering is None else numbering.find("{*}abstractNumId")
        levels = self._defined.get(("abstractNum", attribute(abstract, "val")), ())
        form = next((it for it in levels if attribute(it, "ilvl") == str(level)), None)
        if form is None or attribute(form.find("{*}numFmt"), "val") in ("bullet", "none"):
            return self._count(list_id, level, None)
        return self._count(list_id, level, _number(attribute(form.find("{*}start"), "val"), 1))

    def _item_of_a_slide(self, paragraph: Element) -> _Item | None:
        body, role = paragraph.getparent(), _placeholder(paragraph)
        numbered, bullet, none = (paragraph.find(f"{{*}}pPr/{{*}}bu{it}") for it in ("AutoNum", "Char", "None"))
        # The slide's master gives bullets to the paragraphs of its main text.
        inherits = role is not None and attribute(role, "type") in ("", "body") and len(body.findall("{*}p")) > 1
        if numbered is None and bullet is None and (none is not None or not inherits):
            self._counters.pop(body, None)
            return None
        level = min(_number(attribute(paragraph.find("{*}pPr"), "lvl")), _LIST_LEVELS)
        return self._count(body, level, None if numbered is None else _number(attribute(numbered, "startAt"), 1))

    def _count(self, list_id: object, level: int, start: int | None) -> _Item:
        """A list goes on counting after other paragraphs. Its deeper levels start again with each item."""
        counts = self._counters.get(list_id, {})
        number = None if start is None else counts.get(level, start - 1) + 1
        above = {depth: count for depth, count in counts.items() if depth < level}
        self._counters[list_id] = above if number is None else above | {level: number}
        return _Item(max(level, 0), number)


def _placeholder(paragraph: Element) -> Element | None:
    body = paragraph.getparent()
    on_a_slide = body is not None and body.tag.endswith("txBody")
    return body.getparent().find("{*}nvSpPr/{*}nvPr/{*}ph") if on_a_slide else None


def _formula(element: Element, name: str, inner: str) -> str:
    """Office Math on one line."""
    parent = element.getparent().tag.rpartition("}")[2]
    if tag := {"sup": "sup", "deg": "sup", "sub": "sub"}.get(name):
        return f"<{tag}>{inner}</{tag}>" if inner else ""
    if name == "d":
        first, last = (element.find(f"{{*}}dPr/{{*}}{it}") for it in ("begChr", "endChr"))
        return (
            escape("(" if first is None else attribute(first, "val"))
            + inner
            + escape(")" if last is None else attribute(last, "val"))
        )
    if name == "nary":
        return escape(attribute(element.find("{*}naryPr/{*}chr"), "val") or "∫") + inner
    if form := _FORMULAS.get((parent, name)):
        return form.format(inner if inner.isalnum() else f"({inner})")
    return f"{inner} " if name in ("e", "fName") and parent not in ("sSup", "sSub", "sSubSup", "d") else inner
