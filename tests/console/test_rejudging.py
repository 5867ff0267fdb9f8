"""Judging again, beside a run that is closing."""

import time

from focused.console import _history, _rejudging
from focused.console._catalogue import Catalogue
from focused.store import open_crawl
from tests.console.test_requests import crawl_into
from tests.harness import wait_until


def test_a_further_correction_does_not_end_the_wait_for_a_closing(tmp_path, monkeypatch):
    state, looks, judged_while = "closing", [], []
    monkeypatch.setattr(_rejudging, "run_state", lambda store: looks.append(state) or state)
    monkeypatch.setattr(_rejudging.editing, "judge_again", lambda store, judge: judged_while.append(state))
    with open_crawl(crawl_into(tmp_path)) as store, open_crawl(tmp_path) as views:
        store.atomically(lambda: _history.add(store, "Dropped a page.", None))
        rejudging = _rejudging.Rejudging(store, Catalogue(views, views))
        rejudging.start()
        wait_until(lambda: looks)
        rejudging.woken.set()
        time.sleep(1)
        state = "ended"
        wait_until(lambda: not rejudging.busy)
        assert (judged_while, rejudging.error) == (["ended"], None)
        assert not _history.read(store)[0]["pending"]
