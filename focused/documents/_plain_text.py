"""Plain text, and the addresses written in it."""

import re

from focused.documents._addresses import normalise
from focused.documents._dates import iso_day
from focused.documents._error_pages import is_error_page
from focused.documents._language import detect_language
from focused.documents._limits import MAX_LINKS
from focused.documents._model import Document, DocumentKind, Link, Unreadable, positioned
from focused.documents._strings import clean, one_line, words_around

_ADDRESS = re.compile(r"""https?://[^\s<>"\[\]`|、。，）]+""", re.I)
_FIRST_LINE = re.compile(r"[^\W_].*")
_PLACEHOLDER_TITLE = re.compile(
    r"untitled.*|microsoft (?:word|powerpoint) - .*|(?:powerpoint presentation|word document)"
    r"|.*\.(?:docx?|dvi|pdf|tex|indd|qxd|rtf)",
    re.I,
)
# What programs and their blank templates write into every file that is made with them.
_PLACEHOLDER_AUTHORS = frozenset({
    "python-docx", "python-pptx", "pptxgenjs", "un-named", "apache poi", "docx4j", "phpword", "anonymous", "unknown",
    "(anonymous)", "microsoft office user", "windows user", "user", "admin", "administrator", "author",
})  # fmt: skip
_TEMPLATE_TIMES = ("201312232315", "201301270914", "201301270915", "200608160000", "201108010604", "200001010000")
"""Of python-docx, python-pptx, PowerPoint's blank presentation and ReportLab, to the minute."""


def read_plain_text(url: str, source: str) -> Document:
    text = tidy(source)
    title = first_line(text)
    links = positioned(written_links(text, "text"))
    return Document(
        url, "text", title, text, detect_language(text), links=links, error_page=is_error_page(title, "", text)
    )


def tidy(text: str) -> str:
    return clean(text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")).strip()


def stated_title(title: str) -> str:
    """The title in a file's metadata, unless a program made it up."""
    return "" if _PLACEHOLDER_TITLE.fullmatch(title) else title


def stated_author(author: str) -> str | None:
    return author if author and author.lower() not in _PLACEHOLDER_AUTHORS else None


def stated_day(time: str) -> str | None:
    """The day of a time in a file's metadata, unless it came with the file's template."""
    digits = "".join(filter(str.isdigit, time))
    return None if digits.startswith(_TEMPLATE_TIMES) else iso_day(digits[:8] if re.match(r"D:|\d{8}", time) else time)


def first_line(text: str) -> str:
    found = _FIRST_LINE.search(text)
    return one_line(found[0], 150) if found else ""


def written_links(text: str, kind: DocumentKind) -> list[Link]:
    links = []
    for count, found in enumerate(_ADDRESS.finditer(text), 1):
        if count > MAX_LINKS:
            raise Unreadable("too many links", kind)
        if url := normalise(_without_punctuation(found[0])):
            links.append(Link(url, context=words_around(text, *found.span())))
    return links


def _without_punctuation(address: str) -> str:
    """A closing bracket belongs to the address only if it opened there."""
    address = address.rstrip(".,;:!?'*”’")
    if address.endswith(")") and address.count(")") > address.count("("):
        return address[:-1].rstrip(".,;:!?")
    return address
