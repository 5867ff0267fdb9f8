"""A crawl's folder, and one process's claim on it."""

import errno
import secrets
import tempfile
from contextlib import nullcontext
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from focused.errors import FocusedError, InputError


def prepare(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise FocusedError(f"The disk of {folder} is full. Make room and run the same command.") from error
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Can't write to the folder {folder}: {reason}. Give another `out`.") from error


def is_claimed(folder: Path) -> bool:
    """Whether a process crawls into the folder now."""
    path = folder / ".worker-1.lock"
    try:
        with FileLock(path, blocking=False) if path.exists() else nullcontext():
            return False
    except Timeout:
        return True
    except OSError:
        return False


class Claim:
    """A lock that the system releases when the process dies. Workers of a shared crawl take one each."""

    def __init__(self, folder: Path, shared: bool) -> None:
        for slot in count(1):
            self._lock = FileLock(folder / f".worker-{slot}.lock", thread_local=False)
            try:
                # `is_claimed` holds the lock for a moment.
                self._lock.acquire(timeout=0 if shared else 0.2)
                break
            except Timeout:
                if not shared:
                    raise InputError(
                        f"Another process is already crawling into {folder}. Wait for it, or give another `out`."
                    ) from None
        self._name_file = folder / f".worker-{slot}"

    def lasting_name(self) -> str:
        """The same for the next process that takes this place, so that it can clean up after this one."""
        if not (self._name_file.exists() and self._name_file.read_text()):
            self._name_file.write_text(secrets.token_hex(4))
        return self._name_file.read_text().strip()

    def release(self) -> None:
        self._lock.release()
