"""Files that appear whole or not at all."""

import io
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

if sys.platform != "win32":
    import fcntl

_DRAFT = ".focused-draft-"


@contextmanager
def atomic_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file that takes the place of `path` if the block ends well."""
    with atomic_binary_file(path) as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8", errors="replace", newline="")
        yield file
        file.detach()


@contextmanager
def atomic_binary_file(path: Path, one_of_many: bool = False) -> Iterator[BinaryIO]:
    """For `one_of_many`, the caller clears the folder's drafts, and nothing waits for the disk."""
    if not one_of_many:
        clear_drafts(path.parent)
    while True:
        draft = path.parent / f"{_DRAFT}{secrets.token_hex(8)}"
        try:
            with draft.open("xb") as file:
                with suppress(OSError):  # Some file systems have no locks.
                    _lock(file, wait=True)
                if not draft.exists():
                    continue  # Another process cleared it before it was locked.
                yield file
                file.flush()
                if not one_of_many:
                    os.fsync(file.fileno())
                if sys.platform == "win32":
                    file.close()
                draft.replace(path)
                return
        finally:
            draft.unlink(missing_ok=True)


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes left."""
    for draft in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError), draft.open("r+b") as file:
            _lock(file, wait=False)
            if sys.platform == "win32":
                file.close()
            draft.unlink()


def _lock(file: BinaryIO, wait: bool) -> None:
    """Mark a draft as in use until it is closed or its writer dies. Windows removes no open file anyway."""
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
