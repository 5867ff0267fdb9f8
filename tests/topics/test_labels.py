import pytest

from focused.documents import address_key
from focused.errors import InputError
from focused.relevance.labels import from_layout, topics_by_label
from focused.topics import read_labels

A, B = "http://a.example/one", "http://b.example/two"


@pytest.fixture
def labels(tmp_path):
    def read(text):
        (tmp_path / "labels.txt").write_text(text, encoding="utf-8")
        return read_labels(tmp_path / "labels.txt")

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\tyes\n{B}\tno\n",
        f"{A},yes\n{B},no\n",
        f"{A} yes\n{B}   no\n",
        f"url label\n{A} yes\n{B} no\n",
        f"yes;{A}\nno;{B}\n",
        f"Reviewed in May\n\nAddress;Verdict\n{A};yes\n;\n{B};no\n",
        f",title,URL,Label\n0,One,{A}#top,yes\n1,Two,B.example/two,no\n",
        f"topic,url,score,my_label\nmusic,{A},0.9,yes\nmusic,{B},0.1,no\n",
    ],
)
def test_layouts(labels, caplog, text):
    assert labels(text) == {A: ("yes",), B: ("no",)}
    assert caplog.messages == []


def test_a_cell_gives_itself_and_its_words_and_rows_add_up(labels):
    assert labels(f"{A}\tArt.Painting History\n{A}\tPeople\n") == {
        A: ("Art.Painting History", "Art.Painting", "History", "People")
    }


def test_not_relevant_is_not_relevant(labels):
    assert labels(f"{A},relevant\n{B},not relevant\n") == {A: ("relevant",), B: ("not relevant",)}


@pytest.mark.parametrize(
    "typed", ["music.", "ｍｕｓｉｃ", "Music!", "“music”", "music。", "mu\u00adsic\u200b", "'music',"]
)
def test_spellings_of_one_label(labels, typed):
    table = labels(f"url\tlabel\n{A}\t{typed}\n{B}\tmusic\n")
    assert topics_by_label(table, [], "labels") == {A: ["music"], B: ["music"]}
    assert all(topics_by_label(table, [typed], "labels").values())


@pytest.mark.parametrize(
    ("yes", "no"),
    [("Yes.", "No."), ("１", "−1"), ("1.000e+00", "0E+00"), ("1.0", "-1.0"), ("relevant.", "ｎｏｔ ｒｅｌｅｖａｎｔ")],
)
def test_spellings_of_yes_and_no(labels, yes, no):
    assert topics_by_label(labels(f"{A}\t{yes}\n{B}\t{no}\n"), [], "labels") == {A: ["positive"], B: []}


def test_punctuation_that_belongs_to_a_label_stays():
    names = ["c", "c++", "c#", ".net", "net", "art.music", "music"]
    assert topics_by_label({name: [name] for name in names}, [], "labels") == {name: [name] for name in names}


def test_a_cell_may_list_labels_with_commas(labels):
    table = labels(f"{A}\tmusic, opera.\n{B}\tmusic\n{B}2\topera\n")
    assert topics_by_label(table, [], "labels")[A] == ["music", "opera"]


def test_a_comma_in_an_address_stays(labels):
    assert labels(f"{A},1\tyes\n{B},2\tno\n") == {address_key(f"{A},1"): ("yes",), address_key(f"{B},2"): ("no",)}


def test_bad_rows_are_reported_with_their_numbers(labels, caplog):
    assert labels(f"url,label\n{A},yes\nnothing,yes\n{B},\n{B},1,no\n") == {A: ("yes",)}
    assert [f"line {number}:" in message for number, message in enumerate(caplog.messages, 3)] == [True] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is empty"), (f"{A}\n{B}\n", "line 1: the address has no label"), (f"{A}\tOne\tyes\n", "several columns")],
)
def test_unusable_tables(labels, text, message):
    with pytest.raises(InputError, match=message):
        labels(text)


def test_a_real_table(shared, caplog):
    assert len(read_labels(shared / "corpora" / "schools" / "labels.tsv")) == 4597
    assert ["has no label" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("missing", ["NaN", "nan", "n/a", "#N/A", "NA", "<NA>", "NULL", r"\N"])
def test_what_tools_write_for_an_empty_cell_is_no_label(labels, caplog, missing):
    table = labels(f"url,label\n{A},music\n{B},{missing}\n{B}2,None\n")
    assert topics_by_label(table, [], "labels") == {A: ["music"], f"{B}2": []}
    assert "line 3: the address has no label" in caplog.text


def test_a_file_without_a_label_in_the_lists_is_left_out(tmp_path, caplog):
    for name in "abc":
        (tmp_path / name).touch()
    (tmp_path / "html_files.txt").write_text("a\nb\nc\n")
    (tmp_path / "labels.txt").write_text("1.0\nnan\n0.0\n")
    assert list(from_layout(tmp_path, lambda path: [path.name], [])) == [("a", ["positive"]), ("c", [])]
    assert "line 2: b has no label" in caplog.text
