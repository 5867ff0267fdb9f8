import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from focused.errors import InputError
from focused.topics import (
    Topic,
    accept_language,
    bundled_topics,
    load_topic,
    resolve_topics,
    topic_from_dict,
    topic_to_dict,
    write_topic,
)

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return load_topic(tmp_path / "mine.toml")

    return load


def test_every_key_survives_writing_and_storing(load, tmp_path):
    (tmp_path / "good").mkdir()
    (tmp_path / "bad.warc").touch()
    (tmp_path / "seeds.txt").write_text("https://me:hunter2@a.example/\n")
    topic = load("""
        format = 1
        name = "quake"
        description = "Samos, 2020"
        unwanted = ["game"]
        seeds = "seeds.txt"
        places = ["Samos", "Vathy, Greece"]
        since = 2020-10-30
        until = "2020-11"
        examples = "good"
        counterexamples = ["bad.warc"]
        [keywords]
        all = ["tsunami"]
        en-GB = ["earthquake"]
        ell = "σεισμός, ρήγμα"
        [dictionary]
        "fault line" = 0.5
        name = 1
    """)
    assert topic == Topic(
        name="quake",
        description="Samos, 2020",
        keywords=("tsunami",),
        keywords_by_language={"en": ("earthquake",), "el": ("σεισμός", "ρήγμα")},
        unwanted=("game",),
        seeds=("https://a.example/",),
        places=("Samos", "Vathy, Greece"),
        since=date(2020, 10, 30),
        until=date(2020, 11, 30),
        examples=(tmp_path / "good",),
        counterexamples=(tmp_path / "bad.warc",),
        dictionary={"fault line": 0.5, "name": 1.0},
    )
    assert topic.credentials == {"https://a.example": ("me", "hunter2")}
    assert accept_language([topic]) == "en, el;q=0.9, *;q=0.1"
    stored = json.dumps(topic_to_dict(topic))
    write_topic(topic, tmp_path / "other" / "copy.toml")
    assert topic_from_dict(json.loads(stored)) == load_topic(tmp_path / "other" / "copy") == topic
    assert "hunter2" not in stored + repr(topic) + (tmp_path / "other" / "copy.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'Keywords = ["opéra", " string  quartet", "opéra", ""]\r\n',
        'KEYWORDS = "opéra, string quartet,"',
        "key_words = [“opéra”,\u00a0‘string quartet’]",
        'keywords = """\nopéra\nstring quartet\n"""',
        '```toml\nkeywords = ["opéra", "string quartet"]\n```\n',
        '[topic]\nkeywords = ["opéra", "string quartet"]',
        '[keywords]\nall = ["opéra", "string quartet"]\nname = "mine"',
    ],
)
def test_as_people_type_it(load, text, encoding):
    assert load(text, encoding) == Topic("mine", ("opéra", "string quartet"))


@pytest.mark.parametrize("typed", [r'"pages\new"', r'"pages\\new"', r"'pages\new'", '[\n"pages\\new",\n]'])
def test_windows_paths(load, tmp_path, typed):
    (tmp_path / "pages" / "new").mkdir(parents=True)
    assert load(f"examples = {typed}").examples == (tmp_path / "pages" / "new",)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('seed = "a.org"', "line 2: seed is not a key of a topic. Did you mean 'seeds'?"),
        ('exclude = "car"', "Did you mean 'unwanted'?"),
        ("zzz = 1", "The keys are"),
        ("novelty = 1\nformat = 2", "line 3: format is 2, and this release reads 1. Upgrade"),
        ('format = "x"', "must be 1"),
        ('Keywords = "x"', "line 2: Keywords is given twice"),
        ("name = music", "line 2: this is not valid TOML"),
        ('places = ["a" "b"]', "Put a comma"),
        ('places = ["a”, “b"]', "line 2: places mixes curly and straight quotes"),
        ("since = 25/04/2015", "Write the date like 2015-04-25"),
        ('since = "01/02/2024"', "line 2: since: 01/02/2024 could be 2024-01-02 or 2024-02-01"),
        ("since = 2021\nuntil = 2020", "is after until"),
        ("unwanted = true", "line 2: unwanted must be a list"),
        ("seeds = 3", "line 2: seeds must be"),
        ('seeds = "gone.txt"', "gone.txt: no such file"),
        ('seeds = ["http://me:hunter2@a.org/" x]', "line 2"),
        ('examples = ["gone"]', "line 2: examples: "),
        ('vocabulary = "http://a.example/terms.ttl"', "must be on this machine"),
        ('concepts = "opera"', "needs a SKOS file"),
        ('[dictionary]\nopera = "high"', "line 3: opera needs a weight"),
    ],
)
def test_mistakes_get_their_line_and_fix(load, line, message):
    with pytest.raises(InputError, match=r"mine\.toml") as error:
        load(f'keywords = ["opera"]\n{line}\n')
    assert message in str(error.value)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"), [("", "no keywords"), ('[keywords]\ngr = ["x"]', "line 2: gr is not a lang")]
)
def test_keywords_are_checked(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_keywords_go_under_the_code_that_pages_in_their_language_get(load):
    assert load('[keywords]\nnb = ["fjell"]\nfil = ["bundok"]').keywords_by_language == {
        "no": ("fjell",),
        "tl": ("bundok",),
    }


def test_the_ready_topics_are_complete_and_say_who_wrote_them():
    assert len(bundled_topics()) == 18
    for name in bundled_topics():
        topic = load_topic(name)
        assert topic.name == name
        assert 10 <= len(topic.keywords) <= 20
        assert 5 <= len(topic.seeds) <= 10
        assert "Model-written. The addresses were not fetched" in (ROOT / "seeds" / f"{name}.toml").read_text()


def test_a_ready_topic_is_found_in_any_spelling_and_beside_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "art-history").mkdir()
    assert {load_topic(name).name for name in ("Art History", "ART_HISTORY", "art-history")} == {"art-history"}


def test_ready_topics_load_from_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "focused.egg", "w") as egg:
        for path in (ROOT / "focused").rglob("*.py"):
            egg.write(path, path.relative_to(ROOT))
        for name in ("__init__.py", "music.toml"):
            egg.write(ROOT / "seeds" / name, f"focused/_bundled/{name}")
    code = "import sys; sys.path.insert(0, 'focused.egg'); from focused.topics import *; "
    code += "print(bundled_topics(), load_topic('music').name)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "['music'] music\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"topic": "musik"}, "Did you mean music?"),
        ({"topic": "heritage"}, "cultural-heritage"),
        ({"topic": "zzz"}, "The ready topics are archaeology"),
        ({"topic": "gone/mine.toml"}, "no such file"),
        ({"topic": "https://a.example/"}, "is an address"),
        ({}, "give a topic"),
        ({"keywords": " , "}, "give a topic"),
        ({"keywords": "?!"}, "holds no word"),
        ({"topic": "music,sports", "keywords": "x"}, "all the same"),
        ({"topic": "music,Music"}, "Two topics are named"),
        ({"topic": Topic("outlier", ("x",))}, "another name"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(InputError) as error:
        resolve_topics(**arguments)
    assert message in str(error.value)


def test_keywords_alone_make_a_topic():
    topics = resolve_topics(keywords="C++, 9/11,string quartet", places='"Paris, Texas", Rome')
    assert topics == [Topic("C++", ("C++", "9/11", "string quartet"), places=("Paris, Texas", "Rome"))]
    assert accept_language(topics) is None


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_keyword_list_is_given_by_its_text_and_not_by_its_name(tmp_path, line_end):
    text = f"\ufeffope\u0301ra{line_end}string quartet{line_end}"
    assert resolve_topics(keywords=text)[0].keywords == ("opéra", "string quartet")
    (tmp_path / "words.txt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=r"words\.txt is a file"):
        resolve_topics(keywords=str(tmp_path / "words.txt"))


def test_arguments_replace_what_the_file_says(tmp_path):
    assert resolve_topics("music", ["jazz"], ["a.org"]) == [
        replace(load_topic("music"), keywords=("jazz",), seeds=("http://a.org/",))
    ]
    (tmp_path / "a,b.toml").write_text('keywords.en = ["x"]\nseeds = "gone.txt"')
    assert resolve_topics(str(tmp_path / "a,b.toml"), "y", "a.org") == [Topic("a,b", ("y",), seeds=("http://a.org/",))]
    assert [topic.name for topic in resolve_topics("music, art history")] == ["music", "art-history"]


@pytest.mark.parametrize(
    "typed",
    [
        "2015-04-25",
        "2015/4/25",
        "20150425",
        "25.04.2015",
        "4/25/2015",
        "25 April 2015",
        "Apr 25th, 2015",
        "2015-04-25T06:11Z",
    ],
)
def test_dates(typed):
    assert resolve_topics(keywords="x", since=typed)[0].since == date(2015, 4, 25)


def test_a_year_or_a_month_covers_all_of_it():
    [topic] = resolve_topics(keywords="x", since="2023", until="February 2024")
    assert (topic.since, topic.until) == (date(2023, 1, 1), date(2024, 2, 29))
    [topic] = resolve_topics(keywords="x", since="2015.04", until="04.2015")
    assert (topic.since, topic.until) == (date(2015, 4, 1), date(2015, 4, 30))


@pytest.mark.parametrize("typed", ["03/04/2015", "25/04/15", "2015-02-30", "2015-13", "0000", "yesterday", "42119"])
def test_unclear_dates_are_refused(typed):
    with pytest.raises(InputError, match=f"until: .*{typed}"):
        resolve_topics(keywords="x", until=typed)


def test_keywords_by_language_alone_make_a_topic():
    [topic] = resolve_topics(keywords={"de": "Geige, Bogen", "fr": ["violon"]})
    assert (topic.name, topic.keywords_by_language) == ("Geige", {"de": ("Geige", "Bogen"), "fr": ("violon",)})
