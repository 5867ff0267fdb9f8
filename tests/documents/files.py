"""Small PDF, office and EPUB files."""

import io
import zipfile

_W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_R = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
_A = 'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"'
_P = 'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"'
_ODF = " ".join(f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{it}:1.0"' for it in ("office", "text", "table"))
_DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
_FACTS = f"<f {_DC}><dc:title>Violins</dc:title><dc:creator>A. Stone</dc:creator><dc:date>2019-03-05</dc:date>"
LINK = "http://else.example/spruce"


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return stream.getvalue()


def _relations(**targets):
    return (
        "<Relationships>"
        + "".join(f'<Relationship Id="{a}" Target="{b}"/>' for a, b in targets.items())
        + "</Relationships>"
    )


def docx(text):
    def paragraph(words, properties=""):
        return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{words}</w:t></w:r></w:p>"

    body = (
        paragraph("Wood", '<w:pStyle w:val="berschrift2"/>')
        + paragraph(text)
        + "<w:p><w:r><w:t>Use </w:t></w:r><w:del><w:r><w:delText>oak</w:delText></w:r></w:del>"
        + '<w:hyperlink r:id="a"><w:r><w:t>spr</w:t></w:r><w:r><w:t>uce</w:t></w:r></w:hyperlink></w:p>'
        + f"<w:tbl><w:tr><w:tc>{paragraph('back')}</w:tc><w:tc>{paragraph('maple')}</w:tc></w:tr></w:tbl>"
    )
    styles = f'<w:styles {_W}><w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style></w:styles>'
    return zipped(
        {
            "word/document.xml": f"<w:document {_W} {_R}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": _relations(a=LINK),
            "word/styles.xml": styles,
            "docProps/core.xml": f"{_FACTS}</f>",
        }
    )


def word_file(body, definitions="", facts=""):
    spaces = f'{_W} {_R} xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    return zipped(
        {
            "word/document.xml": f"<w:document {spaces}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": _relations(a=LINK),
            "word/numbering.xml": f"<w:numbering {_W}>{definitions}</w:numbering>",
            "docProps/core.xml": f"<f>{facts}</f>",
        }
    )


def odt(text):
    cells = "".join(f"<table:table-cell><text:p>{it}</text:p></table:table-cell>" for it in ("back", "maple"))
    body = (
        f'<text:h text:outline-level="2">Wood</text:h><text:p>{text}</text:p>'
        f'<text:p>Use<text:s/><text:a xlink:href="{LINK}">spr<text:span>uc</text:span>e</text:a></text:p>'
        f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<office:d {_ODF} xmlns:xlink="x"><office:body>{body}</office:body></office:d>',
            "meta.xml": f"{_FACTS}</f>",
        }
    )


def pptx(text):
    def run(words, properties=""):
        return f"<a:r><a:rPr>{properties}</a:rPr><a:t>{words}</a:t></a:r>"

    def shape(runs, role="body"):
        placeholder = f'<p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>'
        return f"<p:sp>{placeholder}<p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>"

    cells = "".join(f"<a:tc><a:txBody><a:p>{run(it)}</a:p></a:txBody></a:tc>" for it in ("back", "maple"))
    first = shape(run("Wood"), "title") + shape(run(text))
    second = shape(run("Use ") + run("spruce", '<a:hlinkClick r:id="a"/>')) + f"<a:tbl><a:tr>{cells}</a:tr></a:tbl>"
    return zipped(
        {
            "ppt/presentation.xml": f'<p:p {_P} {_R}><p:sldId id="256" r:id="a"/><p:sldId id="257" r:id="b"/></p:p>',
            "ppt/_rels/presentation.xml.rels": _relations(a="slides/slide2.xml", b="/ppt/slides/slide1.xml"),
            "ppt/slides/slide1.xml": f"<p:sld {_P} {_A} {_R}>{second}</p:sld>",
            "ppt/slides/_rels/slide1.xml.rels": _relations(a=LINK),
            "ppt/slides/slide2.xml": f"<p:sld {_P} {_A}>{first}</p:sld>",
            "docProps/core.xml": f"{_FACTS}</f>",
        }
    )


def epub(text, more=None, metadata=""):
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": f'{_FACTS}{metadata}<item id="b" href="b.xhtml"/><item id="a" href="part%201.xhtml"/>'
            '<itemref idref="a"/><itemref idref="b"/></f>',
            "book/b.xhtml": f'<p>Use <a href="{LINK}">spruce</a></p><table><tr><td>back</td><td>maple</table>',
            "book/part 1.xhtml": f'<html><head><title/></head><body><h2><a href="b.xhtml">Wood</a></h2><p>{text}</p>',
            **(more or {}),
        }
    )


def nested_forms_pdf(depth=8):
    """About 2 KB. Each form draws the next ten times, so the page has 10 ** depth pieces of text."""

    def stream(content, properties=b""):
        return b"<<%s/Length %d>>stream\n%s\nendstream" % (properties, len(content), content)

    def resources(next_form):
        font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>"
        return b"/Resources<</XObject<</X %d 0 R>>%s>>" % (next_form, font)

    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R%s>>" % resources(5),
        stream(b"/X Do"),
    ]
    for level in range(depth + 1):
        content = b"/X Do " * 10 if level < depth else b"BT /F 12 Tf 72 700 Td (violin) Tj ET"
        objects.append(stream(content, b"/Subtype/Form/BBox[0 0 612 792]" + resources(6 + level)))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"
