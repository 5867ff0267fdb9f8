import random
import subprocess
import sys
from dataclasses import replace
from datetime import date

import pytest

from focused.documents import Document
from focused.relevance import Judge, Sample, _learning
from focused.relevance.model_file import save_model
from focused.relevance.training import train
from focused.topics import Topic
from tests.relevance.conftest import WORDS

MUSIC = Topic("music", ("music", "song", "orchestra", "piano"))
SPACE = Topic("space", ("planet", "orbit", "galaxy"))


def page(text, language="en", **fields):
    return Document("http://site.example/", text=text, language=language, **fields)


def settled(topics, pages, seeds=1, **options):
    judge = Judge(topics, **options)
    samples = [judge.analyse(page(each) if isinstance(each, str) else each) for each in pages]
    judge.settle(lambda: [(sample, index < seeds, None) for index, sample in enumerate(samples)])
    return judge, [judge.judge(sample) for sample in samples]


def kept(*arguments, **options):
    return [verdict.kept for verdict in settled(*arguments, **options)[1]]


@pytest.mark.parametrize("scorer", ["cosine", "dictionary"])
@pytest.mark.parametrize(("on", "off"), [(30, 60), (40, 0), (0, 40), (1, 2), (5, 1000)])
def test_keywords_alone_at_any_share_on_topic(texts, scorer, on, off):
    pages = texts("music", on) + [f"{text} song" for text in texts("cooking", off)]
    assert kept([MUSIC], pages, scorer=scorer) == [True] * on + [False] * off


def test_a_tiny_site_of_short_pages():
    pages = [
        "Music music music. Song, orchestra and piano music.",
        "The orchestra played a symphony last night, and the music moved the audience to tears.",
        "She wrote a new song for the piano.",
        "Piano lessons for beginners: scales, chords and how to read music at sight in twelve weeks.",
        "Boil the potatoes, add butter and salt, and mash them well.",
        "Contact us. Our office is open from Monday to Friday, nine to five. Call or write for prices, delivery times, "
        "returns, repairs, spare parts and anything else about garden tools. Home, garden, kitchen, music, toys.",
        "",
    ]
    assert kept([MUSIC], pages) == [True] * 4 + [False] * 3


def test_a_page_without_a_keyword_is_not_carried_along_by_a_crawl_of_good_pages(texts):
    assert kept([MUSIC], [*texts("music", 200), "Sorry. It is gone, we are afraid."]) == [True] * 200 + [False]


@pytest.mark.parametrize("topic", [MUSIC, Topic("music", about="piano music")])
def test_nor_by_many_answers_of_yes(texts, topic):
    judge = Judge([topic])
    *good, gone = (judge.analyse(page(text)) for text in [*texts("music", 100), "Sorry. It is gone, we are afraid."])
    judge.settle(lambda: [(sample, False, index < 20 or None) for index, sample in enumerate([*good, gone])])
    assert judge.judge(gone).score < 0.35


def test_made_up_words():
    chance = random.Random(0)
    ours, theirs = ([f"{start}{a}{b}k" for a in "bdgmt" for b in "aeiou"] for start in ("zo", "vu"))
    pages = [" ".join(chance.choices(words, k=60)) for words in [ours] * 20 + [theirs] * 40]
    assert kept([Topic("made up", tuple(ours[:5]))], pages) == [True] * 20 + [False] * 40


def test_verdicts_are_right_from_the_first_page(texts):
    judge = Judge([MUSIC])
    for good, bad in zip(texts("music", 20), texts("law", 20), strict=True):
        for text in (good, bad):
            sample = judge.analyse(page(text))
            assert judge.judge(sample).kept == (text is good)
            judge.observe(sample)


def test_a_portal_as_seed_is_not_taken_for_the_topic(texts):
    pages = texts("law", 3) + texts("music", 10) + texts("law", 30, seed=1)
    assert kept([MUSIC], pages, seeds=3) == [False] * 3 + [True] * 10 + [False] * 30


def test_it_does_not_drift_through_pages_on_two_subjects(texts):
    judge = Judge([MUSIC])
    bridges = [f"{a} {b}" for a, b in zip(texts("music", 30), texts("cooking", 30), strict=True)]
    for text in texts("music", 5) + bridges + texts("cooking", 300, seed=1):
        judge.observe(judge.analyse(page(text)))
    assert not any(judge.judge(judge.analyse(page(text))).kept for text in texts("cooking", 20, seed=2))
    assert all(judge.judge(judge.analyse(page(text))).kept for text in texts("music", 20, seed=2))


def test_settling_forgets_what_was_observed_and_ignores_order(texts):
    pages = texts("music", 15) + texts("law", 25)
    judge, verdicts = settled([MUSIC], pages, seeds=0)
    for text in texts("space", 50):
        judge.observe(judge.analyse(page(f"music {text}")))
    samples = [judge.analyse(page(text)) for text in pages]
    judge.settle(lambda: [(sample, False, None) for sample in reversed(samples)])
    assert [judge.judge(sample).score for sample in samples] == pytest.approx([verdict.score for verdict in verdicts])


def test_memory_is_bounded(texts, monkeypatch):
    monkeypatch.setattr(_learning, "_ORDINARY_PAGES", 50)
    judge = Judge([MUSIC])
    samples = [judge.analyse(page(text)) for text in texts("music", 300)]
    for sample in samples:
        judge.observe(sample)
    assert len(judge._learner.fits["en"][0].pages) == 50
    stream = ((sample, False, None) for sample in samples)
    judge.settle(lambda: stream)
    assert len(list(stream)) == 250


def test_several_topics_and_outliers(texts):
    judge, verdicts = settled([MUSIC, SPACE], texts("music", 10) + texts("space", 10) + texts("law", 10))
    assert [verdict.topic for verdict in verdicts] == ["music"] * 10 + ["space"] * 10 + ["outlier"] * 10
    assert judge.best_topic(judge.analyse(page(texts("law", 1)[0] + " orbit"))) == "space"


def test_unwanted_terms():
    cat = "The jaguar hunts in the rain forest. A jaguar swims well, and the jaguar's bite is strong."
    car = "The new Jaguar is a fast car. Jaguar builds the car in Coventry, and every Jaguar has leather seats."
    topic = Topic("jaguar", ("jaguar",))
    assert kept([topic], [cat, car]) == [True, True]
    judge, verdicts = settled([replace(topic, unwanted=("car",))], [cat, car])
    assert [verdict.kept for verdict in verdicts] == [True, False]
    assert min(judge.explain(judge.analyse(page(car))), key=lambda reason: reason[1])[0] == "car"
    assert judge.match("jaguar car") < judge.match("jaguar")


def test_one_earthquake_is_told_from_another():
    topic = Topic("quake", ("earthquake", "rescue"), places=("Haiti",), since=date(2010, 1, 12), until=date(2010, 3, 1))
    story = "An earthquake struck {}. Rescue teams searched the rubble after the earthquake."
    pages = [
        page(story.format("Haiti"), published="2010-01-13"),
        page(story.format("Haiti")),
        page(story.format("the Haitian capital"), published="2010-03-02"),
        page(story.format("Chile"), published="2010-02-27"),
        page(story.format("Haiti"), published="2021-08-14"),
        page(story.format("Haiti"), published="2009-12-20"),
        page("Beaches and hotels of Haiti", published="2010-01-13"),
    ]
    verdicts = settled([topic], pages)[1]
    assert [verdict.kept for verdict in verdicts] == [True] * 3 + [False] * 4
    assert verdicts[1].score == verdicts[0].score


GREEK = (
    "μουσική τραγούδια ορχήστρας πιάνο μελωδία βιολί συναυλία χορωδία κιθάρα ρυθμός όπερα",
    "συνταγή φούρνος αλεύρι",
)
GREEK_COMMON = "χρόνια άνθρωποι δουλειά τόπος ομάδα αριθμός κόσμος εβδομάδα πόλη οικογένεια ιστορία και το της με"
GREEK_KEYWORDS = ("ΜΟΥΣΙΚΗ", "τραγούδι", "ορχήστρα")


@pytest.mark.parametrize(
    "topic",
    [
        Topic("music", keywords_by_language={"en": MUSIC.keywords, "el": GREEK_KEYWORDS}),
        Topic("music", MUSIC.keywords + GREEK_KEYWORDS),
    ],
)
def test_greek_is_recalled_as_well_as_english_though_the_seeds_are_english(texts, topic):
    chance = random.Random(0)
    on, off = (
        [page(" ".join(chance.choices(f"{words} {GREEK_COMMON}".split(), k=80)), "el") for _ in range(20)]
        for words in GREEK
    )
    verdicts = kept([topic], texts("music", 100) + on + texts("law", 100) + off, seeds=3)
    english, greek = sum(verdicts[:100]) / 100, sum(verdicts[100:120]) / 20
    assert min(english, greek) > 0.9
    assert not any(verdicts[120:])


def test_chinese():
    pages = [
        page("四川发生强烈地震，地震造成房屋倒塌，救援队已经到达。", "zh"),
        page("今天的晚饭是米饭和青菜，味道很好。", "zh"),
    ]
    assert kept([Topic("quake", ("地震", "救援队"))], pages) == [True, False]


def test_answers_carry_over_to_like_pages(texts):
    judge = Judge([Topic("music", ("music", "song"))])
    lawsuits = [judge.analyse(page(f"music song music {text}")) for text in texts("law", 20)]
    concerts = [judge.analyse(page(text)) for text in texts("music", 20)]

    def share_kept(answers):
        judge.settle(lambda: [(sample, False, answers.get(id(sample))) for sample in lawsuits + concerts])
        return [sum(judge.judge(sample).kept for sample in group[5:]) / 15 for group in (lawsuits, concerts)]

    assert share_kept({})[0] == 1
    lawsuits_kept, concerts_kept = share_kept(
        {id(s): False for s in lawsuits[:5]} | {id(s): True for s in concerts[:5]}
    )
    assert lawsuits_kept < 0.2
    assert concerts_kept > 0.9


@pytest.mark.parametrize(("independent", "kept_by_keywords"), [(1.0, False), (0.1, True)])
def test_a_model_of_a_crawl_s_own_verdicts_does_not_overrule_the_keywords(
    texts, tmp_path, independent, kept_by_keywords
):
    """The model has seen only one side of the topic, as one of a crawl's first sites has."""
    labelled = [(page(text), ["t"] * (name == "music")) for name in WORDS for text in texts(name, 10)]
    save_model(replace(train(labelled, "svm").model, independent=independent), tmp_path / "m")
    space_law = [f"planet orbit galaxy planet orbit galaxy {text}" for text in texts("law", 10, 2, 50)]
    pages = texts("music", 10, 1) + space_law + texts("cooking", 10)
    found = kept([Topic("t", MUSIC.keywords + SPACE.keywords)], pages, model=tmp_path / "m")
    assert (all(found[:10]), any(found[10:20]), any(found[20:])) == (True, kept_by_keywords, False)


def test_a_model_s_answer_turns_only_a_doubtful_page(texts):
    judge, _ = settled([MUSIC], texts("music", 20) + texts("law", 20))
    clear = [judge.analyse(page(texts(subject, 1, 5)[0])) for subject in ("music", "law")]
    for sample, wrong in zip(clear, (False, True), strict=True):
        judge.observe(sample)
        judge.hear(sample, wrong)
    assert [judge.judge(sample).kept for sample in clear] == [True, False]


def test_learned_terms_reach_short_texts_and_explanations(texts):
    judge, _ = settled([MUSIC], texts("music", 20) + texts("law", 20))
    assert 1 > judge.match("piano music") > judge.match("piano") > judge.match("violin") > judge.match("jury") == 0
    assert judge.term_weights("en")["piano"] == 1
    reasons = dict(judge.explain(judge.analyse(page("piano violin jury"))))
    assert reasons["piano"] > reasons["violin"] > 0 > reasons["juri"]


def test_the_dictionary_filter(texts):
    judge = Judge([replace(MUSIC, dictionary={"violins": 1.0})])
    passes = [judge.in_dictionary(judge.analyse(page(text))) for text in ("a song", "a violin", "a jury")]
    assert passes == [True, True, False]


def test_examples_stand_in_for_keywords(texts, tmp_path):
    topic = Topic("music", examples=(tmp_path,))
    verdicts = kept([topic], texts("music", 5, 1) + texts("law", 9), examples=lambda _: map(page, texts("music", 5)))
    assert verdicts == [True] * 5 + [False] * 9


@pytest.mark.parametrize("text", ["", "Σεισμός C++ 地震 \ud800 " * 70000], ids=["empty", "long"])
def test_a_sample_survives_storage(text):
    document = Document("http://site.example/a%20b/news", title="The News", text=text, published="2020-01-02")
    sample = Judge([Topic("t", ("C++",))]).analyse(document)
    stored = Sample.from_bytes(sample.to_bytes())
    assert stored == sample
    assert list(stored.counts) == list(sample.counts)


def test_the_fingerprint_follows_what_samples_depend_on():
    same = Judge([replace(MUSIC, seeds=("http://site.example/",))])
    others = [Judge([MUSIC], stemmer="porter"), Judge([replace(MUSIC, keywords=("sheet music",))])]
    assert Judge([MUSIC]).fingerprint == same.fingerprint
    assert same.fingerprint not in {other.fingerprint for other in others}


def test_keywords_need_no_heavy_library():
    code = """
import sys
from focused.documents import Document
from focused.relevance import Judge
from focused.topics import Topic
judge = Judge([Topic("music", ("music",))])
judge.observe(judge.analyse(Document("", text="music")))
assert not {"sklearn", "scipy", "onnxruntime", "scrapy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
