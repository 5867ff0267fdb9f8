"""Fitting in rounds. Each crawls with the last round's network, which so learns from its own mistakes."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from focused.errors import InputError
from focused.links._evidence import Floats
from focused.links._inputs import SIGNS
from focused.links._learned import Learned
from focused.links._network import Network
from focused.links.fitting._corpus import Task
from focused.links.fitting._examples import Examples
from focused.links.fitting._simulation import CrawlSoFar, Observer, Simulation
from focused.links.fitting._training import first_network, train
from focused.relevance import Judge

logger = logging.getLogger(__name__)

_MAX_PAGES = 600
"""A crawl for examples ends here. Its later pages would cost time and teach little that is new."""
_MAX_STEPS = 6000

Crawled = tuple[Task, Floats, Floats]


def crawl(task: Task, network: Network, pages: int, observer: Observer | None = None) -> CrawlSoFar:
    def strategy(judge: Judge) -> Learned:
        made = Learned(judge)
        made._network = network
        return made

    return Simulation(task, strategy, observer).run(pages)


def harvest(task: Task, network: Network) -> float:
    """The share of relevant pages in a simulated crawl of as many pages as are relevant."""
    return len(task.relevant.intersection(crawl(task, network, task.pages).pages[: task.pages])) / task.pages


def train_on(crawled: Sequence[Crawled], inputs: Sequence[str] = tuple(SIGNS), seed: int = 0) -> Network:
    """Each crawl of a corpus weighs the same, and a corpus with few crawls nearly as much as one with many."""
    crawls = Counter(task.corpus for task, _, _ in crawled)
    weights = np.concatenate([np.full(len(rows), crawls[task.corpus] ** -0.8 / len(rows)) for task, rows, _ in crawled])
    rows, targets = np.concatenate([it[1] for it in crawled]), np.concatenate([it[2] for it in crawled])
    return train(rows, targets, weights, inputs, min(_MAX_STEPS, 200 + len(rows) // 20), seed)


def gather(rounds: Iterable[Sequence[Task]]) -> list[Crawled]:
    """The examples of all rounds, given the tasks of each."""
    crawled: list[Crawled] = []
    for number, tasks in enumerate(rounds):
        logger.info("Round %d: %d crawls", number + 1, len(tasks))
        network = train_on(crawled) if crawled else first_network()
        for task in tasks:
            crawl(task, network, min(task.budget or task.pages, _MAX_PAGES), examples := Examples(task, number))
            if len(examples):
                crawled.append((task, *examples.arrays()))
    if not crawled:
        raise InputError("The seeds lead to no other page of their archives, so there is nothing to fit to.")
    return crawled
