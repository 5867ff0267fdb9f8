"""A folder with one Markdown file for each page."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

from focused.archive import read_at
from focused.collection.destination import Destination
from focused.collection.records import Entry, to_json
from focused.documents import Unreadable, paragraphs, titled, to_markdown
from focused.errors import FocusedError
from focused.escaping import printable
from focused.files import atomic_binary_file, clear_drafts
from focused.store import Store
from focused.text import fold

logger = logging.getLogger(__name__)

_LONGEST_SLUG = 80


def write_markdown(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    """A page's earlier file is replaced, or removed if the page is gone. Other files stay."""
    out.path.mkdir(exist_ok=True)
    clear_drafts(out.path)
    for entry in entries:
        path = out.path / _file_name(entry)
        if entry.record["status"] == "gone":
            path.unlink(missing_ok=True)
        else:
            with atomic_binary_file(path, one_of_many=True) as file:
                file.write(_document(store, entry).encode(errors="replace"))


def _file_name(entry: Entry) -> str:
    """From the address, which unlike the title stays the same."""
    address = re.sub(r"^https?://(www\.)?|\.(s?html?|php|aspx?)$", "", entry.page.url)
    slug = "-".join(re.findall("[a-z0-9]+", fold(unquote(address))))[:_LONGEST_SLUG].strip("-")
    return f"{slug or 'page'}-{entry.page.public_id}.md"


def _document(store: Store, entry: Entry) -> str:
    # JSON values are YAML too. A renderer that knows no front matter must find no markup in them.
    front = "".join(
        f"{name if name.isidentifier() else _front_value(name)}: {_front_value(value)}\n"
        for name, value in entry.record.items()
        if name != "text" and value not in (None, [])
    )
    return f"---\n{front}---\n\n{printable(page_markdown(store, entry)).strip()}\n"


def page_markdown(store: Store, entry: Entry) -> str:
    """The page under its title, with its structure if the archive has it."""
    page, text, structured = entry.page, entry.record["text"], None
    if not page.edited and page.kind not in ("pdf", "text") and (found := store.locate(page)):
        try:
            with suppress(Unreadable):
                exchange = read_at(*found)
                structured = to_markdown(page.url, exchange.content(), exchange.header("Content-Type"), text)
        except (FocusedError, OSError) as error:
            logger.warning("%s is exported as plain text. %s", page.url, error)
    return titled(structured or paragraphs(text), page.title)


def _front_value(value: object) -> str:
    return to_json(value).replace("<", "\\u003c").replace("](", "]\\u0028")
