import re
import socket

import pytest

from focused.cli import main
from focused.cli._parser import parser
from tests.harness import crawl, page, run


def errors(done):
    assert "Traceback" not in done.output
    return [line for line in done.output.splitlines() if "ERROR" in line or "error:" in line]


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        ({"seeds": "missing.txt"}, {}, "missing.txt"),
        ({"topic": "musik"}, {}, "music"),
        ({"pages": "abc"}, {}, "pages=abc"),
        ({"page": "3"}, {}, "Did you mean pages?"),
        ({"seeds": None}, {}, "no seeds"),
        ({}, {"DOWNLOAD_DELAY": "soon"}, "DOWNLOAD_DELAY=soon"),
        ({}, {"FOCUSED_STRATEGY": "sideways"}, "breadth_first"),
        ({}, {"FOCUSED_SCORER": "svm"}, "focused train"),
        ({}, {"FOCUSED_SCORRER": "svm"}, "Did you mean FOCUSED_SCORER?"),
        ({}, {"FOCUSED_DENY_PATTERNS": "("}, "regular expression"),
    ],
)
def test_one_message_names_the_cause(out, tmp_path, serve, arguments, settings, named):
    site, feed = serve(), tmp_path / "items.csv"
    feed.write_text("earlier items")
    arguments = {"seeds": site.address} | arguments
    done = crawl(
        out, arguments.pop("seeds"), settings, env=site.environment(), status=2, more=["-O", feed], **arguments
    )
    [message] = errors(done)
    assert named in message
    assert not site.log
    assert feed.read_text() == "earlier items"


def test_an_unwritable_folder(tmp_path, serve):
    (tmp_path / "file").touch()
    done = run(
        "focused", "crawl", "--keywords", "a", "--seeds", serve().address, "--out", tmp_path / "file/out", status=2
    )
    assert done.output.splitlines() == errors(done)
    assert "Can't write to the folder" in done.output


def test_seeds_that_all_fail(out, serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        site = serve()
        seeds = [f"http://127.0.0.1:{closed.getsockname()[1]}/", site.address]
        [message] = errors(crawl(out, seeds, status=1))
        site.pages["/"] = page("mended")
        crawl(out, seeds)
    assert "No seed could be fetched" in message
    assert "connection refused" in message
    assert "HTTP 404" in message


def test_a_feed_that_cannot_be_written(out, tmp_path, serve):
    (tmp_path / "file").touch()
    [message] = errors(crawl(out, serve().address, status=2, more=["-O", tmp_path / "file/items.csv"]))
    assert "Can't write the feed" in message


@pytest.mark.parametrize("command", re.findall(r"^    (\w+) ", parser().format_help(), re.MULTILINE))
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: focused {command}" in capsys.readouterr().out
