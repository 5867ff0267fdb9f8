"""Finding, reading and writing the text files that users name."""

import difflib
import logging
import os
import re
from pathlib import Path

from focused.errors import InputError
from focused.files import atomic_file

logger = logging.getLogger(__name__)

StrPath = str | os.PathLike[str]

# With more candidates, short files are misread more often: cp1250 would turn some "año" into "ańo".
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp1252", "cp1253", "cp1254",
    "cp1255", "cp1256", "cp874", "cp932", "euc_jp", "gb18030", "big5", "cp949",
)  # fmt: skip
_MOST_WARNINGS = 20


def read_text(path: StrPath) -> str:
    """The file's text, with every line ending in "\\n" alone."""
    path = expand(path)
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise InputError(no_such_file(path)) from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Give a readable text file.") from None
    encoding: str | None = "ascii"
    if re.search(rb"[^\t\n\r -~]", data):
        # Imported only here, since its models take 35 MB for as long as a crawl runs.
        import chardet

        encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    if encoding is None or "\x00" in (text := data.decode(encoding, "replace")) or text.startswith("{\\rtf"):
        raise InputError(f"{path} is not a text file. Save a workbook, PDF or rich text as plain text or CSV.")
    if not (text.isascii() or encoding.lower().startswith("utf")):
        logger.warning("%s is read as %s, which is a guess. Saved as UTF-8, it can't be misread.", path, encoding)
    # Files joined with `cat` carry byte-order marks in the middle.
    return re.sub(r"\r*\n|\r", "\n", text.replace("\ufeff", "").rstrip("\x1a"))


def warn_of_skipped(problems: list[str], advice: str) -> None:
    """Each problem names a line of the user's input."""
    for problem in problems[:_MOST_WARNINGS]:
        logger.warning("%s. It is skipped. %s", problem, advice)
    if len(problems) > _MOST_WARNINGS:
        logger.warning("%d more lines are skipped likewise.", len(problems) - _MOST_WARNINGS)


def write_text(path: StrPath, text: str) -> None:
    """Write `text` as UTF-8, atomically."""
    path = expand(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. Choose another file.") from None


def expand(path: StrPath) -> Path:
    # A shell leaves the tilde in `-a seeds=~/list.txt` alone. Path.expanduser would raise on "~nobody".
    return Path(os.path.expanduser(path))  # noqa: PTH111


def exists(path: StrPath) -> bool:
    # Path.exists would raise on a name that is too long, as a list of addresses can be.
    return bool(os.fspath(path)) and os.path.exists(expand(path))  # noqa: PTH110


def beside(folder: Path, name: str) -> Path:
    """Resolve `name` against `folder`. Backslashes work too, since the name may have been written on Windows."""
    path = folder / expand(name)
    return path if exists(path) else folder / expand(name.replace("\\", "/"))


def no_such_file(path: Path) -> str:
    try:
        names = {entry.name.casefold(): entry for entry in path.parent.iterdir()}
    except (OSError, ValueError):
        names = {}
    near = difflib.get_close_matches(path.name.casefold(), names, 1, 0.8)
    return f"{path}: no such file. " + (f"Did you mean {names[near[0]]}?" if near else "Check its name and folder.")
