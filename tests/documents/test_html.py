import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focused.documents import Unreadable, assets, field_selectors, parse, refine, to_markdown
from focused.errors import InputError

URL = "http://site.example/dir/page.html"
PARAGRAPHS = [
    f"In year {n} the workshop made violins from spruce and maple, and each of them was varnished by hand over several "
    f"weeks before it was sold to one of the {n + 3} orchestras of the region."
    for n in range(6)
]
PROSE = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
MENU = "".join(f'<li class="item"><a href="/s{n}">Section {n}</a></li>' for n in range(12))
ARTICLE = f"""<html lang="en"><title>How violins are made | The Paper</title>
<div class="menu"><ul>{MENU}</ul></div>
<div class="with-sidebar"><article><h1>How violins are made</h1>
<div class="byline">By Ada Stone</div><span class="post-date">March 5, 2019</span>
<figure><img src="v.jpg"><figcaption>Photograph by the agency</figcaption></figure>
{PROSE}<h2>Wood</h2><p>The best of the <a href="spruce">spruce</a> grows slowly on the northern slopes.</p>
<div class="newsletter"><p>Sign up to get our letter in your inbox every morning.</p></div>
</article></div><footer>All rights reserved</footer>""".encode()


def read(html):
    return parse(URL, html.encode(), "text/html")


def targets(html):
    return [link.url.removeprefix("http://site.example") for link in read(html).links]


def test_text_has_a_line_for_each_block_and_nothing_invisible():
    document = read(
        "<title> A\n title </title><style>p{}</style><nav>Menu</nav><h2>Head</h2>"
        "<p>one\n  <b>tw</b>o&nbsp;three<br>fo\0ur&#1;"
        "<script>var x</script><!-- no --><table><tr><td>a<td>b</table><footer>Legal</footer>"
    )
    assert (document.title, document.text) == ("A title", "Head\none two three\nfour\na b")


def test_a_page_of_lists_keeps_its_text():
    items = "".join(f'<li><a href="/{n}">Lecture {n} on compilers</a>' for n in range(30))
    page = f'<div class="page"><h2>Lectures</h2><ul class="links">{items}</ul><p>Updated weekly.</div>'
    document = read(page)
    assert "Lecture 29 on compilers" in document.text
    assert refine(document, page.encode()).text == document.text


def test_links_resolve_against_the_base_and_survive_a_bad_one():
    page = '<base href="/other/"><a href="http://[x">x</a><a href=" a\n.html ">a</a><a href=tel:1>m</a><A HREF=..\\b>b'
    assert targets(page) == ["/other/a.html", "/b"]
    assert targets('<base href="javascript:;"><a href="#top">top</a><a href=a>a</a>') == ["/dir/a"]


def test_frames_maps_and_feeds():
    frames = read('<frameset><frame src="l.html"><frameset><frame src="r.html"></frameset></frameset>')
    assert [link.kind for link in frames.links] == ["frame", "frame"]
    page = "<link rel=alternate type=application/rss+xml href=/rss>"
    page += "<map><area href=/n alt=North></map><iframe src=/i></iframe>"
    assert [(link.kind, link.anchor) for link in read(page).links] == [("feed", ""), ("page", "North"), ("frame", "")]


@pytest.mark.parametrize("content", ["0; url=/next", "5;URL='/next'", "0, /next", "0 url = /next"])
def test_meta_refresh(content):
    (link,) = read(f'<meta http-equiv="Refresh" content="{content}">').links
    assert (link.url, link.kind) == ("http://site.example/next", "refresh")


@pytest.mark.parametrize(
    ("markup", "paths"),
    [
        ("""<a href="javascript:show('sheet.html', 'en')">Score</a>""", ["/dir/sheet.html"]),
        ("""<button onclick="window.location='more'">More</button>""", ["/dir/more"]),
        ("""<tr><td><p onclick='window.open("/a/b")'>B</p>""", ["/a/b"]),
        ("""<a href="/a" onclick="open('/popup/a')">A</a>""", ["/a"]),
        ("""<p onclick="location.href = '/item/' + id">A</p><p onclick="show('text/html', 'en')">B</p>""", []),
        ("""<p onclick="ga('send', '/clicked')">A</p><p onclick="if (confirm('Sure?')) location='/drop'">B</p>""", []),
        ('<select><option value="">Go<option value="/a">A<option value="b.html">B</select>', ["/a", "/dir/b.html"]),
        (
            '<form action="/r"><input type=hidden name=a value=1><select name=id><option value="x y"></select>',
            ["/r?a=1&id=x+y"],
        ),
        ('<form method="post"><select name="id"><option value="1">A</select></form>', []),
        ('<form><input name="who"><select name="id"><option value="1">A</select></form>', []),
        ('<script>location.replace("/home")</script>', ["/home"]),
        (f'<script>if (old) location.href = "/upgrade"</script>{PROSE}', []),
    ],
    ids=range(12),
)
def test_links_that_are_no_anchors(markup, paths):
    assert targets(markup) == paths


def test_a_site_s_search():
    document = read(
        '<link rel="search" href="/os.xml"><form method="post"><input name="q"></form><form><input name="mail"></form>'
        '<form action="/find"><input type="hidden" name="in" value="all"><input type="search" name="words"></form>'
    )
    assert document.search == "http://site.example/find?in=all&words={searchTerms}"
    assert document.opensearch == "http://site.example/os.xml"


def test_declared_fields():
    document = read(
        '<meta name=description content="On  strings"><meta name=keywords content="violin, bow,">'
        '<meta property="article:tag" content="bow"><meta name=citation_author content="Stone, A.">'
        '<meta name=citation_author content="Reed, B."><script type="application/ld+json">{"@context": "x", "@graph": '
        '[{"@type": "Recipe", "name": "Glue\\ud800", "yield": NaN}, {"@type": "Person"}]}</script>'
        '<div itemscope itemtype="https://schema.org/Product"><b itemprop=name>Bow</b><a itemprop=url href=/bow></a>'
        '<p itemprop=offers itemscope itemtype="https://schema.org/Offer"><meta itemprop=price content=9></p>'
        "<i itemprop=color>red</i><i itemprop=color>brown</i></div>"
    )
    assert (document.description, document.tags) == ("On strings", ["bow", "violin"])
    assert document.author == "Stone, A.; Reed, B."
    product = {"@type": "Product", "name": "Bow", "url": "http://site.example/bow", "color": ["red", "brown"]}
    assert document.structured == [
        {"@type": "Recipe", "name": "Glue", "yield": None},
        {"@type": "Person"},
        product | {"offers": {"@type": "Offer", "price": "9"}},
    ]


@pytest.mark.parametrize(
    "value",
    ["{", "[1]", '{"a": "p["}', '{"a": "p::txt"}', '{"a": "h1:text"}', '{"a": "//p["}', '{"a": 1}', '{"url": "p"}'],
)
def test_a_wrong_table_of_fields(value):
    with pytest.raises(InputError, match="FOCUSED_FIELDS"):
        field_selectors(value)


def test_a_wrong_pattern_in_a_field():
    with pytest.raises(InputError, match="for price"):
        field_selectors({"price": "//p[re:test(., '(')]"})


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("10<sup>2</sup> g", "10^2 g"),
        ("<ruby>味噌<rt>みそ</rt></ruby>", "味噌"),
        ("<p>Boil</p><p>Serve<br>hot</p><script>ads()</script><style>p{}</style>", "Boil Serve hot"),
    ],
)
def test_microdata_is_read_as_the_page_s_text_is(markup, value):
    page = read(f'<div itemscope itemtype="https://schema.org/Recipe"><div itemprop="step">{markup}</div></div>')
    assert page.structured == [{"@type": "Recipe", "step": value}]


def test_an_address_among_the_authors_leaves_their_names():
    item = '{"@type": "Article", "author": ["Ada Stone", "https://site.example/bo", {"name": "Cy Dunn"}]}'
    assert read(f'<script type="application/ld+json">{item}</script>').author == "Ada Stone; Cy Dunn"


def test_escaped_slashes_in_a_handler():
    (link,) = read(r"""<b onclick="location.href='\/next.html'">Next</b>""").links
    assert link.url == "http://site.example/next.html"


@pytest.mark.parametrize("late", ['<table hidden id="S:0">', '<table hidden><tbody id="S:0">'])
def test_streamed_rows_take_their_place(late):
    table = '<table><tr><th>Maker<th>Year</tr><template id="B:0"></template><tr><td>Loading</tr><!--/$--></table>'
    assert read(f"{table}{late}<tr><td>Amati<td>1560</table>").text == "Maker Year\nAmati 1560"


def test_a_reload_is_no_link():
    assert targets('<meta http-equiv="refresh" content="300">') == []


def test_a_query_is_sent_in_the_encoding_of_its_page():
    (link,) = parse(URL, '<a href="/é?q=é&#20013;">x</a>'.encode("cp1252"), "text/html; charset=latin1").links
    assert link.url == "http://site.example/%C3%A9?q=%E9%26%2320013%3B"


def test_what_a_link_carries():
    before, after = [f"b{n}" for n in range(20)], [f"a{n}" for n in range(20)]
    menu, inline, item = read(
        f"<nav><a href=/home>Home</a></nav><h2>Strings</h2><p>{' '.join(before)} "
        f'<a href=/v>the <img alt="old"> violin</a> '
        f'{" ".join(after)}<h2>Wind</h2><ul><li><a href=/f rel="ugc NoFollow">flute</a></ul>'
    ).links
    assert (inline.anchor, inline.context.split()) == ("the violin old", before[-12:] + after[:12])
    assert [(link.place, link.heading, link.position, link.nofollow) for link in (menu, inline, item)] == [
        ("navigation", "", 0, False),
        ("text", "Strings", 0.5, False),
        ("list", "Wind", 1, True),
    ]


def test_a_link_does_not_take_the_words_of_the_next_item():
    links = read("<ul><li><a href=/1>one</a> on tax<li><a href=/2>two</a><li>on music <a href=/3>three</a></ul>").links
    assert [link.context for link in links] == ["on tax", "", "on music"]
    assert read("<dl><dt><a href=/1>one</a><dd>All about music</dl>").links[0].context == "All about music"


def test_a_wrapper_named_after_its_sidebar_is_no_navigation():
    places = {link.anchor: link.place for link in parse(URL, ARTICLE).links}
    assert (places["Section 1"], places["spruce"]) == ("navigation", "text")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("ROBOTS", "NoIndex, follow", (True, False)),
        ("focused", "nofollow", (False, True)),
        ("robots", "none", (True, True)),
        ("otherbot", "none", (False, False)),
        ("robots", "max-image-preview: none", (False, False)),
    ],
)
def test_meta_robots(name, content, expected):
    document = read(f'<meta name="{name}" content="{content}"><p>Text')
    assert (document.noindex, document.nofollow) == expected


def test_stated_metadata():
    document = read(
        '<link rel=canonical href="/c?utm_source=x"><script type="application/ld+json">'
        '{"@graph": [{"datePublished": "2020-02-03T23:00:00-05:00", "author": [{"name": "A. Stone"}]}]}</script><p>Text'
    )
    assert (document.canonical, document.published, document.author) == (
        "http://site.example/c",
        "2020-02-03",
        "A. Stone",
    )


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Founded on 3 May 1999. © 2019",
        "<meta name=date content=2019>",
        "<meta name=date content=2019-02-30>",
        "<meta name=date content=03/04/2019>",
        "<meta name=date content=1970-01-01>",
        "<article><time datetime=2019-01-01></time></article><article><time datetime=2019-01-02></time></article>",
    ],
)
def test_no_date_is_invented(markup):
    page = f"{markup}<ul>{MENU}</ul>{PROSE}"
    assert refine(read(page), page.encode()).published is None


def test_empty_shell():
    assert read(
        '<div id="root"></div><noscript>Please enable JavaScript.</noscript><script src="a.js"></script>'
    ).empty_shell
    assert not read(f'{PROSE}<script src="a.js"></script>').empty_shell
    assert not read("<p>Short").empty_shell


@pytest.mark.parametrize(
    "page",
    [
        "<title>404 Not Found</title>",
        "<title>Page not found | The Paper</title><p>Try the search.",
        "<h1>Oops! That page can’t be found.</h1>",
        "<p>Sorry, this page does not exist.",
        "<h1>Η σελίδα δεν βρέθηκε</h1>",
    ],
)
def test_error_pages(page):
    assert read(page).error_page


@pytest.mark.parametrize(
    "page",
    [
        f"<title>404 Not Found</title>{PROSE}",
        "<title>HTTP 404</title><p>A status code.",
        "<title>CS 404: Compilers</title>",
        "<h1>Missing violin not found after search</h1>",
    ],
    ids=range(4),
)
def test_pages_about_errors(page):
    assert not read(page).error_page


def test_xhtml_with_a_script_that_closes_itself():
    assert (
        read('<?xml version="1.0"?><html><head><script src="a.js"/></head><body><p>Text</p></body></html>').text
        == "Text"
    )


def test_refine_leaves_the_article_alone():
    document = parse(URL, ARTICLE)
    fast_text = document.text
    refined = refine(document, ARTICLE)
    assert refined.text.splitlines()[:7] == [*PARAGRAPHS, "Wood"]
    assert "Sign up" not in refined.text
    assert "Section" not in refined.text and "rights" not in refined.text
    assert (refined.author, refined.published) == ("Ada Stone", "2019-03-05")
    assert (document.text, document.author) == (fast_text, None)


def test_refine_keeps_a_simple_page_and_never_raises():
    document = read("<h1>Violin</h1><ul><li>bow<li>string</ul>")
    assert refine(document, b"<h1>Violin</h1><ul><li>bow<li>string</ul>") == document
    assert refine(document, b"<div class=a>" * 5000) == document


def test_markdown():
    markdown = to_markdown(URL, ARTICLE, "text/html")
    assert "## Wood" in markdown
    assert "[spruce](http://site.example/dir/spruce)" in markdown
    assert "Section 3" not in markdown
    assert to_markdown(URL, b"a <b> *c*", "text/plain") == r"a \<b\> \*c\*"


@pytest.mark.parametrize("rest", ["", PROSE], ids=["short", "long"])
def test_crawled_text_does_not_become_markup_in_markdown(rest):
    markdown = to_markdown(URL, f"<p>Write &lt;script&gt;go()&lt;/script&gt; there.</p>{rest}".encode(), "text/html")
    assert "go()" in markdown
    assert "<" not in markdown.replace("\\<", "")


def test_assets():
    page = b"""<link rel=stylesheet href=/s.css><link rel=next href=/2><style>p{background:url('/p.png')}</style>
    <img src=/a.png srcset="/a.png, /w_2,h_2/b.png 2x"><img src="data:image/gif;base64,AA">
    <p style="background:url(/c.png)">"""
    paths = ["/s.css", "/p.png", "/a.png", "/w_2,h_2/b.png", "/c.png"]
    assert assets(URL, page, "text/html") == ["http://site.example" + path for path in paths]
    css = b'@import "a.css"; /* url(no.png) */ p { background: URL( b\\(1\\).png ); filter: url(#f) }'
    assert assets(URL, css, "text/css") == ["http://site.example/dir/a.css", "http://site.example/dir/b(1).png"]
    assert assets(URL, b"\x89PNG\r\n", "image/png") == []


CAPTURE = b"""<title>Old</title><script>__wm.wombat("http://old.example:80/d/p.html","20070228213001")</script>
<!-- End Wayback Rewrite JS Include --><!-- BEGIN WAYBACK TOOLBAR INSERT -->
<div>12 captures <a href="/web/">Wayback</a></div>
<!-- END WAYBACK TOOLBAR INSERT --><p>Text <a href="/web/20070228213001/http://old.example/a">a</a> <a href="b">b</a>
<a href="https://web.archive.org/web/20070228213001if_/https://else.example/">c</a>"""


@pytest.mark.parametrize(
    "url", ["file:///saved/p.html", "https://web.archive.org/web/2007/http://old.example/d/p.html"]
)
def test_a_wayback_capture_is_restored(url):
    document = parse(url, CAPTURE)
    assert (document.url, document.text) == ("http://old.example/d/p.html", "Text a b c")
    assert [link.url for link in document.links] == [
        "http://old.example/a",
        "http://old.example/d/b",
        "https://else.example/",
    ]


def test_a_live_page_cannot_claim_another_address():
    assert parse(URL, CAPTURE).url == URL


def test_real_wayback_captures(shared):
    folder = shared / "samples/wayback"
    for name, capture in (line.split("\t") for line in (folder / "urls.tsv").read_text().splitlines()):
        for url in (capture, (folder / name).as_uri()):
            document = parse(url, (folder / name).read_bytes())
            assert document.url.rstrip("/") == capture.split("/", 5)[5].rstrip("/")
            assert "captures" not in document.text
            assert not [link for link in document.links if "web.archive.org/web/" in link.url]


SOUP = st.sampled_from(
    [
        b"<a href=x>",
        b"</a>",
        b"<p>",
        b"<table>",
        b"<td>",
        b"<svg>",
        b"<h1>",
        b"</h1>",
        b"<nav>",
        b"</nav>",
        b"<div class=a>",
        b"<frameset>",
        b"<title>",
        b"<!--",
        b"<?x?>",
        b"\0",
        b"\xff",
        b"\xed\xa0\x80",
        b"&#xd800;",
        b"&#0;",
        b" word ",
        b"<rss>",
        b"<item>",
        b"</item>",
        b"<link>",
        b"</link>",
        b"<urlset>",
        b"<url>",
        b"</url>",
        b"<x:y>",
        b"<meta charset=utf-16>",
        b"<img alt>",
        b"<base href>",
        b"<template>",
        b"%PDF-",
        b"\x1f\x8b",
        b"http://a.example/",
        b"</rss>",
        b"</urlset>",
    ]
)


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(st.lists(SOUP, max_size=20).map(b"".join), st.sampled_from([None, "text/html", "text/plain; charset=utf-16"]))
def test_any_bytes_give_storable_text_or_a_reason(body, content_type):
    try:
        document = parse(URL, body, content_type)
    except Unreadable as error:
        assert str(error)
    else:
        words = "".join([document.title, document.text, *(link.anchor + link.context for link in document.links)])
        assert b"\0" not in words.encode()


def test_an_embedded_file_is_skipped_unless_it_is_text():
    source = f'src="data:image/png;base64,{"QUJD" * 1000}"'
    image = '<a href="/big"><img {} alt="A violin"></a>'
    assert parse(URL, (PROSE + image.format(source)).encode()) == parse(URL, (PROSE + image.format("")).encode())
    assert source in parse(URL, f"{PROSE}<pre>&lt;img {source}&gt;</pre>".encode()).text
