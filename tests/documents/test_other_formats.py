import gzip
import textwrap
import zlib
from hashlib import md5

import pytest
from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4
from cryptography.hazmat.primitives.ciphers import Cipher

from focused.documents import Unreadable, _limits, parse, refine

URL = "http://site.example/dir/file"
LINK = b"/Annots[<</Subtype/Link/Rect[70 695 300 715]/A<</S/URI/URI(../next)>>>>]"
ENCRYPTION = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/ID[(a)(a)]" % (b"o" * 32, b"u" * 32)


def pdf(content=b"BT /F 12 Tf 72 700 Td (The history of the violin) Tj ET", page=b"", trailer=b"", pages=1):
    stream = zlib.compress(content)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, b"3 0 R " * pages),
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>%s>>" % page,
        b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(stream), stream),
        b"<</Title(Violins)/Author(A. Stone)/CreationDate(D:20190305120000Z)>>",
    ]
    body, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, source)
    return body + b"xref\n0 6\n%strailer<</Size 6/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF" % (table, trailer, len(body))


def refusal(body, content_type=None):
    with pytest.raises(Unreadable) as caught:
        parse(URL, body, content_type)
    return str(caught.value), caught.value.kind


def test_pdf():
    body = pdf(page=LINK, trailer=b"/Info 5 0 R")
    document = parse(URL, body, "text/html")
    assert (document.kind, document.title, document.text) == ("pdf", "Violins", "The history of the violin")
    assert (document.author, document.published, document.language) == ("A. Stone", "2019-03-05", "en")
    assert [link[:2] for link in document.links] == [("http://site.example/next", "The history of the violin")]
    assert refine(document, body) == document


def drawn(cells):
    return " ".join(f"BT /F 9 Tf {x} {760 - 12 * row} Td ({text}) Tj ET" for row, x, text in sorted(cells)).encode()


@pytest.mark.parametrize("count", [2, 3])
def test_columns_that_are_drawn_row_by_row_are_read_one_after_the_other(count):
    texts = [f"the {wood} is cut, dried for some years and then carved by hand. " * 5 for wood in ("oak", "fir", "ash")]
    columns = [textwrap.wrap(text, 100 // count) for text in texts[:count]]
    cells = [(row, 40 + n * 540 // count, line) for n, lines in enumerate(columns) for row, line in enumerate(lines, 2)]
    title, footer = "Woods for the makers of violins, violas and cellos " * 2, "Printed in Cremona " * 6
    text = parse(URL, pdf(drawn([(0, 40, title), *cells, (30, 40, footer)]))).text
    assert text.split() == " ".join([title, *texts[:count], footer]).split()


def test_a_table_in_a_pdf_keeps_its_rows():
    rows = [(f"Antonio Stradivari, violin {n}", f"Sold in London in 19{n}0 for a record sum") for n in range(6)]
    cells = [(row, 40 + 250 * n, cell) for row, pair in enumerate(rows) for n, cell in enumerate(pair)]
    assert parse(URL, pdf(drawn(cells))).text.splitlines() == list(map(" ".join, rows))


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("reservation", ['t:reservation="1">', "><t:reservation>1</t:reservation>"])
def test_a_pdf_reserves_its_rights_in_xmp(reservation, compressed):
    xmp = f'<?xpacket begin=""?><d xmlns:t="http://www.w3.org/ns/tdmrep/" {reservation}</d><?xpacket end="w"?>'.encode()
    coding, data = (b"/Filter/FlateDecode", zlib.compress(xmp)) if compressed else (b"", xmp)
    added = b"\n9 0 obj\n<</Type/Metadata/Subtype/XML%s>>\nstream\n%s\nendstream\nendobj\n" % (coding, data)
    assert (parse(URL, pdf()).rights, parse(URL, pdf() + added).rights) == ((), ("tdm-reservation=1",))


def test_a_pdf_that_only_restricts_printing_reserves_its_rights_too():
    def rc4(key, data):
        return Cipher(ARC4(key), None).encryptor().update(data)

    def stream(number, entries, data):
        locked = rc4(md5(key + bytes([number, 0, 0, 0, 0])).digest()[:10], data)
        return b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(data), locked)

    empty_password = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")
    key = md5(empty_password + b"o" * 32 + b"\xf8\xff\xff\xff" + b"a").digest()[:5]
    objects = [
        b"<</Type/Catalog/Pages 2 0 R/Metadata 5 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R>>",
        stream(4, b"", drawn([(0, 40, "Violins")])),
        stream(5, b"/Type/Metadata/Subtype/XML", b'<d xmlns:t="http://www.w3.org/ns/tdmrep/" t:reservation="1"/>'),
        b"<</Filter/Standard/V 1/R 2/P -8/O(%s)/U<%s>>>" % (b"o" * 32, rc4(key, empty_password).hex().encode()),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    document = parse(URL, b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R/Encrypt 6 0 R/ID[(a)(a)]>>\n%%EOF")
    assert (document.text, document.rights) == ("Violins", ("tdm-reservation=1",))


def test_a_bare_pdf_has_its_first_line_as_title_and_its_written_links():
    document = parse(URL, pdf(b"BT /F 12 Tf 72 700 Td (Strings) Tj 0 -20 Td (See http://else.example/a.) Tj ET"))
    assert (document.title, document.published) == ("Strings", None)
    assert [link.url for link in document.links] == ["http://else.example/a"]


def test_unreadable_pdfs():
    assert refusal(pdf(b"0 0 100 100 re f")) == ("scanned PDF with no text", "pdf")
    assert refusal(pdf(trailer=ENCRYPTION)) == ("encrypted PDF", "pdf")
    assert refusal(pdf()[:60]) == ("broken PDF", "pdf")
    assert refusal(pdf(pages=_limits.MAX_PAGES + 1)) == ("too many PDF pages", "pdf")
    assert refusal(pdf(b" " * (_limits.MAX_STREAM_BYTES + 1))) == ("too large after decompression", "pdf")


def test_plain_text():
    document = parse(URL, b"=====\r\nNotes\r\nUse <b> tags (see http://else.example/a_(b)).", "text/plain")
    assert (document.kind, document.title) == ("text", "Notes")
    assert "<b>" in document.text
    assert [link.url for link in document.links] == ["http://else.example/a_(b)"]


@pytest.mark.parametrize(
    ("body", "content_type", "kind"),
    [
        (b"<!DOCTYPE html><html><p>a", "text/plain", "html"),
        (b"<p>a", "application/pdf", "html"),
        (b"words", None, "text"),
        (b"<!-- a --><HTML>a", "application/octet-stream", "html"),
        (b"Warning: a<br><p>b</p>", None, "html"),
        (b"<rss><channel><title>a</title></channel></rss>", "text/html", "feed"),
        (b"<urlset/>", "text/plain", "sitemap"),
    ],
)
def test_the_bytes_tell_the_type(body, content_type, kind):
    assert parse(URL, body, content_type).kind == kind


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"\x89PNG\r\n\x1a\n", "text/html"),
        (bytes(range(256)), None),
        (b'{"a": 1}', "application/json"),
        (b"p{}", "text/css"),
        (b"<svg></svg>", "image/svg+xml"),
        (b"%!PS-Adobe", "text/plain"),
    ],
    ids=range(6),
)
def test_what_is_no_document(body, content_type):
    assert refusal(body, content_type) == ("not a document", None)


def test_rss_with_the_usual_faults():
    document = parse(
        URL,
        b"""\n<?xml version="1.0" encoding="iso-8859-1"?><rss><channel><title>Caf\xe9&nbsp;news</title>
        <item><title>Rock & roll\x0b</title><link>/a?b=1&c=2</link><pubDate>Tue, 02 Mar 2021 23:39:15 +0100</pubDate>
        <description><![CDATA[<p>Loud &amp; <b>live</b></p>]]></description></item>
        <item><guid>http://site.example/b</guid><dc:date>2021-03-01</dc:date></item><item><title>Cut of""",
    )
    assert (document.kind, document.title) == ("feed", "Café news")
    assert [(link.url, link.anchor, link.context, link.place) for link in document.links] == [
        ("http://site.example/a?b=1&c=2", "Rock & roll", "Loud & live", "index"),
        ("http://site.example/b", "", "", "index"),
    ]


def test_a_reference_to_no_character_harms_no_feed():
    feed = b"<rss><channel><item><title>A&#xd800;&#0;</title><link>/a</link></item></channel></rss>"
    assert parse(URL, feed).links[0].anchor == "A\ufffd\ufffd"


def test_atom():
    document = parse(
        URL,
        b"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><title>Blog</title>
        <link rel="next" href="?p=2"/>
        <entry xml:base="2020/"><title>One</title><link rel="edit" href="edit"/><link href="one"/>
        <summary type="xhtml"><div>A <b>short</b> note</div></summary></entry></feed>""",
    )
    assert [(link.url, link.context, link.kind) for link in document.links] == [
        ("http://site.example/blog/2020/one", "A short note", "page"),
        ("http://site.example/blog/?p=2", "", "feed"),
    ]


def test_sitemaps():
    sitemap = b"""<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:i">
    <url><i:image><i:loc>/a.jpg</i:loc><i:title>Violin</i:title></i:image><loc> http://site.example/a </loc>
    <lastmod>2020-01-02</lastmod></url><url><loc>http://[bad</loc></url><url><loc>/b</loc></url></urlset>"""
    assert [(link.url, link.anchor) for link in parse(URL, gzip.compress(sitemap)).links] == [
        ("http://site.example/a", "Violin"),
        ("http://site.example/b", ""),
    ]
    index = parse(URL, b"<sitemapindex><sitemap><loc>/s.xml</loc></sitemap></sitemapindex>")
    assert [link.kind for link in index.links] == ["sitemap"]
    listed = parse(URL, b"\xef\xbb\xbfhttp://site.example/a\r\n\r\nhttps://site.example/b\n", "text/plain")
    assert (listed.kind, len(listed.links)) == ("sitemap", 2)


def test_a_long_sitemap_loses_no_entry():
    entries = "".join(f"<url><loc>/é{n}</loc><lastmod>2020-01-02</lastmod></url>\n" for n in range(5000))
    links = parse(URL, f"<urlset>{entries}</urlset>".encode()).links
    assert [link.url for link in links] == [f"http://site.example/%C3%A9{n}" for n in range(5000)]


def test_unreadable_feeds_and_sitemaps_say_what_they_were():
    assert refusal(b"<rss><channel><item><ti") == ("malformed feed", "feed")
    assert refusal(b"Database error", "application/rss+xml") == ("malformed feed", "feed")
    assert refusal(b"<urlset><url><lo") == ("malformed sitemap", "sitemap")
    bomb = gzip.compress(b"<urlset>" + b" " * _limits.MAX_BODY_BYTES, 1)
    assert refusal(bomb) == ("too large after decompression", "sitemap")
    assert refusal(b"http://site.example/\n" * (_limits.MAX_SITEMAP_ENTRIES + 1)) == (
        "too many sitemap entries",
        "sitemap",
    )


def test_xml_reads_no_other_file(tmp_path):
    (tmp_path / "text").write_text("private")
    (tmp_path / "dtd").write_text('<!ENTITY x "private">')
    feed = "<rss><channel><title>&x;</title></channel></rss>"
    declared = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "text").as_uri()}">]>{feed}'
    assert refusal(declared.encode()) == ("declares XML entities", "feed")
    assert parse(URL, f'<!DOCTYPE rss SYSTEM "{(tmp_path / "dtd").as_uri()}">{feed}'.encode()).title == "&x;"


def test_real_feeds_and_sitemaps(shared):
    for path in (shared / "samples/feeds").iterdir():
        document = parse(URL, path.read_bytes())
        assert document.kind == ("sitemap" if "sitemap" in path.name.lower() else "feed")
        assert document.links, path.name
