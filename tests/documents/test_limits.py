import pytest

from focused.documents import Unreadable, _limits, parse

URL = "http://site.example/"
PAST_A_LIMIT = {
    "deep": (lambda: "<div>" * 100_000, "nested too deeply"),
    "just too deep": (lambda: "<div>" * (_limits.MAX_NESTING + 1), "nested too deeply"),
    "just too deep in a line": (lambda: "<b>" * (_limits.MAX_NESTING + 1), "nested too deeply"),
    "ignored end tags": (lambda: "<span><div></span>" * 10_000, "nested too deeply"),
    "deep in a drawing": (lambda: "<svg><style>" + "<g>" * 100_000, "nested too deeply"),
    "deep feed": (lambda: "<rss>" + "<a>" * 1000, "nested too deeply"),
    "a million links": (lambda: "<a href=x>" * 1_000_000, "too many elements"),
    "links": (lambda: "<a href=x>x</a>" * (_limits.MAX_LINKS + 1), "too many links"),
    "attributes": (lambda: "<p " + " ".join(f"a{n}='>'" for n in range(100_000)) + ">", "too many attributes"),
    "merged attributes": (lambda: "".join(f"<body a{n}>" for n in range(5000)), "too many attributes"),
    "reopened formatting": (lambda: "".join(f"<p><b id={n}>x</p>" for n in range(2500)), "too many elements"),
    "reopened link": (lambda: "<p><a href=" + "x" * 1_000_000 + ">" + "<p>x" * 3000, "too many elements"),
    "size": (lambda: "<p>" + "x" * _limits.MAX_HTML_BYTES, "too large"),
}
WITHIN_THE_LIMITS = {
    "deep": lambda: "<div class=a>" * (_limits.MAX_NESTING - 10),
    "huge attribute": lambda: '<img src="data:' + "x" * 5_000_000 + '">',
    "unclosed items": lambda: "<ul>" + "<li><p><font size=2>item" * 5000 + "</ul>",
    "unclosed cells": lambda: "<table>" + "<tr><td><b>a<td><a name=x>b" * 3000 + "</table>",
    "unclosed fonts": lambda: "<font size=2>line<br>" * 1500,
    "options": lambda: "<div class=a><select>" + "<option>x" * 20_000 + "</select>",
    "tags in a script": lambda: "<script>" + "'<div>'+" * 10_000 + "</script>",
    "drawing": lambda: "<svg>" + '<path d="M0 0"/>' * 10_000 + "</svg>",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_page_is_refused(name):
    make, reason = PAST_A_LIMIT[name]
    with pytest.raises(Unreadable, match=reason):
        parse(URL, make().encode(), "text/html")


@pytest.mark.parametrize("name", WITHIN_THE_LIMITS)
def test_within_the_limits_the_page_is_read_to_its_end(name):
    assert parse(URL, f"{WITHIN_THE_LIMITS[name]()}<p>The end".encode(), "text/html").text.endswith("The end")


def test_one_huge_paragraph_gives_every_link_a_short_context():
    page = "<p>" + "".join(f"<a href=/{n}>link</a> w{n} " for n in range(_limits.MAX_LINKS))
    links = parse(URL, page.encode()).links
    assert len(links) == _limits.MAX_LINKS
    assert max(len(link.context.split()) for link in links) == 24
    assert "w20000" in links[20_000].context.split()
