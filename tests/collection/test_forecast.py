import json
from contextlib import closing

import pytest

from focused.cli import main
from focused.collection.forecast import forecast
from focused.collection.summary import describe
from focused.store import Fate, State
from tests.collection.stores import Builder


@pytest.fixture
def crawled(tmp_path):
    """Makes a crawl from its verdicts in order, as a string of + and -, and the priorities of what waits."""

    def build(verdicts, waiting):
        with closing(Builder(tmp_path / "crawl")) as crawl:
            for number, verdict in enumerate(verdicts):
                crawl.page(f"http://a.test/{number}", fate=Fate.KEPT if verdict == "+" else Fate.OFF_TOPIC)
                crawl.address(f"http://a.test/{number}", priority=0.5)
            for number, priority in enumerate(waiting):
                crawl.address(f"http://a.test/waiting/{number}", state=State.WAITING, priority=priority)
            crawl.address("http://a.test/final", note="HTTP 500")
            crawl.address("http://a.test/passing", note="HTTP 500", state=State.POSTPONED)
            crawl.store.add_to_counters({"spent": len(verdicts), "kept": verdicts.count("+")})
            crawl.store.set_fact("budget", len(verdicts))
            return forecast(crawl.store), "\n".join(describe(crawl.store))

    return build


def test_a_steady_harvest_is_worth_a_higher_budget(crawled, tmp_path, capsys):
    ahead, summary = crawled("+-" * 40, [0.5] * 100)
    assert 20 <= ahead.low < 40 < ahead.high <= ahead.pages == 80
    assert f"80 more pages would keep about {ahead.kept} ({ahead.low} to {ahead.high}). A higher `pages`" in summary
    assert "Failed: HTTP 500 (2)." in summary
    main(["status", str(tmp_path / "crawl"), "--json"])
    shown = json.loads(capsys.readouterr().out)["forecast"]
    assert shown == {"pages": 80, "kept": ahead.kept, "low": ahead.low, "high": ahead.high}


@pytest.mark.parametrize(("verdicts", "waiting"), [("+" * 40 + "-" * 40, [0.5] * 100), ("+-" * 40, [0.005] * 100)])
def test_a_dry_harvest_or_poor_links_are_not(crawled, verdicts, waiting):
    ahead, summary = crawled(verdicts, waiting)
    assert ahead.low == 0
    assert ahead.kept < 8
    assert "would bring little" in summary
    assert "higher" not in summary


def test_nothing_comes_of_an_empty_queue(crawled):
    ahead, summary = crawled("++++", [])
    assert (ahead.pages, ahead.high) == (4, 0)
    assert "higher" not in summary
