"""From a crawl's folder to its store."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from focused.documents import Document
from focused.errors import InputError, missing_extra
from focused.files import atomic_file
from focused.store._rows import Fate
from focused.store._sqlite import Sqlite
from focused.store._store import Store

if TYPE_CHECKING:
    from focused.store._postgres import Postgres

_SQLITE = "crawl.sqlite"
_POINTER = "store.json"
OUTPUTS = (
    "pages.jsonl",
    "clusters.json",
    "report.html",
    "manifest.json",
    "distances",
    "search.sqlite",
    "exports.sqlite",
)
"""What is written into a crawl's folder, besides the store and the archive."""


def is_crawl(folder: Path) -> bool:
    return (folder / _SQLITE).is_file() or (folder / _POINTER).is_file()


def refuse_to_start_over(folder: Path) -> None:
    """For a folder whose store is missing or empty: a new crawl would overwrite the results of the old."""
    if any(folder.glob("archive/focused-*.warc.gz")):
        raise InputError(
            f"{folder} holds a crawl's files, but its store ({_SQLITE}, or the shared one) is missing or empty. Put it "
            f"back from a backup, or build a new crawl from the archive: give the same topic, `--replay "
            f"{folder / 'archive'}` and another `--out`."
        )
    if found := [name for name in OUTPUTS if (folder / name).exists()]:
        raise InputError(
            f"{folder} holds no crawl's store, but it has {', '.join(found)}, which a crawl would overwrite. Give "
            f"another folder, move {'them' if found[1:] else 'it'} away, or put {_SQLITE} back from a backup."
        )


def _sqlite(folder: Path) -> Store:
    file = folder / _SQLITE
    if not (file.is_file() and file.stat().st_size):
        refuse_to_start_over(folder)
    return Store(Sqlite(file), folder)


def open_crawl(folder: Path, address: str | None = None) -> Store:
    """The store of an existing crawl. A shared one's password comes from FOCUSED_STORE, PGPASSWORD or ~/.pgpass."""
    if (folder / _SQLITE).is_file():
        return _sqlite(folder)
    if not is_crawl(folder):
        refuse_to_start_over(folder)
        raise InputError(f"{folder} holds no crawl: it has no {_SQLITE}. Give the folder that was a crawl's `out`.")
    known_address, crawl = _read_pointer(folder)
    database = _postgres(address or os.environ.get("FOCUSED_STORE") or known_address, crawl)
    if not database.has_table("facts"):
        database.close()
        raise InputError(f"There is no {database.description}. Check FOCUSED_STORE and {folder / _POINTER}.")
    return Store(database, folder)


def open_for_worker(folder: Path, address: str | None, crawl: str | None) -> Store:
    """The store to crawl on, made if it is new. A worker's folder remembers which shared crawl it belongs to."""
    if (folder / _POINTER).is_file():
        known_address, known_crawl = _read_pointer(folder)
        if crawl not in (None, known_crawl):
            raise InputError(f"{folder} belongs to the shared crawl {known_crawl!r}. Give {crawl!r} another `out`.")
        address, crawl = address or os.environ.get("FOCUSED_STORE") or known_address, known_crawl
    if not address:
        if crawl:
            raise InputError("`crawl` names a crawl in a shared store. Set FOCUSED_STORE too, or leave `crawl` out.")
        return _sqlite(folder)
    if (folder / _SQLITE).exists():
        raise InputError(f"{folder} holds a crawl of its own. Unset FOCUSED_STORE, or give another `out`.")
    if not crawl:
        raise InputError("With FOCUSED_STORE, give the crawl a name that its workers share: -a crawl=NAME.")
    # Another worker on this folder writes the pointer before any output.
    if not (any(folder.glob("archive/focused-*")) or is_crawl(folder)):
        refuse_to_start_over(folder)
    database = _postgres(address, crawl)
    database.create_schema()
    store = Store(database, folder)
    _write_pointer(folder, address, crawl)
    return store


def _postgres(address: str, crawl: str) -> "Postgres":
    if not address.startswith(("postgresql://", "postgres://")):
        raise InputError("FOCUSED_STORE must start with postgresql://. Leave it unset for SQLite.")
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,50}", crawl):
        raise InputError(f"crawl={crawl!r}: a name has 1 to 50 letters, digits, dots, dashes or underscores.")
    try:
        from focused.store._postgres import Postgres
    except ImportError as error:
        raise missing_extra("FOCUSED_STORE", "postgres") from error
    return Postgres(address, crawl)


def _read_pointer(folder: Path) -> tuple[str, str]:
    try:
        pointer = json.loads((folder / _POINTER).read_bytes())
        return str(pointer["store"]), str(pointer["crawl"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f'{folder / _POINTER} is damaged. It should hold {{"store": ADDRESS, "crawl": NAME}}.'
        ) from error


def _write_pointer(folder: Path, address: str, crawl: str) -> None:
    from focused.store._connecting import without_password

    with atomic_file(folder / _POINTER) as file:
        file.write(json.dumps({"store": without_password(address), "crawl": crawl}) + "\n")


def stored_documents(folder: Path) -> Iterator[Document]:
    """A crawl's pages, without their links."""
    with open_crawl(folder) as store:
        for page, content in store.read_pages(Fate.ANSWERABLE):
            if page.fate == Fate.DROPPED and page.score >= page.RELEVANT_FROM:
                continue  # It is on the topic, so it is no counterexample.
            # Kept and dropped pages must look alike to a trainer.
            yield page.document(content.text)
