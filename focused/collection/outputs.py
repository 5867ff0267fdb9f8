"""pages.jsonl, clusters.json, manifest.json and report.html, made from the store.

The report is the console's page, with a crawl's data in place of a server. Crawled text enters it only as JSON, and
the script puts it on the page only as text nodes.
"""

import base64
import hashlib
import json
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from focused.collection.addresses import address_rows, seed_rows
from focused.collection.clusters import update_clusters
from focused.collection.explanation import terms_near_the_threshold
from focused.collection.manifest import FILE, manifest, manifest_text
from focused.collection.overview import StoredClusters, Tally, overview, page_row
from focused.collection.records import BATCH, RecordReader, batched, to_json
from focused.collection.tidying import tidy_sites
from focused.files import atomic_file
from focused.options import Options
from focused.relevance import Judge
from focused.store import Fate, Store

_BATCH = 2000
# A crawl may know millions of addresses that it never fetched. The console lists them all.
_MOST_OF_ONE_REASON, _MOST_OF_ONE_KIND = 2000, 10_000


def write_pages(store: Store) -> None:
    # Two replays of an archive must write the same file, and their own archives differ in names and offsets.
    varying = dict.fromkeys(("warc_file", "warc_offset") if store.fact("replayed") else ())
    reader = RecordReader(store)
    with atomic_file(store.folder / "pages.jsonl") as file:
        for pages in store.pages.batches([Fate.KEPT], BATCH):
            file.writelines(to_json(entry.record | varying) + "\n" for entry in reader.entries(pages))


def write_clusters(store: Store, judge: Judge, options: Options) -> None:
    clusters = update_clusters(store, judge.analyzer, options)
    with atomic_file(store.folder / "clusters.json") as file:
        json.dump(clusters, file, ensure_ascii=False, indent=1)


def write_report_file(store: Store, judge: Judge) -> None:
    def count_kept() -> None:
        """For a run that has just ended, now that its pages have been judged again."""
        if (runs := store.fact("runs")) and runs[-1]["ended"] and "kept" not in runs[-1]:
            store.set_fact("runs", [*runs[:-1], runs[-1] | {"kept": store.counters().kept}])

    store.atomically(count_kept)
    with atomic_file(store.folder / FILE) as file:
        file.write(manifest_text(store))
    write_report(store, store.folder / "report.html", judge)


def write_outputs(store: Store, judge: Judge, options: Options) -> None:
    tidy_sites(store, options)
    write_pages(store)
    write_clusters(store, judge, options)
    write_report_file(store, judge)


def render_shell(source: str, connects: bool) -> tuple[str, str]:
    """The page before and after its data. `source` names the script that gives the views their data and starts them."""
    style = _resource("report.css")
    script = "\n".join(map(_resource, ("elements.js", "charts.js", "report.js", source)))
    values = {"style": style, "script": script, "style_hash": _hash(style), "script_hash": _hash(script)}
    values["connect"] = "self" if connects else "none"
    before, after = (Template(part).substitute(values) for part in _resource("report.html").split("$data"))
    return before, after


def write_report(store: Store, path: Path, judge: Judge | None = None) -> None:
    """With the crawl's fitted `judge`, it names the terms for and against the pages that were narrowly dropped."""
    keywords, weighed = terms_near_the_threshold(store, judge)
    before, after = render_shell("offline.js", connects=False)
    tally = Tally(StoredClusters(store))
    with atomic_file(path) as file:
        file.write(before)
        for pages in store.pages.batches(size=_BATCH):
            tally.add(pages)
            parents = store.browsing.parents([page.id for page in pages])
            rows = [
                [*page_row(it, tally.clusters), parents.get(it.id), keywords.get(it.id), weighed.get(it.id)]
                for it in pages
            ]
            file.write(_block("pages", rows))
        shown = overview(store, tally)
        file.write(_block("overview", shown))
        lists = tally.kept_of_fetched("host"), seed_rows(store), _address_lists(store, shown)
        for name, items in zip(("sites", "seeds", "addresses"), lists, strict=True):
            file.writelines(_block(name, batch) for batch in batched(items, _BATCH))
        file.write(_block("manifest", manifest(store)))
        file.write(after)


def _address_lists(store: Store, shown: dict[str, Any]) -> Iterator[list[Any]]:
    yield ["waiting", "", address_rows(store, "waiting", "", 0, _MOST_OF_ONE_REASON)]
    for kind in ("held", "failed", "skipped"):
        room = _MOST_OF_ONE_KIND
        # The rarest reasons go first, so that they are listed whole.
        for left, (reason, _) in reversed(list(enumerate(shown[kind], 1))):
            rows = address_rows(store, kind, reason, 0, min(_MOST_OF_ONE_REASON, room // left))
            room -= len(rows)
            yield [kind, reason, rows]


def _resource(name: str) -> str:
    return resources.files("focused").joinpath(f"console/static/{name}").read_text("utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _block(name: str, value: object) -> str:
    # Without a "<", nothing can end the element or open a comment in it.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" data-block="{name}">{text}</script>\n'
