"""Seed lists: files in the forms that people keep them, or addresses typed as an argument."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from focused.documents import address_key, normalise, origin_of
from focused.errors import InputError
from focused.topics._addresses import SCHEME, looks_like_file, quoted_list, shown, split_addresses, unwrap, with_scheme
from focused.topics._files import StrPath, beside, exists, no_such_file, read_text, warn_of_skipped
from focused.topics._tables import read_table

_FIX = "Write it like https://example.org/page."
_DOCUMENT = re.compile(r"\.(html?|pdf|php|aspx?|txt)$", re.IGNORECASE)


def read_seeds(source: StrPath | Iterable[StrPath]) -> list[str]:
    """The addresses in a file or a comma-separated list: normalised, in order, once each."""
    return list(load_seeds(source, Path(), "seeds")[0])


def load_seeds(source: object, folder: Path, where: str) -> tuple[tuple[str, ...], dict[str, tuple[str, str]]]:
    """The addresses, and the users and passwords that they came with, by origin. Files are looked for in `folder`."""
    addresses: dict[str, str] = {}
    credentials: dict[str, tuple[str, str]] = {}
    problems = []
    for place, text in _entries(source, folder, where):
        if not (absolute := with_scheme(text)) or not (address := normalise(absolute)):
            problems.append(f"{place}: {shown(text)} is not an http or https address")
            continue
        addresses.setdefault(address_key(address), address)
        if login := re.match(r"\w+:[/\\]+([^/\\?#]+)@", absolute):
            user, _, password = login[1].partition(":")
            credentials.setdefault(origin_of(address), (unquote(user), unquote(password)))
    if problems and not addresses:
        raise InputError(f"{problems[0]}, and there is no other seed. {_FIX}")
    warn_of_skipped(problems, _FIX)
    return tuple(addresses.values()), credentials


def _entries(source: object, folder: Path, where: str) -> Iterator[tuple[str, str]]:
    """What is meant as an address, each with its place."""
    if isinstance(source, str) and not (source.strip() and exists(beside(folder, source))):
        source = quoted_list(source) or split_addresses(source)
    for item in source if isinstance(source, Iterable) and not isinstance(source, str | dict) else [source]:
        if not isinstance(item, str | os.PathLike):
            raise InputError(f'{where} must be a file\'s name, or a list like ["https://example.org/"].')
        if not (name := os.fspath(item).strip()):
            continue
        path = beside(folder, name)
        has_scheme = re.match(r"(?i)[a-z][a-z+.-]+:|.*//", name)  # One letter would be a Windows drive.
        # A folder named after a site, as wget leaves one, doesn't hide the site.
        if exists(path) and not (path.is_dir() and with_scheme(name)):
            if not (entries := list(_in_file(path))):
                raise InputError(f"{path} holds no address. Put one on each line, like https://example.org/page.")
            yield from entries
        elif isinstance(item, str) and (has_scheme or "@" in name or (with_scheme(name) and not looks_like_file(name))):
            yield where, name
        else:
            raise InputError(f"{where}: {no_such_file(path)} If it is an address, begin it with https://.")


def _in_file(path: Path) -> Iterator[tuple[str, str]]:
    text = read_text(path)
    if re.match(r"(?i)\s*<(!doctype|!--|\?xml|(html|head|body|meta|dl|dt|ul|p|a|opml)[\s>])", text):
        links = (link.attributes for link in LexborHTMLParser(text).css("a, outline"))
        addresses = ((link.get("href") or link.get("xmlurl") or "").strip() for link in links)
        # Bookmarklets and the browser's own pages are no mistake.
        yield from ((str(path), address) for address in addresses if SCHEME.match(address))
        return
    if listed := quoted_list(text):
        yield from ((str(path), address) for address in listed)
        return
    table = read_table(text, expect_columns=path.suffix.lower() == ".csv")
    for row in table.rows:
        cell, filled = row.cell(table.address_column), [*filter(None, row.cells)]
        if table.separator and not table.header and all(map(with_scheme, filled)):
            entries = filled
        else:
            may_be_shifted = table.separator and not table.header and not with_scheme(cell)
            shifted = [*filter(SCHEME.match, filled)] if may_be_shifted else []
            entries = shifted or _in_line(cell or table.separator.join(filled))
        yield from ((f"{path}, line {row.line}", entry) for entry in entries)


def _in_line(line: str) -> list[str]:
    """The addresses among a line's bullets, titles and remarks, or else the line itself."""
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
