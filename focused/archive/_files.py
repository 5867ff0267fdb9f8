"""Finding and reading the archives that a user names."""

import logging
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from focused.archive._records import Record, read_records, starts_a_record
from focused.errors import InputError

logger = logging.getLogger(__name__)

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MAX_BLOCK = 64 * 1024 * 1024
"""Far above any page, so that an archived film is refused as too large without being held in memory."""
_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
_MAX_WARNINGS = 10


def named_as_archive(path: Path) -> bool:
    return path.name.lower().endswith((*_SUFFIXES, ".wacz"))


def is_archive(path: Path) -> bool:
    """Whether a file is WARC, ARC or WACZ, by its content."""
    return bool(_members(path))


def _members(path: Path) -> list[str]:
    """The archives' names within a WACZ file. A WARC or ARC file has one, without a name."""
    with suppress(*_ZIP_ERRORS), path.open("rb") as file:
        if not (opening := file.read(1024)).startswith(b"PK\x03\x04"):
            return [""] if starts_a_record(opening) else []
        names = zipfile.ZipFile(file).namelist()
        return sorted(name for name in names if name.lower().endswith(_SUFFIXES) and "/._" not in name)
    return []


def archive_files(paths: Paths) -> list[Path]:
    """The archives among the given files and in the given folders, in a fixed order, once each."""
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
        readable = {file: is_archive(file) for file in files if file.is_file()}
        if not any(readable.values()):
            fault = "holds nothing that reads as an archive" if path.exists() else "does not exist"
            raise InputError(f"{path} {fault}. Name a WARC, ARC or WACZ file, or a folder of them.")
        for file in readable:
            if readable[file]:
                found.append(file)
            elif named_as_archive(file):
                logger.warning("%s does not read as an archive and is left out", file)
    return list(dict.fromkeys(found))


def records_of(path: Path) -> Iterator[Record]:
    """The readable records of a file. Those within a WACZ file have no offset. Damage is logged."""
    faults = count(1)

    def complain(offset: int, damage: str) -> None:
        if (number := next(faults)) <= _MAX_WARNINGS:
            more = " Further damage is not reported." if number == _MAX_WARNINGS else ""
            logger.warning("%s is damaged at byte %d: %s. What is readable is used.%s", name, offset, damage, more)

    for member in _members(path):
        name = f"{path}, {member}" if member else path
        try:
            with (zipfile.Path(path, member) if member else path).open("rb") as stream:
                for record in read_records(stream, 0, MAX_BLOCK, complain):
                    record.offset = None if member else record.offset
                    yield record
        except _ZIP_ERRORS as error:
            logger.warning("%s is damaged: %s. What is readable is used.", name, error)
