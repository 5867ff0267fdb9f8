"""pages.jsonl, clusters.json, manifest.json and report.html, made from the store."""

import json

from focused.collection.clusters import update_clusters
from focused.collection.manifest import FILE, manifest_text
from focused.collection.records import BATCH, RecordReader, to_json
from focused.collection.report import write_report
from focused.collection.sites import tidy_sites
from focused.files import atomic_file
from focused.options import Options
from focused.relevance import Judge
from focused.store import Fate, Store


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
