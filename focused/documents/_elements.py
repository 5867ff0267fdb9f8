"""What an element's tag and attributes mean to the walk. A site's pages share their elements, so this is cached."""

import re
from dataclasses import dataclass
from functools import lru_cache

# Flags, which an element passes on to all that is inside it. The model reads the first MODEL_FLAGS of them.
(
    HEADING, CODE, ROW, CAPTION, ITEM, H1, LISTED, ARTICLE, MAIN, NAV, ASIDE, HEADER, FOOTER, FORM, FIGURE, QUOTE,
    HIDDEN, DIALOG, LINK, MUTED, DATA_TABLE,
) = (1 << bit for bit in range(21))  # fmt: skip
MODEL_FLAGS = 18
# Ranks of what marks an element as the author's name, the lowest being the most telling, and the mark of a date.
NAME_MARK, AUTHOR_MARK, AUTHOR_LINK_MARK, DATE_MARK = 1, 2, 5, 9

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    **dict.fromkeys(("address", "body", "center", "details", "dir", "div", "dl", "fieldset", "hgroup", "hr"), 0),
    **dict.fromkeys(("legend", "menu", "ol", "p", "section", "summary", "table", "tr", "ul"), 0),
    **dict.fromkeys(_HEADINGS, HEADING), "h1": HEADING | H1, **dict.fromkeys(("pre", "xmp", "listing"), CODE),
    **dict.fromkeys(("li", "dt", "dd"), ITEM | LISTED), "td": LISTED, "th": LISTED, "caption": CAPTION,
    "figcaption": CAPTION, "article": ARTICLE, "main": MAIN, "nav": NAV, "aside": ASIDE, "header": HEADER,
    "footer": FOOTER, "form": FORM, "figure": FIGURE, "blockquote": QUOTE, "dialog": DIALOG, "noscript": HIDDEN,
}  # fmt: skip
_INLINE = {"a": "anchor", "sup": "script", "sub": "script"}
_ROLES = {
    "navigation": NAV, "menu": NAV, "menubar": NAV, "banner": HEADER, "contentinfo": FOOTER, "complementary": ASIDE,
    "dialog": DIALOG, "alertdialog": DIALOG, "main": MAIN,
}  # fmt: skip
# Text that is there only for screen readers or for the mouse, and the line numbers of highlighters.
_CONTROLS = {"sr-only", "screen-reader-text", "visually-hidden", "mw-editsection", "copybutton", "pilcrow"}
_CONTROLS |= {"linenos", "lineno", "line-numbers-rows", "ln", "lnt", "gutter", "rouge-gutter"}
_NAVIGATION_NAME = re.compile(r"nav(?:(?![a-z])|bar|ig)|menu|breadcrumb|footer|sidebar|masthead|toolbar|cookie")
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MARKS = {
    **dict.fromkeys(("author-name", "byline-name", "byline__name", "p-author", "fn"), 3),
    **dict.fromkeys(("byline", "author", "post-author"), 4), "username": 6,
    **dict.fromkeys(("published", "dt-published", "entry-date", "post-date", "article-date", "pubdate"), DATE_MARK),
    "publish-date": DATE_MARK, "dateline": DATE_MARK,
}  # fmt: skip
_PROPERTY_MARKS = {"name": NAME_MARK, "author": AUTHOR_MARK, "datePublished": DATE_MARK}
_TELLING_ATTRIBUTES = frozenset({"id", "role", "itemprop", "style", "hidden", "aria-hidden"})
_LONGEST_SLOT, _LONGEST_NAMES = 40, 300


@dataclass(slots=True, frozen=True)
class Element:
    tag: str
    treatment: str  # By the walk: block, anchor, script, control, or none.
    flags: int
    inherited: int  # A mask of the outer flags that still hold inside it.
    slot: str  # The tag and first class, without numbers, since `post-123` differs between the entries of one list.
    words: str  # The tag and the words of its names, for the model.
    is_template: bool  # Only a page's template has named elements and sidebars.
    navigation: str  # Whether its "tag" or its "name" makes it the site's navigation.
    excuses: int  # The flags under which it is none: a quotation has a footer of its own, and an article a header.
    mark: int  # Above 0 if it may hold the author or the date.


def element_of(tag: str, attributes: dict[str, str | None]) -> Element:
    get = attributes.get
    if _TELLING_ATTRIBUTES.isdisjoint(attributes):
        return describe(tag, (get("class") or "")[:_LONGEST_NAMES])
    style = (get("style") or "").replace(" ", "").lower()
    hiding = "all" if "hidden" in attributes or "display:none" in style else "aria" * (get("aria-hidden") == "true")
    names = [(get(name) or "")[:_LONGEST_NAMES] for name in ("class", "id", "role", "itemprop")]
    return describe(tag, *names, hiding or "copying" * ("user-select:none" in style))


@lru_cache(10_000)
def describe(tag: str, classes: str = "", id_: str = "", role: str = "", prop: str = "", hiding: str = "") -> Element:
    is_named = bool(classes or id_) and tag not in _HEADINGS
    # The id of a heading, a manual's section or a term is made from its text, and says nothing of its role.
    if tag in (*_HEADINGS, "dt") or (tag == "section" and not classes) or re.fullmatch("sect(ion|[123])", classes):
        id_ = ""
    names, each = f"{classes} {id_}".lower(), classes.split()
    flags = _BLOCKS.get(tag, 0) | _ROLES.get(role, 0) | HIDDEN * (hiding in ("all", "aria"))
    if tag == "aside" and re.search("note|admonition|callout|warning", f"{names} {role}"):
        flags &= ~ASIDE  # In a manual, these are part of the text.
    # A hidden formula is the source of the picture beside it.
    is_control = (tag == "span" and hiding and "math" not in names) or tag == "button"
    is_control = is_control or (tag in ("span", "td") and not _CONTROLS.isdisjoint(each))
    is_block = tag in _BLOCKS and not is_control
    by_tag = tag == "noscript" or flags & (NAV | ASIDE | FOOTER | DIALOG) or role == "banner"
    by_name = hiding == "all" or (tag not in _HEADINGS and _NAVIGATION_NAME.search(names))
    words = [f"<{tag}", *map(str.lower, _WORD.findall(f"{classes} {id_} {role} {prop}"))]
    marks = [*map(_MARKS.get, each), _PROPERTY_MARKS.get(prop), DATE_MARK * (tag == "time")]
    return Element(
        tag,
        "control" if is_control else "block" if is_block else _INLINE.get(tag, ""),
        (flags | CAPTION * ("caption-text" in classes)) * is_block,
        ~LISTED if tag == "p" else ~DATA_TABLE if tag == "table" else -1,
        (f"{tag}.{re.sub('[0-9]+', '', each[0][:_LONGEST_SLOT])}" if each else tag)[:_LONGEST_SLOT],
        " ".join(dict.fromkeys(words + ["<hidden"] * bool(flags & HIDDEN))),
        is_named or bool(flags & ASIDE),
        "tag" if by_tag else "name" if by_name else "tag" if tag == "header" else "",
        QUOTE if by_tag else 0 if by_name else ARTICLE | MAIN,
        min(filter(None, [*marks, 6 * bool(re.search("(?i)auth?or|byline", classes))]), default=0),
    )
