import copy
import subprocess
import sys
from collections import Counter
from unittest.mock import patch

import pytest
import wordfreq
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem import SnowballStemmer

from focused.errors import InputError
from focused.text import STEMMERS, Analyzer, _analyzer, _chunk_table, fold, make_stemmer, word_bands

PLAIN = Analyzer()


def test_stop_words_go_and_the_rest_is_stemmed():
    assert PLAIN.terms("The musicians were PLAYING in the streets.") == ["musician", "play", "street"]


def test_content_words_of_published_stop_lists_stay():
    assert len(PLAIN.terms("fire system computer research home information world")) == 7


@pytest.mark.parametrize(
    ("stemmer", "terms"),
    [
        ("snowball", ["generous", "run", "mice"]),
        ("porter", ["gener", "run", "mice"]),
        ("lancaster", ["gen", "run", "mic"]),
        ("lemmas", ["generously", "run", "mouse"]),
        ("none", ["generously", "running", "mice"]),
    ],
)
def test_each_stemmer(stemmer, terms):
    assert stemmer in STEMMERS
    assert Analyzer(stemmer).terms("Generously running mice") == terms


@pytest.mark.parametrize(
    "name", ["english", "french", "hungarian", "italian", "portuguese", "romanian", "russian", "spanish"]
)
def test_stems_are_exactly_those_of_nltk(name):
    language = {"portuguese": "pt", "spanish": "es"}.get(name, name[:2])
    listed = wordfreq.top_n_list(language, 30_000, "small")[:: 1 if language == "en" else 10]
    listed = [fold(word) for word in listed if word.isalpha()]
    stem = SnowballStemmer(name).stem
    assert list(map(make_stemmer("snowball", language), listed)) == [stem(word) or word for word in listed]


def test_word_lists_are_read_as_wordfreq_reads_them():
    assert word_bands("sv") == wordfreq.get_frequency_list("sv", "small")
    assert word_bands("../xx") == []


def test_an_unknown_stemmer_lists_the_known():
    with pytest.raises(InputError, match="snowball, porter"):
        Analyzer("krovetz")


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("el", ["σεισμός", "ΣΕΙΣΜΟΣ", "σεισμοί", "σεισμών"]),
        ("fr", ["musée", "MUSEE", "musées", "l’musée", "muse\u0301e"]),
        ("de", ["Straße", "STRASSEN", "Stra\u00adßen"]),
        ("ru", ["землетрясение", "Землетрясения"]),
        ("es", ["canción", "canciones"]),
        ("tr", ["İstanbul", "istanbul", "ISTANBUL"]),
        ("hi", ["भूकंप", "भूकंपों"]),
        ("en-GB", ["ｍｕｓｉｃ", "music’s", "“music”"]),
    ],
)
def test_spellings_of_a_word_share_a_term(language, spellings):
    terms = {tuple(PLAIN.terms(word, language)) for word in spellings}
    assert [len(each) for each in terms] == [1]


def test_stop_words_follow_the_language():
    assert PLAIN.terms("die Hunde", "de") == ["hund"]
    assert PLAIN.terms("die hard", "en") == ["die", "hard"]


@pytest.mark.parametrize(
    ("keyword", "language", "holds", "lacks"),
    [
        ("IT", "en", "Jobs in IT.", "It is what it is"),
        ("IT security", "en", "our IT security team", "give it security"),
        ("C++", "en", "written in c++, mostly", "plan C"),
        ("C", "en", "written in C.", "written in C++"),
        (".NET", "en", "on .NET 8", "a fishing net"),
        ("9/11", "en", "after 9/11", "9 or 11, on 19/11"),
        ("The Who", "en", "a song by The Who", "the who and the why"),
        ("CISCN", "zh", "参加CISCN2019的题解", "参加CISCNA的题解"),
        ("will", "en", "her last will", "her last wish"),
        ("box office", "en", "at the Box-Offices", "an office box"),
        ("history of art", "en", "the history of art", "the art of history"),
        ("Ordnung", "de", "die Ordnung", "das Chaos"),
        ("地震", "zh", "四川发生了强烈地震灾害", "地方发生震动"),
        ("大熊猫", "zh", "我喜欢大熊猫和竹子", "大熊在吃猫粮"),
        ("猫", "ja", "私は猫が好きです", "私は犬が好きです"),
        ("オーケストラ", "ja", "東京のオーケストラが演奏した", "オーストラリアに行く"),
        ("แผ่นดินไหว", "th", "เกิดแผ่นดินไหวที่เชียงราย", "แผ่นกระดาษ"),
        ("지진", "ko", "강한 지진이 발생했다", "지하철을 탔다"),
    ],
)
def test_a_keyword_is_found_where_it_stands_and_nowhere_else(keyword, language, holds, lacks):
    analyzer = Analyzer(keywords=[keyword])
    term = analyzer.keyword_term(keyword, language)
    assert analyzer.counts(holds, language)[term] == 1
    assert analyzer.counts(lacks, language)[term] == 0


def test_spellings_are_the_commonest_words():
    assert PLAIN.spellings("Runs running running. Musées") == {"run": "running", "muse": "musées"}


def test_rarity_rises_from_everyday_words_to_unknown_ones():
    rarities = PLAIN.rarities(PLAIN.terms("time music oboe zxqvk"))
    assert rarities[0] < rarities[1] < rarities[2] <= rarities[3] == PLAIN.rarities(["anything"], "xx")[0]
    assert PLAIN.rarities(PLAIN.terms("χρόνια", "el"), "el") < PLAIN.rarities(PLAIN.terms("σεισμός", "el"), "el")


def test_the_caches_are_bounded(monkeypatch):
    monkeypatch.setattr(_analyzer, "_CACHED_CHUNKS", 100)
    analyzer = Analyzer("none")
    for number in range(2 * _analyzer._CACHED_LANGUAGES):
        words = [f"word{number}x{n}" for n in range(120)]
        assert analyzer.counts(" ".join(words), f"x{number}") == Counter(words)
        assert sum(map(len, analyzer._languages.values())) <= 100 + len(analyzer._languages)
    assert len(analyzer._languages) <= _analyzer._CACHED_LANGUAGES + 1


_PIECES = [
    *("string", "Quartets", "the", "C++", "die", "Häuser", "it’s", "a—b", "x·y·zz", "東京都", "", "\n", ".", "42"),
    *("abcdefgh", "abcdefghi", "abcdefghijklmnop", "abcdefghijklmnopq", "abcdefghijklmnopr", "w" * 60),
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(_PIECES) | st.text(max_size=4)).map(" ".join), min_size=1, max_size=5))
def test_counts_and_batches_agree_with_terms(texts):
    analyzer = Analyzer(keywords=["C++", "string quartet"])
    for code in ("en", "de", "en"):
        expected = [analyzer.terms(text, code) for text in texts]
        assert analyzer.terms_of_each(texts, code) == expected
        assert [analyzer.counts(text, code) for text in texts] == list(map(Counter, expected))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(_PIECES) | st.text(max_size=4)).map(" ".join), min_size=1, max_size=5))
def test_the_table_for_long_texts_changes_no_term(texts):
    analyzer = Analyzer(keywords=["C++", "string quartet"])
    for code in ("en", "de", "en"):
        expected = [analyzer.terms(text, code) for text in texts]
        # Eight slots, so that chunks and languages keep taking each other's.
        with patch.object(_analyzer, "_SHORT_TEXT", 0), patch.object(_chunk_table, "_SLOT_BITS", 3):
            assert analyzer.terms_of_each(texts, code) == expected == [analyzer.terms(text, code) for text in texts]


def test_a_text_read_in_pieces_loses_no_phrase(monkeypatch):
    monkeypatch.setattr(_analyzer, "_PIECE", 50)
    assert Analyzer(keywords=["string quartet"]).counts("a string quartet plays " * 99)["string quartet"] == 99


def test_a_copy_behaves_the_same():
    assert copy.deepcopy(Analyzer("porter", ["C++"])).terms("C++ generously") == ["c++", "gener"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text(), st.sampled_from(["en", "el", "ar", "ru", "de", "zh", "und"]), st.lists(st.text(max_size=8), max_size=3)
)
def test_counts_agree_with_terms_on_any_text(text, language, keywords):
    analyzer = Analyzer(keywords=keywords)
    text = " ".join([text, *keywords])
    terms = analyzer.terms(text, language)
    assert analyzer.counts(text, language) == Counter(terms)
    assert all(term and "\n" not in term and term.encode() for term in terms)


def test_fold():
    assert fold("Łódź ÆØ Й") == "lodz aeo й"


def test_stemming_loads_neither_scikit_learn_nor_embeddings_and_leaves_nltk_usable():
    code = """
import sys
from focused.text import Analyzer
terms = [Analyzer(name).terms("generously") for name in ("snowball", "porter", "lancaster")]
assert not {"sklearn", "scipy", "onnxruntime"} & set(sys.modules)
from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer
stemmers = SnowballStemmer("english"), PorterStemmer(), LancasterStemmer()
assert terms == [[each.stem("generously")] for each in stemmers]
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("language", "keyword", "holding", "not_holding"),
    [
        ("de", "Hochwasser", "Hochwasserschutz Jahrhunderthochwassers Hochwasserschutzkonzept", "Wasser Hochhaus"),
        ("de", "Flut", "Flutopfer Sturmfluten Sturmflutwarnung FLUTKATASTROPHE", "Flutter Flute7"),
        ("de", "Deich", "Deichbruch Deichbrüche Elbdeich Deichsanierung", "Deichsel"),
        ("de", "Art", "Tonart Artenschutz Tierarten", "Start Karte Partei Artikel Garten Gegenwart Artist Startseite"),
        ("de", "Eis", "Eisberg Speiseeis", "Preis Reise Kreis Beispiel Leistung Ausweis"),
        ("de", "Wachs", "Bienenwachs Wachskerze", "Wachstum wachsam Erwachsene"),
        ("de", "Überschwemmung", "Überschwemmungsgebiet", "Überschuss"),
        ("nl", "dijk", "dijkdoorbraak zeedijk", "dijkx"),
        ("sv", "översvämning", "översvämningsrisk", "över"),
        ("da", "dige", "digebrud", "færdige kraftige"),
        ("no", "flom", "flomvarsel storflom", "flomx"),
        ("fi", "tulva", "tulvariski kevättulva", "tulla"),
        ("en", "art", "art", "start artwork"),
    ],
)
def test_keywords_inside_compounds(language, keyword, holding, not_holding):
    analyzer = Analyzer(keywords=[keyword])
    term = analyzer.keyword_term(keyword, language)
    words = f"{holding} {not_holding}".split()
    assert [word for word in words if term in analyzer.terms(word, language)] == holding.split()
    assert analyzer.counts(f"{holding} {not_holding} " * 100, language)[term] == 100 * len(holding.split())


def test_a_compound_keyword_stays_one_term():
    analyzer = Analyzer(keywords=["Hochwasser", "Hochwasserschutz"])
    assert analyzer.keyword_term("Hochwasserschutz", "de") == "hochwasserschutz"


def test_lemmas_without_their_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "simplemma", None)
    with pytest.raises(InputError, match=r"pip install '\.\[lemmas\]'"):
        make_stemmer("lemmas", "fi")
