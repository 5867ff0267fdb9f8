"""One worker's place among the others: its share of the hosts and its block of the budget."""

import json
import os
import socket
import time
from collections import Counter
from dataclasses import replace

from focused.errors import InputError
from focused.frontier.ledger import Ledger
from focused.options import Options
from focused.store import EVERY_PART, Store, Worker

_HEARTBEATS_PER_LEASE = 6
_LARGEST_BLOCK = 10_000
_SECONDS_OF_A_RATE = 10.0
_SECONDS_OF_SILENCE = 3.0


class Fleet:
    """A transaction calls `read` first and `write` last.

    Shares only keep workers out of each other's way. Two that take a host for theirs do no harm, since of two
    transactions that write its row one runs again. So a share needs no lease, and changes hands at no cost.
    """

    def __init__(self, store: Store, name: str, options: Options) -> None:
        self._store, self._options = store, options
        self._place = f"{socket.gethostname()}:{os.getpid()}"
        self._stored: Worker | None = None
        self._bar = self._bar_until = 0.0
        self.has_joined = False
        self.me = Worker(name)
        self.others: list[Worker] = []
        self.share = EVERY_PART
        self.held: set[int] = set()  # The tokens of the leases that this run has in flight.
        self.pages = 0  # Those that this run has committed.

    def refuse_a_twin(self) -> None:
        """A copy of a folder has the same worker's name, and each of the two would take back the other's leases."""
        store = self._store
        first = latest = store.workers.get(self.me.name) if store.shared else None
        while first and latest and latest.place != self._place and store.now() - first.seen < _SECONDS_OF_SILENCE:
            time.sleep(0.2)
            if (latest := store.workers.get(self.me.name)) and latest.seen != first.seen:
                raise InputError(
                    f"{store.folder} is a copy of the folder of the worker {latest.place}, which is running. "
                    "Give this one a new `out`."
                )

    def read(self, ledger: Ledger) -> str | None:
        """Gives the place of a twin that joined while this worker was silent, and has had its name and leases since."""
        workers = {worker.name: worker for worker in ledger.workers()}
        self._stored = stored = workers.pop(self.me.name, None)
        self.me, self.others = replace(stored or Worker(self.me.name)), list(workers.values())
        return stored.place if self.has_joined and stored and stored.place != self._place else None

    def give_way_to(self, twin: str | None) -> None:
        if twin:
            raise InputError(
                f"The worker {twin} runs on a copy of {self._store.folder}, and has taken this one's place. "
                "Give this one a new `out`."
            )

    def remove_the_dead(self, now: float) -> bool:
        """Tells whether there were any. After an outage of the database, all have time to come back."""
        dead = [worker for worker in self.others if worker.expires <= now]
        if not dead or now - self._store.up_since() < self._options.lease_seconds:
            return False
        for worker in dead:
            self.remove(worker)
            self.others.remove(worker)
        return True

    def remove(self, worker: Worker) -> None:
        self._store.add_to_counters(json.loads(worker.tally))
        self._store.workers.remove(worker.name)

    def room(self, left: int) -> int:
        """How many of the `left` pages, which are neither spent nor leased, this worker may lease."""
        return max(min(self.me.quota, left), left - sum(worker.quota for worker in self.others))

    def use(self, pages: int, left: int) -> None:
        """Take `pages` from the quota. Blocks shrink toward the end, so that no worker sits on the last pages."""
        if self._store.shared:
            if pages > self.me.quota:
                # Of two workers that draw at once, one runs again and sees the other's block.
                self._store.add_to_counters({"draws": 1})
                self.me.quota = self.room(left)
            block = min((left - pages) // (2 + 2 * len(self.others)), _LARGEST_BLOCK)
            self.me.quota = max(0, min(self.me.quota - pages, block))

    def exchange_bars(self, bar: float, now: float) -> float:
        """Gives the others' highest. A bar lapses if its worker stops leasing, as when all its connections hang."""
        self._bar = bar if self.others else 0.0
        self._bar_until = now + _SECONDS_OF_SILENCE
        return max((it.bar for it in self.others if now - it.seen < _SECONDS_OF_SILENCE), default=0.0)

    def write(self, ledger: Ledger) -> None:
        me, now, parts, lease_seconds = self.me, ledger.now, len(EVERY_PART), self._options.lease_seconds
        rank = sum(worker.name < me.name for worker in self.others)
        # Every request of a crawl of the past goes to one host, the archive's.
        size = parts if self._options.at else -(-parts // (len(self.others) + 1))
        me.first_part, me.end_part = min(rank * size, parts), min((rank + 1) * size, parts)
        self.share = me.share
        if ledger.tally:
            ledger.tally.update(json.loads(me.tally))
            me.tally, ledger.tally = json.dumps(ledger.tally), Counter()
        me.place = self._place
        me.bar = self._bar if now < self._bar_until else 0.0
        seconds = now - me.seen
        if me != self._stored or not 0 <= seconds < min(lease_seconds / _HEARTBEATS_PER_LEASE, _SECONDS_OF_SILENCE / 3):
            me.rate += (max(0, self.pages - me.pages) - me.rate * seconds) / (_SECONDS_OF_A_RATE + abs(seconds))
            me.seen, me.expires, me.pages = now, now + lease_seconds, self.pages
            self._store.workers.save(me)
