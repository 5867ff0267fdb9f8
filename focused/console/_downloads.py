"""Exports for the browser to download."""

import shutil
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from focused.collection.export import export
from focused.collection.selection import Selection
from focused.errors import InputError
from focused.store import open_crawl

FILE_NAMES = {
    "jsonl": "pages.jsonl",
    "csv": "pages.csv",
    "parquet": "pages.parquet",
    "xml": "pages.xml",
    "markdown": "markdown.zip",
    "chunks": "chunks.jsonl",
    "seeds": "seeds.txt",
    "links": "links.csv",
    "warc": "pages.warc.gz",
    "wacz": "pages.wacz",
}


def exported(folder: Path, format_name: str, ids: Collection[int]) -> tuple[BinaryIO, int]:
    """An open file with the kept pages among `ids`, and their number. It is gone from the disk once it is closed."""
    if format_name not in FILE_NAMES:
        raise InputError(f"There is no such format. Choose one of: {', '.join(FILE_NAMES)}.")
    # An export may take minutes, so it has a connection of its own.
    with open_crawl(folder) as store, TemporaryDirectory(prefix="focused-", ignore_cleanup_errors=True) as scratch:
        path = Path(scratch, FILE_NAMES[format_name])
        written = path.with_suffix("") if path.suffix == ".zip" else path
        if not (count := export(Selection(store, ids=ids), format_name, written).counts.total()):
            raise InputError("An export holds kept pages, and the selection has none.")
        if written != path:
            shutil.make_archive(str(written), "zip", written)
        return path.open("rb"), count
