"""Writes WordprocessingML, PresentationML and OpenDocument as HTML. Their element names hardly clash."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from focused.documents._xml import Element

# By local name. The HTML of any other element is its children's.
_TAGS = {"tbl": "table", "tr": "tr", "tc": "td", "table": "table", "table-row": "tr", "table-cell": "td"}
_CHARACTERS = {"br": "<br>", "cr": "<br>", "line-break": "<br>", "tab": "\t", "noBreakHyphen": "-"}
_LEFT_OUT = {"pPr", "rPr", "del", "moveFrom", "Fallback", "fld", "rt"}
_LEFT_OUT |= {"annotation", "tracked-changes", "note-citation", "desc", "binary-data", "ruby-text"}
# The parts of a formula, by their parent's and their own name.
_FORMULAS = {("f", "num"): "{}/", ("f", "den"): "{}", ("rad", "e"): "√{}"}
_SCRIPTS = {"superscript": "sup", "super": "sup", "subscript": "sub", "sub": "sub"}
_ANY_NAMESPACE, _LIST_LEVELS = {None: "*"}, 9


def attribute(element: Element | None, name: str = "val", path: str = ".") -> str:
    """By its local name, of the element at `path`. Of two with that name, the one with a namespace wins."""
    holder = None if element is None else element.find(path, _ANY_NAMESPACE)
    found = sorted(item for item in (() if holder is None else holder.items()) if item[0].rpartition("}")[2] == name)
    return str(found[-1][1]) if found else ""


def _number(text: str, otherwise: int = 0) -> int:
    return int(found[0]) if (found := re.match("-?[0-9]{1,9}", text)) else otherwise


def _field_address(instruction: str) -> str:
    return found[1] or found[2] if (found := re.search(r'HYPERLINK\s+(?:"([^"]+)"|([^\s"\\]+))', instruction)) else ""


class OfficeXml:
    """`definitions` are the parts that hold styles and numberings, and `links` the targets of links by their ids."""

    def __init__(self, links: dict[str, str], definitions: Iterable[Element] = ()) -> None:
        self._links = links
        self._defined = {
            (kind, attribute(element, f"{kind}Id") or attribute(element, "name")): element
            for root in definitions
            for kind in ("style", "list-style", "num", "abstractNum")
            for element in root.iter(f"{{*}}{kind}")
        }
        self._counters: dict[object, dict[int, int]] = {}
        # The instructions of the fields that have begun. A field is a row of runs, from its beginning to its end.
        self._fields: list[str] = []

    def html(self, root: Element) -> str:
        """HTML ignores an end tag's attributes. Here they show where a link that was split in two goes on."""
        html = re.sub(r"</pre>\s*<pre>", "\n", self._write(root))
        # Word splits runs at will, and 10^12 must not become 10^1^2.
        return re.sub(r"</(su[pb])><\1>", "", re.sub(r'</a (href="[^"]*")><a \1>', "", html))

    def _write(self, element: Element) -> str:
        # An entity, which is never expanded, has no name.
        namespace, _, name = element.tag.rpartition("}") if isinstance(element.tag, str) else ("", "", "")
        if name == "fldChar" and (step := attribute(element, "fldCharType")) != "separate":
            self._fields = [*self._fields[-9:], ""] if step == "begin" else self._fields[:-1]
        elif name == "instrText" and self._fields:
            self._fields[-1] += element.text or ""
        if not name or name in _LEFT_OUT or (name in ("r", "span", "p") and self._is_hidden(element)):
            return ""
        if name == "s" or name in _CHARACTERS:
            return _CHARACTERS.get(name) or " " * min(_number(attribute(element, "c"), 1), 99)
        # OpenDocument mixes text with elements. In the others, only <t> holds text.
        is_mixed = "opendocument" in namespace or namespace.endswith("/MathML")
        inner = escape(element.text or "") * (is_mixed or name == "t") + "".join(self._children(element, is_mixed))
        if namespace.endswith("/math"):
            return _formula(element, name, inner)
        if tag := name if namespace.endswith("/MathML") else self._tag(element, name):
            inner = f"<{tag}>{inner}</{tag.partition(' ')[0]}>"
        href = escape(self._address(element, name)) if inner else ""
        return f'<a href="{href}">{inner}</a href="{href}">' if href else inner

    def _children(self, parent: Element, is_mixed: bool) -> Iterator[str]:
        """Word and PowerPoint have no element for a list, only paragraphs that are its items."""
        lists: list[tuple[int, str]] = []
        for child in parent:
            if html := self._write(child):
                level, number = self._item(child) if html.startswith("<p>") and not is_mixed else (-1, None)
                this = level, "ul" if number is None else "ol"
                while lists and lists[-1][0] >= level and lists[-1] != this:
                    yield f"</{lists.pop()[1]}>"
                if level >= 0 and this not in lists:
                    lists.append(this)
                    yield f'<{this[1]} start="{number or 1}">'
                # An item is left open, so that a deeper list is inside it.
                yield f"<li>{html.removeprefix('<p>').removesuffix('</p>')}" if level >= 0 else html
            yield escape(child.tail or "") * is_mixed
        yield from (f"</{tag}>" for _, tag in reversed(lists))

    def _styles(self, element: Element) -> list[Element]:
        """The element, its style and those that it is based on: the first to state a property decides it."""
        styles = [element]
        name = attribute(element, path="*/pStyle") or attribute(element, path="rPr/rStyle")
        name = name or attribute(element, "style-name")
        while name and len(styles) < 10 and (style := self._defined.get(("style", name))) is not None:
            styles.append(style)
            name = attribute(style, path="basedOn") or attribute(style, "parent-style-name")
        return styles

    def _property(self, element: Element, path: str) -> Element | None:
        return next((it for style in self._styles(element) for it in style.iterfind(path, _ANY_NAMESPACE)), None)

    def _is_hidden(self, element: Element) -> bool:
        vanish = self._property(element, "rPr/vanish")
        hidden_in_word = vanish is not None and attribute(vanish) not in ("0", "false", "off")
        return hidden_in_word or attribute(self._property(element, "text-properties"), "display") == "none"

    def _address(self, element: Element, name: str) -> str:
        if name in ("a", "fldSimple"):
            return attribute(element, "href") or _field_address(attribute(element, "instr"))
        path = {"hyperlink": ".", "r": "*/hlinkClick"}.get(name)
        href = self._links.get(attribute(element, "id", path), "") if path else ""
        return href if "://" in href else _field_address(" ".join(self._fields)) if name == "r" else ""

    def _tag(self, element: Element, name: str) -> str | None:
        """With its attributes."""
        if name == "h":
            return f"h{min(max(_number(attribute(element, 'outline-level')), 1), 6)}"
        if name == "p":
            names = [attribute(it, path="name") or attribute(it, "parent-style-name") for it in self._styles(element)]
            style = next(filter(None, names), attribute(element, path="pPr/pStyle") or attribute(element, "style-name"))
            if found := re.fullmatch(r"(?i)heading ?([1-6])|title", style):
                return f"h{found[1] or 1}"
            is_title = attribute(_placeholder(element), "type") in ("title", "ctrTitle")
            return "pre" if re.search("(?i)preformatted|^(?:source ?)?code", style) else "h2" if is_title else "p"
        if name == "list":
            lists = [element, *element.iterancestors("{*}list")]
            levels = self._defined.get(("list-style", attribute(lists[-1], "style-name")), ())
            level = next((it for it in levels if attribute(it, "level") == str(len(lists))), None)
            return f"ol start={_number(attribute(level, 'start-value'), 1)}" if attribute(level, "num-format") else "ul"
        if name in ("r", "span"):
            position = attribute(self._property(element, "rPr/vertAlign")) or attribute(element, "baseline", "rPr")
            position = position or attribute(self._property(element, "text-properties"), "text-position").split(" ")[0]
            return _SCRIPTS.get(position) or (("sup" if shift > 0 else "sub") if (shift := _number(position)) else None)
        return "li" if name == "list-item" else _TAGS.get(name)

    def _item(self, paragraph: Element) -> tuple[int, int | None]:
        """Its level, or -1 if it is no item, and its number, or None if it has a bullet."""
        if (key := paragraph.getparent()).tag.endswith("txBody"):
            role, level = _placeholder(paragraph), attribute(paragraph, "lvl", "pPr")
            numbered, bullet, none = (paragraph.find(f"{{*}}pPr/{{*}}bu{it}") for it in ("AutoNum", "Char", "None"))
            # The slide's master gives bullets to the paragraphs of its main text.
            inherits = role is not None and attribute(role, "type") in ("", "body") and len(key.findall("{*}p")) > 1
            is_item = numbered is not None or bullet is not None or (none is None and inherits)
            start = None if numbered is None else attribute(numbered, "startAt")
        else:
            key, level = (attribute(self._property(paragraph, f"pPr/numPr/{it}")) for it in ("numId", "ilvl"))
            abstract = attribute(self._defined.get(("num", key)), path="abstractNumId")
            forms = self._defined.get(("abstractNum", abstract), [])
            forms = [it for it in forms if attribute(it, "ilvl") == (level or "0")]
            is_numbered = forms and attribute(forms[0], path="numFmt") not in ("bullet", "none")
            is_item, start = key not in ("", "0"), attribute(forms[0], path="start") if is_numbered else None
        depth, counts = min(max(_number(level), 0), _LIST_LEVELS) if is_item else -1, self._counters.get(key, {})
        number = None if start is None else counts.get(depth, _number(start, 1) - 1) + 1
        # A list goes on counting after other paragraphs. Its deeper levels start again with each item.
        above = {outer: count for outer, count in counts.items() if outer < depth}
        self._counters[key] = above if number is None else above | {depth: number}
        return depth, number


def _placeholder(paragraph: Element) -> Element | None:
    """On a slide, the role of the paragraph's shape."""
    return paragraph.find("../../nvSpPr/nvPr/ph", _ANY_NAMESPACE)


def _formula(element: Element, name: str, inner: str) -> str:
    """Office Math on one line."""
    parent = element.getparent().tag.rpartition("}")[2]
    if tag := {"sup": "sup", "deg": "sup", "sub": "sub"}.get(name):
        return f"<{tag}>{inner}</{tag}>" if inner else ""
    if name == "d":
        signs = (element.find(f"{{*}}dPr/{{*}}{name}") for name in ("begChr", "endChr"))
        return inner.join(usual if it is None else escape(attribute(it)) for it, usual in zip(signs, "()", strict=True))
    if name == "nary":
        return escape(attribute(element, path="naryPr/chr") or "∫") + inner
    if form := _FORMULAS.get((parent, name)):
        return form.format(inner if inner.isalnum() else f"({inner})")
    return f"{inner} " if name in ("e", "fName") and parent not in ("sSup", "sSub", "sSubSup", "d") else inner
