import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.url import safe_url_string

from focused.documents import address_key, host_of, is_media, normalise, origin_of
from focused.documents._addresses import Resolver
from focused.frontier.shapes import url_shape

BASE = "https://site.example/a/b?q=1"
TOKEN = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("../c", "https://site.example/c"),
        ("", BASE),
        ("?r=2#top", "https://site.example/a/b?r=2"),
        ("  /x\n/y\t ", "https://site.example/x/y"),
        ("\\x\\y", "https://site.example/x/y"),
        ("//other.example", "https://other.example/"),
        ("HTTP://Bücher.Example:80/é é", "http://xn--bcher-kva.example/%C3%A9%20%C3%A9"),
        ("http://user:secret@site.example/@me", "http://site.example/@me"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("/p?z=1&utm_source=x&a=%2f+b&fbclid=y", "https://site.example/p?z=1&a=%2f+b"),
        ("/p?UTM_Medium=x", "https://site.example/p"),
        (f"/p;jsessionid={TOKEN}?PHPSESSID=1&id=2", "https://site.example/p?id=2"),
        (f"/p?sid={TOKEN}", "https://site.example/p"),
        ("/p?sid=1234&session=2019&s=violin", "https://site.example/p?sid=1234&session=2019&s=violin"),
        ("/(S(lit3py55t21z5v55vlm25s55))/p.aspx", "https://site.example/p.aspx"),
        ("/p?a={b}", "https://site.example/p?a=%7Bb%7D"),
    ],
)
def test_normalise(href, expected):
    assert normalise(href, BASE) == expected


@pytest.mark.parametrize(
    "href",
    [
        "mailto:a@b.example",
        "javascript:go()",
        "file:///page.html",
        "http://",
        "http://[bad",
        "http://a b/",
        "http://a..b/",
        "http://site.example:99999/",
        "/\ud800",
        "/" + "x" * 2083,
    ],
    ids=range(10),
)
def test_what_is_no_address(href):
    assert normalise(href, BASE) is None


def test_a_relative_address_needs_a_base():
    assert normalise("page.html") is None
    assert normalise("http://site.example", "no address") == "http://site.example/"


PIECES = st.sampled_from(
    [
        *"/?&=#;%.\\ \t+@:'\"<>[]{}|^`~é中aB1",
        "..",
        "%2e",
        "%2F",
        "%7e",
        "%zz",
        "utm_source=x",
        ";jsessionid=1",
        "//",
        "\0",
    ]
)
STARTS = st.sampled_from(["", "/", "http://h.example/", "HTTPS://u:p@Ü.example:8443", "http://[::1]/", "//"])
HREFS = st.builds(lambda start, pieces: start + "".join(pieces), STARTS, st.lists(PIECES, max_size=12))


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(HREFS)
def test_a_normalised_address_is_stable_and_is_requested_as_it_is(href):
    url = normalise(href, BASE)
    assert Resolver(BASE)(href) == url
    if url is not None:
        assert url.isascii()
        assert "#" not in url
        assert "@" not in origin_of(url)
        assert normalise(url) == normalise(url + "#part") == url
        assert safe_url_string(url) == url
        assert url_shape(url)


def test_spellings_share_a_key():
    def key(path):
        return address_key(normalise(path, BASE))

    assert key("/%7euser/(a)?b=x+y&a=%c3%a9") == key("/~user/%28a%29?a=é&b=x%20y")
    assert key("/a%2Fb") != key("/a/b")
    assert key("/?a=1%262") != key("/?a=1&2")
    assert key("/?a=1%2B2") != key("/?a=1+2")
    assert key("/?a=1&a=2") != key("/?a=2&a=1")
    assert key("/A") != key("/a")


def test_host_and_origin():
    assert host_of("https://site.example:8443/a:b") == "site.example"
    assert origin_of("https://site.example:8443/a:b") == "https://site.example:8443"
    assert host_of("http://[::1]:8000/") == "::1"
    assert origin_of("http://a/") == "http://a"


def test_media():
    assert all(is_media("http://site.example" + path) for path in ["/a.JPG?w=1", "/a.ps.gz", "/a.ps.Z", "/app.js"])
    documents = ["/a.pdf", "/a.txt", "/sitemap.xml.gz", "/view?f=a.jpg", "/wiki/Node.js", "/v1.zip/readme"]
    assert not any(is_media("http://site.example" + path) for path in documents)
    assert not is_media("http://site.zip/")


def test_a_family_of_addresses_has_one_shape():
    shape = url_shape(f"http://h1.example/cal/2020-01-05/{TOKEN}?b=x&a=1")
    assert shape == url_shape(f"http://h1.example/cal/1999-12-31/{TOKEN[::-1]}?a=2&b=y")
    assert url_shape("http://h1.example/1") != url_shape("http://h2.example/1")
    assert url_shape("http://h.example/%D0%B1") != url_shape("http://h.example/%D0%B2")
