"""PDF, office documents and EPUB, which are read in a process of their own."""

import subprocess
import sys
import time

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
