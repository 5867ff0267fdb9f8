"""Plain text with the addresses written in it, and what all files but HTML pages have in common."""

import re

from focused.documents._addresses import normalise
from focused.documents._dates import iso_day
from focused.documents._language import detect_language
from focused.documents._limits import MAX_LINKS
from focused.documents._model import Document, DocumentKind, Link, Unreadable, positioned
from focused.documents._strings import clean, one_line, words_around
from focused.documents._walls import is_error_page

_ADDRESS = r"""(?i)https?://[^\s<>"\[\]`|、。，）]+"""
_PLACEHOLDER_TITLE = r"(?i)untitled.*|microsoft (?:word|powerpoint) - .*|powerpoint presentation|word document"
_FILE_NAME = r"(?i).*\.(?:docx?|dvi|pdf|tex|indd|qxd|rtf)"
# What programs and their blank templates write into every file that is made with them.
_PLACEHOLDER_AUTHORS = frozenset({
    "python-docx", "python-pptx", "pptxgenjs", "un-named", "apache poi", "docx4j", "phpword", "anonymous", "unknown",
    "(anonymous)", "microsoft office user", "windows user", "user", "admin", "administrator", "author",
})  # fmt: skip
# Of python-docx, python-pptx, PowerPoint's blank presentation and ReportLab, to the minute.
_TEMPLATE_TIMES = ("201312232315", "201301270914", "201301270915", "200608160000", "201108010604", "200001010000")


def read_plain_text(url: str, source: str) -> Document:
    document = file_document(url, "text", text := tidy(source), written_links(text, "text"))
    document.error_page = is_error_page(document.title, "", text)
    return document


def file_document(
    url: str, kind: DocumentKind, text: str, links: list[Link], title: str = "", author: str = "", *times: str
) -> Document:
    """The title, author and times are those of the file's metadata. What a program or a template made up is ignored."""
    if not title or re.fullmatch(_PLACEHOLDER_TITLE, title) or re.fullmatch(_FILE_NAME, title):
        title = one_line(first_line[0], 150) if (first_line := re.search(r"[^\W_].*", text)) else ""
    day = iso_day(*(time for time in times if not re.sub(r"\D", "", time).startswith(_TEMPLATE_TIMES)))
    name = author if author and author.lower() not in _PLACEHOLDER_AUTHORS else None
    return Document(url, kind, title, text, detect_language(text), day, name, links=positioned(links))


def tidy(text: str) -> str:
    return clean(text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")).strip()


def written_links(text: str, kind: DocumentKind) -> list[Link]:
    links = []
    for count, found in enumerate(re.finditer(_ADDRESS, text), 1):
        if count > MAX_LINKS:
            raise Unreadable("too many links", kind)
        address = found[0].rstrip(".,;:!?'*”’")
        if address.endswith(")") and address.count(")") > address.count("("):  # The bracket opened before it.
            address = address[:-1].rstrip(".,;:!?")
        if url := normalise(address):
            links.append(Link(url, context=words_around(text, *found.span())))
    return links
