"""Keeps the feeds that are appended to in step with the store, so that a kill loses no item and repeats none.

A batch's bytes are stored with its pages, and reach the file after that commit. The next run completes the last batch.
"""

import asyncio
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from focused.store import Store, stable_id

_OFFSET_BYTES = 8


class Feeds:
    def __init__(self, store: Store, worker: str) -> None:
        self._store = store
        self._worker = worker
        self._held: dict[str, io.BytesIO] = {}
        self._pages_being_sent = 0

    def hold(self, path: str) -> io.BytesIO:
        """What a feed's exporter writes to, in place of the file."""
        return self._held.setdefault(path, io.BytesIO())

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Around sending a page's items and landing it, so that both fall into one batch."""
        self._pages_being_sent += 1
        try:
            yield
        finally:
            self._pages_being_sent -= 1

    async def take(self) -> dict[str, bytes]:
        """By file, what has been exported since the last call."""
        while self._held and self._pages_being_sent:
            await asyncio.sleep(0)
        taken = {path: data for path, buffer in self._held.items() if (data := buffer.getvalue())}
        for buffer in self._held.values():
            buffer.truncate(buffer.seek(0))
        return taken

    @contextmanager
    def writing(self, taken: Mapping[str, bytes]) -> Iterator[dict[str, bytes]]:
        """Gives the blobs for the block to commit, and then appends the bytes to their files."""
        new = {path: _without_second_header(Path(path), data) for path, data in taken.items()}
        yield {self._name(path): Path(path).stat().st_size.to_bytes(_OFFSET_BYTES) + it for path, it in new.items()}
        for path, data in new.items():
            with Path(path).open("ab") as file:
                file.write(data)

    def mend(self, path: str) -> None:
        """Write what the last commit of a killed run had for the file, unless the file has changed since."""
        if journal := self._store.blob(self._name(path)):
            offset, data = int.from_bytes(journal[:_OFFSET_BYTES]), journal[_OFFSET_BYTES:]
            with Path(path).open("a+b") as file:
                if (
                    file.tell() >= offset
                    and file.seek(offset) == offset
                    and data.startswith(tail := file.read(len(data)))
                ):
                    file.write(data[len(tail) :])

    def mark(self, path: str) -> Path:
        """A file in the crawl's folder that is there while a feed that is not held may be torn."""
        return self._store.folder / f".feed-{stable_id(self._name(path))}"

    def end(self) -> None:
        """All is written, so the files are the user's to edit."""
        for path in self._held:
            self._store.atomically(partial(self._store.set_blob, self._name(path), b""))

    def _name(self, path: str) -> str:
        return f"feed {self._worker} {stable_id(str(Path(path).resolve()))}"


def _without_second_header(path: Path, data: bytes) -> bytes:
    """A CSV exporter starts each run with the names of its columns."""
    with path.open("rb") as file:
        first_line = file.readline(len(data))
    return data.removeprefix(first_line) if first_line.endswith(b"\r\n") else data
