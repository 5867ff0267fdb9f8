import json
import re
from pathlib import Path

import pytest

from focused.archive import ArchiveWriter, Exchange
from focused.cli import main
from focused.topics import load_topic


@pytest.fixture
def focused(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command):
        status = main(command.split())
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def trained(focused):
    def run(arguments):
        status, out, err = focused(f"train {arguments} --out m.model --json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.fixture
def topics_found(focused, save_pages, tmp_path):
    def run(arguments="--model m.model"):
        for subject in ("law", "music", "space"):
            save_pages(tmp_path / "unseen", subject, 2, seed=1)
        status, out, err = focused(f"classify unseen {arguments}")
        assert (status, err[:8]) == (0, "6 pages:")
        return [json.loads(line)["topic"] for line in out.splitlines()]

    return run


@pytest.fixture
def archive(texts, tmp_path):
    writer = ArchiveWriter(tmp_path / "archive", "pages")
    rows = []
    for subject, label in (("music", "Arts.Music Fun"), ("cooking", "Artsy"), ("law", "Law"), ("space", None)):
        for number, text in enumerate(texts(subject, 8)):
            url = f"http://site.example/{subject}{number}"
            writer.write(Exchange(url, 200, [("Content-Type", "text/html")], f"<p>It is the {text}".encode()))
            rows += [f"{url}\t{label}\n"] * bool(label)
    writer.close()
    (tmp_path / "labels.tsv").write_text("".join(rows))


def test_positive_and_negative_folders_and_the_best_scorer(trained, topics_found, save_pages, tmp_path):
    save_pages(tmp_path / "in/Positive", "music")
    save_pages(tmp_path / "in/negative", "law")
    save_pages(tmp_path / "in/negative", "space")
    report = trained("in --dictionary music.toml")
    assert (report["f1"], report["pages"], report["positives"], len(report["tried"])) == (1, 24, 8, 8)
    assert "melody" in report["topics"][0]["strongest_terms"]
    assert topics_found() == ["outlier"] * 2 + ["positive"] * 2 + ["outlier"] * 2
    assert "melody" in load_topic(tmp_path / "music.toml").dictionary
    assert topics_found("--topic music.toml") == ["outlier"] * 2 + ["music"] * 2 + ["outlier"] * 2


def test_a_folder_per_topic(focused, topics_found, save_pages, tmp_path):
    for subject in ("music", "law"):
        save_pages(tmp_path / "in" / subject, subject)
    status, out, _ = focused("train in --scorer centres --out m.model --dictionary d.toml")
    assert status == 0
    assert re.search(r"music \(8\) +1.000 +1.000 +1.000\nStrongest terms: ", out)
    assert "jury" in load_topic(tmp_path / "d-law.toml").dictionary
    assert topics_found() == ["law"] * 2 + ["music"] * 2 + ["outlier"] * 2


@pytest.mark.parametrize("spelling", ["pages/{}", ".\\PAGES\\{}", '"C:\\Users\\Me\\My data\\pages\\{}"'])
def test_lists_of_files_and_labels(trained, save_pages, tmp_path, spelling):
    paths = save_pages(tmp_path / "in/pages", "music") + save_pages(tmp_path / "in/pages", "law")
    (tmp_path / "in/html_files.txt").write_text("\r\n".join(spelling.format(path.name) for path in paths), "utf-16")
    (tmp_path / "in/labels.txt").write_text("1\r\n" * 8 + "0\r\n" * 8 + "\r\n", "utf-8-sig")
    report = trained("in --scorer logistic")
    assert (report["f1"], report["pages"], report["positives"]) == (1, 16, 8)


@pytest.mark.parametrize(
    ("positive", "count"), [("Arts", 8), ("fun", 8), ("Arts.Music,Law", 16), ("Arts --positive Artsy", 16)]
)
def test_a_table_over_an_archive(trained, archive, positive, count):
    report = trained(f"archive --labels labels.tsv --positive {positive} --scorer svm")
    assert (report["f1"], report["pages"], report["positives"]) == (1, 24, count)


def test_an_archive_labelled_by_keywords(trained, archive):
    assert trained("archive --keywords music,song,piano,opera,jury,comet -k 2 --scorer svm")["positives"] == 8


def test_positives_alone(trained, topics_found, save_pages, tmp_path):
    save_pages(tmp_path / "in/positive", "music")
    report = trained("in")
    assert (report["scorer"], report["f1"], report["recall"]) == ("cosine", None, 1)
    assert topics_found() == ["outlier"] * 2 + ["positive"] * 2 + ["outlier"] * 2


def test_classify_by_keywords_into_a_file(focused, archive, monkeypatch):
    monkeypatch.setattr("focused.cli._sources._FIRST_PAGES", 5)
    assert focused("classify archive --keywords planet,orbit,comet --kept --out out/kept.jsonl")[:2] == (0, "")
    urls = [json.loads(line)["url"] for line in Path("out/kept.jsonl").read_text().splitlines()]
    assert sorted(urls) == [f"http://site.example/space{number}" for number in range(8)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("few", "Too few examples: 2 pages are labelled 'positive'"),
        ("few/negative --scorer svm", "one class"),
        ("hollow", "negative holds no page, which leaves one class only"),
        ("uneven", "lists 2 files, but uneven/labels.txt has 3 labels"),
        ("lost", "html_files.txt, line 1: there is no file a.html"),
        ("archive --labels labels.tsv --positive Arts,Artsy,Law", "all 24 pages are of one class"),
        ("archive --labels labels.tsv --positive Lw", "Did you mean Law?"),
        ("few --labels labels.tsv --positive Law", "none of its addresses"),
        ("archive --positive Law", "--labels"),
        ("archive --keywords zebra", "None of the 32 pages"),
        ("archive --scorer svn", "Did you mean svm?"),
        ("nowhere", "does not exist"),
    ],
)
def test_a_failed_training_says_why_and_leaves_the_model(focused, archive, save_pages, tmp_path, arguments, message):
    save_pages(tmp_path / "few/positive", "music", 2)
    save_pages(tmp_path / "few/negative", "law")
    save_pages(tmp_path / "hollow/positive", "music")
    (tmp_path / "hollow/negative").mkdir()
    for name, labels in (("uneven", "1\n0\n1\n"), ("lost", "1\n0\n")):
        Path(name).mkdir()
        Path(name, "html_files.txt").write_text("a.html\nb.html\n")
        Path(name, "labels.txt").write_text(labels)
    Path("m.model").write_text("before")
    status, out, err = focused(f"train {arguments} --out m.model")
    assert (status, out) == (2, "")
    assert message in err
    assert Path("m.model").read_text() == "before"


def test_classify_needs_something_to_judge_by(focused, archive):
    status, _, err = focused("classify archive")
    assert status == 2
    assert "--model, --topic or --keywords" in err
