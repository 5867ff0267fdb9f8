"""A crawl's chosen pages, in the format that the next tool wants."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from numbers import Integral
from pathlib import Path

from focused.collection import archives, chunk_changes, chunks, markdown, tables, texts
from focused.collection.destination import COMPRESSORS, Destination
from focused.collection.entries import Entry, Status, last_change, read_entries
from focused.collection.selection import Filters, Selection
from focused.documents import origin_of
from focused.errors import InputError
from focused.store import OUTPUTS, Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Format:
    write: Callable[..., None]
    """Takes the store, the entries and the destination."""
    endings: tuple[str, ...] = ()
    tells_of_gone: bool = True
    compressions: Collection[str] = (*COMPRESSORS,)


_FORMATS = {
    "jsonl": _Format(texts.write_json_lines, (".jsonl", ".ndjson")),
    "csv": _Format(tables.write_csv, (".csv",)),
    "parquet": _Format(tables.write_parquet, (".parquet",), compressions=()),
    "xml": _Format(texts.write_xml, (".xml",)),
    "markdown": _Format(markdown.write_markdown, compressions=()),
    "chunks": _Format(chunk_changes.write_chunks),
    "seeds": _Format(texts.write_seeds, (".txt",), tells_of_gone=False),
    "links": _Format(tables.write_links, tells_of_gone=False),
    "warc": _Format(archives.write_warc, (".warc",), tells_of_gone=False, compressions=(".gz",)),
    "wacz": _Format(archives.write_wacz, (".wacz",), tells_of_gone=False, compressions=()),
}
_OTHER_NAMES = {"jsonlines": "jsonl", "ndjson": "jsonl", "md": "markdown"}
_THE_CRAWLS_OWN = (*OUTPUTS, "store.json", "archive", "crawl.sqlite", "crawl.sqlite-wal", "crawl.sqlite-shm")


@dataclass(frozen=True)
class Exported:
    """How many pages were `new`, `changed` and `gone`, and the value of `since` for the next export."""

    format: str
    counts: Counter[Status]
    next_since: datetime


def _choose_format(name: str | None, out: Destination) -> str:
    choices = ", ".join(_FORMATS)
    if name is not None:
        plain = str(name).strip().lower()
        if (plain := _OTHER_NAMES.get(plain, plain)) not in _FORMATS:
            raise InputError(f"There is no format named {name!r}. Choose one of: {choices}.")
        return plain
    for known, format_ in _FORMATS.items():
        if out.name.lower().removesuffix(out.compression).endswith(format_.endings):
            return known
    if out.is_stream:
        return "jsonl"
    raise InputError(f"The name {out.name} doesn't tell the format. Add --format with one of: {choices}.")


def export(
    store: Store,
    format_name: str | None,
    path: str | os.PathLike[str],
    filters: Filters,
    since: datetime | None = None,
    chunk_words: int | None = None,
) -> Exported:
    out, selection, next_since = Destination(path), Selection(store, filters), last_change(store)
    format_name = _choose_format(format_name, out)
    format_ = _FORMATS[format_name]
    write = format_.write
    if chunk_words is not None and format_name != "chunks":
        raise InputError("--chunk-words is for --format chunks. Add that, or leave it out.")
    if chunk_words is not None and (not isinstance(chunk_words, Integral) or chunk_words < 1):
        raise InputError("--chunk-words must be a whole number of 1 or more.")
    if format_name == "chunks":
        words = chunk_words or chunks.DEFAULT_WORDS
        write = partial(write, words=words, series=repr(filters), since=since, until=next_since)
    if out.compression and out.compression not in format_.compressions:
        raise InputError(f"The format {format_name} can't be compressed as {out.compression}. Leave that ending out.")
    _prepare(out, format_name == "markdown", store.folder)
    counts, live_origins = Counter[Status](), set[str]()

    def entries() -> Iterator[Entry]:
        for entry in read_entries(store, selection, since, next_since):
            counts[entry.status] += 1
            if entry.status != "gone" and not entry.page.capture_url:
                live_origins.add(origin_of(entry.page.url))
            if entry.status != "gone" or format_.tells_of_gone:
                yield entry

    write(store, entries(), out)
    if counts["gone"] and not format_.tells_of_gone:
        logger.warning("This format can't name the pages that are gone. jsonl, csv, parquet, xml and chunks can.")
    if selection.heeds_opt_outs and not store.fact("replay"):
        _tell_of_unread_reservations(store, live_origins)
    return Exported(format_name, counts, next_since)


def _tell_of_unread_reservations(store: Store, origins: set[str]) -> None:
    if unread := sorted(origin for origin in origins if store.tdm_files.get(origin) is None):
        logger.warning(
            "The tdmrep.json of %d of these sites, such as %s, has not been read, so their opt-outs may be incomplete. "
            "`focused assets` asks for it.",
            *(len(unread), unread[0]),
        )


def _prepare(out: Destination, is_folder: bool, crawl: Path) -> None:
    path, target = out.path, out.path.resolve()
    if is_folder and (out.is_stream or out.is_remote or path.is_file()):
        raise InputError("Markdown is written as one file for each page. Give --out a folder on this machine.")
    if out.is_stream or out.is_remote:
        return
    if path.is_dir() and not is_folder:
        raise InputError(f"{path} is a folder. Give --out a file's name.")
    if any(target.is_relative_to((crawl / name).resolve()) for name in _THE_CRAWLS_OWN):
        raise InputError(f"{path} belongs to the crawl. Give --out another name.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Can't make the folder {target.parent}: {error.strerror}. Give another --out.") from error
    folder = target if target.is_dir() else target.parent
    if not os.access(folder, os.W_OK):
        raise InputError(f"The folder {folder} can't be written to. Give another --out.")
