import csv
from xml.etree import ElementTree

import pytest

from focused.archive import ArchiveWriter, Exchange
from focused.cli import main
from focused.engine.crawl import Crawl
from focused.engine.simulation import crawl_archive
from focused.generated_web import GeneratedWeb
from focused.options import Options
from focused.topics import Topic
from tests.harness import FILLER, MUSIC, page

HOME = "http://home.test/"


def archive(folder, pages):
    writer = ArchiveWriter(folder, "web")
    for url, html in pages.items():
        if html.startswith("http"):
            writer.write(Exchange(url, 301, [("Location", html)], b""))
        else:
            writer.write(Exchange(url, 200, [("Content-Type", "text/html")], html.encode()))
    writer.close()
    return folder


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A crawl that has spent its budget, and is still open."""
    folder = tmp_path_factory.mktemp("explained")
    links = [("/old", "violin concert"), ("/secret", "violin"), ("/missing", "violin"), ("/later.pdf?x=1", "back")]
    pages = {
        HOME: page("home", MUSIC, links),
        f"{HOME}old": f"{HOME}jazz",
        f"{HOME}jazz": page("jazz", MUSIC, [("/shed", "orchestra \x1b[2J song")]),
        f"{HOME}shed": page("shed", FILLER),
        f"{HOME}secret": page("secret"),
        f"{HOME}later.pdf?x=1": page("later"),
    }
    topic = Topic("music", tuple(MUSIC), seeds=(HOME,))
    crawl = Crawl(Options(folder / "out", [topic], pages=3, replay=[archive(folder, pages)], deny_patterns=["secret"]))
    crawl_archive(crawl)
    yield folder / "out"
    crawl.close()


@pytest.mark.parametrize(
    ("url", "said"),
    [
        (f"{HOME}jazz", ["kept for", f"seed: {HOME}", 'link "violin concert"', "the anchor", "for it: "]),
        (f"{HOME}old", [f"redirects to {HOME}jazz", "kept for the topic 'music'"]),
        ("home.test/shed", ['link "violin concert"', 'link "orchestra']),
        (f"{HOME}secret", ["Not fetched: address pattern denied", "FOCUSED_DENY_PATTERNS"]),
        (f"{HOME}missing", ["Not fetched: not in the archive"]),
        (f"{HOME}later.pdf?x=1", ["waits at priority", "Linked from 1 page"]),
        ("https://www.home.test/jazz/", ["never met", f"knows the address as {HOME}jazz (kept)"]),
        (f"{HOME}secret/2", ["never met", "3 pages of home.test", "address pattern denied"]),
        ("http://far.test/", ["any address on far.test"]),
        (f"{HOME}a.png", ["images"]),
    ],
)
def test_explain(running, capsys, url, said):
    assert main(["explain", str(running), url]) == 0
    output = capsys.readouterr().out
    assert [words for words in said if words not in output] == [], output
    assert "\x1b" not in output


def test_explain_refuses_what_is_no_crawl_or_no_address(running, tmp_path, capsys):
    assert main(["explain", str(tmp_path), HOME]) == main(["explain", str(running), "ftp://x.test/"]) == 2
    errors = capsys.readouterr().err
    assert "holds no crawl" in errors
    assert "not an http or https address" in errors


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder, web = tmp_path_factory.mktemp("labelled"), GeneratedWeb(pages=240, sites=4, words=80)
    rows = [f"{url}\t{'topic' if web.is_relevant(url) else web.theme(url)}\n" for url in web.urls()]
    (folder / "labels.tsv").write_text("".join(rows))
    (folder / "web").mkdir()
    archive(folder / "web", {url: web.html(url) for url in web.urls()})
    return web, folder, ["evaluate", str(folder / "web"), "--keywords", ",".join(web.keywords)]


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_evaluate_gives_a_table_and_a_plot(labelled, out, capsys):
    web, folder, command = labelled
    more = ["--labels", str(folder / "labels.tsv"), "--positive", "topic", "--pages", "40", "--out", str(out)]
    choices = ["--strategies", "breadth_first,learned", "--scorers", "cosine", "dictionary"]
    assert main([*command, *more, "--seeds", ",".join(web.seeds()), *choices]) == 0
    rows = {(row["strategy"], row["scorer"]): row for row in table(out / "harvest.csv")}
    assert len(rows) == 4
    best = rows["learned", "cosine"]
    assert float(best["harvest"]) == int(best["relevant"]) / 40 > float(rows["breadth_first", "cosine"]["harvest"])
    assert float(best["recall"]) == round(int(best["relevant"]) / sum(map(web.is_relevant, web.urls())), 3)
    assert best["harvest"] in capsys.readouterr().out
    assert len(table(out / "curves.csv")) == 160
    assert len(ElementTree.parse(out / "harvest.svg").findall("{*}polyline")) == 4


def test_evaluate_reads_a_spreadsheet_of_yes_and_no_and_finds_its_own_seeds(labelled, out, tmp_path):
    web, _, command = labelled
    rows = [f"{url};{'Yes' if web.is_relevant(url) else 'No'}\r\n" for url in web.urls()]
    (tmp_path / "labels.csv").write_text("URL;Relevant\r\n" + "".join(rows), "utf-16")
    more = ["--labels", str(tmp_path / "labels.csv"), "--pages", "20", "--strategies", "learned", "--out", str(out)]
    assert main([*command, *more]) == 0
    assert float(table(out / "harvest.csv")[0]["harvest"]) > 0.7


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ([], "--positive"),
        (["--positive", "topik"], "Did you mean topic?"),
        (["--positive", "topic", "--strategies", "learned", "nope"], "Unknown strategy"),
        (["--positive", "topic", "--scorers", "svm"], "must be trained"),
        (["--positive", "topic", "--pages", "0"], "at least 1"),
    ],
)
def test_evaluate_refuses_wrong_input_before_it_crawls(labelled, out, capsys, wrong, said):
    _, folder, command = labelled
    assert main([*command, "--labels", str(folder / "labels.tsv"), "--out", str(out), *wrong]) == 2
    assert said in capsys.readouterr().err
    assert not out.exists()
