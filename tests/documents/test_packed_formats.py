"""PDF, office documents and EPUB, which are read in a process of their own."""

import io
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from focused.documents import ReadingCancelled, Unreadable, _limits, end_readers, is_media, parse, to_markdown
from tests.documents import files
from tests.harness import ROOT, wait_until

URL = "http://site.example/file"
FORMATS = ["docx", "odt", "pptx", "epub"]


def readers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        try:
            found += [child] if "_isolation" in " ".join(child.cmdline()) else []
        except psutil.Error:
            continue
    return found


@pytest.mark.parametrize("kind", FORMATS)
def test_text_structure_links_and_metadata(kind):
    body = getattr(files, kind)("A &lt;b&gt; is text.")
    document = parse(URL, body, "application/octet-stream")
    assert not is_media(f"{URL}.{kind}")
    assert (document.kind, document.text) == (kind, "Wood\nA <b> is text.\nUse spruce\nback maple")
    assert (document.title, document.author, document.published) == ("Violins", "A. Stone", "2019-03-05")
    assert [(link.url, link.anchor) for link in document.links] == [(files.LINK, "spruce")]
    assert to_markdown(URL, body, None, document.text) == (
        f"## Wood\n\nA \\<b\\> is text.\n\nUse [spruce]({files.LINK})\n\n| back | maple |\n| --- | --- |"
    )


def test_code_keeps_its_indentation_and_a_footnote_leaves_its_sentence():
    code = '</w:t></w:r></w:p><w:p><w:pPr><w:pStyle w:val="SourceCode"/></w:pPr><w:r><w:t>'
    assert "\n```\nif a:\n    b()\n```\n" in to_markdown(URL, files.docx(f"So{code}if a:{code}    b()"))
    note = "<text:note><text:note-body><text:p>Hill, 1902.</text:p></text:note-body></text:note>"
    code = '</text:p><text:p text:style-name="Preformatted_20_Text">'
    markdown = to_markdown(URL, files.odt(f'So{note} it is:{code}if a:{code}<text:s text:c="4"/>b()'))
    assert "\nSo it is:\n\n```\nif a:\n    b()\n```\n" in markdown
    assert markdown.endswith("\n\nHill, 1902.")


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def math(name, text):
    return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (
            f"<w:r><w:ruby><w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase></w:ruby></w:r>{run('字')}",
            "漢字",
        ),
        (
            run("a") + run("b", "<w:vanish/>") + run("c", '<w:vanish w:val="0"/>') + run("d", '<w:rStyle w:val="s"/>'),
            "ac",
        ),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), parse(URL, b"<p>10<sup>6</sup>").text),
        (run("10") + "".join(run(it, '<w:vertAlign w:val="superscript"/>') for it in "-12"), "10^-12"),
        (f"<m:oMath><m:f>{math('num', 'a+1')}{math('den', '524')}</m:f></m:oMath>", "(a+1)/524"),
    ],
)
def test_the_text_of_a_word_file_keeps_its_meaning(runs, text):
    hiding = '<w:style w:styleId="s"><w:rPr><w:vanish/></w:rPr></w:style>'
    assert parse(URL, files.word_file(f"<w:p>{runs}</w:p>", hiding)).text == text


def test_a_formula_in_an_odt_file_is_read_as_on_a_page():
    with zipfile.ZipFile(io.BytesIO(files.odt('So <office:object xlink:href="./Object 1"/>.'))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    formula = '<math xmlns="http://www.w3.org/1998/Math/MathML"><mfrac><mn>1</mn><mn>2</mn></mfrac></math>'
    assert "So 1/2." in parse(URL, files.zipped(parts | {"Object 1/content.xml": formula})).text


def test_a_link_that_word_splits_is_one_link():
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{it}"/></w:r>' for it in ("begin", "separate", "end"))
    pieces = "".join(f"<w:r><w:instrText>{it}</w:instrText></w:r>" for it in ('HYPERLINK "http://else.ex', 'ample/"'))
    halves = "".join(f'<w:hyperlink r:id="a">{run(it)}</w:hyperlink>' for it in ("spr", "uce"))
    body = f"<w:p>{begin}{pieces}{separate}{run('ma')}{run('ple')}{end}{run(' and ')}{halves}</w:p>"
    links = parse(URL, files.word_file(body)).links
    assert [(link.url, link.anchor) for link in links] == [("http://else.example/", "maple"), (files.LINK, "spruce")]


def test_lists_keep_their_levels_and_numbers():
    def item(text, level):
        return f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr></w:pPr>{run(text)}</w:p>'

    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:numFmt w:val="{it}"/></w:lvl>' for n, it in enumerate(("decimal", "bullet"))
    )
    numbering = f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    body = item("Cut", 0) + item("top", 1) + item("Glue", 0) + f"<w:p>{run('Wait.')}</w:p>" + item("Varnish", 0)
    lines = to_markdown(URL, files.word_file(body, numbering)).splitlines()
    assert list(filter(None, lines)) == ["1. Cut", "   - top", "2. Glue", "Wait.", "3. Varnish"]
    deeper = '</a:t></a:r></a:p><a:p><a:pPr lvl="1"><a:buAutoNum/></a:pPr><a:r><a:t>'
    lines = to_markdown(URL, files.pptx(f"Cut{deeper}top{deeper}back")).splitlines()
    assert list(filter(None, lines))[1:4] == ["- Cut", "  1. top", "  2. back"]


@pytest.mark.parametrize(
    ("creator", "modified", "expected"),
    [("python-docx", "2013-12-23T23:15:00Z", (None, None)), ("Ann", "2024-05-06T07:08:00Z", ("Ann", "2024-05-06"))],
)
def test_what_a_file_got_from_its_template_is_not_its_own(creator, modified, expected):
    facts = f"<creator>{creator}</creator><created>2013-12-23T23:15:00Z</created><modified>{modified}</modified>"
    document = parse(URL, files.word_file(f"<w:p>{run('Wood')}</w:p>", facts=facts))
    assert (document.author, document.published) == expected


@pytest.mark.parametrize(
    "meta", ['<meta property="tdm:reservation">1</meta>', '<meta name="tdm:reservation" content="1"/>']
)
def test_a_book_reserves_its_rights(meta):
    assert parse(URL, files.epub("a", metadata=meta)).rights == ("tdm-reservation=1",)


@pytest.mark.parametrize("kind", FORMATS)
def test_bombs_and_broken_files_are_refused(kind):
    make = getattr(files, kind)
    with pytest.raises(Unreadable, match="too large after decompression"):
        parse(URL, make(" " * _limits.MAX_STREAM_BYTES))
    with pytest.raises(Unreadable, match=f"broken {kind.upper()}"):
        parse(URL, make("text")[:-30])


def test_other_zip_files_and_locked_books():
    with pytest.raises(Unreadable, match="not a document"):
        parse(URL, files.zipped({"a.txt": "violin"}))
    with pytest.raises(Unreadable, match="encrypted EPUB"):
        parse(URL, files.epub("a", {"META-INF/encryption.xml": '<e><CipherReference URI="book/b.xhtml"/></e>'}))


def test_an_entity_reads_no_file(tmp_path):
    (tmp_path / "private").write_text("private")
    xml = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><d><p><t>open &e;</t></p></d>'
    assert parse(URL, files.zipped({"word/document.xml": xml})).text == "open"


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("MAX_READER_BYTES", 200 * 2**20, "more than 200 MB of memory"),
        ("MAX_READER_SECONDS", 0.5, "more than 0.5 seconds"),
    ],
)
def test_a_refusal_names_its_limit_and_the_next_document_is_read(monkeypatch, limit, value, reason):
    end_readers()
    with monkeypatch.context() as patch, pytest.raises(Unreadable, match=reason) as refusal:
        patch.setattr(_limits, limit, value)
        parse(URL, files.nested_forms_pdf())
    assert (refusal.value.kind, readers()) == ("pdf", [])
    assert parse(URL, files.nested_forms_pdf(0)).text == "violin"


def test_a_cancelled_reading_leaves_no_process():
    end_readers()
    with pytest.raises(ReadingCancelled):
        parse(URL, files.nested_forms_pdf(), cancelled=lambda: bool(readers()))
    assert readers() == []


def test_a_reader_does_not_outlive_a_killed_parent():
    script = "from focused.documents import parse; from tests.documents.files import *; parse('', nested_forms_pdf())"
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT) as parent:
        wait_until(lambda: time.sleep(0.05) or any(it.memory_info().rss > 150e6 for it in readers(parent.pid)))
        [reader] = readers(parent.pid)
        parent.kill()
    wait_until(lambda: not reader.is_running() or reader.status() == psutil.STATUS_ZOMBIE, 20)


def test_a_reader_that_is_told_to_end_says_nothing_of_its_document():
    end_readers()
    stopped = []

    def stop_the_first():
        if not stopped and (found := readers()):
            stopped.append(found[0].terminate())
        return False

    assert parse(URL, files.nested_forms_pdf(0), cancelled=stop_the_first).text == "violin"
    assert stopped
