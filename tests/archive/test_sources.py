import gzip

import pytest

from focused.errors import InputError
from focused.sources import read_source
from tests.archive.exchanges import archive, page


def html(title):
    return f"<!doctype html><title>{title}</title><p>A few words about {title}.</p>".encode()


def test_a_folder_as_people_have_it(tmp_path):
    files = {
        "b.HTM": html("b"),
        "a b.html.gz": gzip.compress(html("a")),
        "https%3A%2F%2Fnews.example%2Fstory.json%3Fid%3D1": html("story"),
        "notes.txt": b"Plain notes",
        "sub/https%3A%2F%2Fnews.example%2Fstory.json%3Fid%3D1": html("the story again"),
        "sub/deep/no extension": html("deep"),
        "b_files/advertisement.html": html("advertisement"),
        ".git/description": html("hidden"),
        "labels.csv": b"url,label\n",
        "style.css": b"p { color: red }",
        "photo.jpg": b"\xff\xd8\xff",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    archive(tmp_path / "archives", page(body=html("archived")))
    documents = list(read_source(tmp_path))
    assert [document.url.removeprefix(tmp_path.as_uri()) for document in documents] == [
        "/a%20b.html.gz",
        "/b.HTM",
        "https://news.example/story.json?id=1",
        "/notes.txt",
        "/sub/deep/no%20extension",
        "http://site.example/",
    ]
    titles = [document.title for document in documents if document.kind == "html"]
    assert titles == ["a", "b", "story", "deep", "archived"]


def test_archives_give_each_page_once_and_only_pages(tmp_path, caplog):
    path, _ = archive(
        tmp_path,
        page("robots.txt", b"User-agent: *", headers=[("Content-Type", "text/plain")]),
        page("a", html("old")),
        page("missing", html("missing"), 404),
        page("a?utm_source=x", html("new"), on=1),
        page("logo", b"\x89PNG", headers=[("Content-Type", "image/png")]),
        page("broken.pdf", b"%PDF-1.4 nothing", headers=[("Content-Type", "application/pdf")]),
    )
    assert [(found.url, found.title) for found in read_source(path)] == [("http://site.example/a", "new")]
    assert "left out as unreadable" in caplog.text


def test_one_page_is_a_source(tmp_path):
    (tmp_path / "one").write_bytes(html("one"))
    [document] = read_source(str(tmp_path / "one"))
    assert "A few words about one." in document.text


@pytest.mark.parametrize(
    ("name", "content"),
    [("missing", None), ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0"), ("pages.warc.gz", b"Not found"), ("a.wacz", b"")],
)
def test_what_is_no_source_is_refused_by_name(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        list(read_source(tmp_path / name))
