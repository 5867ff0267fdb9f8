"""Lists, stuffed pages, boilerplate and described topics, through real crawl processes."""

import random
from contextlib import closing
from datetime import date, timedelta

import pytest

from focused.relevance import Sample
from focused.store import address_id, open_crawl
from tests.harness import FARMING, KEYWORDS, Web, crawl, fate, kept, page, prose, redirect, run, served

BOILERPLATE = (
    "<p>Every violin concert and orchestra evening in town is announced here. Our melody shop has records of each "
    "concert, and the orchestra thanks you for your visit to the home of the violin, where friends meet all year.</p>"
)


def anchors(addresses):
    return " ".join(f'<a href="{address}">violin concert</a>' for address in addresses)


def endless(request):
    """Empty calendar days and shop facets, with enough noise that they are no replicas."""
    noise = " ".join(f"x{number}y" for number in random.Random(request.url).sample(range(10**6), 12))
    if request.url.startswith("/events/day/"):
        day = date.fromisoformat(request.url.rpartition("/")[2])
        links = [f"/events/day/{day + timedelta(days)}" for days in (-1, 1)]
    elif request.url.startswith("/records/"):
        links = [f"{request.url}filter{request.url.count('/')}-{value}/" for value in "abc"]
    else:
        return None
    return f"<html lang=en><title>Concerts</title><p>{noise}</p>{BOILERPLATE}{anchors(links)}"


def tag_page(name, links):
    cards = "".join(
        f'<h2><a href="{link}">The violin in the orchestra</a></h2><p>{prose(name + link, length=18)}</p>'
        for link in links
    )
    return f"<html lang=en><title>Violin</title>{cards}"


def test_lists_are_followed_and_only_documents_are_kept(tmp_path):
    posts = [f"/post{number}" for number in range(4)]
    pages = {post: page(post) for post in posts}
    # More lists in a row than a tunnel is long.
    pages |= {f"/tag/v{number}/": tag_page(str(number), [f"/tag/v{number + 1}/"]) for number in range(4)}
    pages["/tag/v4/"] = tag_page("4", posts)
    pages["/tag/whole/"] = f'<title>Page /post0</title><h2><a href="/post0">Read</a></h2><p>{prose("/post0")}</p>'
    pages["/spam"] = f"<p>{' '.join(random.Random(0).choices(KEYWORDS.split(','), k=200))}</p>"
    pages["/"] = page("home", links=["/tag/whole/", "/tag/v0/", "/spam", "/events/day/2024-05-03", "/records/genre-a/"])
    web, out = Web(pages), tmp_path / "out"
    web.fallback = endless
    try:
        done = crawl(out, [web.address + "/"], pages=400)
        facets = {url for url in kept(out) if "/records/" in url}
        assert kept(out) - facets == {web.address + path for path in ["/", *posts]}
        assert not facets
        assert max(map(served(web.log).index, posts)) < 200
        assert "list pages" in done.output
        assert fate(out, f"{web.address}/spam") == "stuffed with keywords"
        assert "FOCUSED_KEEP_LISTS" in run("focused", "explain", out, f"{web.address}/tag/v4/").output

        crawl(out, [web.address + "/"], {"FOCUSED_KEEP_LISTS": True}, pages=400)
        assert f"{web.address}/tag/v4/" in kept(out)
    finally:
        web.close()


def test_a_topic_given_as_pages_survives_a_resume(tmp_path):
    music, farming = ([f"/{name}{number}" for number in range(6)] for name in "mf")
    pages = {path: page(path) for path in music} | {path: page(path, FARMING) for path in farming}
    pages |= {"/old": redirect("/liked"), "/liked": page("liked", links=music + farming), "/also": page("also")}
    web, out = Web(pages), tmp_path / "out"
    try:
        first = crawl(out, None, keywords=None, like=f"{web.address}/old,{web.address}/also", pages=5)
        second = run("focused", "crawl", "--out", out, "--pages", 50, "-s", "DOWNLOAD_DELAY=0")
    finally:
        web.close()
    terms = [done.output.rpartition("Terms derived")[2].splitlines()[0] for done in (first, second)]
    assert terms[0] == terms[1]
    assert "orchestra" in terms[0]
    assert kept(out) == {web.address + path for path in ["/liked", "/also", *music]}


def test_a_topic_given_as_a_sentence(tmp_path):
    pages = {"/": page("home", links=["/farm", "/opera"]), "/farm": page("farm", FARMING)}
    web, out = Web(pages | {"/opera": page("opera", ["violin", "orchestra", "libretto"])}), tmp_path / "out"
    about = "Pages about the violin and the orchestra in concerts, but not about tractors."
    try:
        options = ("--about", about, "--unwanted", "libretto", "--seeds", web.address + "/", "--out", out)
        done = run("focused", "crawl", *options, "-s", "DOWNLOAD_DELAY=0")
    finally:
        web.close()
    assert ": violin, orchestra, concerts; unwanted: libretto, tractors" in done.output
    assert kept(out) == {web.address + "/"}


@pytest.mark.parametrize("liked", ["/gone", "/empty"])
def test_a_crawl_stops_if_its_only_example_gives_no_words(serve, out, liked):
    posts = [f"/post{number}" for number in range(200)]
    web = serve({"/": page("home", links=posts), "/empty": "<title></title>"} | {post: page(post) for post in posts})
    done = crawl(out, f"{web.address}/", keywords=None, like=web.address + liked, status=1)
    assert "the pages given as `like` gave no words" in done.output
    assert len(served(web.log)) < 40


def test_a_dead_example_is_named_beside_a_good_one(serve, out):
    web = serve({"/": page("home")})
    done = crawl(out, None, keywords=None, like=f"{web.address}/,{web.address}/gone")
    assert f"The `like` page {web.address}/gone gave no words: HTTP 404" in done.output
    assert kept(out) == {f"{web.address}/"}


def test_a_page_s_own_tag_counts_in_a_crawl_and_those_of_teasers_do_not(tmp_path):
    tag = '<p class="post-meta"><a href="/tag/violin/">Violin</a></p>'
    teasers = "".join(f'<h3><a href="/other{number}">Another post</a></h3>{tag}' for number in range(3))
    endings = {"/own": tag, "/teasers": teasers, "/none": tag.replace("/tag/", "/about/")}
    pages, tags = {path: page(path, extra=ending) for path, ending in endings.items()}, {}
    with closing(Web(pages)) as web:
        crawl(tmp_path / "out", [web.address + path for path in pages])
    with open_crawl(tmp_path / "out") as store:
        for path in pages:
            tags[path] = Sample.from_bytes(store.contents.get(address_id(web.address + path)).sample).tags
    assert tags == {"/own": ("Violin",), "/teasers": (), "/none": ()}
