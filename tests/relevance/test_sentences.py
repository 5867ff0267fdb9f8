"""Topics that are given as a sentence, and the terms that a page must hold."""

import logging
import random

import pytest

from focused.documents import Document
from focused.errors import InputError
from focused.relevance import Judge
from focused.relevance._describing import read_sentence
from focused.topics import Topic, load_topic, resolve_topics, write_topic
from tests.relevance.test_flaws import EVERYDAY, RELATED, UNRELATED


def page(number, *mentions, subject=RELATED, **fields):
    chance = random.Random(number)
    words = [*chance.choices(f"{EVERYDAY} {subject}".split(), k=250), *mentions]
    text = " ".join(chance.sample(words, len(words)))
    return Document(f"http://site{number % 7}.example/{number}", text=text, language="en", **fields)


def verdicts(topic, pages):
    judge = Judge([topic])
    samples = list(map(judge.analyse, pages))
    judge.settle(lambda: [(sample, False, None) for sample in samples])
    return list(map(judge.judge, samples))


def others(count=30):
    return [page(1000 + number, subject=UNRELATED) for number in range(count)]


@pytest.mark.parametrize(
    ("about", "parts", "unwanted"),
    [
        ("I want articles about jaguars in the rainforest, but not cars.", "jaguars, rainforest", ["cars"]),
        ("Jaguars, not only in Brazil. I don't want pages about cars.", "jaguars, Brazil", ["cars"]),
        ("Pythons (not programming) and how they avoid predators", "pythons, avoid, predators", ["programming"]),
        ("I'd like to find good articles explaining how vaccines work", "vaccines", []),
        ("The history of New York's subway", "history, New York, subway", []),
        ("the Kashmir internet shutdown of 2019", "Kashmir, internet, shutdown, 2019", []),
        ('talks or workshops on the "long tail"', "talks|workshops, long tail", []),
        ("violins, cellos and violas", "violins|cellos|violas", []),
        ("jazz concerts, Lisbon, 2019", "jazz, concerts, Lisbon, 2019", []),
        ("floods in Pakistan, 2022", "floods, Pakistan, 2022", []),
        ("databases, Linux and networking", "databases|Linux|networking", []),
        ("World War II submarines", "world, War II, submarines", []),
        ("Ukraine war", "ukraine, war", []),
        ("The Who and their tours", "The Who, tours", []),
        ("C++ and .NET memory", "C++, .NET, memory", []),
        ("Bees, not least for almonds, no-till farming", "bees, almonds, till, farming", []),
        ("Loud music but not noise, and how to tune drums", "loud, music, tune, drums", ["noise"]),
        ("La historia de los volcanes y los terremotos", "historia, volcanes, terremotos", []),
        ("Die Geschichte der Eisenbahn, aber keine Modelle", "geschichte, eisenbahn", ["modelle"]),
        ("我想找关于2008年汶川地震救援的文章", "2008, 汶川, 地震, 救援", []),
        ("PHP的反序列化漏洞，但不包括广告", "PHP, 反序列化, 漏洞", ["广告"]),
        ("東京のジャズコンサートについて", "東京, ジャズ, コンサート", []),
    ],
)
def test_the_parts_of_a_sentence(about, parts, unwanted):
    read, excluded = read_sentence(about)
    found = ("|".join(word for word, share in part.words.items() if share == 1) for part in read)
    assert (", ".join(found), excluded) == (parts, unwanted)


def test_a_sentence_that_says_nothing_is_refused():
    with pytest.raises(InputError, match="no telling word"):
        Judge([Topic("topic", about="Pages about this and that.")])


@pytest.mark.parametrize("keywords", [(), ("fado", "banjo")])
def test_a_page_needs_every_part_of_a_sentence(keywords):
    whole = [page(number, *["Lisbon"] * 4, *["buskers"] * 4, title="Buskers in Lisbon") for number in range(8)]
    halves = [page(50 + n, *[word] * 12, title=word) for n, word in enumerate(["Lisbon", "buskers"] * 8)]
    found = verdicts(Topic("topic", keywords, about="buskers in Lisbon"), whole + halves + others())
    assert [verdict.kept for verdict in found] == [True] * 8 + [False] * 46
    assert max(verdict.score for verdict in found) < 0.995


@pytest.mark.parametrize(
    "topic", [Topic("t", ("fiddle", "violin", "banjo")), Topic("t", about="fiddle, violin or banjo")]
)
def test_any_one_of_a_list_will_do(topic):
    pages = [page(number, *[word] * 9, title=word) for number, word in enumerate(["fiddle", "violin", "banjo"] * 5)]
    pages += [page(90 + number, *["fiddle", "violin", "banjo"] * 3, title="fiddle") for number in range(2)]
    assert [verdict.kept for verdict in verdicts(topic, pages + others())] == [True] * 17 + [False] * 30


def test_a_long_list_of_absent_keywords_changes_no_verdict():
    pages = [page(number, *["violin", "piano"] * (2 + number % 5)) for number in range(15)] + others()
    thesaurus = tuple(f"zq{number}x word{number}" for number in range(5000))
    short, long = (verdicts(Topic("t", ("violin", "piano", *more)), pages) for more in ((), thesaurus))
    assert [it.kept for it in short] == [it.kept for it in long] == [True] * 15 + [False] * 30


def test_passing_mentions_are_not_kept_for_good_before_the_crawl_has_shown_better_pages():
    judge, found = Judge([Topic("t", ("violin", "piano"))]), []
    for number in range(100):
        judge.observe(sample := judge.analyse(page(number, "violin", "violin", "piano", "piano")))
        found.append(judge.judge(sample))
    assert found[-1].score > 0.95
    assert not any(verdict.kept and verdict.settled for verdict in found)
    assert judge.judge(judge.analyse(page(100, *["violin", "piano"] * 6))).settled


def test_a_page_counts_as_the_kind_that_it_declares():
    named = [page(number, *["recipe"] * 5, title="A recipe") for number in range(5)]
    silent = [page(50, structured=[{"@type": "Recipe"}]), page(50, structured=[{"@type": "BlogPosting"}])]
    found = verdicts(Topic("topic", about="recipes"), silent + named + others())
    assert [verdict.kept for verdict in found[:2]] == [True, False]


def test_required_terms_are_not_weighed_against_anything(tmp_path):
    [topic] = resolve_topics(keywords="violin, piano", required="Lisbon | Porto Alegre, trumpets")
    write_topic(topic, tmp_path / "topic.toml")
    assert load_topic(tmp_path / "topic.toml").required == ("Lisbon|Porto Alegre", "trumpets")
    extras = ["Lisbon trumpet", "Porto Alegre trumpet", "Porto trumpet", "Lisbon", ""]
    pages = [page(n, *["violin", "piano"] * 9, extra, subject=UNRELATED) for n, extra in enumerate(extras)]
    judge = Judge([topic])
    samples = list(map(judge.analyse, pages))
    for sample in samples:
        judge.observe(sample)
    judge.hear(samples[3], True)
    assert [judge.judge(sample).kept for sample in samples] == [True, True, False, False, False]
    assert judge.penalties(samples[3]) == {"it lacks the required term trumpets": 0}
    with pytest.raises(InputError, match="entry without a word"):
        resolve_topics(keywords="violin", required="a, |")


def test_a_keyword_that_no_page_holds_is_named_with_the_nearest_word(caplog):
    judge = Judge([Topic("topic", ("symphony", "reherasal", "xylophone"))])
    with caplog.at_level(logging.WARNING):
        for number in range(70):
            judge.observe(judge.analyse(page(number)))
    assert caplog.messages == [
        "No page so far holds the keyword 'reherasal' (the nearest word seen is 'rehearsal'), 'xylophone'."
    ]
