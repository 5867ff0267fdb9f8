"""Seed lists: files in the forms that people keep them, or addresses typed as an argument."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from focused.documents import address_key, normalise, origin_of
from focused.errors import InputError
from focused.topics._addresses import SCHEME, looks_like_file, shown, split_addresses, unwrap, with_scheme
from focused.topics._bookmarks import bookmarks, is_markup
from focused.topics._files import StrPath, beside, exists, no_such_file, read_text, warn_of_skipped
from focused.topics._tables import read_table

SeedSource = StrPath | Iterable[StrPath]

_FIX = "Write it like https://example.org/page."
_PLAIN = re.compile(r"https?://[\w./:?=&%~+-]+", re.ASCII)
"""Most lines of a long list are such, and need no cleaning."""
_DOCUMENT = re.compile(r"\.(html?|pdf|php|aspx?|txt)$", re.IGNORECASE)


@dataclass
class SeedList:
    addresses: dict[str, str] = field(default_factory=dict)
    """By address key."""
    credentials: dict[str, tuple[str, str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def add(self, text: str, where: str) -> None:
        absolute = text if _PLAIN.fullmatch(text) else with_scheme(text)
        address = normalise(absolute) if absolute else None
        if absolute is None or address is None:
            self.problems.append(f"{where}: {shown(text)} is not an http or https address")
            return
        self.addresses.setdefault(address_key(address), address)
        if "@" in absolute and (login := re.match(r"\w+:[/\\]+([^/\\?#]+)@", absolute)):
            user, _, password = login[1].partition(":")
            self.credentials.setdefault(origin_of(address), (unquote(user), unquote(password)))


def read_seeds(source: SeedSource) -> list[str]:
    """The addresses in a file or a comma-separated list: normalised, in order, once each."""
    return list(load_seeds(source).addresses.values())


def load_seeds(source: SeedSource, folder: Path = Path(), where: str = "seeds") -> SeedList:
    """Files are looked for in `folder`, and messages call the source `where`."""
    seeds = SeedList()
    for item in _items(source, folder):
        name = os.fspath(item)
        path = beside(folder, name)
        # A folder named after a site, as wget leaves one, doesn't hide the site.
        if exists(path) and not (path.is_dir() and with_scheme(name)):
            _add_file(seeds, path)
        elif isinstance(item, str) and _meant_as_address(name):
            seeds.add(name, where)
        else:
            hint = " If it is an address, begin it with https://." if isinstance(item, str) else ""
            raise InputError(f"{where}: {no_such_file(path)}{hint}")
    if seeds.problems and not seeds.addresses:
        raise InputError(f"{seeds.problems[0]}, and there is no other seed. {_FIX}")
    warn_of_skipped(seeds.problems, _FIX)
    return seeds


def _items(source: SeedSource, folder: Path) -> list[StrPath]:
    if isinstance(source, str):
        return [source] if source.strip() and exists(beside(folder, source)) else [*split_addresses(source)]
    if isinstance(source, os.PathLike):
        return [source]
    return [item.strip() if isinstance(item, str) else item for item in source if str(item).strip()]


def _meant_as_address(name: str) -> bool:
    has_scheme = re.match(r"[a-z][a-z+.-]+:|.*//", name, re.IGNORECASE)  # one letter would be a Windows drive
    return bool(has_scheme or "@" in name or (with_scheme(name) and not looks_like_file(name)))


def _add_file(seeds: SeedList, path: Path) -> None:
    text = read_text(path)
    entries = bookmarks(text) if is_markup(text) else list(_listed(text, path.suffix.lower() == ".csv"))
    if not entries:
        raise InputError(f"{path} holds no address. Put one on each line, like https://example.org/page.")
    for line, entry in entries:
        seeds.add(entry, f"{path}, line {line}")


def _listed(text: str, expect_columns: bool) -> Iterator[tuple[int, str]]:
    table = read_table(text, expect_columns)
    for row in table.rows:
        cell = row.cell(table.address_column)
        filled = [other for other in row.cells if other]
        if table.separator is None:
            entries = _in_line(cell)
        elif not table.header and all(map(with_scheme, filled)):
            entries = filled
        elif with_scheme(cell):
            entries = _in_line(cell)
        else:
            shifted = [] if table.header else [other for other in filled if SCHEME.match(other)]
            entries = shifted or _in_line(cell or table.separator.join(filled))
        yield from ((row.line, entry) for entry in entries)


def _in_line(line: str) -> list[str]:
    """The addresses among a line's bullets, titles and remarks, or else the line itself."""
    if _PLAIN.fullmatch(line):
        return [line]
    line = unwrap(re.sub(r"\s#.*", "", line))
    words = re.sub(r"\[[^\[\]]*\]\((\S+)\)", r" \1 ", line).split()  # Markdown links
    if len(words) > 1 and _is_one_address(words):
        return [line]
    items = [item for word in words for item in re.split(r"[,;](?=https?://)", word)]
    items = [unwrap(item.rstrip(",;") if len(items) > 1 else item) for item in items]
    if len(items) > 1 and not SCHEME.match(items[0]) and re.fullmatch(r"[-*•]|\d+[.)]?", items[0]):
        del items[0]
    if items and all(map(with_scheme, items)):
        return items
    # Among other words only the first may lack its scheme: "Node.js" or "Amazon.com" in a title is no seed.
    return [item for item in items if SCHEME.match(item)] or [item for item in items[:1] if with_scheme(item)] or [line]


def _is_one_address(words: list[str]) -> bool:
    """Whether the spaces lie inside an address, as in "https://example.org/annual report.pdf"."""
    first, last = words[0], words[-1]
    if not with_scheme(first) or any(SCHEME.match(word) for word in words[1:]):
        return False
    if "@" in last and re.search(r"//[^/]*:[^/]*$", first):
        return True
    return bool(_DOCUMENT.search(last)) and not first.endswith("/") and not _DOCUMENT.search(first)
