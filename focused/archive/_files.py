"""Finding and opening the archives that a user names."""

import logging
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from focused.archive._records import starts_a_record
from focused.errors import InputError

logger = logging.getLogger(__name__)

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz", ".wacz")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class ArchiveFile(NamedTuple):
    path: Path
    member: str | None = None
    """Its name within a WACZ file."""

    def __str__(self) -> str:
        return f"{self.path}, {self.member}" if self.member else str(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.member is None:
            with self.path.open("rb") as file:
                yield file
        else:
            with zipfile.ZipFile(self.path) as package, package.open(self.member) as file:
                yield file


def is_archive(path: Path) -> bool:
    """Whether a file is WARC, ARC or WACZ, by its content."""
    return bool(_archives_in(path))


def named_as_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def archive_files(paths: Paths) -> list[ArchiveFile]:
    """The archives in the given files and folders, in a fixed order, once each."""
    found: list[ArchiveFile] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path.is_dir():
            archives = _archives_under(path)
            if not archives:
                raise InputError(f"{path} holds no WARC, ARC or WACZ file. Name the folder that has the archives.")
        elif not path.exists():
            raise InputError(f"{path} does not exist. Name a WARC, ARC or WACZ file, or a folder of them.")
        elif not (archives := _archives_in(path)):
            raise InputError(f"{path} does not read as an archive. Name a WARC, ARC or WACZ file, or a folder of them.")
        found += archives
    return list(dict.fromkeys(found))


def _archives_under(folder: Path) -> list[ArchiveFile]:
    found = []
    for path in sorted(folder.rglob("*")):
        if not path.name.startswith("."):
            archives = _archives_in(path)
            if not archives and path.is_file() and named_as_archive(path):
                logger.warning("%s does not read as an archive and is left out", path)
            found += archives
    return found


def _archives_in(path: Path) -> list[ArchiveFile]:
    if not path.is_file():
        return []
    with path.open("rb") as file:
        opening = file.read(1024)
    if not opening.startswith(b"PK\x03\x04"):
        return [ArchiveFile(path)] if starts_a_record(opening) else []
    try:
        with zipfile.ZipFile(path) as package:
            names = sorted(package.namelist())
    except ZIP_ERRORS:
        return []
    return [ArchiveFile(path, name) for name in names if name.lower().endswith(_SUFFIXES[:-1]) and "/._" not in name]
