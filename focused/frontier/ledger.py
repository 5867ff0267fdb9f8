"""The rows that one transaction reads and changes, written together at its end."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from typing import Any, Generic, TypeVar

from focused.frontier.scope import site_of
from focused.store import EVERY_PART, Address, Asked, Counters, Domain, Host, Kind, Store, Table, Worker, part_of

T = TypeVar("T")
R = TypeVar("R")


class Rows(Generic[R]):
    """A table's rows, each read once. `ask` for a batch's rows first, or each `get` costs a round trip."""

    def __init__(self, table: Table[R]) -> None:
        self._table = table
        self._asked: list[tuple[list[Any], Asked[dict[Any, R]]]] = []
        self.known: dict[Any, R | None] = {}

    def ask(self, keys: Iterable[Any]) -> None:
        if wanted := list(set(keys).difference(self.known)):
            self._asked.append((wanted, self._table.ask_many(wanted)))

    def _receive(self) -> None:
        while self._asked:
            wanted, rows = self._asked.pop()
            self.known = dict.fromkeys(wanted) | rows() | self.known

    def get_many(self, keys: Iterable[Any]) -> dict[Any, R]:
        wanted = list(keys)
        self._receive()
        self.ask(wanted)
        self._receive()
        known = self.known
        return {key: row for key in wanted if (row := known[key])}

    def get(self, key: Any) -> R | None:
        return self.known[key] if key in self.known else self.get_many([key]).get(key)

    def save(self, row: R) -> None:
        self.known[self._table.key_of(row)] = row
        self._table.save(row)

    def forget(self) -> None:
        self._asked, self.known = [], {}


class Ledger:
    """A unit of work: rows are read once, changed in memory, and written by `write`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.share = EVERY_PART
        """The hosts that this transaction looks after. It may write others' rows, at the risk of running again."""
        self.tally: Counter[str] | None = None
        """If set, it gets the changes to the counters in the store's place."""
        self.reordered: set[str] = set()
        """Hosts whose best waiting address may be another now."""
        self.written: set[int] = set()
        self.undo: list[Callable[[], object]] = []
        """Called before the transaction runs again, for what it changed in memory."""
        self.address_rows = Rows(store.addresses)
        self.host_rows = Rows(store.hosts)
        self.domain_rows = Rows(store.domains)
        self.robots = Rows(store.robots)
        self.tdm_files = Rows(store.tdm_files)
        self._asked_counters = store.ask_counters()
        self._stored_counters: dict[str, int] = {}
        self._changed: dict[int, Address] = {}
        self._hosts: dict[str, tuple[Host, Host | None]] = {}
        """Each with a copy of its stored row."""
        self._domains: dict[str, Domain] = {}

    @cached_property
    def now(self) -> float:
        return self.store.now()

    @cached_property
    def _totals(self) -> tuple[Counters, list[Worker]]:
        counters, workers = self._asked_counters()
        self._stored_counters = dict(vars(counters))
        return counters, workers

    @cached_property
    def counters(self) -> Counters:
        return self._totals[0]

    @property
    def workers(self) -> list[Worker]:
        """As they were when the transaction began."""
        return self._totals[1]

    def owns(self, host: str) -> bool:
        return self.share == EVERY_PART or part_of(host) in self.share

    def next_address_seq(self) -> int:
        self.counters.addresses += 1
        return self.counters.addresses

    def count_kept(self, host: str, by: int) -> None:
        """Pages of that host entered the collection, or left it."""
        self.counters.kept += by
        self.host(host).kept += by

    def addresses(self, ids: Iterable[int]) -> dict[int, Address]:
        return self.address_rows.get_many(ids)

    def address(self, id_: int) -> Address | None:
        return self.address_rows.get(id_)

    def draft(self, address: Address) -> Address:
        """Take a new address, which is yet to be saved or offered to its host's worker."""
        self.address_rows.known[address.id], address.seq = address, self.next_address_seq()
        return address

    def draft_address(self, id_: int, url: str, kind: str = Kind.PAGE) -> Address:
        return self.draft(Address(id_, url, site_of(url), kind))

    def new_address(self, id_: int, url: str, kind: str = Kind.PAGE) -> Address:
        return self.save(self.draft_address(id_, url, kind))

    def save(self, address: Address) -> Address:
        self.address_rows.known[address.id] = self._changed[address.id] = address
        self.reordered.add(address.host)
        return address

    def writes(self, address: Address) -> bool:
        """Whether the address is this transaction's to write."""
        return self.owns(address.host) or address.id in self._changed or address.id in self.written

    def move(self, address: Address, url: str) -> None:
        self.reordered.add(address.host)
        address.url, address.host = url, site_of(url)
        self.save(address)

    def host(self, name: str, loaded: Host | None = None) -> Host:
        """The host, to be written back if it changes."""
        if name not in self._hosts:
            stored = loaded or self.host_rows.get(name)
            self._hosts[name] = stored or Host(name), copy(stored)
        return self._hosts[name][0]

    def domain(self, name: str) -> Domain:
        """The domain, to be written back."""
        if name not in self._domains:
            self._domains[name] = self.domain_rows.known[name] = self.domain_rows.get(name) or Domain(name)
        return self._domains[name]

    def write_addresses(self) -> None:
        """Write the changed addresses now, for a query that must see them."""
        self.store.addresses.save(*self._changed.values())
        self.written.update(self._changed)
        self._changed.clear()
        self.address_rows.forget()

    def write(self) -> None:
        self.write_addresses()
        changed = {name: host for name, (host, stored) in self._hosts.items() if host != stored}
        self.store.hosts.save(*changed.values())
        self.store.domains.save(*self._domains.values())
        self.store.hosts.refresh(self.reordered, saved=changed)
        self._hosts, self._domains, self.reordered = {}, {}, set()
        self.host_rows.forget()
        if self._stored_counters:
            old, self._stored_counters = self._stored_counters, dict(vars(self.counters))
            changes = {name: value - old[name] for name, value in self._stored_counters.items() if value != old[name]}
            (self.store.add_to_counters if self.tally is None else self.tally.update)(changes)


def transact(store: Store, work: Callable[[Ledger], T], concurrent: bool = False) -> T:
    """Run `work` in one transaction, which may run again. See `Database.atomically`."""
    undo: list[Callable[[], object]] = []

    def run() -> T:
        while undo:
            undo.pop()()
        ledger = Ledger(store)
        ledger.undo = undo
        result = work(ledger)
        ledger.write()
        return result

    return store.atomically(run, concurrent)
