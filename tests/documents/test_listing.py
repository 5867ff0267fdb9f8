import pytest

from focused.documents import parse
from focused.generated_web import GeneratedWeb
from tests.harness import page, prose

MENU = '<nav class="menu"><a href="/">Home</a> <a href="/about/">About</a></nav>'
TITLES = [(f"/posts/{number}/", f"How to tune violin number {number}") for number in range(10)]
TEASER = "A violin drifts out of tune with the weather, and this post shows what to do about it before a concert."
ITEMS = "".join(f'<li><a href="{url}">{title}</a></li>' for url, title in TITLES)
CARDS = "".join(f'<article><h2><a href="{url}">{title}</a></h2><p>{TEASER}</p></article>' for url, title in TITLES)
POST = f"<h1>Tuning</h1><p>{prose('post')}</p>"
LONG_POST = POST + "".join(f"<h2>Part {n}</h2><p>{prose(str(n))}</p>" for n in range(4))
COURSE = "<h1>CS 101</h1>Instructor: A. Lovelace<br>Office hours: Monday, 2 to 4<ul>{}</ul>".format(
    "".join(f'<li><a href="notes{n}.html">Notes of lecture {n}</a>, due in week {n}</li>' for n in range(12))
)


def listing(path, body):
    return parse(f"http://site.example{path}", f"<title>Tuning</title>{body}".encode(), "text/html").listing


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/strings", MENU + CARDS),
        ("/strings", f"{MENU}<ul>{ITEMS}</ul>"),
        ("/all.html", f"<h1>Index</h1><ul>{ITEMS}</ul>"),
        ("/", f"<p>{TEASER}</p><ul>{ITEMS}</ul>"),
        ("/tag/violin/", f'{MENU}<h2><a href="/posts/1/">One whole post</a></h2><p>{prose("post")}</p>'),
        ("/2024/05/", MENU + CARDS),
    ],
)
def test_lists_of_other_pages(path, body):
    assert listing(path, body)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/posts/tuning/", MENU + POST + CARDS),
        ("/posts/tuning/", f"{MENU}<ul>{ITEMS}</ul>{POST}"),
        ("/posts/tuning/", f'{MENU}<h1><a href="/posts/tuning/">Tuning</a></h1><p>{TEASER}</p>'),
        ("/category/strings/tuning/", MENU + POST),
        ("/events/2024-05-03/", f'{MENU}{LONG_POST}<a href="/events/2024-05-02/">Previous</a>'),
        ("/authors/paganini", MENU + LONG_POST),
        ("/authors/paganini", f"{MENU}{POST}<h2>Works</h2><ul>{ITEMS}</ul>"),
        ("/docs/api/tags", MENU + LONG_POST),
        ("/courses/cs101/", COURSE),
        ("/", f'<h1>Ada Lovelace</h1><p>{TEASER}</p><a href="/cv.html">CV</a> <a href="/papers.html">Papers</a>'),
        *((path, page("one", links=TITLES * 20)) for path in ("/", "/page/2", "/tag/violin", "/archive")),
    ],
    ids=range(14),
)
def test_documents_with_many_links_or_at_a_lists_address(path, body):
    assert not listing(path, body)


def test_generated_hubs_have_prose_of_their_own():
    web = GeneratedWeb(pages=100, sites=3)
    assert not any(parse(url, web.html(url).encode(), "text/html").listing for url in web.urls())


@pytest.mark.parametrize(
    ("path", "links", "faceted", "is_list"),
    [
        ("/events/day/2024-05-03", ["/events/day/2024-05-04"], True, False),
        ("/records/genre-a/", [f"/records/genre-a/label-{name}/" for name in "abc"], True, False),
        ("/records/genre-a/label-d/", [f"/records/genre-a/label-{name}/" for name in "abc"], True, False),
        ("/shop?genre=a", [f"/shop?genre=a&label={name}" for name in "abc"], True, False),
        ("/view?id=1", [f"/view?id={number}" for number in range(9)], False, False),
        ("/blog/2024/tuning/", [f"/blog/2024/{name}/" for name in "abc"], False, False),
    ],
)
def test_calendars_and_facets(path, links, faceted, is_list):
    document = parse(f"http://site.example{path}", page("one", links=links).encode(), "text/html")
    assert (document.faceted, document.listing) == (faceted, is_list)


def test_a_calendar_day_with_only_a_blurb_is_a_list():
    html = f'<p>{prose("blurb", length=60)}</p><a href="/events/day/2024-05-04">Next day</a>'
    document = parse("http://site.example/events/day/2024-05-03", html.encode(), "text/html")
    assert (document.faceted, document.listing) == (True, True)


@pytest.mark.parametrize("path", ["/", "/notices/etna"])
@pytest.mark.parametrize("sentences", [1, 2])
def test_a_short_notice_with_two_links_is_no_list(path, sentences):
    text = "The observatory reports on every eruption, and maps where the lava of each volcano has flowed. " * sentences
    html = f'<title>Etna</title><div><p>{text}</p><a href="/a">The volcano Etna</a> <a href="/b">Hekla today</a></div>'
    assert not parse(f"http://a.test{path}", html.encode(), "text/html").listing
