"""Training examples: candidates as the strategy saw them, with what fetching them would have led to."""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from focused.documents import Document
from focused.errors import InputError
from focused.links._features import SIGNS
from focused.links._network import Network
from focused.links._records import HUB_DECAY
from focused.links.fitting._corpus import Task
from focused.links.fitting._simulation import Entry, Simulation
from focused.links.fitting._training import Examples, first_network, train

logger = logging.getLogger(__name__)

_MAX_PAGES = 400
"""A crawl for examples ends here. Its later pages would cost time and teach little that is new."""
_PER_PAGE, _TOP = 3, 24
_FOUND_BY_ANCHOR = 0.4
"""The share of relevant links that stand out by their own words."""


def gather(rounds: Iterable[Sequence[Task]]) -> list[Examples]:
    """Given each round's tasks. A round crawls with the last one's network, which so learns from its own mistakes."""
    gathered: list[Examples] = []
    for number, tasks in enumerate(rounds):
        logger.info("Round %d: %d crawls", number + 1, len(tasks))
        network = train(gathered) if gathered else first_network()
        for task in tasks:
            (crawl := _Watched(task, network, number)).run(min(task.budget, _MAX_PAGES))
            if crawl.rows:
                gathered.append(Examples(task, np.array(crawl.rows), np.array(crawl.targets, np.float32)))
    if not gathered:
        raise InputError("The seeds lead to no other page of their archives, so there is nothing to fit to.")
    return gathered


class _Watched(Simulation):
    """Half its examples come from the top of each batch, where mistakes cost harvest."""

    def __init__(self, task: Task, network: Network, seed: int) -> None:
        super().__init__(task, network)
        self.strategy._dead_cost = 0.15  # Dead links give no examples, so these crawls try fewer.
        self.rows: list[NDArray[np.float32]] = []
        self.targets: list[tuple[float, float]] = []
        self._random, self._pages_seen = random.Random(seed), 0
        self._chances: dict[str | None, float] = {}
        """The latest chance of being relevant that the strategy gave each page."""

    def weigh(self, entries: list[Entry]) -> NDArray[np.float64]:
        found, pages = self.strategy._features(entries), [self.task.corpus.destination(it.url) for it in entries]
        priorities = self.strategy._weigh(found)
        self._chances.update(zip(pages, self.strategy._chances(found)[0].tolist(), strict=True))
        live = [(at, page) for at in np.argsort(-priorities).tolist() if (page := pages[at]) and page not in self.pages]
        count, self._pages_seen = _PER_PAGE * (len(self.pages) - self._pages_seen), len(self.pages)
        chosen = dict(it for pool in (live[:_TOP], live) for it in self._random.sample(pool, min(len(pool), count)))
        self.rows.extend(np.array([found[name] for name in SIGNS]).T[list(chosen)])
        self.targets += [(page in self.task.relevant, self._as_hub(page)) for page in chosen.values()]
        return priorities

    def _as_hub(self, page: str) -> float:
        """From 0 to 1, by how many relevant pages the crawl would gain from the page's best list of links."""
        corpus, lists, gain = self.task.corpus, defaultdict[str, set[str | None]](set), 0.0
        document = cast(Document, corpus.answers[page])
        for link in () if document.nofollow else document.links:
            if not link.nofollow and link.kind not in ("feed", "sitemap"):
                lists[link.slot].add(corpus.destination(link.url))
        for entries in (own.difference(self.pages, (None, page)) for own in lists.values()):
            relevant = entries & self.task.relevant
            # Relevant entries that hide among others are less likely to be picked.
            density = len(relevant) / (len(entries) + 1)
            known = [self._chances[entry] for entry in relevant if entry in self._chances]
            revealed = (len(relevant) - len(known)) * max(density, _FOUND_BY_ANCHOR)
            gain = max(gain, revealed + document.listing * (len(known) - math.fsum(known)) * density**2)
        return float(1 - HUB_DECAY**gain)
