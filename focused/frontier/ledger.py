"""The rows that one transaction reads and changes, written together at its end."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from focused.frontier.scope import site_of
from focused.store import EVERY_PART, Address, Asked, Counters, Domain, Host, Store, Table, part_of

T = TypeVar("T")


class Rows(Generic[T]):
    """A table's rows, each read once. `ask` for a batch's rows first, or each `get` costs a round trip."""

    def __init__(self, table: Table[T]) -> None:
        self._table = table
        self._asked: dict[Any, Asked[dict[Any, T]]] = {}
        self.known: dict[Any, T | None] = {}
        self.changed: dict[Any, T] = {}

    def ask(self, keys: Iterable[Any]) -> None:
        if wanted := [key for key in keys if key not in self._asked and key not in self.known]:
            self._asked |= dict.fromkeys(wanted, cache(self._table.ask_many(wanted)))

    def get(self, key: Any) -> T | None:
        if key not in self.known:
            self.known[key] = (self._asked.get(key) or self._table.ask_many([key]))().get(key)
        return self.known[key]

    def get_many(self, keys: Iterable[Any]) -> dict[Any, T]:
        self.ask(keys := list(keys))
        return {key: row for key in keys if (row := self.get(key))}

    def save(self, row: T) -> T:
        key = self._table.key_of(row)
        self.known[key] = self.changed[key] = row
        return row

    def write(self, forget: bool = False) -> None:
        self._table.save(*self.changed.values())
        self.changed = {}
        if forget:
            self._asked, self.known = {}, {}


class Ledger:
    """A unit of work: rows are read once, changed in memory, and written by `write`."""

    def __init__(self, store: Store, undo: list[Callable[[], object]]) -> None:
        self.store = store
        self.undo = undo  # Called before the transaction runs again, for what it changed in memory.
        self.bulk: list[Callable[[], object]] = []  # Updates of many addresses, which `write` must not overwrite.
        self.share = EVERY_PART  # The hosts that it looks after. It may write others, at the risk of running again.
        self.tally: Counter[str] | None = None  # If set, it gets the changes to the counters in the store's place.
        self.reordered: set[str] = set()  # Hosts whose best waiting address may be another now.
        self.addresses, self.hosts, self.domains = Rows(store.addresses), Rows(store.hosts), Rows(store.domains)
        self.robots, self.tdm_files = Rows(store.robots), Rows(store.tdm_files)
        self.workers = cache(store.workers.ask_all())
        self._asked_counters = store.ask_counters(self.workers)
        self._stored_counters: dict[str, int] = {}
        self._hosts: dict[str, tuple[Host, Host | None]] = {}  # Each with a copy of its stored row.

    @cached_property
    def now(self) -> float:
        return self.store.now()

    @cached_property
    def counters(self) -> Counters:
        counters = self._asked_counters()
        self._stored_counters = dict(vars(counters))
        return counters

    @cached_property
    def added_fields(self) -> dict[str, str | None]:
        return dict(self.store.fact("added_fields", {}))

    def next_address_seq(self) -> int:
        self.counters.addresses += 1
        return self.counters.addresses

    def count_kept(self, host: str, by: int) -> None:
        """Pages of that host entered the collection, or left it."""
        self.counters.kept += by
        self.host(host).kept += by

    def draft(self, address: Address) -> Address:
        """Take a new address, which is yet to be saved or offered to its host's worker."""
        address.seq = self.next_address_seq()
        self.addresses.known[address.id] = address
        return address

    def save(self, address: Address) -> Address:
        self.reordered.add(address.host)
        return self.addresses.save(address)

    def writes(self, address: Address) -> bool:
        """Whether the address is this transaction's to write."""
        return self.share == EVERY_PART or part_of(address.host) in self.share or address.id in self.addresses.changed

    def move(self, address: Address, url: str, queue: str | None = None) -> None:
        self.reordered.add(address.host)
        address.url, address.host = url, queue or site_of(url)
        self.save(address)

    def host(self, name: str, loaded: Host | None = None) -> Host:
        """The host, to be written back if it changes."""
        if name not in self._hosts:
            stored = loaded or self.hosts.get(name)
            self._hosts[name] = stored or Host(name), copy(stored)
        return self._hosts[name][0]

    def domain(self, name: str) -> Domain:
        """The domain, to be written back."""
        return self.domains.save(self.domains.get(name) or Domain(name))

    def write(self) -> None:
        self.addresses.write(forget=True)
        while self.bulk:
            self.bulk.pop()()
        for rows in (self.domains, self.robots, self.tdm_files):
            rows.write()
        self.hosts.changed = saved = {name: host for name, (host, stored) in self._hosts.items() if host != stored}
        self.hosts.write(forget=True)
        self.store.hosts.refresh(self.reordered, saved)
        self._hosts, self.reordered = {}, set()
        if old := self._stored_counters:
            self._stored_counters = new = dict(vars(self.counters))
            changes = {name: value - old[name] for name, value in new.items() if value != old[name]}
            (self.store.add_to_counters if self.tally is None else self.tally.update)(changes)


def transact(store: Store, work: Callable[[Ledger], T], concurrent: bool = False) -> T:
    """Run `work` in one transaction, which may run again. See `Database.atomically`."""
    undo: list[Callable[[], object]] = []

    def run() -> T:
        while undo:
            undo.pop()()
        ledger = Ledger(store, undo)
        result = work(ledger)
        ledger.write()
        return result

    return store.atomically(run, concurrent)
