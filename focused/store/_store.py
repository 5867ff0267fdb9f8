"""One crawl's tables."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from focused.archive import Location
from focused.documents import origin_of
from focused.store._addresses import Addresses, Inbox
from focused.store._browsing import Browsing
from focused.store._database import Asked, Database, Table
from focused.store._hosts import Domains, Hosts, LanguageCounts
from focused.store._pages import Pages, Repeats, Replies, Resources
from focused.store._rows import Address, Content, Counters, Domain, Fate, Page, Reply, Rest, Robots, Worker, robots_id
from focused.store._schema import migrate
from focused.store._workers import LeaseTable, LessonLog, Workers


class Store:
    """The source of truth about a crawl. Whatever writes runs inside `atomically`."""

    def __init__(self, database: Database, folder: Path) -> None:
        try:
            migrate(database)
        except BaseException:
            database.close()
            raise
        self._database = database
        self.folder, self._own_archive = folder, str(folder.resolve() / "archive")
        self.shared = database.shared
        self.round_trip = database.round_trip
        self.description = database.description
        self.atomically = database.atomically
        self.up_since = database.up_since
        self.now = database.now
        self.stop_waiting = database.stop_waiting
        self.close = database.close
        self.addresses = Addresses(database, "addresses", Address)
        self.hosts = Hosts(database)
        self.robots = Table(database, "robots", Robots)
        self.tdm_files = Table(database, "tdm_files", Robots)
        self.languages = LanguageCounts(database)
        self.leases = LeaseTable(database)
        self.workers = Workers(database, "workers", Worker)
        self.inbox = Inbox(database)
        self.lessons = LessonLog(database)
        self.pages = Pages(database, "pages", Page)
        self.contents = Table(database, "contents", Content)
        self.resources = Resources(database)
        self.browsing = Browsing(database)
        self.replies = Replies(database, "replies", Reply)
        self.domains = Domains(database, "domains", Domain)
        self.repeats = Repeats(database)
        self._archive_folders: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def blob(self, name: str) -> bytes | None:
        rows = self._database.execute("SELECT value FROM facts WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_blob(self, name: str, value: bytes) -> None:
        statement = "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        self._database.send(statement, name, value)

    def fact(self, name: str, default: Any = None) -> Any:
        value = self.blob(name)
        return default if value is None else json.loads(value)

    def set_fact(self, name: str, value: Any) -> None:
        self.set_blob(name, json.dumps(value).encode())

    def counters(self) -> Counters:
        return self.ask_counters(self.workers.ask_all() if self.shared else list)()

    def ask_counters(self, workers: Asked[list[Worker]]) -> Asked[Counters]:
        """Each worker of a fleet counts in its own row, as all would collide on a common one."""
        latest = " WHERE name <> 'pages' UNION ALL SELECT 'pages', coalesce(max(seq), 0) FROM pages"
        rows = self._database.ask(f"SELECT name, value FROM counters{latest if self.shared else ''}")

        def add_up() -> Counters:
            totals = Counter[str](dict(rows()))
            for worker in workers() if self.shared else ():
                totals.update(json.loads(worker.tally) | {"pages": 0})
            return Counters(**totals)

        return add_up

    def add_to_counters(self, changes: Mapping[str, int]) -> None:
        adding = "ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value"
        self._database.execute_many(f"INSERT INTO counters VALUES (?, ?) {adding}", changes.items())

    def read_pages(self, fates: Collection[str] | None = None) -> Iterator[tuple[Page, Content]]:
        """Pages with their texts, in the order of fetching and in constant memory."""
        for batch in self.pages.batches(fates):
            yield from self.with_contents(batch)

    def page_with_content(self, id_: int) -> tuple[Page | None, Content | None]:
        pages, contents = self.pages.ask_many([id_]), self.contents.ask_many([id_])
        return pages().get(id_), contents().get(id_)

    def with_contents(self, pages: list[Page]) -> list[tuple[Page, Content]]:
        contents = self.contents.get_many(page.id for page in pages)
        return [(page, contents[page.id]) for page in pages]

    def links_of(self, pages: Collection[int]) -> dict[int, tuple[int, ...]]:
        statement = "SELECT id, packed_links FROM contents WHERE id IN ??"
        rows = self._database.execute(statement, list(pages)) if pages else []
        return {id_: Content(id_, packed_links=packed).links for id_, packed in rows}

    def fate_of(self, address: Address) -> str:
        """What became of an address, in a few words."""
        if page := self.pages.get(address.id):
            return Fate.WORDING[page.fate] + (f" ({page.reason})" if page.reason else "")
        if address.redirects_to:
            return f"redirects to {address.target}"
        return address.note or self.obstacle(address) or "waiting"

    def obstacle(self, address: Address) -> str | None:
        """What keeps a waiting address's host from being asked."""
        host = self.hosts.get(address.host)
        robots = self.addresses.get(robots_id(origin_of(address.url)))
        if robots and robots.note:
            return f"robots.txt could not be fetched: {robots.note}"
        if host and host.rest == Rest.AWAY and not host.error:
            return f"waiting for a Crawl-delay of {host.crawl_delay:g} s, which FOCUSED_IGNORE=crawl-delay overrides"
        return host.error if host else None

    def archive_lengths(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, length FROM archives"))

    def set_archive_lengths(self, lengths: Mapping[str, int]) -> None:
        rows = [(name, self._own_archive, length) for name, length in lengths.items()]
        self._database.insert("archives", ("name", "folder", "length"), rows, overwrite=True)

    def locate(self, page: Page) -> tuple[Path, Location] | None:
        """The archive folder and place of a page's record, if it has one that this machine can read."""
        if page.archive_file is None or page.archive_offset is None:
            return None
        folder = self.archive_folder(page.archive_file)
        return (folder, Location(page.archive_file, page.archive_offset)) if folder else None

    def archive_folder(self, file: str) -> Path | None:
        """This crawl's own, or that of the worker that wrote the file."""
        if (self.folder / "archive" / file).is_file():
            return self.folder / "archive"
        if file not in self._archive_folders:
            self._archive_folders = dict(self._database.execute("SELECT name, folder FROM archives"))
        folder = self._archive_folders.get(file)
        return Path(folder) if folder and Path(folder, file).is_file() else None
