"""Refuses markup that would make an HTML parser slow, before one sees it.

Tree building is quadratic in the depth, in the attributes of one element, and in the formatting elements left open,
which are copied into every later block. This follows the standard's stack of open elements closely enough to tell.
"""

import re
from collections import Counter
from operator import itemgetter

from focused.documents._limits import MAX_ATTRIBUTES, MAX_ELEMENTS, MAX_NESTING
from focused.documents._model import Unreadable

_RAW_TEXT = ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
_SPACE = r"\t\n\f\r "
_TOKEN = re.compile(
    r"<(?:!(?=--).*?(?:--!?>|\Z)"
    rf"|(?i:({'|'.join(_RAW_TEXT)}))(?=[{_SPACE}>])([^>]*+)(?<!/)((?:[^<]++|<(?!/(?i:\1)))*+)"
    rf"""|(/?[a-zA-Z][^{_SPACE}/>]*+)((?:[^>=]++|=[{_SPACE}]*+(?:"[^"]*+"|'[^']*+')?)*+))""",
    re.S,
)
# Nearly half of all tags are plain end tags, which matter only to the nesting.
_START_TOKEN = re.compile(_TOKEN.pattern.replace("<", "<(?!/[a-z1-6]{1,9}+>)", 1), re.S)
_ATTRIBUTE = re.compile(rf"""[^{_SPACE}/=]++(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"|'[^']*+'|[^{_SPACE}]*+))?""")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _names(
    "area base basefont bgsound br col embed frame head hr image img input keygen link "
    "meta param source spacer track wbr"
)
_FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")
_CELLS = _names("td th caption")
_TABLE_PARTS = _CELLS | _names("table tbody thead tfoot tr")
_SCOPES = _CELLS | _names("table template object applet marquee")
_BLOCKS = (
    _SCOPES
    | _TABLE_PARTS
    | _names(
        "address article aside blockquote button center dd details dir div dl dt fieldset figcaption figure "
        "footer form h1 h2 h3 h4 h5 h6 header li main menu nav noscript ol p pre section select summary ul"
    )
)
_HEADINGS = _names("h1 h2 h3 h4 h5 h6")
_LISTS = _BLOCKS - _names("address div p")
# A start tag closes an open element with one of the first names, unless one with the second names comes between.
_IMPLIED_ENDS = {
    "p": (_names("p"), _SCOPES),
    "a": (_names("a"), _SCOPES),
    "li": (_names("li"), _LISTS),
    "tr": (_names("tr"), _names("table")),
    "form": (_names("form"), _names("template")),
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), _LISTS)),
    **dict.fromkeys(("td", "th"), (_CELLS, _names("table"))),
    **dict.fromkeys(("option", "optgroup"), (_names("option"), _BLOCKS)),
    **dict.fromkeys(("rt", "rp"), (_names("rt rp"), _names("ruby"))),
    **dict.fromkeys(_HEADINGS, (_HEADINGS, _BLOCKS)),
}
_ROOTS = _names("html body")
# No markup of this size takes the parser more than a moment.
_SMALL_PAGE_TAGS, _SMALL_PAGE_CHARACTERS = 400, 40_000
_FEW_TAGS = 8000
_IDENTICAL_COPIES = 3
_ELEMENT_BYTES = 200
_MAX_COPIED_BYTES = MAX_ELEMENTS * _ELEMENT_BYTES
_MAX_SEARCH_STEPS = 20 * MAX_ELEMENTS


def check_markup(html: str) -> None:
    """Raises Unreadable if the markup is past a limit."""
    tags = html.count("<")
    if tags < _SMALL_PAGE_TAGS and len(html) < _SMALL_PAGE_CHARACTERS:
        return
    if tags > MAX_ELEMENTS and max(tags / 2, tags - html.count("</")) > MAX_ELEMENTS:
        raise Unreadable("too many elements", "html")
    tokens = (_TOKEN if tags > _FEW_TAGS else _START_TOKEN).findall(html)
    root_attributes = ""
    formatting_bytes = longest_link = 0
    for raw_attributes, tag, attributes in set(map(itemgetter(1, 3, 4), tokens)):
        name = tag.lower()
        if name in _ROOTS:
            # A second such tag adds its attributes to the first.
            root_attributes += attributes
        elif name == "a":
            longest_link = max(longest_link, len(attributes))
        elif name in _FORMATTING:
            formatting_bytes += _IDENTICAL_COPIES * (_ELEMENT_BYTES + len(attributes))
        if len(attributes) + len(raw_attributes) > 2 * MAX_ATTRIBUTES:
            _check_attributes(attributes or raw_attributes)
    _check_attributes(root_attributes)
    # Most pages are too small to be slow however their tags nest.
    if tags > _FEW_TAGS:
        _check_nesting(tokens)
    elif (formatting_bytes + longest_link) * tags > _MAX_COPIED_BYTES:
        _check_nesting(_TOKEN.findall(html))


def _check_attributes(attributes: str) -> None:
    if _ATTRIBUTE.subn("", attributes, MAX_ATTRIBUTES + 1)[1] > MAX_ATTRIBUTES:
        raise Unreadable("too many attributes", "html")


def _check_nesting(tokens: list[tuple[str, str, str, str, str]]) -> None:
    stack = _OpenElements()
    unseen_tags = 0
    for _, _, raw_text, tag, attributes in tokens:
        name = tag.lower()
        if raw_text and stack.in_drawing():
            # There, a style or a title holds elements and not text.
            if (unseen_tags := unseen_tags + raw_text.count("<")) > MAX_NESTING:
                raise Unreadable("nested too deeply", "html")
        elif name.startswith("/"):
            stack.pop(name[1:])
        elif name and name not in _VOID and name not in _ROOTS:
            stack.push(name, attributes)
            if len(stack.names) > MAX_NESTING:
                raise Unreadable("nested too deeply", "html")


class _OpenElements:
    def __init__(self) -> None:
        self.names: list[str] = []
        self._attributes: list[str] = []
        self._open: Counter[str] = Counter()
        self._unclosed: dict[str, dict[str, int]] = {}
        """Formatting elements closed by their block: the parser opens them again until their end tag comes."""
        self._unclosed_bytes = 0
        self._copied_bytes = 0
        self._steps = 0

    def in_drawing(self) -> bool:
        return bool(self._open["svg"] or self._open["math"])

    def push(self, name: str, attributes: str) -> None:
        if name in _IMPLIED_ENDS:
            targets, barriers = _IMPLIED_ENDS[name]
            if len(targets) > 1 or self._open[name]:
                self._close(targets, barriers)
        elif attributes.endswith("/") and (name == "svg" or self.in_drawing()) and name not in _BLOCKS:
            return
        if self._unclosed_bytes:
            if name == "a":
                self._forget("a")
            self._copy_unclosed()
        self.names.append(name)
        self._attributes.append(attributes)
        self._open[name] += 1

    def pop(self, name: str) -> None:
        if self.names and self.names[-1] == name:
            self._open[self.names.pop()] -= 1
            self._attributes.pop()
            self._copy_unclosed()
        elif name in _HEADINGS:
            self._close(_HEADINGS, _SCOPES)
        elif not self._open[name]:
            self._search(len(self.names))
            self._forget(name)
        elif name in _TABLE_PARTS:
            self._close(frozenset({name}), frozenset({"table"}))
        else:
            self._close(frozenset({name}), _SCOPES if name in _BLOCKS or name in _FORMATTING else _BLOCKS)

    def _close(self, targets: frozenset[str], barriers: frozenset[str]) -> None:
        index = len(self.names) - 1
        while index >= 0 and self.names[index] not in targets and self.names[index] not in barriers:
            index -= 1
        self._search(len(self.names) - index)
        if index < 0 or (target := self.names[index]) not in targets:
            return
        # A misnested formatting element ends alone, and the blocks in it stay open.
        end = index + 1 if target in _FORMATTING else len(self.names)
        for name, attributes in zip(self.names[index:end], self._attributes[index:end], strict=True):
            self._open[name] -= 1
            if name in _FORMATTING and name != target and target not in _TABLE_PARTS:
                self._remember(name, attributes)
        del self.names[index:end], self._attributes[index:end]

    def _search(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_SEARCH_STEPS:
            raise Unreadable("nested too deeply", "html")

    def _copy_unclosed(self) -> None:
        self._copied_bytes += self._unclosed_bytes
        if self._copied_bytes > _MAX_COPIED_BYTES:
            raise Unreadable("too many elements", "html")

    def _remember(self, name: str, attributes: str) -> None:
        sizes = self._unclosed.setdefault(name, {})
        if attributes not in sizes:
            sizes[attributes] = _ELEMENT_BYTES + len(attributes)
            self._unclosed_bytes += sizes[attributes]

    def _forget(self, name: str) -> None:
        if sizes := self._unclosed.get(name):
            self._unclosed_bytes -= sizes.popitem()[1]
