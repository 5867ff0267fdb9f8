"""Where a crawl starts."""

import heapq
import logging
from collections import deque
from collections.abc import Iterator
from functools import partial

from focused import documents
from focused.archive import Replay
from focused.collection.editing import keep_secrets
from focused.collection.judging import log_derived_terms
from focused.collection.revision import archived_exchange
from focused.documents import Unreadable, normalise, parse
from focused.errors import FocusedError, InputError
from focused.frontier.frontier import Frontier, extend_list
from focused.frontier.ledger import Ledger
from focused.options import Options
from focused.relevance import Judge
from focused.store import Fate, Store, address_id, stable_id

logger = logging.getLogger(__name__)

_SEEDS_FROM_AN_ARCHIVE = 5
_SEEDS_AT_ONCE = 2000


def add_first_seeds(
    store: Store, frontier: Frontier, judge: Judge, options: Options, replay: Replay | None
) -> deque[list[str]]:
    """Gives the rest of a long list in batches, to be added while the crawl runs. Every run adds its topic's seeds."""
    log_derived_terms(judge)
    seeds = list(dict.fromkeys(seed for topic in options.topics for seed in topic.seeds))
    secret_seeds = [seed for topic in options.topics for seed in topic.secret_seeds]
    keep_secrets(store, secret_seeds)
    if options.own_links:
        # The spider's start requests are the seeds, and the topic's only if it has none.
        seeds = []
    elif replay:
        seeds = [seed for seed in seeds + secret_seeds if seed in replay]
        if not seeds and not any(store.addresses.seeds()):
            if not any(topic.keywords for topic in judge.topics) and judge.awaited():
                raise InputError(f"The replayed archive lacks the pages given as `like`, such as {judge.awaited()[0]}.")
            seeds = _best_matches(replay, judge)
            logger.warning("The archive holds no seed. Starting from its best-matching pages: %s", ", ".join(seeds))
    if replay:
        # No rule of theirs is obeyed, but they name sitemaps and opt-outs.
        frontier.transact(lambda ledger: [frontier.robots.save(ledger, *it) for it in replay.robots_files()])
    batches = deque(seeds[start : start + _SEEDS_AT_ONCE] for start in range(0, len(seeds), _SEEDS_AT_ONCE))
    frontier.transact(lambda ledger: frontier.trust(ledger, seeds))
    frontier.add_seeds(batches.popleft() if batches else [], trusted=False)
    if options.search and not all(topic.keywords or not topic.like for topic in judge.topics):
        logger.warning("The search needs keywords, so it waits for the next run, when `like` has given some.")
    elif options.search:
        _search(store, frontier, judge, options)
    if not options.own_links and not any(store.addresses.seeds()):
        raise InputError("There are no seeds. Give addresses or a file as `seeds`, or a search service as `search`.")
    return batches


def _best_matches(replay: Replay, judge: Judge) -> list[str]:
    def matches() -> Iterator[tuple[float, str]]:
        for exchange in replay:
            url = normalise(exchange.url)
            if url and 200 <= exchange.status < 300:
                try:
                    document = parse(url, exchange.content(), exchange.header("Content-Type"))
                except Unreadable:
                    continue
                if judge.in_dictionary(sample := judge.analyse(document)):
                    yield max(judge.topic_scores(sample)), url

    best = heapq.nlargest(_SEEDS_FROM_AN_ARCHIVE, matches())
    if not best:
        raise InputError("No page of the replayed archive holds a keyword. Check the keywords, or give its seeds.")
    # Seeds teach the judge what the topic is, so a weak match is worse than none.
    return [url for match, url in best if match >= best[0][0] / 2]


def _search(store: Store, frontier: Frontier, judge: Judge, options: Options) -> None:
    from focused.topics.discovery import find_seeds, service_hosts

    # A service's address may hold a key, so only a hash is stored.
    question = stable_id(repr([options.search, judge.fingerprint, *(it.about for it in judge.topics if it.about)]))
    if store.fact("searched") == question:
        return
    try:
        found = find_seeds(judge.topics, options.search, judge, user_agent=options.user_agent, delay=options.delay)
    except InputError:
        raise
    except FocusedError as error:
        if not any(store.addresses.seeds()):
            raise
        logger.warning("%s Going on with the seeds that there are.", error)
        return
    logger.info("The search gave %d seeds.", len(found))
    # The user vouches for the service, not for what it names.
    services = service_hosts(options.search)
    frontier.transact(lambda ledger: extend_list(ledger, "trusted_hosts", services))
    frontier.add_seeds([candidate.url for candidate in found], trusted=False)
    if found:
        store.atomically(lambda: store.set_fact("searched", question))


def queue_missing_assets(store: Store, frontier: Frontier) -> None:
    """The images and style sheets of pages that were kept before those were asked for."""

    def queue(ledger: Ledger, needs: dict[int, list[str]]) -> None:
        for id_, address in ledger.addresses.get_many(needs).items():
            frontier.linking.add_assets(ledger, address, needs[id_])
            store.resources.need(id_, map(address_id, needs[id_]))

    for batch in store.pages.batches([Fate.KEPT]):
        done = store.resources.with_needs(page.id for page in batch)
        needs = {
            page.id: documents.assets(page.url, exchange.body, exchange.header("Content-Type"))
            for page in batch
            if page.kind == "html" and page.id not in done and (exchange := archived_exchange(store, page))
        }
        if any(needs.values()):
            frontier.transact(partial(queue, needs=needs))
