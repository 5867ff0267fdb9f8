"""Where an export goes: a file that appears whole, standard output or a pipe."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from focused.errors import InputError
from focused.escaping import printable
from focused.files import atomic_binary_file

STANDARD_OUTPUT = Path("-")


def is_stream(path: Path) -> bool:
    """Whether `path` must be written in place. A rename would put a plain file where the device or pipe was."""
    return path == STANDARD_OUTPUT or path.is_fifo() or path.is_char_device()


class _Terminal(io.TextIOWrapper):
    def write(self, text: str) -> int:
        return super().write(printable(text.replace("\r\n", "\n")))


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    if path == STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
    else:
        with path.open("wb") if is_stream(path) else atomic_binary_file(path) as file:
            yield file


@contextmanager
def binary_output(path: Path) -> Iterator[BinaryIO]:
    with _opened(path) as file:
        if file.isatty():
            raise InputError("This format is not text, so it can't be shown on a terminal. Give --out a file.")
        yield file


@contextmanager
def text_output(path: Path) -> Iterator[TextIO]:
    with _opened(path) as binary:
        wrapper = _Terminal if binary.isatty() else io.TextIOWrapper
        file = wrapper(binary, encoding="utf-8", errors="replace", newline="")
        try:
            yield file
        finally:
            file.detach()  # Or it would close standard output.
