"""The pages of a SOURCE: a crawl's folder, archives, a folder of pages, or one page."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from focused.archive import Exchange, Replay, is_archive, named_as_archive
from focused.documents import Document, Unreadable, address_key, is_media, normalise, parse
from focused.errors import InputError
from focused.store import is_crawl, stored_documents

logger = logging.getLogger(__name__)

_KINDS = "a crawl's folder, a WARC, ARC or WACZ file, a page, or a folder of archives or pages"
_TYPES = {
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "application/xhtml+xml",
    ".pdf": "application/pdf",
    ".txt": "text/plain",
    ".md": "text/plain",
}
# What lies beside saved pages without being one: label tables, indexes, and the files of a desktop.
_NOT_PAGES = (".csv", ".tsv", ".json", ".jsonl", ".toml", ".cdx", ".cdxj", ".npy", ".urls", "thumbs.db", "desktop.ini")
_ENCODED_ADDRESS = re.compile(r"https?(%3A|:)%2F%2F", re.IGNORECASE)
_MAX_FILE = 64 * 1024 * 1024


def read_source(path: str | os.PathLike[str]) -> Iterator[Document]:
    """Streams the pages of a source in a fixed order, each address once."""
    if not (path := Path(path)).exists():
        raise InputError(f"{path} does not exist. Name {_KINDS}.")
    return stored_documents(path) if is_crawl(path) else _documents(path)


def _documents(source: Path) -> Iterator[Document]:
    unreadable: Counter[str] = Counter()
    for exchange in _exchanges(source):
        try:
            document = parse(exchange.url, exchange.content(_MAX_FILE), exchange.header("Content-Type"))
        except Unreadable as reason:
            if source.is_file() and not is_archive(source):
                raise InputError(f"{source} is not a page or an archive ({reason}). Name {_KINDS}.") from None
            logger.debug("%s is unreadable: %s", exchange.url, reason)
            unreadable[str(reason)] += 1
            continue
        if document.kind not in ("feed", "sitemap"):
            yield document
    if unreadable:
        reasons = ", ".join(f"{reason} ({count})" for reason, count in unreadable.most_common())
        logger.warning("%s: left out as unreadable: %s", source, reasons)


def _exchanges(source: Path) -> Iterator[Exchange]:
    archives = []
    seen: set[str] = set()
    for path in _files(source) if source.is_dir() else [source]:
        try:
            if is_archive(path) or (path == source and named_as_archive(path)):
                archives.append(path)
            elif named_as_archive(path):
                logger.warning("%s does not read as an archive and is left out", path)
            elif path == source or _may_be_page(path):
                exchange = _saved_page(path)
                if (key := address_key(exchange.url)) not in seen:
                    seen.add(key)
                    yield exchange
        except OSError as error:
            if path == source:
                raise
            logger.warning("%s is left out: %s", path, error.strerror)
    if archives:
        with Replay(archives) as replay:
            for exchange in replay:
                exchange.url = normalise(exchange.url) or exchange.url
                if _is_page(exchange) and address_key(exchange.url) not in seen:
                    yield exchange


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # A browser's "save complete page" puts frames and advertisements into NAME_files beside NAME.html.
        resources = {f"{Path(name).stem}_files" for name in names if name.lower().endswith((".html", ".htm"))}
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in {"__MACOSX"} | resources)
        yield from (path for name in sorted(names) if name[0] != "." and (path := Path(parent, name)).is_file())


def _may_be_page(path: Path) -> bool:
    if _ENCODED_ADDRESS.match(path.name):
        return True
    name = path.name.lower().removesuffix(".gz")
    suffix = Path(name).suffix
    if suffix in _TYPES:
        return name != "robots.txt"
    return not name.endswith(_NOT_PAGES) and not (suffix[1:].isalnum() and is_media(f"http://folder/page{suffix}"))


def _saved_page(path: Path) -> Exchange:
    with path.open("rb") as file:
        body = file.read(_MAX_FILE + 1)
    name = path.name[:-3] if path.suffix.lower() == ".gz" else path.name
    address = normalise(unquote(name)) if _ENCODED_ADDRESS.match(name) else None
    headers = [("Content-Encoding", "gzip")]  # A body that is not gzip passes as it is.
    if content_type := _TYPES.get(Path(name).suffix.lower()):
        headers.append(("Content-Type", content_type))
    return Exchange(address or path.resolve().as_uri(), 200, headers, body)


def _is_page(exchange: Exchange) -> bool:
    media_type = (exchange.header("Content-Type") or "").lower()
    is_whole = 200 <= exchange.status < 300 and exchange.status not in (204, 206)
    is_asset = media_type.startswith(("image/", "audio/", "video/", "font/", "text/css")) or "javascript" in media_type
    return is_whole and not is_asset and not exchange.url.endswith("/robots.txt")
