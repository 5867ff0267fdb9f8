"""PDF documents. This runs only in a reader process, since PDFium has no limits of its own."""

import ctypes
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import pairwise
from statistics import median
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from lxml import etree

from focused.documents import _limits
from focused.documents._addresses import normalise
from focused.documents._model import Document, Link, Unreadable
from focused.documents._plain_text import file_document, tidy, written_links
from focused.documents._rights import embedded_rights
from focused.documents._strings import one_line, words_around
from focused.documents._xml import SAFELY

_CHUNK_BYTES = 4096
_MOST_ANCHORS_READ = 200  # On one page. Finding the words under a link takes time in proportion to the page's text.
_MOST_BOXES, _FEWEST_LINES, _SHORTEST_LINE, _FAR = 5000, 3, 18, 1e6
_Box = tuple[float, ...]  # Left, bottom, right, top, and its place in the order of drawing.
_Spans = list[tuple[float, float]]


def read_pdf(url: str, body: bytes) -> Document:
    packets = _scan_streams(body)
    try:
        with closing(pdfium.PdfDocument(body)) as pdf:
            document = _read(url, pdf)
            # A PDF that opens without a password may still be encrypted, to restrict printing.
            if pdfium_c.FPDF_GetSecurityHandlerRevision(pdf) >= 0:
                pdf.save(copy := io.BytesIO(), flags=pdfium_c.FPDF_REMOVE_SECURITY)
                packets = _scan_streams(copy.getvalue())
    except pdfium.PdfiumError as error:
        locked = getattr(error, "err_code", None) in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY)
        raise Unreadable("encrypted PDF" if locked else "broken PDF", "pdf") from None
    document.rights = embedded_rights(packet for packet in packets if packet is not None)
    return document


def _scan_streams(body: bytes) -> list[Any]:
    """Refuses bombs, as PDFium inflates any stream but an image whole. Returns the XMP packets, which it can't give."""
    packets, total, parser = [], 0, etree.XMLParser(recover=True, **SAFELY)
    for stream in re.finditer(rb"(?<!end)stream\r?\n", body):
        dictionary = body[max(0, stream.start() - 1000) : stream.start()].rpartition(b" obj")[2]
        inflater, data, is_image = zlib.decompressobj(), bytearray(), re.search(rb"/Subtype\s*/Image", dictionary)
        with suppress(zlib.error):
            for start in range(stream.end(), 0 if is_image else len(body), _CHUNK_BYTES):
                data += (inflated := inflater.decompress(body[start : start + _CHUNK_BYTES]))
                total += max(len(inflated), _CHUNK_BYTES // 4)
                if len(data) > _limits.MAX_STREAM_BYTES or total > _limits.MAX_INFLATED_BYTES:
                    raise Unreadable("too large after decompression", "pdf")
                if inflater.eof:
                    break
        if re.search(rb"/Type\s*/Metadata", dictionary):
            with suppress(etree.XMLSyntaxError):
                xml = bytes(data) or body[stream.end() : body.find(b"endstream", stream.end())]
                packets.append(etree.fromstring(xml, parser))
    return packets


def _read(url: str, pdf: Any) -> Document:
    if len(pdf) > _limits.MAX_PAGES:
        raise Unreadable("too many PDF pages", "pdf")
    texts, links, characters = list[str](), list[Link](), 0
    for index in range(len(pdf)):
        with suppress(pdfium.PdfiumError), closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
            if (characters := characters + text_page.count_chars()) > _limits.MAX_TEXT_CHARACTERS:
                raise Unreadable("too much text", "pdf")
            texts.append(tidy(_page_text(text_page)))
            links.extend(_annotated_links(url, pdf, page, text_page, texts[-1]))
        if len(links) > _limits.MAX_LINKS:
            raise Unreadable("too many links", "pdf")
    text, annotated = "\n\n".join(filter(None, texts)), {link.url for link in links}
    if not any(map(str.isalpha, text)):
        raise Unreadable("scanned PDF with no text" if texts else "broken PDF", "pdf")
    links += [link for link in written_links(text, "pdf") if link.url not in annotated]
    stated = dict.fromkeys(("Title", "Author", "CreationDate"), "")
    for key in stated:
        with suppress(UnicodeDecodeError):
            stated[key] = one_line(pdf.get_metadata_value(key))
    return file_document(url, "pdf", text, links, *stated.values())


def _annotated_links(url: str, pdf: Any, page: Any, text_page: Any, text: str) -> Iterator[Link]:
    cursor, link, box = ctypes.c_int(0), pdfium_c.FPDF_LINK(), pdfium_c.FS_RECTF()
    buffer = ctypes.create_string_buffer(_limits.MAX_ADDRESS_LENGTH + 1)
    line = " ".join(text.split())
    for count in range(_limits.MAX_LINKS + 1):
        if not pdfium_c.FPDFLink_Enumerate(page, cursor, link):
            return
        action = pdfium_c.FPDFLink_GetAction(link)
        has_address = action and 1 < pdfium_c.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) <= len(buffer)
        href = buffer.value.decode(errors="replace")
        if not has_address or not (target := normalise(f"http://{href}" if href.startswith("www.") else href, url)):
            continue
        anchor = context = ""
        if count < _MOST_ANCHORS_READ and pdfium_c.FPDFLink_GetAnnotRect(link, box):
            bottom, top = sorted((box.bottom, box.top))
            anchor = one_line(text_page.get_text_bounded(box.left, bottom, box.right, top))
            if anchor and (start := line.find(anchor)) >= 0:
                context = words_around(line, start, start + len(anchor))
        yield Link(target, anchor, context)


def _page_text(text_page: Any) -> str:
    """PDFium's text, in the order of drawing, but with columns of prose one after the other."""
    drawn, count = str(text_page.get_text_range()), text_page.count_rects()
    boxes = [(*text_page.get_rect(index), index) for index in range(count if count <= _MOST_BOXES else 0)]
    parts, top = [], _FAR
    for band, spans in _bands(boxes):
        edges = [-_FAR, *((left[1] + right[0]) / 2 for left, right in pairwise(spans)), _FAR]
        order = [sum(edge < box[0] for edge in edges) for box in sorted(band, key=lambda box: box[4])]
        if sum(later < earlier for earlier, later in pairwise(order)) < _FEWEST_LINES - 1:
            continue  # Its columns are drawn one after the other.
        high, low = max(box[3] for box in band), min(box[1] for box in band)
        columns = [text_page.get_text_bounded(left, low, right, high) for left, right in pairwise(edges)]
        if all(map(_is_prose, columns)):
            parts += [text_page.get_text_bounded(-_FAR, high + 0.01, _FAR, top), *columns]
            top = low - 0.01
    text = "\n".join(filter(None, [*parts, text_page.get_text_bounded(-_FAR, -_FAR, _FAR, top)]))
    # Lines that touch could give a letter to two parts.
    return text if parts and sum(map(str.isalnum, text)) == sum(map(str.isalnum, drawn)) else drawn


def _bands(boxes: list[_Box]) -> Iterator[tuple[list[_Box], _Spans]]:
    """Runs of rows that have the same gutters, with the spans of their columns."""
    rows, bottom = list[list[_Box]](), _FAR
    for box in sorted(boxes, key=lambda box: -box[3]):
        if box[3] < bottom:
            rows.append([])
        rows[-1].append(box)
        bottom = min(bottom, box[1])
    gutter, band, spans = median([box[3] - box[1] for box in boxes] or [0]), list[_Box](), _Spans()
    for row in rows:
        own = _merged([(box[0], box[2]) for box in row], gutter)
        joined = _merged(spans + own, gutter)
        if len(joined) == len(spans) > 1:
            band, spans = band + row, joined
        else:
            yield band, spans
            band, spans = row, own
    yield band, spans


def _merged(spans: _Spans, gutter: float) -> _Spans:
    merged: _Spans = []
    for left, right in sorted(spans):
        if merged and left - merged[-1][1] < gutter:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _is_prose(column: str) -> bool:
    """A table's cells are short, or each starts anew. Most lines of prose are long and go on with a sentence."""
    lines = [line.strip() for line in column.splitlines() if line.strip()]
    going_on = sum(len(line) >= _SHORTEST_LINE and line[0].isalpha() and not line[0].isupper() for line in lines)
    return len(lines) >= _FEWEST_LINES and 5 * going_on >= 2 * len(lines)
