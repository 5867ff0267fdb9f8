"""One worker's place among the others: its share of the hosts and its block of the budget."""

import json
import os
import socket
import time
from collections import Counter, deque
from dataclasses import replace

from focused.errors import InputError
from focused.frontier.ledger import Ledger
from focused.options import Options
from focused.store import EVERY_PART, Store, Worker

_HEARTBEATS_PER_LEASE = 6
_LARGEST_BLOCK = 10_000
_SECONDS_A_BAR_HOLDS = 3.0
_SECONDS_OF_A_RATE = 30.0
_SECONDS_OF_SILENCE = 3.0


class Fleet:
    """A transaction calls `read` first and `write` last.

    Shares only keep workers out of each other's way. Two that take a host for theirs do no harm, since of two
    transactions that write its row one runs again. So a share needs no lease, and changes hands at no cost.
    """

    def __init__(self, store: Store, name: str, options: Options) -> None:
        self._store = store
        self._lease_seconds = options.lease_seconds
        # Every request of a crawl of the past goes to one host, the archive's.
        self._has_one_host = bool(options.at)
        self._place = f"{socket.gethostname()}:{os.getpid()}"
        self._readings: deque[tuple[float, int]] = deque([(time.monotonic(), 0)])
        self._stored: Worker | None = None
        self._bar = self._bar_until = 0.0
        self.has_joined = False
        self.me = Worker(name)
        self.others: list[Worker] = []
        self.share = EVERY_PART
        self.pages = 0
        """Those that this run has committed."""

    def refuse_a_twin(self) -> None:
        """A copy of a folder has the same worker's name, and each of the two would take back the other's leases."""
        store, name = self._store, self.me.name
        first = latest = store.workers.get(name) if store.shared else None
        while first and latest and latest.place != self._place:
            if latest.seen != first.seen:
                raise InputError(
                    f"{store.folder} is a copy of the folder of the worker {latest.place}, which is running. "
                    "Give this one a new `out`."
                )
            if store.now() - latest.seen > _SECONDS_OF_SILENCE:
                return
            time.sleep(0.2)
            latest = store.workers.get(name)

    def read(self, ledger: Ledger) -> None:
        workers = {worker.name: worker for worker in ledger.workers}
        self._stored = workers.pop(self.me.name, None)
        self.me, self.others = replace(self._stored or Worker(self.me.name)), list(workers.values())

    @property
    def successor(self) -> str | None:
        """The place of a twin that joined while this worker was silent, and has had its name and leases since."""
        stored = self._stored
        return stored.place if self.has_joined and stored and stored.place != self._place else None

    def give_way_to_a_twin(self) -> None:
        if self.successor:
            raise InputError(
                f"The worker {self.successor} runs on a copy of {self._store.folder}, and has taken this one's place. "
                "Give this one a new `out`."
            )

    def remove_the_dead(self, now: float) -> bool:
        """Tells whether there were any. After an outage of the database, all have time to come back."""
        dead = [worker for worker in self.others if worker.expires <= now]
        if not dead or now - self._store.up_since() < self._lease_seconds:
            return False
        for worker in dead:
            self._remove(worker)
            self.others.remove(worker)
        return True

    def leave(self) -> None:
        self._remove(self.me)

    def _remove(self, worker: Worker) -> None:
        self._store.add_to_counters(worker.counted)
        self._store.workers.remove(worker.name)

    def room(self, left: int) -> int:
        """How many of the `left` pages, which are neither spent nor leased, this worker may lease."""
        return max(min(self.me.quota, left), left - sum(worker.quota for worker in self.others))

    def use(self, pages: int, left: int) -> None:
        """Take `pages` from the quota. Blocks shrink toward the end, so that no worker sits on the last pages."""
        if not self._store.shared:
            return
        rest = self.me.quota - pages
        if pages and rest < 0:
            # Of two workers that draw at once, one runs again and sees the other's block.
            self._store.add_to_counters({"draws": 1})
            rest = self.room(left) - pages
        self.me.quota = max(0, min(rest, (left - pages) // (2 + 2 * len(self.others)), _LARGEST_BLOCK))

    def set_bar(self, bar: float, now: float) -> None:
        """It lapses if this worker stops leasing, as when all its connections hang."""
        self._bar, self._bar_until = bar if self.others else 0.0, now + _SECONDS_A_BAR_HOLDS

    def highest_bar_of_others(self, now: float) -> float:
        return max((it.bar for it in self.others if now - it.seen < _SECONDS_A_BAR_HOLDS), default=0.0)

    def write(self, ledger: Ledger) -> None:
        me, now = self.me, ledger.now
        rank, workers = sum(worker.name < me.name for worker in self.others), len(self.others) + 1
        parts = len(EVERY_PART)
        size = parts if self._has_one_host else -(-parts // workers)
        me.first_part, me.end_part = min(rank * size, parts), min((rank + 1) * size, parts)
        self.share = me.share
        if ledger.tally:
            ledger.tally.update(me.counted)
            me.tally, ledger.tally = json.dumps(ledger.tally), Counter()
        me.place, me.bar = self._place, self._bar if now < self._bar_until else 0.0
        heartbeat = min(self._lease_seconds / _HEARTBEATS_PER_LEASE, _SECONDS_A_BAR_HOLDS / 3)
        if me != self._stored or not 0 <= now - me.seen < heartbeat:
            me.seen, me.expires, me.pages, me.rate = now, now + self._lease_seconds, self.pages, self._rate()
            self._store.workers.save(me)

    def _rate(self) -> float:
        readings, now = self._readings, time.monotonic()
        readings.append((now, self.pages))
        while now - readings[1][0] > _SECONDS_OF_A_RATE:
            readings.popleft()
        return (self.pages - readings[0][1]) / max(1.0, now - readings[0][0])
