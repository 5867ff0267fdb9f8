"""Files that appear whole or not at all."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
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
    with _draft_of(path) as file:
        yield file
        file.flush()
        if not one_of_many:
            os.fsync(file.fileno())
        if sys.platform == "win32":
            file.close()
        Path(file.name).replace(path)


@contextmanager
def _draft_of(path: Path) -> Iterator[BinaryIO]:
    """A locked file in a folder of its own, whose name shows that it is ours."""
    while True:
        draft = Path(mkdtemp(prefix=_DRAFT, dir=path.parent), f".{path.name[:50]}")
        try:
            # Until it is locked, another process may take it for a leftover. Then we begin again.
            with ExitStack() as stack:
                with suppress(FileNotFoundError):
                    file = stack.enter_context(draft.open("xb"))
                    with suppress(OSError):  # Some file systems have no locks.
                        _lock(file, wait=True)
                if draft.exists():
                    yield file
                    return
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes left."""
    for place in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            for draft in () if place.is_symlink() else place.iterdir():
                with draft.open("r+b") as file:
                    _lock(file, wait=False)
                    if sys.platform == "win32":
                        file.close()
                    draft.unlink()
            place.rmdir()


def _lock(file: BinaryIO, wait: bool) -> None:
    """Mark a draft as in use until it is closed or its writer dies. Windows removes no open file anyway."""
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
