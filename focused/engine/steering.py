"""Follows the orders that `collection/editing.py` stores while a worker runs."""

import logging
from dataclasses import replace

from focused.collection import judging
from focused.collection.editing import RELEARNINGS, STOPS
from focused.engine import resuming
from focused.frontier.frontier import Frontier
from focused.links import load_strategy
from focused.options import Options
from focused.relevance import Judge
from focused.store import Store

logger = logging.getLogger(__name__)


class Steering:
    """The crawl calls `follow` when it is `behind`, before it leases more."""

    def __init__(self, store: Store, frontier: Frontier) -> None:
        self._store = store
        self._frontier = frontier
        self._edits = frontier.counters.edits
        self._stops = store.fact(STOPS)
        self._relearnings = store.fact(RELEARNINGS)
        self.stopped = False

    @property
    def behind(self) -> bool:
        """Whether the frontier has seen an edit that is yet to be followed."""
        return self._frontier.counters.edits != self._edits

    def follow(self, options: Options, judge: Judge) -> tuple[Options, Judge]:
        """Gives the options and the judge to go on with."""
        store, frontier = self._store, self._frontier
        self._edits = frontier.counters.edits
        self.stopped = store.fact(STOPS) != self._stops
        if not options.recrawl and (budget := store.fact("budget", options.pages)) != options.pages:
            logger.info("The budget is now %d pages.", budget)
            options = replace(options, pages=budget)
            frontier.set_budget(budget)
        keywords = {topic.name: topic.keywords for topic in judging.stored_topics(store)}
        topics = [replace(topic, keywords=keywords.get(topic.name, topic.keywords)) for topic in options.topics]
        relearnings = store.fact(RELEARNINGS)
        if topics != options.topics:
            logger.info("The keywords were edited. Ranking the waiting addresses again.")
            options = replace(options, topics=topics)
            judge = judging.stored_judge(store, options)
            judging.settle(store, judge)
            frontier.set_strategy(load_strategy(options.strategy, judge))
            frontier.reconsider()
            resuming.remember_setup(store, options)
        elif relearnings != self._relearnings:
            judging.settle(store, judge)
        self._relearnings = relearnings
        return options, judge
