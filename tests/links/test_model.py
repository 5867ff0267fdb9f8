import logging
import random
import subprocess
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focused.documents import Document, Link, normalise
from focused.errors import InputError
from focused.links import STRATEGIES, Candidate, Evidence, Learned, Lesson, load_strategy, score_links
from focused.links._paths import read_path
from focused.links._pooling import Parent, Pooling, Target

URL = "http://site.test/a/b"


def linked(judge, link, evidence=None, parent=1, score=1.0, on_path=True, language="en"):
    scored = score_links(judge, Document("http://site.test/", links=[link], language=language))
    page = Parent(f"http://site.test/{parent}", score, language=language), {1: Target(scored, on_path=on_path)}
    pooled = Evidence(Pooling(judge).pool_pages([page], {1: evidence and evidence.to_bytes()})[1])
    return Candidate(zlib.crc32(link.url.encode()), link.url, link.url.split("/")[2], 1, 0, parent, pooled)


def odds(strategy, candidate):
    priority = strategy.priority(candidate)
    return priority / (1 - priority)


def lessons(judge, count):
    chance = random.Random(0)
    for n in range(count):
        link = Link(f"http://s{n % 50}.test/d{n % 7}/p{n}x", f"word{chance.randrange(300)}")
        score = chance.random()
        candidate = linked(judge, link, parent=n // 3)
        yield Lesson(candidate, "page", score, score > 0.5, False, n % 7 == 0) if n % 5 else Lesson(candidate, "dead")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.text(max_size=200), st.text(max_size=50), st.booleans()), min_size=1, max_size=4), st.text()
)
def test_any_links_give_small_evidence_and_a_priority_in_range(judge, links, path):
    url, evidence = normalise(f"http://site.test/{path}") or URL, Evidence()
    for parent, (anchor, context, on_path) in enumerate(links):
        candidate = linked(judge, Link(url, anchor, context, context), evidence, parent, on_path=on_path)
        evidence = candidate.evidence
    assert len(evidence.to_bytes()) <= 230
    assert evidence.parents == len(links)
    assert Evidence.from_bytes(evidence.to_bytes()) == evidence
    for strategy in STRATEGIES.values():
        priority = strategy(judge).priority(candidate)
        assert priority is None or 0 <= priority <= 1


def test_evidence_keeps_the_anchor_of_the_best_path_first(judge):
    first = linked(judge, Link(URL, "one")).evidence
    assert linked(judge, Link(URL, "two"), first, on_path=False).evidence.anchors == ["one", "two"]
    assert linked(judge, Link(URL, "two"), first).evidence.anchors == ["two", "one"]


def test_evidence_of_another_version_counts_as_none(judge):
    packed = linked(judge, Link(URL, "opera")).evidence.to_bytes()
    assert Evidence.from_bytes(b"\x7f" + packed[1:]) == Evidence.from_bytes(None) == Evidence()


def test_an_address_that_every_page_links_to_ranks_below_one_that_only_relevant_pages_do(judge):
    def after(scores):
        candidate = None
        for parent, score in enumerate(scores):
            candidate = linked(judge, Link(URL, "lantern"), candidate and candidate.evidence, parent, score)
        return Learned(judge).priority(candidate)

    assert after([1, 1, 1]) > after([1, 1, 1, *[0] * 12]) > after([0] * 12)


@pytest.mark.parametrize(
    ("path", "name", "role", "page"),
    [
        ("/", "", "front_page", 0),
        ("/index3.html", "", "front_page", 3),
        ("/x/y/index.php", "y", "page", 0),
        ("/x/caf%C3%A9.html?q=1", "café", "page", 0),
        ("/archives/page/2/", "archives", "index", 2),
        ("/archives/2019/05/", "05", "period", 0),
        ("/archives/123.html", "123", "page", 0),
        ("/item/2019", "2019", "page", 0),
        ("/categories/", "categories", "tag_index", 0),
        ("/tags/%E5%8F%8B%E9%93%BE/", "友链", "tag", 0),
        ("/page/Friends.html", "friends", "page_of_links", 0),
    ],
)
def test_reading_a_path(path, name, role, page):
    parts = read_path(f"http://a.test{path}")
    assert (parts.name, parts.role, parts.page) == (name, role, page)


@pytest.mark.parametrize(
    "path", ["/tag/jazz/page/2/", "/tag/jazz/?paged=3", "/tag/jazz2.html", "/tag/jazz/feed/", "/tag/jazz/index.xml"]
)
def test_a_list_shares_an_address_with_its_later_pages_and_its_feed(path):
    assert read_path(f"http://a.test{path}").list_address == "a.test/tag/jazz"


@pytest.mark.parametrize("link", [lambda word: Link(URL, word), lambda word: Link(f"{URL}/{word}")])
def test_meaning_counts_by_default_but_only_in_english(judge, link):
    def lift(language):
        near, far = (linked(judge, link(word), language=language) for word in ("saxophone", "wheelbarrow"))
        return odds(Learned(judge), near) / odds(Learned(judge), far)

    assert lift("en") > 1.5
    assert lift("fi") == pytest.approx(1, abs=0.05)


def test_pooling_a_batch_gives_what_pooling_its_pages_in_turn_does(judge):
    chance, pages = random.Random(0), []
    for number in range(6):
        links = {n: Link(f"{URL}/{n}", chance.choice(["opera", "lamp", ""])) for n in chance.sample(range(8), 5)}
        scored = score_links(judge, Document(URL, links=list(links.values()), language="en"))
        targets = {n: Target([it], on_path=chance.random() < 0.3) for n, it in zip(links, scored, strict=True)}
        pages.append((Parent(f"http://site.test/{number}", chance.random(), language="en"), targets))
    in_turn = dict.fromkeys(range(7))
    at_once = Pooling(judge).pool_pages(pages, in_turn)
    for page in pages:
        in_turn = Pooling(judge).pool_pages([page], in_turn)
    for n in range(7):
        one, other = Evidence(at_once[n]), Evidence(in_turn[n])
        assert one.parents == other.parents == sum(n in targets for _, targets in pages)
        assert (one.anchors, one.best_parent) == (other.anchors, other.best_parent)
        assert one.mean_link == pytest.approx(other.mean_link, abs=0.002)


def test_a_snapshot_and_the_logged_lessons_rebuild_the_model_exactly(judge):
    taught = list(lessons(judge, 300))
    original, rebuilt = Learned(judge), Learned(judge)
    original.learn_all(taught[:200])
    rebuilt.restore(original.state())
    original.learn_all(taught[200:])
    for lesson in taught[200:]:
        rebuilt.learn(Lesson.from_bytes(lesson.to_bytes()))
    candidates = [lesson.candidate for lesson in taught]
    assert rebuilt.state() == original.state()
    assert rebuilt.priorities(candidates) == original.priorities(candidates) != Learned(judge).priorities(candidates)


def test_the_state_has_a_fixed_size_and_the_model_stays_sound(judge):
    strategy = Learned(judge)
    size = len(zlib.decompress(strategy.state()[1:]))
    taught = list(lessons(judge, 100))
    for lesson in taught * 30:
        strategy.learn(lesson)
    assert len(zlib.decompress(strategy.state()[1:])) == size < 2 * 2**20
    assert all(0 < priority <= 1 for priority in strategy.priorities([lesson.candidate for lesson in taught]))


def test_a_state_of_another_version_is_left_aside(judge, caplog):
    strategy = Learned(judge)
    with caplog.at_level(logging.INFO):
        strategy.restore(b"\x7fwhatever")
    assert "afresh" in caplog.text
    assert strategy.state() == Learned(judge).state()


def test_a_subclass_of_learned_needs_only_priority(judge):
    class Halved(Learned):
        def priority(self, candidate):
            return super().priority(candidate) / 2

    candidate = linked(judge, Link(URL, "opera"))
    assert Halved(judge).priorities([candidate]) == [Learned(judge).priority(candidate) / 2]


def test_a_subclass_that_overrides_learn_sees_every_lesson(judge):
    class Counting(Learned):
        seen = 0

        def learn(self, lesson):
            self.seen += 1
            super().learn(lesson)

    taught, counting, plain = list(lessons(judge, 10)), Counting(judge), Learned(judge)
    counting.learn_all(taught)
    plain.learn_all(taught)
    assert (counting.seen, counting.state()) == (10, plain.state())


@pytest.mark.parametrize("name", ["lerned", "os.path", "no.such:Thing", "json:JSONDecoder"])
def test_a_wrong_strategy_is_an_input_error(judge, name):
    with pytest.raises(InputError, match="trategy"):
        load_strategy(name, judge)


def test_links_load_no_scikit_learn():
    check = "import sys, focused.links; sys.exit('sklearn' in sys.modules or 'scrapy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


class Compass:
    """An embedder in two dimensions, in which only "sitar" points at the topic."""

    def __init__(self):
        self.batches = []

    def embed(self, texts):
        self.batches.append(len(texts))
        return np.array([[1, 0] if "sitar" in text else [0, 1] for text in texts], np.float32)


@pytest.fixture
def semantic(judge, monkeypatch):
    monkeypatch.setattr(judge, "embedder", Compass())
    monkeypatch.setattr(judge, "topic_embedding", lambda: np.array([1, 0], np.float32))
    return judge


@pytest.mark.parametrize("link", [lambda word: Link(URL, word), lambda word: Link(f"{URL}/{word}")])
def test_meaning_lifts_a_link_that_shares_no_word_with_the_topic(semantic, link):
    near, far = (odds(Learned(semantic), linked(semantic, link(word))) for word in ("sitar", "tapir"))
    assert near > 2 * far


def test_a_page_s_names_are_embedded_in_one_bounded_batch(semantic):
    links = [Link(f"{URL}/{n}", f"lamp {n // 2}") for n in range(1000)]
    targets = {n: Target([it]) for n, it in enumerate(score_links(semantic, Document(URL, links=links)))}
    Pooling(semantic).pool_pages([(Parent(URL, 1.0), targets)], dict.fromkeys(targets))
    assert semantic.embedder.batches == [300]


@pytest.mark.parametrize("version", [1, 2])
def test_what_an_earlier_release_stored_is_still_of_use(judge, version):
    """The files were written by those releases, and are never made again."""
    with zipfile.ZipFile(Path(__file__).with_name(f"version-{version}.zip")) as file:
        stored = {name: file.read(name) for name in file.namelist()}
    evidence = Evidence.from_bytes(stored["evidence"])
    assert (evidence.parents, evidence.anchors, evidence.best_parent) == (1, ["violin concert"], 0.75)
    assert evidence.best_link == pytest.approx(0.253, abs=0.001)
    old, strategy = Candidate(1, "http://site.test/a", "site.test", 1, 0, 1, evidence), Learned(judge)
    strategy.restore(stored["state"])
    before = strategy.priority(old)
    assert before > strategy.priority(replace(old, evidence=Evidence()))
    assert dict(strategy.explain(old))["the meaning of its anchor and address"] > 0.5
    assert linked(judge, Link(old.url, "more"), evidence).evidence.parents == 2
    strategy.learn_all([Lesson.from_bytes(stored["lesson"])] * 10)
    assert strategy.priority(old) != before
