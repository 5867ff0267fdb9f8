"""PDF documents. This runs only in a reader process, since PDFium has no limits of its own."""

import ctypes
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from lxml import etree

from focused.documents._addresses import normalise
from focused.documents._columns import page_text
from focused.documents._language import detect_language
from focused.documents._limits import (
    MAX_ADDRESS_LENGTH,
    MAX_INFLATED_BYTES,
    MAX_LINKS,
    MAX_PAGES,
    MAX_STREAM_BYTES,
    MAX_TEXT_CHARACTERS,
)
from focused.documents._model import Document, Link, Unreadable, positioned
from focused.documents._plain_text import first_line, stated_author, stated_day, stated_title, tidy, written_links
from focused.documents._rights import embedded_rights
from focused.documents._strings import one_line, words_around

_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_CHUNK_BYTES = 4096
_MOST_ANCHORS_READ = 200
"""On one page. Finding the words under a link takes time in proportion to the page's text."""


def read_pdf(url: str, body: bytes) -> Document:
    _refuse_bombs(body)
    try:
        with closing(pdfium.PdfDocument(body)) as pdf:
            return replace(_read(url, pdf), rights=embedded_rights(_xmp_packets(_decrypted(pdf) or body)))
    except pdfium.PdfiumError as error:
        locked = getattr(error, "err_code", None) in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY)
        raise Unreadable("encrypted PDF" if locked else "broken PDF", "pdf") from None


def _refuse_bombs(body: bytes) -> None:
    """PDFium inflates a stream whole, however large. It leaves images alone, as nothing is drawn."""
    total = 0
    for stream in _STREAM.finditer(body):
        if re.search(rb"/Subtype\s*/Image", _dictionary(stream)):
            continue
        inflater, size = zlib.decompressobj(), 0
        for start in range(stream.end(), len(body), _CHUNK_BYTES):
            try:
                inflated = max(len(inflater.decompress(body[start : start + _CHUNK_BYTES])), _CHUNK_BYTES // 4)
            except zlib.error:
                break
            size, total = size + inflated, total + inflated
            if size > MAX_STREAM_BYTES or total > MAX_INFLATED_BYTES:
                raise Unreadable("too large after decompression", "pdf")
            if inflater.eof:
                break


def _dictionary(stream: re.Match[bytes]) -> bytes:
    return stream.string[max(0, stream.start() - 1000) : stream.start()].rpartition(b" obj")[2]


def _decrypted(pdf: Any) -> bytes:
    """A PDF that opens without a password may still be encrypted, to restrict printing. Empty if it is not."""
    copy = io.BytesIO()
    if pdfium_c.FPDF_GetSecurityHandlerRevision(pdf) >= 0:
        pdf.save(copy, flags=pdfium_c.FPDF_REMOVE_SECURITY)
    return copy.getvalue()


def _xmp_packets(body: bytes) -> Iterator[Any]:
    """PDFium has no call for them, but a stream is never inside another object, so they can be found in the bytes."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    for stream in _STREAM.finditer(body):
        if re.search(rb"/Type\s*/Metadata", _dictionary(stream)):
            data = body[stream.end() : body.find(b"endstream", stream.end())]
            with suppress(zlib.error, etree.XMLSyntaxError):
                # By zlib's first byte, as PDFium compresses a decrypted packet without saying so.
                data = zlib.decompressobj().decompress(data, MAX_STREAM_BYTES) if data.startswith(b"x") else data
                if (root := etree.fromstring(data, parser)) is not None:
                    yield root


def _read(url: str, pdf: Any) -> Document:
    if len(pdf) > MAX_PAGES:
        raise Unreadable("too many PDF pages", "pdf")
    texts: list[str] = []
    links: list[Link] = []
    characters = 0
    for index in range(len(pdf)):
        try:
            with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
                if (characters := characters + text_page.count_chars()) > MAX_TEXT_CHARACTERS:
                    raise Unreadable("too much text", "pdf")
                texts.append(tidy(page_text(text_page)))
                links.extend(_annotated_links(url, pdf, page, text_page, texts[-1]))
        except pdfium.PdfiumError:
            continue
        if len(links) > MAX_LINKS:
            raise Unreadable("too many links", "pdf")
    text = "\n\n".join(filter(None, texts))
    if not any(map(str.isalpha, text)):
        raise Unreadable("scanned PDF with no text" if texts else "broken PDF", "pdf")
    annotated = {link.url for link in links}
    links += [link for link in written_links(text, "pdf") if link.url not in annotated]
    return Document(
        url,
        "pdf",
        stated_title(_stated(pdf, "Title")) or first_line(text),
        text,
        detect_language(text),
        published=stated_day(_stated(pdf, "CreationDate")),
        author=stated_author(_stated(pdf, "Author")),
        links=positioned(links),
    )


def _stated(pdf: Any, key: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""


def _annotated_links(url: str, pdf: Any, page: Any, text_page: Any, text: str) -> Iterator[Link]:
    cursor, link, box = ctypes.c_int(0), pdfium_c.FPDF_LINK(), pdfium_c.FS_RECTF()
    buffer = ctypes.create_string_buffer(MAX_ADDRESS_LENGTH + 1)
    line = " ".join(text.split())
    for count in range(MAX_LINKS + 1):
        if not pdfium_c.FPDFLink_Enumerate(page, cursor, link):
            return
        action = pdfium_c.FPDFLink_GetAction(link)
        if not action or not 1 < pdfium_c.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) <= len(buffer):
            continue
        href = buffer.value.decode(errors="replace")
        if not (target := normalise(f"http://{href}" if href.startswith("www.") else href, url)):
            continue
        anchor = context = ""
        if count < _MOST_ANCHORS_READ and pdfium_c.FPDFLink_GetAnnotRect(link, box):
            bottom, top = sorted((box.bottom, box.top))
            anchor = one_line(text_page.get_text_bounded(box.left, bottom, box.right, top))
            if anchor and (start := line.find(anchor)) >= 0:
                context = words_around(line, start, start + len(anchor))
        yield Link(target, anchor, context)
