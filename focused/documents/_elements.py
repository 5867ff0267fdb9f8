"""What an element's tag and attributes mean to the walk. A site's pages share their elements, so this is cached."""

import re
from dataclasses import dataclass

# Flags, which an element passes on to all that is inside it. The model reads the first MODEL_FLAGS of them.
(
    HEADING, CODE, ROW, CAPTION, ITEM, H1, LISTED, ARTICLE, MAIN, NAV, ASIDE, HEADER, FOOTER, FORM, FIGURE, QUOTE,
    HIDDEN, DIALOG, LINK, MUTED, DATA_TABLE,
) = (1 << bit for bit in range(21))  # fmt: skip
MODEL_FLAGS = 18
ONE_BLOCK = HEADING | CODE | ROW | MUTED
"""Whatever is inside such an element, it starts no new block."""

# How the walk treats an element.
INLINE, BLOCK, ANCHOR, CONTROL, SCRIPT = range(5)
# Why an element is the site's navigation.
BY_NAME, BY_TAG, OUTSIDE_CONTENT = 1, 2, 3
# Ranks of what marks an element as the author's name, the lowest being the most telling, and the mark of a date.
NAME_MARK, AUTHOR_MARK, AUTHOR_LINK_MARK, DATE_MARK = 1, 2, 5, 9

HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_FLAGS = {
    **dict.fromkeys(HEADING_TAGS, HEADING), "h1": HEADING | H1, **dict.fromkeys(("pre", "xmp", "listing"), CODE),
    **dict.fromkeys(("li", "dt", "dd"), ITEM | LISTED), "td": LISTED, "th": LISTED, "caption": CAPTION,
    "figcaption": CAPTION, "article": ARTICLE, "main": MAIN, "nav": NAV, "aside": ASIDE, "header": HEADER,
    "footer": FOOTER, "form": FORM, "figure": FIGURE, "blockquote": QUOTE, "dialog": DIALOG, "noscript": HIDDEN,
}  # fmt: skip
_ROLES = {
    "navigation": NAV, "menu": NAV, "menubar": NAV, "banner": HEADER, "contentinfo": FOOTER, "complementary": ASIDE,
    "dialog": DIALOG, "alertdialog": DIALOG, "main": MAIN,
}  # fmt: skip
_BLOCK_TAGS = _FLAGS.keys() | {
    "address", "body", "center", "details", "dir", "div", "dl", "fieldset", "hgroup", "hr", "legend", "menu", "ol", "p",
    "section", "summary", "table", "tr", "ul",
}  # fmt: skip
# Text that is there only for screen readers or for the mouse, and the line numbers of highlighters.
_CONTROL_CLASSES = frozenset({
    "sr-only", "screen-reader-text", "visually-hidden", "mw-editsection", "copybutton", "pilcrow", "linenos", "lineno",
    "line-numbers-rows", "ln", "lnt",
})  # fmt: skip
_NOTES = ("note", "admonition", "callout", "warning")
"""What manuals call an <aside> that is part of the text."""
_SECTION_CLASSES = ("section", "sect1", "sect2", "sect3")
_GUTTER_CLASSES = frozenset({"gutter", "linenos", "rouge-gutter"})
_NAVIGATION_NAME = re.compile(r"nav(?:(?![a-z])|bar|ig)|menu|breadcrumb|footer|sidebar|masthead|toolbar|cookie")
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_MARKS = {
    **dict.fromkeys(("author-name", "byline-name", "byline__name", "p-author", "fn"), 3),
    **dict.fromkeys(("byline", "author", "post-author"), 4), "username": 6,
    **dict.fromkeys(
        ("published", "entry-date", "post-date", "article-date", "pubdate", "publish-date", "dateline"), DATE_MARK
    ),
}  # fmt: skip
_LONGEST_SLOT, _LONGEST_NAMES, _MOST_CACHED = 40, 600, 10_000

Key = tuple[str, str | None, str | None, str | None, str | None, str | None, str | None, bool]
"""The tag; class, id, role, itemprop, style and aria-hidden; and whether it has `hidden`."""


@dataclass(slots=True, frozen=True)
class Element:
    tag: str
    treatment: int
    flags: int
    inherited: int
    """A mask of the outer flags that still hold inside it."""
    slot: str
    """The tag and first class. Numbers are left out, since `post-123` differs between the entries of one list."""
    words: str
    """The tag and the words of its names, for the model."""
    is_named: bool
    navigation: int
    mark: int
    """Above 0 if it may hold the author or the date."""


class _Elements(dict[Key, Element]):
    def __missing__(self, key: Key) -> Element:
        element = _describe(key)
        if len(self) >= _MOST_CACHED:
            self.clear()
        if sum(len(part) for part in key if isinstance(part, str)) <= _LONGEST_NAMES:
            self[key] = element
        return element


ELEMENTS = _Elements()


def _describe(key: Key) -> Element:
    tag, classes, id_, role, itemprop, style, aria_hidden = ((part or "")[:_LONGEST_NAMES] for part in key[:-1])
    is_named = bool(classes or id_) and tag not in HEADING_TAGS
    # The id of a heading, a manual's section or a term is made from its text, and says nothing of its role.
    if tag in HEADING_TAGS or tag == "dt" or (tag == "section" and not classes) or classes in _SECTION_CLASSES:
        id_ = ""
    style, names, each = style.replace(" ", "").lower(), f"{classes} {id_}".lower(), classes.split()
    is_hidden = key[-1] or "display:none" in style
    flags = _FLAGS.get(tag, 0) | _ROLES.get(role, 0) | (HIDDEN if is_hidden or aria_hidden == "true" else 0)
    if tag == "aside" and any(word in f"{names} {role}" for word in _NOTES):
        flags &= ~ASIDE
    treatment = BLOCK if tag in _BLOCK_TAGS else {"a": ANCHOR, "sup": SCRIPT, "sub": SCRIPT}.get(tag, INLINE)
    # A hidden formula is the source of the picture beside it.
    is_unseen = (flags & HIDDEN and "math" not in names) or "user-select:none" in style
    if (
        tag == "button"
        or (tag == "span" and (is_unseen or not _CONTROL_CLASSES.isdisjoint(each)))
        or (tag == "td" and not _GUTTER_CLASSES.isdisjoint(each))
    ):
        treatment = CONTROL
    if tag == "noscript" or flags & (NAV | ASIDE | FOOTER | DIALOG) or role == "banner":
        navigation = BY_TAG
    elif is_hidden or (tag not in HEADING_TAGS and _NAVIGATION_NAME.search(names)):
        navigation = BY_NAME
    else:
        navigation = OUTSIDE_CONTENT if tag == "header" else 0
    words = _WORD.findall(f"{classes} {id_} {role} {itemprop}")
    marks = [_MARKS[name] for name in each if name in _MARKS]
    marks += [NAME_MARK] * (itemprop == "name") + [AUTHOR_MARK] * (itemprop == "author")
    marks += [DATE_MARK] * (tag == "time")
    marks += [6] * any(word in classes.lower() for word in ("author", "autor", "byline"))
    return Element(
        tag,
        treatment,
        flags | (CAPTION if "caption-text" in classes else 0) if treatment == BLOCK else 0,
        ~LISTED if tag == "p" else ~DATA_TABLE if tag == "table" else -1,
        f"{tag}.{each[0][:_LONGEST_SLOT].translate(_NO_DIGITS)}"[:_LONGEST_SLOT] if each else tag[:_LONGEST_SLOT],
        " ".join(dict.fromkeys([f"<{tag}", *map(str.lower, words), *["<hidden"] * bool(flags & HIDDEN)])),
        is_named,
        navigation,
        min(marks, default=0),
    )
