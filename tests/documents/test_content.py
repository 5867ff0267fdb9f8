"""What the content is, and that text and Markdown hold all of it."""

import json
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from focused.documents import (
    SiteBoilerplate,
    Unreadable,
    content_selectors,
    is_media,
    parse,
    refine,
    selector_for,
    titled,
    to_markdown,
    wall_in,
    without_boilerplate,
)
from focused.errors import InputError
from tests.documents.test_encodings_and_languages import TEXTS
from tests.documents.test_html import MENU, PARAGRAPHS, PROSE, URL

NOTICE = "<p>We and our partners use cookies to store and access information on your device, as you allow.</p>" * 25
SCRIPT = '<script src="app.js"></script>'


def site(content, head="<title>Violins | The Paper</title>"):
    return f'{head}<div class="menu"><ul>{MENU}</ul></div>{content}<footer>All rights reserved</footer>'


def article(content):
    return site(f'<div class="page"><article><h1>Violins</h1>{content}</article></div>')


def careful(html, selector=None, url=URL):
    return refine(parse(url, html.encode(), "text/html"), html.encode(), "text/html", selector)


def markdown(html, selector=None):
    return to_markdown(URL, html.encode(), "text/html", careful(html, selector).text)


def rendered(text):
    return LexborHTMLParser(MarkdownIt().enable(["table", "strikethrough"]).render(text)).body


def test_a_manual_keeps_its_structure_in_text_and_markdown():
    page = article(
        f'<ul><li><a href="#tuning">Tuning</a></ul><p>{PARAGRAPHS[0]}</p>'
        '<section id="cookie-comments"><h2 id="tuning">Tuning<a class="headerlink" href="#tuning">¶</a></h2>'
        '<p>See <a href="pegs#size">the <code>peg_size</code> page</a> <em>first</em>:</p>'
        '<ol start="3"><li>Run<div class="highlight-python"><div><pre><span class="comment"># a</span>\n'
        "if x:\n\n\tprint(`*`)\n</pre></div></div><li>Listen<ul><li>twice</ul></ol>"
        "<table><caption>Pitches</caption><tr><th>String<th>Hz<tr><td>A|a<td><p>440</table>"
        '<figure><img src="a.png"><figcaption>A scroll</figcaption></figure><blockquote>Well<br>tuned</blockquote>'
        '<aside class="admonition">Mind the bridge.</aside></section>'
        '<div class="share"><a href="/t">Share</a></div>'
    )
    assert careful(page).text == (
        f"Tuning\n{PARAGRAPHS[0]}\nTuning\nSee the peg_size page first:\nRun\n# a\nif x:\n\n\tprint(`*`)\nListen\n"
        "twice\nPitches\nString Hz\nA|a 440\nA scroll\nWell\ntuned\nMind the bridge."
    )
    assert markdown(page) == (
        f"- [Tuning]({URL}#tuning)\n\n{PARAGRAPHS[0]}\n\n## Tuning\n\n"
        "See [the `peg_size` page](http://site.example/dir/pegs#size) *first*:\n\n"
        "3. Run\n\n   ```python\n   # a\n   if x:\n\n   \tprint(`*`)\n   ```\n\n4. Listen\n\n   - twice\n\n"
        "Pitches\n\n| String | Hz |\n| --- | --- |\n| A\\|a | 440 |\n\nA scroll\n\n> Well\n>\n> tuned\n\n"
        "Mind the bridge."
    )


def test_an_article_keeps_its_short_parts():
    parts = "<h2>Wood</h2><p>Namely:</p><ul><li>spruce<li>maple</ul><table><tr><td>top<td>3 mm</table>"
    page = article(f"<figure><figcaption>The shop</figcaption></figure>{PROSE}{parts}<figure><figcaption>Done")
    lines = ["The shop", *PARAGRAPHS, "Wood", "Namely:", "spruce", "maple", "top 3 mm", "Done"]
    assert careful(page).text.split("\n")[: len(lines)] == lines


LINKS = '<ul><li><a href="/book">The book</a><li><a href="/woods">Wood database</a></ul>'


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (f"<h2>Sources</h2>{LINKS}", "## Sources¦- [The book](~/book)¦- [Wood database](~/woods)"),
        ('<p><a href="/plan.pdf">Download the plan</a></p>', "[Download the plan](~/plan.pdf)"),
        ('<p>Read more: <a href="/other">The cellos of the region</a></p><p>So</p>', "So"),
        ('<h2><a href="/amati">Amati</a></h2>', "## [Amati](~/amati)"),
        ('<div class="note"><div class="inner">Wear a mask.</div></div>', "Wear a mask."),
        ("<aside><h3>Facts</h3><p>It has 70 parts.</p></aside>", "### Facts¦It has 70 parts."),
        (f"<aside><h3>Popular</h3>{LINKS}</aside><p>So</p>", "So"),
        ("<blockquote><p>Tune it.</p><footer>Amati</footer></blockquote>", "> Tune it.\n>\n> Amati"),
        ('<div id="cookie-jars"><h2>Cookie jars</h2><p>Keep them dry.</p></div>', "## Cookie jars¦Keep them dry."),
        ('<h3><button>Why?</button></h3><div role="region" hidden><p>It is light.</p></div>', "### Why?¦It is light."),
        ('<div class="wp-caption"><p class="wp-caption-text">The clamps</p></div>', "The clamps"),
        ('<h2>A <a href="#a">Permalink</a></h2><h2><a href="#b">B</a></h2>', "## A¦## B"),
        ('<h2>A<a class="headerlink" href="#a"><i>link</i></a></h2><p>Hill <a href="#r">↩</a></p>', "## A¦Hill"),
        ('<p>Now <del>10</del> 8<span style="display:none"> unseen</span></p>', "Now <del>10</del> 8"),
        ('<p>So <math alttext="x^2"><msup><mi>x</mi><mn>2</mn></msup></math></p>', "So x^2"),
        ('<ol><li value="5">five<li>six</ol>', "5. five¦6. six"),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2</table>",
            "| A | B |\n| --- | --- |\n| x | 1 |\n|  | 2 |",
        ),
        ('<div class="warning"><p>Our site module sets cookies.</p></div>', "Our site module sets cookies."),
    ],
    ids=range(18),
)
def test_what_an_author_put_between_paragraphs_stays(markup, shown):
    before, after = ("".join(f"<p>{line}</p>" for line in lines) for lines in (PARAGRAPHS[:3], PARAGRAPHS[3:]))
    between = shown.replace("~", "http://site.example").split("¦")
    assert markdown(article(before + markup + after)).split("\n\n") == [*PARAGRAPHS[:3], *between, *PARAGRAPHS[3:]]


def test_an_article_keeps_its_standfirst_and_its_sources():
    summary = "The makers of the region still carve every scroll by hand"
    top = f'<header><h1>Violins</h1><div>Crafts</div><div>Italy</div><p class="x">{summary}</p></header>'
    text = f'<div class="text">{PROSE}<h2>Sources</h2>{LINKS}</div>'
    page = site(top + text, f'<title>Violins</title><meta name="description" content="{summary}">')
    assert careful(page).text.split("\n") == [summary, *PARAGRAPHS, "Sources", "The book", "Wood database"]


def test_a_short_section_stays_beside_a_long_one():
    sections = (("Synopsis", "<pre>tune</pre>"), ("Description", PROSE), ("See also", '<p><a href="/bow">bow</a></p>'))
    page = article("".join(f'<div class="sect1"><h2>{name}</h2>{text}</div>' for name, text in sections))
    assert careful(page).text.split("\n") == ["Synopsis", "tune", "Description", *PARAGRAPHS, "See also", "bow"]


def test_what_follows_an_article_goes():
    related = "<div><h2>Related articles</h2><p>How the cellos of the region are made, and who buys them.</p></div>"
    page = article(f'<div class="text">{PROSE}<p>The end</p></div>{related}<div class="x">Filed under music</div>')
    assert careful(page).text.split("\n") == [*PARAGRAPHS, "The end"]


@pytest.mark.parametrize(
    "code",
    [
        "<pre>\nif a:\n    b()\n</pre>",
        "<pre><code>if a:<br>    b()</code><button>Copy</button></pre>",
        "<pre><div>if a:</div><div>    b()</div></pre>",
        '<pre><span class="linenos">1</span>if a:\n<span class="linenos">2</span>    b()</pre>',
        '<table><tr><td class="gutter"><pre>1\n2</pre><td><pre>if a:\n    b()</pre></table>',
        '<pre><span style="user-select:none">1</span>if a:\n<span style="user-select:none">2</span>    b()</pre>',
        "<p><code>if a:<br>\n&nbsp;&nbsp;&nbsp;&nbsp;b()</code></p>",
        '<div role="tabpanel" hidden><pre>if a:\r\n    b()</pre></div>',
    ],
)
def test_code_as_highlighters_write_it(code):
    page = article(PROSE + code)
    assert careful(page).text.endswith("region.\nif a:\n    b()")
    assert [block.text() for block in rendered(markdown(page)).css("pre")] == ["if a:\n    b()\n"]


_SAYINGS = st.lists(
    st.sampled_from([*"\\`*_[]()<>!#|~-+=&;:.1a $", "```", "1. ", "&amp;", "<b>", "](http://a/)", "---", " #", "é"]),
    min_size=1,
    max_size=5,
).map("".join)
_INLINE = st.lists(
    st.tuples(
        st.sampled_from(["span", "span", "b", "i", "code", "sup", "a href='/x_(y'", "a href='javascript:x'"]), _SAYINGS
    ),
    min_size=1,
    max_size=4,
).map(lambda parts: "".join(f"<{tag}>{escape(text)}</{tag.split()[0]}>" for tag, text in parts))
_SHAPES = {
    "<p>{}</p>": {"p"},
    "<h2>{}</h2>": {"h2"},
    "<ul><li>{}</ul>": {"ul", "li"},
    "<blockquote>{}</blockquote>": {"blockquote", "p"},
    "<table><tr><th>{}<th>z</table>": {"table", "thead", "tr", "th"},
    "<pre>{}</pre>": {"pre", "code"},
}


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.sampled_from(list(_SHAPES)), _INLINE)
def test_nothing_that_a_page_says_becomes_markup(shape, inline):
    page = f"<p>first</p>{shape.format(inline)}"
    text = careful(page, "body").text
    body = rendered(to_markdown(URL, page.encode(), "text/html", text))
    marks = {"<b>": "strong", "<i>": "em", "<code>": "code", "<sup>": "sup", "'/x": "a"}
    assert {node.tag for node in body.css("body *")} <= {
        "p",
        *_SHAPES[shape],
        *(marks[it] for it in marks if it in inline),
    }
    assert {link.attributes["href"] for link in body.css("a")} <= {"http://site.example/x_%28y"}
    # Outside code, Markdown marks an exponent with a tag, and so must add no sign to what the page says.
    said = text if "pre" in shape else careful(page.replace("sup>", "span>"), "body").text
    assert body.text().split() == said.split()


def test_the_title_heads_the_markdown_once():
    assert titled("# A *b*\n\ntext", "A b") == "# A *b*\n\ntext"
    assert titled("# Part 1", "<i> #") == "# \\<i\\> \\#\n\n# Part 1"


@pytest.mark.parametrize(
    ("head", "heading"),
    [
        ("<title>Old violins - a guide | The Paper</title>", ""),
        ("<title>Site » Old violins - a guide</title>", ""),
        ('<title>The Paper: Old violins - a guide</title><meta property="og:site_name" content="The Paper">', ""),
        ("<title>A guide to old violins – The Paper</title>", '<h1><a href="/">The Paper</a></h1><h2>{}</h2>'),
        ("<title>The Paper</title>", "<h1>{}</h1>"),
        ("<title>Old violins - a guide | The Paper</title>", "<h1>The Paper</h1><h1>{}</h1>"),
        ("<title>Old violins - a guide | The Paper</title>", "<h1><span>Crafts</span> <span>{}</span></h1>"),
        ("<title>Old violins - a guide | The Paper</title>", '<div class="page_title">{}</div><h1>1. Old violins</h1>'),
        ("<title>Old violins | The Paper</title>", "<h1>{}</h1><h2>Using old violins</h2>"),
        ("", '<h1>{}<a href="#top">#</a></h1>'),
    ],
)
def test_the_title_is_the_headline(head, heading):
    title = "Old violins - a guide"
    assert careful(site(heading.format(title) + PROSE, head)).title == title


@pytest.mark.parametrize(
    "byline",
    [
        "<p>By Ada Stone, 5 March 2019</p>",
        "<div>05.03.2019 | von Ada Stone</div>",
        '<p>Published on March 5th, 2019</p><a href="/author/ada">Ada Stone</a>',
        '<meta name="author" content="The Paper"><meta property="og:site_name" content="The Paper">'
        '<meta name="date" content="2019-03-06T01:00:00Z"><p class="byline">By Ada Stone on March 5, 2019</p>',
        '<script type="application/ld+json">{"@graph": [{"datePublished": "2019-03-05", "author": {"@id": "#a"}}, '
        '{"@id": "#a", "name": "Ada Stone"}]}</script>',
    ],
)
def test_author_and_date_as_a_reader_would_give_them(byline):
    document = careful(article(byline + PROSE))
    assert (document.author, document.published) == ("Ada Stone", "2019-03-05")


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "Mar 5, 2019"),
        ("fr", "Publié le 5 mars 2019"),
        ("es", "5 de marzo de 2019"),
        ("pt", "05/03/2019"),
        ("de", "5. März 2019"),
        ("ru", "5 марта 2019"),
        ("ja", "2019年3月5日"),
    ],
)
def test_a_date_is_read_in_the_page_s_language(language, line):
    assert careful(article(f"<p>{line}</p>" + f"<p>{TEXTS[language]}</p>" * 9)).published == "2019-03-05"


@pytest.mark.parametrize(
    ("line", "author"),
    [
        ("By Ada Stone, Bo Li and Cy Dunn", "Ada Stone; Bo Li; Cy Dunn"),
        ("By Ada Stone, Bo Li, and Cy Dunn | 5 March 2019", "Ada Stone; Bo Li; Cy Dunn"),
        ("By Ada Stone, Science and Health Editor", "Ada Stone"),
    ],
)
def test_a_byline_may_list_several_authors(line, author):
    assert careful(article(f"<p>{line}</p>{PROSE}")).author == author


@pytest.mark.parametrize("line", ["The shop opened on 3 May 1999.", "© 2019", "By hand", "03/04/2019", "March 2019"])
def test_no_byline_is_invented(line):
    document = careful(article(f"<p>{line}</p>{PROSE}"))
    assert (document.author, document.published) == (None, None)


@pytest.mark.parametrize("wrap", [site, str])
@pytest.mark.parametrize(
    "page",
    [
        f'<div class="cookie-consent">{NOTICE}</div><aside><h1>Violins</h1>{PROSE}</aside>',
        f"<div>{NOTICE}<button>Accept</button></div><aside>{PROSE}</aside>",
        f'<main>{NOTICE}</main><aside class="sidebar"><h1>Violins</h1>{PROSE}</aside>',
        f'<div role="dialog">{NOTICE}</div><div class="story">{PROSE}</div>',
        f'<article><h1>Violins</h1>{PROSE}</article><div id="onetrust-banner">{NOTICE}</div>',
        f"<aside>{PROSE}</aside>",
        f"<h1>Violins</h1><div>{NOTICE}</div><aside>{PROSE}</aside>",
        f"<div><h1>Before you go on</h1>{NOTICE}</div><aside><h1>Violins</h1>{PROSE}</aside>",
        f"<div>{'<p>Our partners process personal data with your consent.</p>' * 40}</div><aside>{PROSE}</aside>",
        f"<div>{'<p>Wir und unsere Partner benötigen Ihre Einwilligung.</p>' * 40}</div><aside>{PROSE}</aside>",
        f'<form><div class="share-wrapper"><h1>Violins</h1>{PROSE}</div></form>',
    ],
    ids=range(11),
)
def test_the_story_is_found_and_the_consent_notice_is_not(page, wrap):
    for text in (parse(URL, wrap(page).encode()).text, careful(wrap(page)).text, markdown(wrap(page))):
        assert all(paragraph in text for paragraph in PARAGRAPHS)
        assert "partner" not in text.lower()


def test_a_story_may_speak_of_cookies():
    said = "We bake our cookies while the varnish dries."
    page = site(f'<div class="text"><h2>Violins</h2><p>{said}</p>{PROSE}</div><aside>Ads</aside>')
    assert careful(page).text.split("\n") == [said, *PARAGRAPHS]


def test_a_page_about_cookies_and_a_true_sidebar():
    page = site(
        f'<div class="cookies"><h1>Our cookies</h1><p>Our site sets cookies.</p>{PROSE}</div><aside>Ads</aside>'
    )
    assert careful(page).text.split("\n") == ["Our site sets cookies.", *PARAGRAPHS]


@pytest.mark.parametrize("shown", ['<div id="root"></div>', "<h1>Violins</h1><p>Loading…</p>"])
@pytest.mark.parametrize(
    "data",
    [
        {"@type": "NewsArticle", "articleBody": "\n\n".join(PARAGRAPHS)},
        {"@graph": [{"@type": "WebPage", "mainEntity": {"articleBody": PROSE}}]},
        [{"@type": "Person"}, {"articleBody": "\n".join(PARAGRAPHS).replace("and", "&#97;nd")}],
        {"articleBody": PARAGRAPHS},
        {"@type": "BlogPosting", "text": PROSE},
    ],
    ids=range(5),
)
def test_the_article_body_of_json_ld(data, shown):
    script = f'<script type="application/ld+json">//<![CDATA[\n{json.dumps(data)};\n//]]></script>'
    page = site(shown + SCRIPT + script)
    assert not parse(URL, page.encode()).empty_shell
    for text in (parse(URL, page.encode()).text, careful(page).text, markdown(page)):
        assert [line for line in text.split("\n") if line][-6:] == PARAGRAPHS
    assert careful(article(PROSE + script)).text.split("\n") == PARAGRAPHS


@pytest.mark.parametrize(
    "script",
    [
        '<script id="__NEXT_DATA__" type="application/json">{}</script>',
        "<script>window.__NUXT__={}</script>",
        "<script>window.__remixContext = {}</script>",
    ],
)
def test_a_shell_whose_data_is_in_a_script_needs_the_browser(script):
    script = script.format(json.dumps({"props": PARAGRAPHS}))
    frame = '<p>The Paper has brought you the news of the region since 1920. <a href="/about">About us</a></p>'
    for page in (f'<div id="__next"></div>{frame}', f'<div id="__next">{frame}</div>'):
        assert parse(URL, site(page + script).encode()).empty_shell
    assert not parse(URL, site(f'<div id="__next">{PROSE}</div>{script}').encode()).empty_shell


@pytest.mark.parametrize(
    "markup",
    [
        '<embed src="/a.pdf" type="application/pdf">',
        '<object data="/a.pdf#page=2"><p>No viewer</p></object>',
        '<iframe src="/a.pdf"></iframe>',
        '<iframe src="about:blank" data-src="/a.pdf"></iframe>',
        '<object><param name="quality" value="high"><param name="src" value="/a.pdf"></object>',
        '<meta name="citation_pdf_url" content="/a.pdf">',
        '<iframe src="/ViewerJS/#../a.pdf"></iframe>',
        '<iframe src="/pdfjs/web/viewer.html?file=%2Fa.pdf"></iframe>',
        '<iframe src="https://viewer.example/view?embedded=true&url=http://site.example/a.pdf"></iframe>',
    ],
)
def test_an_embedded_document_is_a_link(markup):
    assert [(link.url, link.kind) for link in parse(URL, markup.encode(), "text/html").links] == [
        ("http://site.example/a.pdf", "frame")
    ]


@pytest.mark.parametrize("content_type", [None, "text/plain", "application/octet-stream"])
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("site.webmanifest", b'{\n  "name": "Violins"\n}'),
        ("pie.htc", b'<PUBLIC:COMPONENT lightWeight="true"><script>a()</script></PUBLIC:COMPONENT>'),
        ("list.xspf", b'<?xml version="1.0"?>\n<playlist><title>Violins</title></playlist>'),
        ("app.js.map", b'{"version": 3}'),
    ],
)
def test_a_site_s_data_files_are_no_pages(name, body, content_type):
    assert is_media(f"http://site.example/{name}?v=2")
    with pytest.raises(Unreadable, match="not a document"):
        parse(URL, body, content_type)


@pytest.mark.parametrize(
    ("title", "paragraphs", "wall"),
    [("Violins", 1, "a login form"), ("Sign in", 3, None), ("Violins", 3, None)],
)
def test_a_login_form_beside_a_short_text_is_no_wall(title, paragraphs, wall):
    body = f'<title>{title}</title><form><input type="password"></form><p>{" ".join(PARAGRAPHS[:paragraphs])}'.encode()
    assert wall_in(parse(URL, body, "text/html"), body, True, True) == wall


def test_the_user_s_selector_overrules():
    page = article(f'{PROSE}<div class="comments"><p>Nice.</p><p>By <span class="who">Bo</span></p></div>')
    assert careful(page, ".comments, footer").text == "Nice.\nBy Bo\nAll rights reserved"
    assert markdown(page, ".who") == "By Bo"
    assert careful(page, "#absent").text == careful(page).text
    assert careful(page, "body").text.startswith("Section 0\n")


def test_selectors_by_site():
    selectors = content_selectors('{"www.Example.org": "a", "blog.example.org": "b", "http://127.0.0.1:81/": "c"}')
    hosts = ["example.org", "x.example.org:8", "blog.example.org", "127.0.0.1:81", "127.0.0.1:82", "anexample.org"]
    assert [selector_for(f"http://{host}/", selectors) for host in hosts] == ["a", "a", "b", "c", None, None]
    assert (selector_for(URL, content_selectors("body")), content_selectors("main")) == ("body", {})


@pytest.mark.parametrize("value", ["article", "{", '{"a.org": "p >> ["}', '{"a.org": 1}', '{"a b": "p"}', ["p"]])
def test_a_wrong_content_setting(value):
    with pytest.raises(InputError, match="FOCUSED_CONTENT"):
        content_selectors(value)


def test_a_repeated_section_that_can_be_linked_to_is_no_boilerplate():
    ending = '<h2 id="git">Git</h2><p>Part of the suite.</p><h2>Thanks</h2><p>Built with Hugo</p>'
    pages = [careful(article(f"<p>{n} {PARAGRAPHS[0]}</p><p>{n} {PARAGRAPHS[1]}</p>{ending}")) for n in range(3)]
    marked = SiteBoilerplate(page.text for page in pages).mark(pages[0].text, pages[0].outline)
    assert without_boilerplate(pages[0].text, marked).split("\n")[2:] == ["Git", "Part of the suite."]


@pytest.mark.parametrize("footer", ["<footer><p>{}</p></footer>", '<div class="site-footer">{}</div>'])
def test_a_theme_s_credit_in_the_footer_is_not_main_text(footer):
    page = f'<main class="page"><article><h1>Violins</h1>{PROSE}</article></main>{footer.format("Built with Hugo.")}'
    assert careful(page).text.split("\n") == PARAGRAPHS


def test_paragraphs_that_start_alike_all_stay():
    findings = [f"The court finds, on the evidence that was put before it, this. {it}" for it in PARAGRAPHS]
    assert careful(article("".join(f"<p>{it}</p>" for it in findings))).text.split("\n") == findings


def test_a_story_in_an_aside_under_an_old_doctype():
    doctype = '<!DOCTYPE html SYSTEM "about:legacy-compat">'
    assert PARAGRAPHS[0] in parse(URL, f"{doctype}<div>{NOTICE}</div><aside>{PROSE}</aside>".encode()).text


def without_repeats(*endings):
    """The last lines of the first page, on a site whose pages end as given."""
    own = "<p>{0} " + PARAGRAPHS[0] + "</p><h2>Notes</h2><p>{0} " + PARAGRAPHS[1] + "</p>"
    pages = [careful(f"<article>{own.format(n)}{ending}</article>") for n, ending in enumerate(endings)]
    marked = SiteBoilerplate(page.text for page in pages).mark(pages[0].text, pages[0].outline)
    return without_boilerplate(pages[0].text, marked).split("\n")[3:]


def test_what_is_and_is_not_a_site_s_boilerplate():
    plug = "Enjoying this? Become a member today and never miss one of our recipes."

    def recipe(n):
        own = f"<p>{n} {PARAGRAPHS[0]}<p>{plug}<p>Serves 4.<p>{n} {PARAGRAPHS[1]}"
        return careful(f"<title>Soup</title><p>Welcome<h2>Ingredients</h2>{own}<pre>}}</pre><h2>Thanks</h2><p>By Hugo")

    texts, page = [recipe(n).text for n in range(3)], recipe(9)
    marked = SiteBoilerplate(texts).mark(page.text, page.outline)
    assert without_boilerplate(page.text, marked) == f"Ingredients\n9 {PARAGRAPHS[0]}\nServes 4.\n9 {PARAGRAPHS[1]}\n}}"
    assert SiteBoilerplate(texts[:2]).mark(page.text, marked) == page.outline
    assert SiteBoilerplate([page.text] * 5).mark(page.text, page.outline) == page.outline


def test_a_line_that_nearly_every_page_has_is_boilerplate():
    plug = "<p>Enjoying this? Become a member today and never miss one of our recipes.</p>"
    assert without_repeats(*[plug] * 9, "") == []
    assert without_repeats(plug, plug) != []
    assert without_repeats(*[plug, ""] * 5) != []


@pytest.mark.parametrize("line", ["The judgment is affirmed.", "Cooking time: 20 minutes", "<pre>}</pre>"])
def test_an_outcome_stays_even_if_every_page_has_it(line):
    assert without_repeats(*[line] * 10) == [line.removeprefix("<pre>").removesuffix("</pre>")]


def test_a_line_stays_if_the_other_pages_have_another_in_its_place():
    assert without_repeats(*["Affirmed"] * 17, *["Reversed"] * 3) == ["Affirmed"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>6</sup> and m<sup>2</sup>", "10^6 and m^2"),
        ("10<sup>−3</sup>, 2<sup><i>n</i>+1</sup>", "10^−3, 2^(n+1)"),
        ("the 1<sup>st</sup>, Acme<sup>®</sup><sup>[2]</sup>, <sup>14</sup>C", "the 1st, Acme®[2], 14C"),
        ("2<sup>(n+1)</sup> and a note<sup>(1)</sup>", "2^(n+1) and a note(1)"),
        ("<ruby>音<rtc>おん</rtc></ruby>", "音"),
        ("x<sub>1</sub><sup>2</sup>", "x1^2"),
        ("H<sub>2</sub>O and 101<sub>2</sub>", "H2O and 101_2"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>",
            "(a+1)/(√2)",
        ),
        ('<script type="math/tex">x^2</script>', "x^2"),
        ("<ruby><rb>音</rb><rp>(</rp><rt>おん</rt><rp>)</rp>楽<rt>がく</rt></ruby>", "音楽"),
    ],
)
def test_text_keeps_its_meaning(markup, text):
    assert careful(f"<p>So {markup}</p>").text == f"So {text}"


def test_a_declared_shadow_root_is_text_and_a_template_inside_it_is_not():
    shadow = f"<p>{PARAGRAPHS[0]}</p><template><p>Not shown yet</p></template><slot></slot>"
    html = f'<news-story><template shadowrootmode="open">{shadow}</template><p>{PARAGRAPHS[1]}</p></news-story>'
    assert parse("http://a.test/story", html.encode(), "text/html").text == "\n".join(PARAGRAPHS[:2])


def test_parts_that_are_streamed_in_later_stand_in_their_places():
    place = '<!--$?--><template id="B:0"></template><p>Loading</p><!--/$-->'
    late = f'<div hidden id="S:0"><p>{PARAGRAPHS[1]}</p><template id="P:1"></template></div>'
    later = f'<div hidden id="S:1"><p>{PARAGRAPHS[2]}</p></div>'
    page = article(f"<p>{PARAGRAPHS[0]}</p>{place}<p>{PARAGRAPHS[3]}</p>") + late + later
    assert careful(page).text.split("\n") == PARAGRAPHS[:4]


@pytest.mark.parametrize("name", ["recommendations", "shareholders", "social-history", "informed-consent"])
def test_a_section_stays_whatever_it_is_called(name):
    section = f'<div class="{name}"><h2>Wood</h2><p>{PARAGRAPHS[2]}</p></div>'
    page = article(f"<p>{PARAGRAPHS[0]}</p><p>{PARAGRAPHS[1]}</p>{section}<p>{PARAGRAPHS[3]}</p>")
    assert careful(page).text.split("\n") == [*PARAGRAPHS[:2], "Wood", *PARAGRAPHS[2:4]]


def test_a_thread_is_a_document_and_its_posts_are_its_text():
    post = '<div class="comment"><h4><a href="/users/{0}">User {0}</a></h4><div class="comment-body">{1}</div></div>'
    posts = "".join(post.format(*each) for each in enumerate(PARAGRAPHS))
    thread = careful(site(f'<h1>Violins</h1><div class="thread">{posts}</div>'), url="http://site.example/threads/7/")
    assert (thread.page_type, thread.listing) == ("forum", False)
    assert set(PARAGRAPHS) <= set(thread.text.split("\n"))


def test_a_post_that_a_reply_quotes_stands_once():
    post = '<div class="post"><a class="username" href="/members/{0}">User {0}</a><div class="message">{1}</div></div>'
    said = [*PARAGRAPHS[:5], f"<blockquote>{PARAGRAPHS[1]}</blockquote>{PARAGRAPHS[5]}"]
    posts = "".join(post.format(*each) for each in enumerate(said))
    thread = careful(site(f'<h1>Violins</h1><div class="thread">{posts}</div>'), url=f"{URL}/forum/threads/7/")
    assert [line for line in thread.text.split("\n") if line in PARAGRAPHS] == PARAGRAPHS
