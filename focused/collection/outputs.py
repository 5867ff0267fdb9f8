"""pages.jsonl, clusters.json, manifest.json and report.html, made from the store."""

import json
from collections.abc import Iterable, Iterator

from focused.collection.manifest import write_manifest
from focused.collection.reclustering import current_clusters
from focused.collection.records import BATCH, RecordReader, to_json
from focused.collection.report import write_report
from focused.collection.runs import count_kept
from focused.collection.sites import tidy_sites
from focused.files import atomic_file
from focused.options import Options
from focused.relevance import Judge
from focused.store import Fate, Store

_encode = json.JSONEncoder(ensure_ascii=False).encode


def write_pages(store: Store) -> None:
    # Two replays of an archive must write the same file, and their own archives differ in names and offsets.
    varying = dict.fromkeys(("warc_file", "warc_offset") if store.fact("replayed") else ())
    reader = RecordReader(store)
    with atomic_file(store.folder / "pages.jsonl") as file:
        for pages in store.pages.batches([Fate.KEPT], BATCH):
            file.writelines(to_json(entry.record | varying) + "\n" for entry in reader.entries(pages))


def write_clusters(store: Store, judge: Judge, options: Options) -> None:
    with (
        current_clusters(store, judge.analyzer, options) as clusters,
        atomic_file(store.folder / "clusters.json") as file,
    ):
        file.writelines(_json_pieces(clusters))


def _json_pieces(value: object, indent: str = "\n") -> Iterator[str]:
    """As `json.dump` with an indent of 1, but any iterable is a list, and need not fit into memory."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        yield _encode(value)
        return
    is_dict, empty = isinstance(value, dict), True
    yield "{" if is_dict else "["
    for item in value:
        yield ("" if empty else ",") + f"{indent} " + (f"{_encode(item)}: " if is_dict else "")
        yield from _json_pieces(value[item] if isinstance(value, dict) else item, f"{indent} ")
        empty = False
    yield ("" if empty else indent) + ("}" if is_dict else "]")


def write_report_file(store: Store, judge: Judge) -> None:
    count_kept(store)
    write_manifest(store)
    write_report(store, store.folder / "report.html", judge)


def write_outputs(store: Store, judge: Judge, options: Options) -> None:
    tidy_sites(store, options)
    write_pages(store)
    write_clusters(store, judge, options)
    write_report_file(store, judge)
