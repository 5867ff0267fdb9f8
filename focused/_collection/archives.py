"""WARC and WACZ files of only the chosen pages."""

import gzip
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from focused import archive
from focused._collection.destination import STANDARD_OUTPUT, binary_output, is_stream
from focused._collection.entries import Entry
from focused.errors import InputError
from focused.store import Page, Store

logger = logging.getLogger(__name__)


def write_warc(store: Store, entries: Iterable[Entry], path: Path) -> None:
    with _located(store, entries) as (folder, pages), _as_a_file(path, unzip=path.suffix.lower() == ".warc") as file:
        archive.copy_records(folder, (location for location, _ in pages), file)


def write_wacz(store: Store, entries: Iterable[Entry], path: Path) -> None:
    with _located(store, entries) as (folder, pages), _as_a_file(path) as file:
        archive.write_wacz(folder, ((place, page.url, page.title, page.fetched_at) for place, page in pages), file)


@contextmanager
def _located(store: Store, entries: Iterable[Entry]) -> Iterator[tuple[Path, Iterator[tuple[archive.Location, Page]]]]:
    """One folder that has every file, and the pages' places in it. A shared crawl's files are linked into it."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) if store.shared else store.folder / "archive"

        def pages() -> Iterator[tuple[archive.Location, Page]]:
            missing = present = 0
            for entry in entries:
                found = store.locate(entry.page)
                if found is None:
                    missing += 1
                    continue
                present += 1
                source, location = found
                link = folder / location.file
                if store.shared and not link.exists():
                    link.symlink_to((source / location.file).resolve())
                elif not store.shared and source != folder:
                    raise InputError(f"{folder} lacks {location.file}. Copy it there from {source}.")
                yield location, entry.page
            _tell_of_missing(store, missing, present)

        yield folder, pages()


def _tell_of_missing(store: Store, missing: int, present: int) -> None:
    fix = f"Any archive file that was moved, or is on another machine, belongs in {store.folder / 'archive'}."
    if missing and not present:
        raise InputError(f"None of the {missing:,} chosen pages is in an archive that can be read here. {fix}")
    if missing:
        logger.warning("Left out %d of %d pages, which are in no archive here. %s", missing, missing + present, fix)


@contextmanager
def _as_a_file(path: Path, unzip: bool = False) -> Iterator[Path]:
    """A path for a writer that needs a real file, and always compresses."""
    if not unzip and not is_stream(path):
        yield path
        return
    with binary_output(path) as out, TemporaryDirectory(dir=None if is_stream(path) else path.parent) as scratch:
        file = Path(scratch, "export" if path == STANDARD_OUTPUT else path.name)
        yield file
        with gzip.open(file) if unzip else file.open("rb") as written:
            shutil.copyfileobj(written, out)
