"""Refuses markup that would make an HTML parser slow, before one sees it.

Tree building is quadratic in the depth, in the attributes of one element, and in the formatting elements left open,
which are copied into every later block. This follows the standard's stack of open elements closely enough to tell.
"""

import re
from collections import Counter, defaultdict

from focused.documents._limits import MAX_ATTRIBUTES, MAX_ELEMENTS, MAX_NESTING
from focused.documents._model import Unreadable

_SPACE = r"\t\n\f\r "
# A comment, an element that holds raw text, or a tag.
_TOKEN = (
    r"(?s:<(?:!(?=--).*?(?:--!?>|\Z)"
    rf"|(?i:(script|style|textarea|title|xmp|iframe|noembed|noframes))(?=[{_SPACE}>])([^>]*+)(?<!/)"
    r"((?:[^<]++|<(?!/(?i:\1)))*+)"
    rf"""|(/?[a-zA-Z][^{_SPACE}/>]*+)((?:[^>=]++|=[{_SPACE}]*+(?:"[^"]*+"|'[^']*+')?)*+)))"""
)
# Text, and the short and well-formed tags that most of a page consists of. They matter only to the nesting.
_PLAIN_ATTRIBUTES = r"""(?: [a-z-]++=(?:"[^"]{0,400}+"|[\w/#.:-]{1,400}+)){0,5}+(?: /)?"""
_PLAIN = rf"(?:[^<]++|</[a-z1-6]++>|<(?:span|div|a|li|p|t[dr]|img|br|ul|h\d|meta|link){_PLAIN_ATTRIBUTES}>){{0,500}}+"
_ATTRIBUTE = rf"""[^{_SPACE}/=]++(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"|'[^']*+'|[^{_SPACE}]*+))?"""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NEVER_NESTED = _names("html head body area base basefont bgsound br col embed frame hr image img input keygen link")
_NEVER_NESTED |= _names("meta param source spacer track wbr")
_FORMATTING, _HEADINGS = _names("a b big code em font i nobr s small strike strong tt u"), _names("h1 h2 h3 h4 h5 h6")
_CELLS, _TABLE = _names("td th caption"), _names("table")
_TABLE_PARTS = _CELLS | _names("table tbody thead tfoot tr")
_SCOPES = _CELLS | _names("table template object applet marquee")
_BLOCKS = _SCOPES | _TABLE_PARTS | _HEADINGS | _names("address article aside blockquote button center dd details dir")
_BLOCKS |= _names("div dl dt fieldset figcaption figure footer form header li main menu nav noscript ol p pre section")
_BLOCKS |= _names("select summary ul")
# A start tag closes an open element with one of the first names, unless one with the second names comes between.
_IMPLIED_ENDS = {
    **{name: (_names(name), _SCOPES) for name in ("p", "a")},
    "li": (_names("li"), _BLOCKS - _names("address div p")),
    "tr": (_names("tr"), _TABLE),
    "form": (_names("form"), _names("template")),
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), _BLOCKS - _names("address div p"))),
    **dict.fromkeys(("td", "th"), (_CELLS, _TABLE)),
    **dict.fromkeys(("option", "optgroup"), (_names("option"), _BLOCKS)),
    **dict.fromkeys(("rt", "rp"), (_names("rt rp"), _names("ruby"))),
    **dict.fromkeys(_HEADINGS, (_HEADINGS, _BLOCKS)),
}
_FEW_TAGS, _ELEMENT_BYTES = 8000, 200
_MOST_COPIED_BYTES, _MOST_STEPS = MAX_ELEMENTS * _ELEMENT_BYTES, 20 * MAX_ELEMENTS


def check_markup(html: str) -> None:
    """Raises Unreadable if the markup is past a limit."""
    tags = html.count("<")
    if tags < 400 and len(html) < 40_000:  # No markup of this size takes the parser more than a moment.
        return
    if tags > MAX_ELEMENTS and max(tags / 2, tags - html.count("</")) > MAX_ELEMENTS:
        raise Unreadable("too many elements", "html")
    found = {(it[4] or "", it[2] or it[5] or "") for it in re.finditer(f"{_PLAIN}(?:{_TOKEN})?", html)}
    # A second <html> or <body> adds its attributes to the first.
    roots = "".join([attributes for tag, attributes in found if tag.lower() in ("html", "body")])
    for attributes in [roots, *[it for _, it in found if len(it) > 2 * MAX_ATTRIBUTES]]:
        if re.subn(_ATTRIBUTE, "", attributes, count=MAX_ATTRIBUTES + 1)[1] > MAX_ATTRIBUTES:
            raise Unreadable("too many attributes", "html")
    # The parser reopens up to three formatting elements that are alike. Most pages are too small for that to be slow.
    copied = sum([3 * (_ELEMENT_BYTES + len(attributes)) for tag, attributes in found if tag.lower() in _FORMATTING])
    if tags > _FEW_TAGS or copied * tags > _MOST_COPIED_BYTES:
        _OpenElements().follow(html)


class _OpenElements:
    def __init__(self) -> None:
        self._stack: list[tuple[str, str]] = []  # Names and attributes.
        self._open: Counter[str] = Counter()
        # Formatting elements closed by their block: the parser opens them again until their end tag comes.
        self._unclosed: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._unclosed_bytes = self._steps = 0

    def follow(self, html: str) -> None:
        stack, unseen_tags, copied_bytes = self._stack, 0, 0
        for token in re.finditer(_TOKEN, html):
            name = (token[4] or "").lower()
            if not name:  # In a drawing, a style or a title holds elements and not text.
                unseen_tags += (token[3] or "").count("<") if self._in_drawing() else 0
            elif name[0] == "/":
                self._end(name[1:])
            elif name not in _NEVER_NESTED:
                self._start(name, token[5])
            if len(stack) + unseen_tags > MAX_NESTING or self._steps > _MOST_STEPS:
                raise Unreadable("nested too deeply", "html")
            if (copied_bytes := copied_bytes + self._unclosed_bytes) > _MOST_COPIED_BYTES:
                raise Unreadable("too many elements", "html")

    def _in_drawing(self) -> bool:
        return bool(self._open["svg"] or self._open["math"])

    def _start(self, name: str, attributes: str) -> None:
        if ends := _IMPLIED_ENDS.get(name):
            if len(ends[0]) > 1 or self._open[name]:
                self._close(*ends)
            self._forget(name)
        elif attributes.endswith("/") and name not in _BLOCKS and (name == "svg" or self._in_drawing()):
            return
        self._stack.append((name, attributes))
        self._open[name] += 1

    def _end(self, name: str) -> None:
        if self._stack and self._stack[-1][0] == name:
            self._open[self._stack.pop()[0]] -= 1
        elif name in _HEADINGS:
            self._close(_HEADINGS, _SCOPES)
        elif self._open[name]:
            is_scoped = name in _BLOCKS or name in _FORMATTING
            self._close(_names(name), _TABLE if name in _TABLE_PARTS else _SCOPES if is_scoped else _BLOCKS)
        else:
            self._steps += len(self._stack)
            self._forget(name)

    def _close(self, targets: frozenset[str], barriers: frozenset[str]) -> None:
        stack, index = self._stack, len(self._stack) - 1
        while index >= 0 and stack[index][0] not in targets and stack[index][0] not in barriers:
            index -= 1
        self._steps += len(stack) - index
        if index >= 0 and (target := stack[index][0]) in targets:
            # A misnested formatting element ends alone, and the blocks in it stay open.
            closed = slice(index, index + 1 if target in _FORMATTING else None)
            for name, attributes in stack[closed]:
                self._open[name] -= 1
                is_reopened = name in _FORMATTING and name != target and target not in _TABLE_PARTS
                if is_reopened and attributes not in (sizes := self._unclosed[name]):
                    self._unclosed_bytes += sizes.setdefault(attributes, _ELEMENT_BYTES + len(attributes))
            del stack[closed]

    def _forget(self, name: str) -> None:
        if sizes := self._unclosed.get(name):
            self._unclosed_bytes -= sizes.popitem()[1]
