"""focused status"""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.escaping import printable

if TYPE_CHECKING:
    from focused.store import Store

_SECONDS_OF_SILENCE = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace) -> int:
    from focused.collection.forecast import forecast
    from focused.collection.summary import counted, describe
    from focused.engine.folder import is_claimed
    from focused.store import Fate, open_crawl

    with open_crawl(options.crawl) as store:
        fleet = _fleet(store) if store.shared or is_claimed(options.crawl) else []
        workers = len(fleet) if store.shared else int(is_claimed(options.crawl))
        topics, ending = [topic["name"] for topic in store.fact("topics", [])], store.fact("ending")
        spent, budget = store.counters().spent, store.fact("budget", 0)
        if options.json:
            fates = store.pages.count_by_fate()
            waiting, ahead = store.addresses.count_waiting(), forecast(store)
            figures = {
                "pages": spent,
                "budget": budget,
                "kept": fates.get(Fate.KEPT, 0),
                "waiting": waiting,
                "fates": fates,
                "discovered": [it._asdict() for it in store.browsing.discovered_sites()],
                "untried_sites": ahead.untried_sites,
                "forecast": {"pages": ahead.pages, "kept": ahead.kept, "low": ahead.low, "high": ahead.high},
            }
            print(json.dumps({"topics": topics, "workers": workers, "fleet": fleet, **figures}))
            return 0
        if workers:
            state = f"Running, with {counted(workers, 'worker')}."
        else:
            state = (
                f"Ended: {ending}."
                if ending and not store.fact("files_are_due")
                else "Cut short; the same command resumes."
            )
        lines = [f"Topic: {', '.join(topics)}. Budget: {spent:,} of {budget:,} pages spent.", state]
        for it in fleet:
            silence = f" Silent for {it['silent_seconds']} s." * (it["silent_seconds"] >= _SECONDS_OF_SILENCE)
            lines.append(
                f"  {it['place']}: {it['rate']} pages a second, {it['pages']:,} so far. {counted(it['hosts'], 'host')} "
                f"with addresses waiting, {counted(it['in_flight'], 'request')} in flight.{silence}"
            )
        lines += describe(store)
    print(printable("\n".join(lines)))
    return 0


def _fleet(store: "Store") -> list[dict[str, Any]]:
    now = store.now()
    return [
        {
            "place": worker.place,
            "rate": round(worker.rate, 1) if now - worker.seen < _SECONDS_OF_SILENCE else 0.0,
            "pages": worker.pages,
            "hosts": store.hosts.count_with_work(worker.share),
            "in_flight": len(store.leases.ask_of(worker.name)()),
            "silent_seconds": int(max(0, now - worker.seen)),
        }
        for worker in store.workers.all()
        if worker.expires > now
    ]
