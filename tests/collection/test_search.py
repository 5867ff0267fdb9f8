import os
import sqlite3
from contextlib import closing

import pytest

from focused.store import Fate
from tests.collection.stores import HOSTILE

FILLER = "Some words about nothing in particular. " * 30


@pytest.fixture
def find(focused, crawl):
    def run(query, *more):
        hits = focused("search", crawl.folder, "--json", *more, "--", query).records()
        return [hit["url"].rpartition("/")[2] for hit in hits]

    return run


def add(crawl, name, text, title="", **fields):
    crawl.page(f"http://site.test/{name}", title, text, **fields)


def rows_ever_indexed(crawl):
    with closing(sqlite3.connect(crawl.folder / "search.sqlite")) as index:
        return index.execute("SELECT seq FROM sqlite_sequence").fetchone()[0]


def test_ranking(crawl, find):
    add(crawl, "passing", f"{FILLER} a cello")
    add(crawl, "titled", FILLER, "The cello")
    add(crawl, "twice", f"{FILLER} a cello, a cello")
    add(crawl, "dropped", "cello", fate=Fate.OFF_TOPIC)
    assert find("cello") == ["titled", "twice", "passing"]
    assert find("cello", "--limit", 1) == ["titled"]


def test_every_word_or_else_any(crawl, find, focused):
    add(crawl, "both", "cello and harp")
    add(crawl, "one", "cello")
    assert find("harp cello") == ["both"]
    assert set(find("tuba cello")) == {"both", "one"}
    assert "No page has every word" in focused("search", crawl.folder, "tuba", "cello").err
    assert "No page matches" in focused("search", crawl.folder, "tuba").err


@pytest.mark.parametrize(
    ("language", "text", "query", "marked"),
    [
        ("en", "She was Composing symphonies.", "SYMPHONY composed", ["Composing", "symphonies"]),
        ("en", "A song by The Who, in C.", "the who c", ["The", "Who", "C"]),
        ("fr", "L'été dans les musées", "musee ETE", ["été", "musées"]),
        ("fr", "Le cafe\u0301 du coin", "café", ["cafe\u0301"]),
        ("de", "Die alten Häuser der Straße", "haus strasse", ["Häuser", "Straße"]),
        ("ru", "Концерт для скрипки", "скрипка", ["скрипки"]),
        ("hi", "भारतीय संगीत का इतिहास", "संगीत", ["संगीत"]),
        ("zh", "他在北京学习小提琴多年。", "小提琴", ["小提琴"]),
        ("zh", "他在北京学习小提琴多年。", "琴", ["琴"]),
        ("ja", "東京でバイオリンとiPhoneを買った", "ﾊﾞｲｵﾘﾝ iphone", ["バイオリン", "iPhone"]),
        ("ja", "東京には音楽が多い", "東京の音楽", ["東京", "音楽"]),
        ("th", "ฉันชอบดนตรีไทยและน้ำชามาก", "ดนตรี น้ำ", ["ดนตรี", "น้ำ"]),
        ("ko", "그는 음악을 좋아한다", "음악", ["음악"]),
    ],
)
def test_languages(crawl, focused, language, text, query, marked):
    add(crawl, "wanted", text, language=language)
    add(crawl, "other", "Nothing here. 提小")
    [hit] = focused("search", crawl.folder, query, "--json").records()
    assert [hit["snippet"][start:end] for start, end in hit["matches"]] == marked


def test_one_languages_stem_does_not_match_anothers_word(crawl, find):
    add(crawl, "english", "a field of corn")
    add(crawl, "german", "ein Corner beim Fußball", language="de")
    assert find("corner") == ["german"]


def test_the_snippet_is_where_the_words_meet(crawl, focused):
    add(crawl, "long", f"A cello. {FILLER} The cello met the harp. {FILLER}")
    [hit] = focused("search", crawl.folder, "harp cello", "--json").records()
    assert "The cello met the harp." in hit["snippet"]
    assert len(hit["snippet"]) < 210
    assert set(hit["snippet"].split()) <= {"…", *FILLER.split(), "The", "cello", "met", "the", "harp."}


def test_no_word_is_an_operator(crawl, find):
    add(crawl, "literal", "cello not harp or title near")
    add(crawl, "cello", "cello")
    for query in ["cello NOT harp", "cello -harp", "cello OR harp", "title:cello", 'NEAR("cello', "^harp + {cello}"]:
        assert find(query) == ["literal"]
    for query in ["cel*", '"', "", "*", "\udcff", "\u0301", *HOSTILE[2:5]]:
        assert find(query) == []


def test_no_escape_code_reaches_the_terminal(crawl, focused):
    add(crawl, "hostile", f"cello {HOSTILE[6]}", HOSTILE[6])
    for more in ([], ["--json"]):
        out = focused("search", crawl.folder, "cello", *more).out
        assert "hostile" in out and not set(out) & set("\x1b\x07\x9b\u202e")


def test_by_topic_and_cluster(crawl, find):
    add(crawl, "a", "wood")
    add(crawl, "b", "wood", topic="farming")
    crawl.clusters({"violin, bow": ["http://site.test/a"]})
    assert find("wood", "--topic", "farming") == ["b"]
    assert find("wood", "--cluster", "violin") == ["a"]


def test_the_index_keeps_in_step(crawl, find):
    assert find("cello") == []
    for name in "abcde":
        add(crawl, name, "cello")
    assert len(find("cello")) == 5
    add(crawl, "a", "harp")
    add(crawl, "b", "cello", fate=Fate.REJECTED)
    add(crawl, "f", "cello")
    assert sorted(find("cello")) == list("cdef")
    assert find("harp") == ["a"]
    assert rows_ever_indexed(crawl) == 7
    for edit in range(20):
        add(crawl, "a", f"harp {edit}")
        assert find("harp") == ["a"]
    assert rows_ever_indexed(crawl) <= 11


def test_a_damaged_index_is_made_again(crawl, find):
    add(crawl, "a", "cello")
    (crawl.folder / "search.sqlite").write_bytes(b"no database" * 100)
    assert find("cello") == ["a"]


def test_a_read_only_folder(crawl, find, monkeypatch):
    add(crawl, "a", "cello")
    # Permissions don't bind root, who may be running this.
    monkeypatch.setattr(os, "access", lambda path, mode: not (mode & os.W_OK and path == crawl.folder))
    assert find("cello") == ["a"]
    assert not (crawl.folder / "search.sqlite").exists()
