"""A crawl's chosen pages, in the format that the next tool wants."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from focused.collection import chunks, formats
from focused.collection.destination import COMPRESSORS, Destination
from focused.collection.selection import Changes, Selection, moment
from focused.documents import origin_of
from focused.errors import InputError
from focused.option_values import number
from focused.store import Store

logger = logging.getLogger(__name__)


class _Format(NamedTuple):
    write: Callable[..., None]
    """Takes the store, the entries and the destination."""
    endings: tuple[str, ...] = ()
    has_records: bool = True
    """If not, `write` takes batches of pages for the entries, and can't tell of those that are gone."""
    compressions: Collection[str] = (*COMPRESSORS,)


_FORMATS = {
    "jsonl": _Format(formats.write_json_lines, (".jsonl", ".ndjson")),
    "csv": _Format(formats.write_csv, (".csv",)),
    "parquet": _Format(formats.write_parquet, (".parquet",), compressions=()),
    "xml": _Format(formats.write_xml, (".xml",)),
    "markdown": _Format(formats.write_markdown, compressions=()),
    "chunks": _Format(chunks.write_chunks),
    "seeds": _Format(formats.write_seeds, (".txt",), has_records=False),
    "links": _Format(formats.write_links, has_records=False),
    "warc": _Format(formats.write_warc, (".warc",), has_records=False, compressions=(".gz",)),
    "wacz": _Format(formats.write_wacz, (".wacz",), has_records=False, compressions=()),
}
_OTHER_NAMES = {"jsonlines": "jsonl", "ndjson": "jsonl", "md": "markdown"}


@dataclass(frozen=True)
class Exported:
    """How many pages were `new`, `changed` and `gone`, and the value of `since` for the next export."""

    format: str
    counts: Counter[str]
    next_since: datetime


def export(
    selection: Selection,
    format_name: str | None,
    path: str | os.PathLike[str],
    since: object = None,
    chunk_words: int | None = None,
) -> Exported:
    store, out = selection.store, Destination(path)
    start = None if since is None else _parse_moment(str(since))
    until = last_change(store)
    format_name = _choose_format(format_name, out)
    write, _, has_records, compressions = _FORMATS[format_name]
    if chunk_words is not None and format_name != "chunks":
        raise InputError("--chunk-words is for --format chunks. Add that, or leave it out.")
    if format_name == "chunks":
        words = chunks.DEFAULT_WORDS if chunk_words is None else number("--chunk-words", chunk_words, int, 1)
        write = partial(write, words=words, series=f"{selection.criteria} {words}", since=start, until=until)
    if out.compression and out.compression not in compressions:
        raise InputError(f"The format {format_name} can't be compressed as {out.compression}. Leave that ending out.")
    out.prepare(store.folder, is_folder=format_name == "markdown")
    counts, origins = Counter[str](), set[str]()

    def batches() -> Iterator[Changes]:
        for changes in selection.changes(start, until):
            counts.update(status for _, status in changes)
            origins.update(origin_of(page.url) for page, status in changes if status != "gone" and not page.capture_url)
            yield changes

    if has_records:
        write(store, (entry for changes in batches() for entry in selection.entries(changes)), out)
    else:
        write(store, ([page for page, status in changes if status != "gone"] for changes in batches()), out)
    if counts["gone"] and not has_records:
        logger.warning("This format can't name the pages that are gone. jsonl, csv, parquet, xml and chunks can.")
    heeds_sites = selection.goes_by("no_opt_outs") and not store.fact("replay")
    if heeds_sites and (unread := origins - store.tdm_files.get_many(origins).keys()):
        logger.warning(
            "The tdmrep.json of %d of these sites, such as %s, has not been read, so their opt-outs may be incomplete. "
            "`focused assets` asks for it.",
            len(unread),
            min(unread),
        )
    return Exported(format_name, counts, until)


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


def last_change(store: Store) -> datetime:
    """Writers hold a lock while they stamp their rows, so every change up to this time is committed.

    The export's own time would not do: a commit may follow it with an earlier stamp.
    """
    return moment(store.pages.last_revised())


def _parse_moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(re.sub(r"\s*UTC$", "Z", text.strip().upper()))
    except ValueError:
        raise InputError(
            f"--since {text!r} is not a time. Give the value that the last export printed, or one like 2025-04-25 or "
            "2025-04-25T14:30:00Z."
        ) from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
