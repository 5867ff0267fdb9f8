"""Licences, opt-outs and languages, as pages and sites declare them."""

import json

import pytest

from focused.collection.rights import licence_test
from focused.documents import header_hreflangs, header_rights, parse
from focused.errors import InputError
from focused.frontier.content_signals import content_signals, is_reserved, refused_uses, tdm_rules
from focused.frontier.page_rows import stored_markup_rights
from focused.option_values import languages
from tests.harness import page

URL = "http://a.test/dir/page"
BY, BY_NC = "https://creativecommons.org/licenses/by/4.0/", "http://creativecommons.org/licenses/by-nc/3.0/de/"


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f'<link rel="License" href="{BY}">', f"licence={BY}"),
        ('<a rel="noopener license" href="../terms">Terms</a>', "licence=http://a.test/terms"),
        (f'<a rel="license" href="{BY_NC}">x</a><meta name="DCTERMS.license" content="{BY}">', f"licence={BY}"),
        (
            linked_data({"@graph": [{"@type": "ImageObject", "license": BY_NC}, {"license": {"@id": BY}}]}),
            f"licence={BY}",
        ),
        (f'<figure><img src=a.png><figcaption><a rel="license" href="{BY}">CC</a></figcaption></figure>', ""),
        (f'<div about="/photo.jpg"><a rel="license" href="{BY}">CC</a></div>', ""),
        (f'<a href="{BY}">We wrote about this licence</a><meta name="dc.rights" content="All rights reserved">', ""),
        ('<a rel="license" href="javascript:alert(1)">x</a>' + linked_data([1, {"license": [None, {}]}]), ""),
        (linked_data({"@type": "SocialMediaPosting", "license": BY}), f"licence={BY}"),
        (f'<p itemtype="//schema.org/SocialMediaPosting"><a itemprop="license" href="{BY}">CC</a>', f"licence={BY}"),
        (
            f'<link rel="license" type="application/rsl+xml" href="/a.xml"><a rel="license" href="{BY}">x</a>',
            f"licence={BY}",
        ),
        ('<meta name="ROBOTS" content="index,NoAI, noimageai noarchive">', "noai noimageai noarchive"),
        ('<meta name="googlebot" content="noarchive"><meta name="keywords" content="noai">', ""),
        ('<meta name="archivist" content="noarchive">', "noarchive"),
        ('<meta name="tdm-reservation" content=" 1 ">', "tdm-reservation=1"),
        ('<meta name="tdm-reservation" content="yes">', ""),
    ],
)
def test_what_markup_declares(markup, expected):
    document = parse(URL, page("a", extra=markup).encode())
    assert stored_markup_rights(document.rights, "Mozilla/5.0 (compatible; Archivist/1.0)") == expected


def test_content_usage_in_headers_and_an_rsl_file_that_is_no_licence():
    rsl = ("Link", '</terms.xml>; rel="license"; type="application/rsl+xml"')
    usage = [("Content-Usage", "search=n, train-ai=n;why=x, bots=y"), ("content-usage", "search=y, other=no")]
    assert header_rights(URL, [rsl, *usage], ()) == ("train-ai=n",)


def test_what_link_headers_declare():
    links = f'</a,b>; title="x, y"; rel=next, </i>; rel=license; anchor="#logo", <{BY}>; rel="license"'
    headers = [("link", links), ("Link", '</fr>; rel="alternate"; hreflang=fr'), ("TDM-Reservation", "0")]
    assert header_rights(URL, headers, {"noai", "nosnippet"}) == ("noai", "tdm-reservation=0", f"licence={BY}")
    assert header_hreflangs(URL, headers) == {"http://a.test/fr": "fr"}


@pytest.mark.parametrize(
    ("robots", "expected"),
    [
        ("User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /", ["ai-train=no"]),
        ("content-signal: AI-Input = NO,search=no # ai-train=no", ["search=no", "ai-input=no"]),
        ("User-agent: *\n# Content-Signal: ai-train=no\nContent-Signal: other=no, search=maybe", []),
        ("User-agent: GPTBot\nContent-Signal: ai-train=no\n\nUser-agent: *\nAllow: /", []),
        ("User-agent: *\nContent-Signal: search=no\nAllow: /\nUser-agent: focused\nAllow: /", []),
        ("User-agent: x\rUser-agent: Focused/1.0\rContent-Signal: ai-train=no", ["ai-train=no"]),
        ("User-agent: *\nContent-Signal: /dir/ ai-train=yes\nContent-Signal: ai-train=no, search=no", ["search=no"]),
        ("User-agent: *\nContent-Signal: /*/page$ ai-input=no\nContent-Signal: /other ai-train=no", ["ai-input=no"]),
        ("User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /other/ train-ai=y", ["train-ai=n"]),
        ("User-agent: *\nContent-Usage: train-ai=n, search=n\nContent-Usage: /dir/\ttrain-ai=y", []),
        ("User-agent: *\nContent-Usage: /dir/ bots=n\nContent-Usage: /dir/ bots=y, search=n", ["bots=n", "search=n"]),
        ("User-agent: *\nContent-Usage: train-ai=n\nUser-agent: focused\nContent-Usage: train-ai=y", []),
        ("Content-Signal: ai-train=no\nContent-Usage: train-ai=n # search=n", ["ai-train=no", "train-ai=n"]),
    ],
)
def test_content_signals(robots, expected):
    assert refused_uses(content_signals(robots, "focused"), URL) == expected


@pytest.mark.parametrize(
    ("rules", "reserved"),
    [
        ([("/", 1)], True),
        ([("/dir/", 0), ("/", 1)], False),
        ([("/", 1), ("/dir/", 0)], True),
        ([("/DIR/", 1), ("/dir/pag$", 1), ("/*.pdf", 1), ("/dir%2Fpage", 1)], False),
        ([("/%64ir/*e$", 1)], True),
        ([("/", 2)], False),
        ([("/", 1.0)], True),
        ([("/" + "*a" * 5000 + "b", 1), (None, 1)], False),
    ],
)
def test_the_first_matching_rule_of_a_tdm_file_decides(rules, reserved):
    body = json.dumps([{"location": location, "tdm-reservation": value} for location, value in rules])
    assert is_reserved(tdm_rules(body.encode()), URL) == reserved


@pytest.mark.parametrize(
    "body", [b"<html>", b"\xff", b"[" * 100_000, b'{"location": "/", "tdm-reservation": 1}', b"[1]"]
)
def test_what_is_no_tdm_file(body):
    assert tdm_rules(body) == []


def test_licences_are_chosen_by_name_or_address():
    zero, mit = "https://creativecommons.org/publicdomain/zero/1.0/", "https://opensource.org/license/MIT"
    for wanted, expected in {
        "CC BY": [BY],
        "cc-by-nc-3.0": [BY_NC],
        "cc-by-3.0": [],
        "CC BY 4.0 International": [BY],
        "ccby": [BY],
        "cc0": [zero],
        "cc": [BY, BY_NC, zero],
        "http://www.creativecommons.org/licenses/by": [BY],
        BY_NC: [BY_NC],
        "mit": [mit],
        "any": [BY, BY_NC, zero, mit],
        "none": [None],
    }.items():
        assert list(filter(licence_test(wanted), [BY, BY_NC, zero, mit, None])) == expected, wanted
    for misspelt in ("cc-by-ns", "cc-sa", "Creative Commons"):
        with pytest.raises(InputError, match="not a licence's name"):
            licence_test(misspelt)


def test_language_codes():
    assert languages("languages", ["EN-gb", "deu", "pt_BR", "nb", "iw", "en"]) == ["en", "de", "pt", "no", "he"]
    assert (languages("languages", []), languages("languages", ["any"])) == (None, [])
    for wrong in ("English", "xx", "en;de"):
        with pytest.raises(InputError, match="not a language's code"):
            languages("languages", [wrong])
