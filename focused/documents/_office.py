"""DOCX, ODT, PPTX and EPUB. Each is a zip file of XML, which is turned into HTML and then read like a page."""

import io
import posixpath
import re
import zipfile
from urllib.parse import unquote

from lxml import etree

from focused.documents._html import read_html
from focused.documents._limits import MAX_INFLATED_BYTES, MAX_PAGES, MAX_STREAM_BYTES, MAX_TEXT_CHARACTERS
from focused.documents._model import Document, DocumentKind, Unreadable
from focused.documents._office_xml import OfficeXml, attribute
from focused.documents._page import HtmlPage
from focused.documents._plain_text import file_document
from focused.documents._rights import embedded_rights
from focused.documents._sniffing import decode
from focused.documents._strings import one_line
from focused.documents._xml import SAFELY, Element


class _Package:
    """A zip file whose parts are read within the limits."""

    def __init__(self, body: bytes, kind: DocumentKind) -> None:
        self._zip, self.kind, self._room = zipfile.ZipFile(io.BytesIO(body)), kind, MAX_INFLATED_BYTES
        self.names = set(self._zip.namelist())

    def read(self, name: str) -> bytes:
        if self._zip.getinfo(name).flag_bits & 1:
            raise Unreadable(f"encrypted {self.kind.upper()}", self.kind)
        with self._zip.open(name) as part:
            data = part.read(MAX_STREAM_BYTES + 1)
        self._room -= len(data)
        if len(data) > MAX_STREAM_BYTES or self._room < 0:
            raise Unreadable("too large after decompression", self.kind)
        return data

    def xml(self, name: str) -> Element:
        """A part that is missing is empty."""
        return etree.fromstring(self.read(name) if name in self.names else b"<missing/>", etree.XMLParser(**SAFELY))

    def relations(self, name: str) -> dict[str, str]:
        """The targets of a part's links and references, by their ids."""
        folder, file = posixpath.split(name)
        return {it.get("Id"): it.get("Target", "") for it in self.xml(f"{folder}/_rels/{file}.rels")}

    def in_order(self, folder: str, targets: list[str]) -> list[str]:
        """The names of the slides or chapters."""
        if len(targets) > MAX_PAGES:
            raise Unreadable("too many pages", self.kind)
        return [posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/") for target in targets]


def read_office(url: str, body: bytes, kind: DocumentKind) -> Document:
    html, facts = _READERS[kind](_Package(body, kind))
    try:
        page = read_html(HtmlPage(url, html), whole=True)
    except Unreadable as error:
        raise Unreadable(str(error), kind) from None
    if not page.text or len(page.text) > MAX_TEXT_CHARACTERS:
        raise Unreadable("too much text" if page.text else "empty", kind)
    names = ("title", "initial-creator", "creator", "created", "creation-date", "date", "modified")
    title, first_author, author, *times = (one_line(facts.findtext(f".//{{*}}{name}")) for name in names)
    document = file_document(url, kind, page.text, page.links, title, first_author or author, *times)
    document.rights, document.error_page = embedded_rights([facts]), page.error_page
    return document


def office_html(body: bytes, kind: DocumentKind) -> str:
    return _READERS[kind](_Package(body, kind))[0]


def _docx(package: _Package) -> tuple[str, Element]:
    definitions = package.xml("word/styles.xml"), package.xml("word/numbering.xml")
    main = min(name for name in package.names if re.fullmatch(r"word/document\d*\.xml", name))
    parts = (main, "word/footnotes.xml", "word/endnotes.xml")
    html = "".join(OfficeXml(package.relations(name), definitions).html(package.xml(name)) for name in parts)
    return html, package.xml("docProps/core.xml")


def _pptx(package: _Package) -> tuple[str, Element]:
    targets = package.relations("ppt/presentation.xml")
    listed = package.xml("ppt/presentation.xml").iter("{*}sldId")
    slides = package.in_order("ppt", [targets[attribute(slide, "id")] for slide in listed])
    html = "".join(OfficeXml(package.relations(name)).html(package.xml(name)) for name in slides)
    return html, package.xml("docProps/core.xml")


def _odt(package: _Package) -> tuple[str, Element]:
    if "mimetype" in package.names and b".text" not in package.read("mimetype"):
        raise Unreadable("not a document")
    if package.xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise Unreadable("encrypted ODT", "odt")
    content = package.xml("content.xml")
    body = content.find("{*}body")
    body.extend(list(body.iter("{*}note-body")))  # A footnote stands in the middle of its sentence.
    for embedded in list(body.iter("{*}object")):  # A formula is a part of its own, in MathML.
        formula = package.xml(f"{posixpath.normpath(attribute(embedded, 'href'))}/content.xml")
        if formula.tag.endswith("}math"):
            embedded.append(formula)
    return OfficeXml({}, [package.xml("styles.xml"), content]).html(body), package.xml("meta.xml")


def _epub(package: _Package) -> tuple[str, Element]:
    name = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    book = package.xml(name)
    files = {item.get("id"): item.get("href") for item in book.iter("{*}item")}
    chapters = package.in_order(posixpath.dirname(name), [files[it.get("idref")] for it in book.iter("{*}itemref")])
    locked = package.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if not {unquote(it.get("URI", "")) for it in locked}.isdisjoint(chapters):
        raise Unreadable("encrypted EPUB", "epub")
    # Chapters are XHTML whether or not they say so.
    sources = (f"<?xml?>{decode(package.read(chapter))[0]}" for chapter in chapters if chapter in package.names)
    sections = []
    for body in filter(None, (HtmlPage("http://book.invalid/", source).tree.body for source in sources)):
        # Relative links lead to other parts of the book, not to the site that serves it.
        for link in body.css('a[href]:not([href^="http"])'):
            del link.attrs["href"]
        sections.append(f"<section>{body.inner_html}</section>")
    return "".join(sections), book


_READERS = {"docx": _docx, "pptx": _pptx, "odt": _odt, "epub": _epub}
