"""Files that appear whole or not at all."""

import glob
import io
import os
import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

if sys.platform != "win32":
    import fcntl

_SECONDS_TO_TAKE_THE_LOCK = 60


@contextmanager
def atomic_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file that takes the place of `path` if the block ends well."""
    with atomic_binary_file(path) as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8", errors="replace", newline="")
        yield file
        file.detach()


@contextmanager
def atomic_binary_file(path: Path) -> Iterator[BinaryIO]:
    _clear_drafts(path.parent.glob(f".{glob.escape(path.name)}.[0-9]*"), _SECONDS_TO_TAKE_THE_LOCK)
    # Process ids repeat among the containers that share a folder.
    draft = path.parent / f".{path.name}.{secrets.randbits(32)}"
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # Some file systems have no locks.
                _lock(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _lock(file: BinaryIO) -> None:
    """Mark a draft as in use until it is closed or its writer dies. Windows removes no open file anyway."""
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes left in a crawl's folder."""
    _clear_drafts([*folder.glob(".*.*.*"), *folder.glob("distances/.*.*.*")], least_age=0.1)


def _clear_drafts(files: Iterable[Path], least_age: float) -> None:
    """An empty draft younger than `least_age` may be about to be locked."""
    for draft in files:
        if not draft.suffix[1:].isdecimal():
            continue
        with suppress(OSError):
            status = draft.stat()
            if status.st_size or time.time() - status.st_mtime >= least_age:
                with draft.open("r+b") as file:
                    _lock(file)
                draft.unlink()
