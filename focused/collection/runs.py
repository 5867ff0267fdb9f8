"""A crawl's runs. The workers of a shared crawl that work at the same time make one."""

from datetime import UTC, datetime

from focused import __version__
from focused.frontier.ledger import Ledger


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def begin_run(ledger: Ledger, recrawl: bool) -> None:
    run = {"kind": "recrawl" if recrawl else "crawl", "version": __version__, "started": _time(ledger.now)}
    run_so_far = run | {"ended": None, "finish_reason": None, "spent_before": ledger.counters.spent}
    ledger.store.set_fact("runs", [*ledger.store.fact("runs", []), run_so_far])


def end_run(ledger: Ledger, reason: str) -> None:
    if runs := ledger.store.fact("runs"):
        counters = ledger.counters
        revisited = counters.recrawl_changed + counters.recrawl_unchanged + counters.recrawl_gone
        is_crawl = runs[-1]["kind"] == "crawl"
        fetched = counters.spent - runs[-1]["spent_before"] if is_crawl else counters.recrawl_spent + revisited
        runs[-1] |= {"ended": _time(ledger.now), "finish_reason": reason, "fetched": fetched}
        ledger.store.set_fact("runs", runs)
