"""Pages that must neither be kept nor bend the judge."""

import json
import random
import struct
from collections import Counter

import pytest

from focused.documents import Document, parse
from focused.relevance import Flaw, Judge, Sample
from focused.topics import Topic, load_topic, write_topic
from focused.zstd import zstd
from tests.harness import FARMING, MUSIC, prose

KEYWORDS = ("violin", "orchestra", "melody", "concert", "piano")
EVERYDAY = """year people work place group number part world week point report city family story change day way home
morning evening street letter friend child teacher money question answer reason minute window table road river town
summer winter paper office door garden market bridge village picture hour month country history idea visit journey
neighbour council budget meeting decision promise weather holiday station hospital library"""
RELATED = """symphony cello rhythm chord conductor sonata tempo harmony choir opera soloist composer audience rehearsal
flute trumpet quartet overture recital ensemble soprano applause viola oboe"""
UNRELATED = """tractor harvest barley fertiliser plough cattle irrigation orchard pasture silo wheat manure dairy
mortgage invoice pension salary tariff export lawsuit verdict tenant drainage"""


def article(chance, subject, keywords=(), share=0.0):
    words = [*chance.sample(EVERYDAY.split(), 45), *chance.choices(subject.split(), k=35)]
    words += chance.choices(keywords, k=round(share * len(words) / (1 - share))) if keywords else []
    return " ".join(chance.sample(words, len(words)))


def document(host, text, **fields):
    return Document(f"http://{host}.example/page", text=text, language="en", **fields)


def verdicts(pages, keywords=KEYWORDS, **options):
    judge = Judge([Topic("music", tuple(keywords))], **options)
    samples = [Sample.from_bytes(judge.analyse(page).to_bytes()) for page in pages]
    judge.settle(lambda: [(sample, False, None) for sample in samples])
    return [judge.judge(sample) for sample in samples]


def real_pages(chance):
    on = [document(f"on{n}", article(chance, RELATED, KEYWORDS[n % 3 : n % 3 + 2], 0.06)) for n in range(10)]
    return on + [document(f"off{n}", article(chance, UNRELATED)) for n in range(30)]


WORDINGS = {
    "shuffled": lambda chance: " ".join(chance.choices(KEYWORDS, k=200)),
    "in filler": lambda chance: " ".join(chance.choices([*KEYWORDS, "best", "cheap", "online", "deal", "buy"], k=200)),
    "in other prose": lambda chance: article(chance, UNRELATED, KEYWORDS, 0.2),
    "in prose on the topic": lambda chance: article(chance, RELATED, KEYWORDS, 0.4),
    "templates": lambda chance: " ".join(
        "Our {} experts cover every {} story.".format(*chance.sample(KEYWORDS, 2)) for _ in range(30)
    ),
}


@pytest.mark.parametrize("wording", WORDINGS)
def test_stuffed_pages_are_dropped_and_the_real_ones_stay(wording):
    chance = random.Random(0)
    found = verdicts(real_pages(chance) + [document(f"spam{n}", WORDINGS[wording](chance)) for n in range(10)])
    assert [verdict.kept for verdict in found] == [True] * 10 + [False] * 40
    assert [verdict.flaw for verdict in found] == [None] * 40 + [Flaw.STUFFED] * 10


def test_a_stuffed_page_is_not_settled_before_there_is_prose_to_compare_it_with():
    chance, judge = random.Random(0), Judge([Topic("music", KEYWORDS)])
    first = document("spam", WORDINGS["in prose on the topic"](chance))
    found = []
    for sample in map(judge.analyse, [first, *(page for _ in range(3) for page in real_pages(chance))]):
        judge.observe(sample)
        found.append(judge.judge(sample))
    assert (found[0].kept, found[0].settled) == (True, False)
    assert judge.judge(judge.analyse(first)).flaw == Flaw.STUFFED
    assert sum(verdict.kept and verdict.settled for verdict in found[-40:]) >= 8


def test_a_large_farm_does_not_push_out_the_real_pages():
    chance = random.Random(0)
    farm = [document(f"n{n}.farm", article(chance, UNRELATED, KEYWORDS[:2], 0.1)) for n in range(300)]
    assert [verdict.kept for verdict in verdicts(real_pages(chance) + farm)[:40]] == [True] * 10 + [False] * 30


def test_words_that_no_other_page_has_count_by_their_meaning():
    chance = random.Random(0)
    near, far = "bassoon clarinet saxophone trombone aria ballad", "turbine gearbox piston carburettor axle diesel"
    pages = [document(f"new{n}", article(random.Random(1), words) + " violin") for n, words in enumerate((near, far))]
    about_music, about_engines = verdicts(real_pages(chance) + pages)[-2:]
    assert about_music.score > 2 * about_engines.score
    assert not about_engines.kept


def test_a_crawl_whose_pages_are_all_dense_is_not_stuffed():
    assert all(verdict.kept for verdict in verdicts([document("site", prose(n)) for n in range(40)], MUSIC))


def test_a_page_as_dense_as_the_crawl_s_articles_is_not_stuffed_however_even():
    chance = random.Random(0)
    dense = [document(f"on{n}", article(chance, RELATED, KEYWORDS[:2], 0.1)) for n in range(10)]
    even = document("even", " ".join([article(chance, UNRELATED), article(chance, UNRELATED), *KEYWORDS * 3]))
    thin = [document(f"on{n}", article(chance, RELATED, KEYWORDS[:2], 0.025)) for n in range(10)]
    assert [verdicts([*pages, even])[-1].flaw for pages in (dense, thin)] == [None, Flaw.STUFFED]


def test_the_smaller_side_of_a_topic_is_kept_where_all_pages_are_on_it():
    pages = [document("site", prose(f"m{n}")) for n in range(4)] + [
        document("site", prose(n, FARMING)) for n in range(7)
    ]
    assert all(verdict.kept for verdict in verdicts(pages, ("violin", "melody", "tractor", "barley")))


def test_repeated_text_counts_against_facets_only():
    text = "Our violin and piano shop has every orchestra concert on record. {}"
    pages = [document("shop", text.format(n), faceted=n < 5) for n in range(10)]
    pages.append(document("shop", prose("a filter with a text of its own"), faceted=True))
    assert [verdict.flaw for verdict in verdicts(pages)] == [Flaw.BOILERPLATE] * 5 + [None] * 6


def test_a_listing_has_its_score_and_is_kept_on_request():
    pages = [document("site", prose(1), listing=True), document("site", prose(2, UNRELATED.split()), listing=True)]
    assert [(verdict.score > 0.5, verdict.flaw) for verdict in verdicts(pages)] == [
        (True, "listing"),
        (False, "listing"),
    ]
    assert [verdict.kept for verdict in verdicts(pages, keep_lists=True)] == [True, False]


def test_a_page_s_own_tag_counts_and_a_menu_s_does_not():
    def verdict(markup):
        text = f"{article(random.Random(1), RELATED)} {EVERYDAY} violin piano"
        html = f'<html lang="en"><p>{text}</p>{markup}<a href="/tag/violin/">Violins</a>'
        return verdicts([parse("http://a.example/post", html.encode(), "text/html")])[0]

    own, in_menu, unmarked = map(verdict, ['<footer class="post-tags">', '<ul class="menu tags">', "<nav>"])
    assert (own.kept, in_menu.kept) == (True, False)
    assert own.score > in_menu.score + 0.3
    assert in_menu.score == unmarked.score


def test_a_sample_of_the_first_release_is_judged():
    head = json.dumps(["en", [], [], None, None]).encode()
    packed = struct.pack("<3I", len(head), 8, 0) + head + struct.pack("<2I", 3, 1) + b"violin\nplay"
    sample = Sample.from_bytes(zstd.compress(packed))
    assert sample.counts == Counter(violin=3, play=1)
    assert Judge([Topic("music", KEYWORDS)]).judge(sample).kept


def test_about_and_like_in_a_topic_file(tmp_path):
    topic = Topic("jazz", about="Jazz piano", like=("http://a.example/",), seeds=("http://b.example/",))
    write_topic(topic, tmp_path / "jazz.toml")
    assert load_topic(tmp_path / "jazz.toml") == topic
    assert topic.seeds == ("http://a.example/", "http://b.example/")
