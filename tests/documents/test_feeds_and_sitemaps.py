import json
import tracemalloc

import pytest

from focused.documents import Unreadable, parse

SITE = "http://site.example"
MEDIA = 'xmlns:media="http://search.yahoo.com/mrss/" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
EXTENSIONS = " ".join(
    f'xmlns:{name[0]}="http://www.google.com/schemas/sitemap-{name}/1.1"' for name in ("image", "video", "news")
)


def read(text, content_type=None):
    return parse(f"{SITE}/feed", text.encode(), content_type)


@pytest.mark.parametrize("declarations", [MEDIA, ""])
@pytest.mark.parametrize(
    "feed",
    [
        "<rss {0}><channel><itunes:title>No</itunes:title><title>Feed</title><item>{1}<link>/a</link>"
        "<title>Entry</title><description>About</description></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom" {0}><title>Feed</title><media:title>No</media:title><entry>{1}'
        '<link href="/a"/><title>Entry</title><content>About</content></entry></feed>',
    ],
)
def test_extensions_displace_nothing_in_a_feed(feed, declarations):
    names = ("media:title", "media:description", "itunes:summary")
    document = read(feed.format(declarations, "".join(f"<{name}>No</{name}>" for name in names)))
    assert document.title == "Feed"
    assert [(link.anchor, link.context) for link in document.links] == [("Entry", "About")]


def test_nested_bases_may_be_outside_ascii():
    feed = '<feed xml:base="http://other.example/é/"><entry xml:base="b/"><link href="page"/></entry></feed>'
    assert read(feed).links[0].url == "http://other.example/%C3%A9/b/page"


def test_an_extension_serves_where_the_entry_has_no_title():
    feed = f"<rss {MEDIA}><channel><item><link>/a</link><media:title>Film</media:title></item></channel></rss>"
    assert read(feed).links[0].anchor == "Film"


def test_a_sitemap_entry_takes_the_title_of_the_page_before_a_videos_or_an_images():
    image = "<i:image><i:title>Image</i:title><i:caption>Caption</i:caption></i:image>"
    video = "<v:video><v:title>Video</v:title><v:publication_date>2001-01-01</v:publication_date></v:video>"
    news = "<n:news><n:title>News</n:title><n:publication_date>2024-05-01</n:publication_date></n:news>"
    entries = "".join(f"<url><loc>/{len(it)}</loc>{it}</url>" for it in (image + video + news, image + video, image))
    links = read(f"<urlset {EXTENSIONS}>{entries}</urlset>").links
    assert [link.anchor for link in links] == ["News", "Video", "Image"]
    assert links[0].context == "Caption"


def test_cdata_and_references_survive_anywhere_in_a_long_feed():
    title = f"<title>A &eacute; &amp; <![CDATA[{'<b></b>' * 100}R&D]]></title>"
    items = "".join(f"<item><link>/{number}?a&b</link>{title}</item>" for number in range(600))
    links = read(f"<rss><channel>{items}</channel></rss>").links
    assert [(link.url, link.anchor) for link in links] == [(f"{SITE}/{n}?a&b", "A é & R&D") for n in range(600)]


def test_a_large_sitemap_is_held_in_memory_once():
    entry = "<url><loc>/%d?a&b</loc><note>" + "x" * 12_000 + "</note></url>"
    body = f"<urlset>{''.join(entry % number for number in range(1000))}</urlset>".encode()
    tracemalloc.start()
    try:
        assert len(parse(f"{SITE}/sitemap.xml", body, "text/xml; charset=utf-8").links) == 1000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * len(body)


JSON_FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "title": "Strings",
    "next_url": "/feed?page=2",
    "items": [
        {"id": 1, "url": "/a", "title": "x < y > z", "summary": "Short", "date_published": "2024-05-01T14:00:00+02:00"},
        {"id": f"{SITE}/b", "content_html": "<p>Caf&eacute;\ud800</p>", "external_url": "http://other.example/"},
        {"id": "3", "attachments": [{"url": "/c.pdf", "mime_type": "application/pdf"}, {"url": "/c.mp3"}]},
        {"url": None, "title": ["odd"], "attachments": 7},
        "no object",
    ],
}


@pytest.mark.parametrize("content_type", ["application/feed+json", "application/json", "text/plain", None])
def test_a_json_feed(content_type):
    document = read(json.dumps(JSON_FEED, sort_keys=True).replace("/", "\\/"), content_type)
    assert (document.kind, document.title) == ("feed", "Strings")
    assert [(link.url.removeprefix(SITE), link.kind, link.anchor, link.context) for link in document.links] == [
        ("/a", "page", "x < y > z", "Short"),
        ("/b", "page", "", "Café"),
        ("http://other.example/", "page", "", "Café"),
        ("/c.pdf", "page", "", ""),
        ("/feed?page=2", "feed", "Strings", ""),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (json.dumps(JSON_FEED)[:-9], "malformed feed"),
        (json.dumps(JSON_FEED)[:-1] + ', "deep": ' + "[" * 100_000, "malformed feed"),
        (json.dumps(JSON_FEED | {"items": [{}] * 300_000}), "too many elements"),
        ('{"version": "1", "items": []}', "not a document"),
    ],
    ids=["cut", "deep", "wide", "other"],
)
def test_json_that_is_no_sound_feed(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read(text, "application/json")


def test_a_page_names_its_json_feed():
    head = '<link rel="alternate" type="application/feed+json" href="/feed.json">'
    links = read(f'<html>{head}<link rel="alternate" type="application/json" href="/wp-json/1"><p>Hello').links
    assert [(link.url, link.kind) for link in links] == [(f"{SITE}/feed.json", "feed")]
