"""Where an export goes: a file that appears whole, standard output, a pipe, or an address such as s3://bucket/name."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from focused.errors import FocusedError, InputError, missing_extra
from focused.escaping import printable
from focused.files import atomic_binary_file
from focused.store import OUTPUTS
from focused.zstd import zstd

COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_OTHER_PACKINGS = (".zip", ".tar", ".tgz", ".7z", ".br", ".lz4", ".lzma", ".gzip", ".zstd", ".sz", ".snappy")
_THE_CRAWLS_OWN = (*OUTPUTS, "store.json", "archive", "crawl.sqlite", "crawl.sqlite-wal", "crawl.sqlite-shm")


class Destination:
    def __init__(self, given: str | os.PathLike[str]) -> None:
        # A Path has lost one of the two slashes.
        self._given = re.sub(r"^([\w+]{2,}):/(?!/)", r"\1://", os.fspath(given))
        self.is_remote = "://" in self._given
        self.path = Path(self._given).expanduser()
        self.name = self.path.name
        self.is_stream = self._given == "-" or self.path.is_fifo() or self.path.is_char_device()
        """It must be written in place. A rename would put a plain file where the device or pipe was."""
        suffix = self.path.suffix.lower()
        self.compression = suffix if suffix in COMPRESSORS else ""
        if suffix in _OTHER_PACKINGS:
            raise InputError(f"An export can't be packed as {suffix}. End its name in {', '.join(COMPRESSORS)}.")

    def prepare(self, crawl: Path, is_folder: bool) -> None:
        """Make the folder above it, and refuse a place that won't do."""
        path, target = self.path, self.path.resolve()
        if is_folder and (self.is_stream or self.is_remote or path.is_file()):
            raise InputError("Markdown is written as one file for each page. Give --out a folder on this machine.")
        if self.is_stream or self.is_remote:
            return
        if path.is_dir() and not is_folder:
            raise InputError(f"{path} is a folder. Give --out a file's name.")
        if any(target.is_relative_to((crawl / name).resolve()) for name in _THE_CRAWLS_OWN):
            raise InputError(f"{path} belongs to the crawl. Give --out another name.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Can't make the folder {target.parent}: {error.strerror}. Give another --out.") from error
        if not os.access(folder := target if target.is_dir() else target.parent, os.W_OK):
            raise InputError(f"The folder {folder} can't be written to. Give another --out.")

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        with self._opened() as file:
            if file.isatty():
                raise InputError("This format is not text, so it can't be shown on a terminal. Give --out a file.")
            yield file

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        compressor = COMPRESSORS.get(self.compression)
        with self._opened() as file, compressor(file, "wb") if compressor else nullcontext(file) as binary:
            wrapper = _Terminal if file.isatty() else io.TextIOWrapper
            text = wrapper(binary, encoding="utf-8", errors="replace", newline="")
            try:
                yield text
            finally:
                text.detach()  # Or it would close standard output.

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        if self._given == "-":
            sys.stdout.flush()
            yield sys.stdout.buffer
        elif self.is_remote:
            yield from _remote_file(self._given)
        else:
            with self.path.open("wb") if self.is_stream else atomic_binary_file(self.path.resolve()) as file:
                yield file


class _Terminal(io.TextIOWrapper):
    def write(self, text: str) -> int:
        return super().write(printable(text.replace("\r\n", "\n")))


def _remote_file(address: str) -> Iterator[BinaryIO]:
    try:
        import fsspec

        system, path = fsspec.url_to_fs(address, skip_instance_cache=True)
    except ImportError as error:
        raise missing_extra(f"Writing to {address} ({error})", "remote") from error
    except ValueError as error:
        raise InputError(f"Can't write to {address}: {error}. Give a file, or an address such as s3://…") from error
    try:
        with system.transaction, system.open(path, "wb") as file:
            yield file
    except FocusedError:
        raise
    except Exception as error:  # The services' libraries share no exception class.
        raise FocusedError(f"Could not write to {address}: {error!r}") from error
