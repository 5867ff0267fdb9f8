"""The commands that only read a crawl. They must answer at once, so each imports only what it needs."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from focused.collection.forecast import forecast
from focused.collection.records import to_json
from focused.collection.summary import counted, describe
from focused.engine.folder import is_claimed
from focused.errors import InputError
from focused.escaping import printable
from focused.option_values import number
from focused.store import Fate, Store, open_crawl

_SECONDS_OF_SILENCE = 5


def status(folder: Path, as_json: bool) -> None:
    with open_crawl(folder) as store:
        fleet = _fleet(store) if store.shared or is_claimed(folder) else []
        workers = len(fleet) if store.shared else int(is_claimed(folder))
        topics = [topic["name"] for topic in store.fact("topics", [])]
        spent, budget = store.counters().spent, store.fact("budget", 0)
        if as_json:
            fates, ahead = store.pages.count_by_fate(), forecast(store)
            figures = {"topics": topics, "workers": workers, "fleet": fleet, "pages": spent, "budget": budget}
            figures |= {"kept": fates.get(Fate.KEPT, 0), "waiting": store.addresses.count_waiting(), "fates": fates}
            figures["discovered"] = [it._asdict() for it in store.browsing.discovered_sites()]
            figures["untried_sites"] = ahead.untried_sites
            figures["forecast"] = {"pages": ahead.pages, "kept": ahead.kept, "low": ahead.low, "high": ahead.high}
            print(json.dumps(figures))
            return
        ending = not store.fact("files_are_due") and store.fact("ending")
        ended = f"Ended: {ending}." if ending else "Cut short; the same command resumes."
        lines = [f"Topic: {', '.join(topics)}. Budget: {spent:,} of {budget:,} pages spent."]
        lines.append(f"Running, with {counted(workers, 'worker')}." if workers else ended)
        for it in fleet:
            silence = f" Silent for {it['silent_seconds']} s." if it["silent_seconds"] >= _SECONDS_OF_SILENCE else ""
            lines.append(
                f"  {it['place']}: {it['rate']} pages a second, {it['pages']:,} so far. {counted(it['hosts'], 'host')} "
                f"with addresses waiting, {counted(it['in_flight'], 'request')} in flight.{silence}"
            )
        print(printable("\n".join([*lines, *describe(store)])))


def _fleet(store: Store) -> list[dict[str, Any]]:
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


def explain(folder: Path, url: str) -> None:
    from focused.collection import explanation

    with open_crawl(folder) as store:
        print(explanation.explain(store, url))


def search(folder: Path, query: list[str], limit: str, as_json: bool, **filters: Any) -> None:
    from focused.api.collection import Collection

    hits = Collection(folder).search(" ".join(query), number("--limit", limit, int, 1), **filters)
    if not hits:
        print("No page matches.", file=sys.stderr)
    elif not hits[0]["has_every_word"]:
        print("No page has every word. These have some.", file=sys.stderr)
    for place, hit in enumerate(hits, 1):
        if as_json:
            sys.stdout.buffer.write(f"{to_json(hit)}\n".encode(errors="replace"))
        else:
            print(f"{place:>2}. {_shown(hit)}")


def _shown(hit: dict[str, Any]) -> str:
    passage = printable(hit["snippet"])
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        for start, end in reversed(hit["matches"]):
            passage = f"{passage[:start]}\x1b[1m{passage[start:end]}\x1b[0m{passage[end:]}"
    cluster = hit["cluster_label"] and f"cluster {hit['cluster']}: {hit['cluster_label']}"
    facts = ", ".join(filter(None, (hit["topic"], hit["language"], hit["published"], cluster)))
    title, url, facts = (printable(" ".join(it.split())) for it in (hit["title"] or "(no title)", hit["url"], facts))
    return f"{title}\n    {url}\n    {passage}\n    ({facts})\n"


def export(folder: Path, out: str, as_json: bool, **options: Any) -> None:
    from focused.api.collection import Collection

    if as_json and out == "-":
        raise InputError("--json prints a summary, so give --out a file. For the pages as JSON, use --format jsonl.")
    exported = Collection(folder).export(out, **options)
    counts = {status: exported.counts[status] for status in ("new", "changed", "gone")}
    next_since = f"{exported.next_since:%Y-%m-%dT%H:%M:%S.%fZ}"
    if as_json:
        print(json.dumps({"format": exported.format, **counts, "next_since": next_since}))
        return
    detail = f" ({', '.join(f'{count:,} {status}' for status, count in counts.items())})" if options["since"] else ""
    summary = f"{counted(exported.counts.total(), 'page')}{detail} as {exported.format}"
    print(printable(summary if out == "-" else f"{summary}: {out}"), file=sys.stderr)
    print(f"For only what changes from here on: --since {next_since}", file=sys.stderr)
