"""One run of one worker, from opening the folder to the final files."""

import errno
import logging
import os
import secrets
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from focused._crawl import judging, revisits, summary
from focused._crawl.archiving import Archiving
from focused._crawl.assessor import Assessor
from focused._crawl.folder import Claim, prepare
from focused._crawl.frontier import Frontier
from focused._crawl.leasing import Leases
from focused._crawl.ledger import Ledger
from focused._crawl.options import Options
from focused._crawl.outputs import write_outputs
from focused._crawl.scope import Scope
from focused._crawl.seeding import plant
from focused._crawl.visit import TRANSIENT, Follow, Visit
from focused.archive import Replay
from focused.clustering import ClusterOptions
from focused.errors import FocusedError, InputError
from focused.links import load_strategy
from focused.store import Fate, Store, is_crawl, open_for_worker, stable_id
from focused.text import fold
from focused.topics import Topic, topic_to_dict

logger = logging.getLogger(__name__)

_JUDGING_OPTIONS = ("scorer", "strategy", "stemmer", "semantic", "dictionary_filter", "clustering", "save_matrix")
_RANKING_OPTIONS = (
    *("allow_domains", "deny_domains", "allow_patterns", "deny_patterns", "allow_networks", "depth", "tunnel"),
    *("pages_per_site", "obey_robots", "user_agent"),
)
_PAGES_WORTH_A_WORD = 1000
_COMPLETE = ("finished", "budget_spent", "hosts_unavailable")


def explained(error: BaseException) -> str:
    """What to tell the user about an error that ends a crawl."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({error.strerror}). Make room and run the same command to resume."
    return str(error) if isinstance(error, FocusedError | OSError) else repr(error)


class Crawl:
    """Not thread-safe: one thread at a time calls it and its `assessor`."""

    def __init__(self, options: Options) -> None:
        with ExitStack() as resources:
            self._open(options, resources)
            self._resources = resources.pop_all()
        self._deadline = None if options.minutes is None else time.monotonic() + 60 * options.minutes
        self._pages_since_one_was_kept = 0

    def _open(self, options: Options, resources: ExitStack) -> None:
        # Everything that can be wrong with the input is found before the folder is touched.
        ClusterOptions.from_mapping(options.clustering)
        if not options.topics and not (is_crawl(options.out) or options.crawl):
            raise InputError("What is the crawl about? Give a `topic`, or `keywords` and `seeds`.")
        self.replay = resources.enter_context(Replay(options.replay)) if options.replay else None
        if self.replay:
            # Every page in an archive of ours was chosen by a crawl, so no path to one is given up.
            tunnel = 0 if self.replay.written_by_focused else options.tunnel
            options = replace(options, delay=0.0, obey_robots=False, retries=0, tunnel=tunnel)
        self.scope = Scope(options, self.replay)
        judge = judging.new_judge(options.topics, options) if options.topics else None
        strategy = load_strategy(options.strategy, judge) if judge else None

        prepare(options.out)
        claim = Claim(options.out, shared=bool(options.store) or (options.out / "store.json").exists())
        resources.callback(claim.release)
        self.store = store = resources.enter_context(open_for_worker(options.out, options.store, options.crawl))
        topics = store.atomically(lambda: _continued_topics(store, options))
        if store.shared and not options.recrawl and (budget := store.fact("budget")):
            # A worker that joins can't lower the budget of those that run.
            least = budget if store.leases.workers(store.now()) else 0
            options = replace(options, pages=budget if options.default_budget else max(options.pages, least))
        elif os.environ.get("FOCUSED_STORE") and not store.shared:
            logger.warning("FOCUSED_STORE is set but `crawl` is not, so this crawl shares nothing.")
        self.options = replace(options, topics=topics)
        if judge is None or strategy is None or topics != options.topics:
            given = judge is not None
            judge = judging.new_judge(topics, options) if given else judging.stored_judge(store, self.options)
            strategy = load_strategy(options.strategy, judge)
        self.judge = judge
        self.worker = store.fact("id") + (f"-{claim.lasting_name()}" if store.shared else "")
        self.assessor = Assessor(store, judge, self.options)
        self.frontier = Frontier(store, self.worker, self.options, strategy, self.scope)
        self._archiving = Archiving(store, self.worker, options)
        resources.callback(self._archiving.close)
        self._resume(edited_model=bool(options.topics))
        if not options.recrawl:
            plant(store, self.frontier, judge, self.options, self.replay)

    def _resume(self, edited_model: bool) -> None:
        store, options, frontier = self.store, self.options, self.frontier
        remembered = {name: getattr(options, name) for name in _JUDGING_OPTIONS + _RANKING_OPTIONS}
        topics = [topic_to_dict(topic) for topic in options.topics]
        model = options.model.read_bytes() if options.model else b"" if edited_model else store.blob("model") or b""
        # More seeds change no verdict and no priority, so each worker may bring its own.
        subjects = [topic | {"seeds": None} for topic in topics]
        setup = stable_id(repr([remembered, subjects, [str(path) for path in options.replay], stable_id(model.hex())]))
        edited = store.fact("setup", setup) != setup and not options.recrawl
        if edited and set(store.leases.workers(store.now())) - {self.worker} and store.shared:
            raise InputError(
                f"Workers are running on {store.description} with another topic, model or scope. Give this one the "
                "same, or stop them all first."
            )
        if store.blob("model") and not model:
            logger.warning("This run has no `model`, so the crawl's model is dropped and keywords judge every page.")
        frontier.restore()
        if edited:
            logger.info("The topic or the settings changed. Judging the stored pages again.")
            frontier.reopen_paths(judging.judge_again(store, self.judge, options.dictionary_filter))
            frontier.reconsider()
        else:
            judging.settle(store, self.judge)

        def remember(ledger: Ledger) -> None:
            if options.recrawl:
                if set(store.leases.workers(ledger.now)) - {self.worker}:
                    raise InputError("Workers are still running on this crawl. Recrawl it when they have ended.")
                return
            for name, value in {
                "options": remembered,
                "topics": topics,
                "setup": setup,
                "budget": options.pages,
            }.items():
                store.set_fact(name, value)
            store.set_fact("settings", options.remembered)
            store.set_fact("ending", None)
            store.set_blob("model", model)

        frontier.transact(remember)
        frontier.join(
            lambda ledger: revisits.begin_recrawl(ledger, options) if options.recrawl else revisits.end_recrawl(ledger)
        )
        if not store.counters()["pages"]:
            # The user has been told that no seed could be fetched, and may have mended the cause.
            frontier.retry_seeds([seed.id for seed in store.addresses.seeds()])
        self._built = store.counters()["built"]
        self._revised = store.pages.last_revised() if options.due_only else None

    def will_retry(self, visit: Visit) -> bool:
        return visit.result in TRANSIENT and self.frontier.politeness.may_retry(visit, visit.address.attempts + 1)

    @property
    def spent(self) -> int:
        return self.frontier.counters.get(self.frontier.budget_counter, 0)

    @property
    def progress(self) -> tuple[int, int]:
        """Pages done and pages to do: of the budget, or of a recrawl's revisits."""
        counters = self.frontier.counters
        if not self.options.recrawl:
            return self.spent, self.options.pages
        done = sum(counters.get(f"recrawl_{name}", 0) for name in ("changed", "unchanged", "gone"))
        return done + self.spent, counters.get("recrawl_due", 0) + self.spent

    @property
    def kept(self) -> int:
        return self.frontier.counters.get("kept", 0)

    def commit(self, visits: Sequence[Visit], requests: Sequence[Follow] = ()) -> None:
        """The archive reaches the disk first, so that the store never points past its end."""
        for visit in visits:
            try:
                self.assessor.conclude(visit)
            except FocusedError:
                raise
            except Exception as error:
                logger.exception("Could not judge %s", visit.address.url)
                visit.lost_to(error)
            self._archiving.write(visit)
        # Another worker may have committed the first copy since this one looked.
        last_look = self.assessor.look_for_original if self.store.shared else None
        self.frontier.commit(visits, requests, self._archiving.flush(), last_look)
        for visit in visits:
            self.assessor.committed(visit)
            if visit.is_page and visit.fate != Fate.INDEX and not visit.previous:
                self._pages_since_one_was_kept = 0 if visit.fate == Fate.KEPT else self._pages_since_one_was_kept + 1

    def lease(self, count: int) -> Leases:
        limit = None
        if self._deadline is not None and time.monotonic() >= self._deadline:
            limit = "time_limit"
        elif 0 < self.options.dry_pages <= self._pages_since_one_was_kept:
            limit = "harvest_dried_up"
        leases = self.frontier.lease(0 if limit else count)
        if leases.ended and not self.frontier.counters.get("pages") and not self.frontier.counters.get("spent"):
            leases.ended = "no_seed_fetched"
        leases.ended = limit or leases.ended
        return leases

    def finish(self, ending: str, cluster: bool = True) -> bool:
        """Leave, and write the final files unless that falls to another worker. Tells whether they were written."""
        others = self.frontier.leave()

        def claim_the_closing(ledger: Ledger) -> bool:
            if (
                ledger.counters["built"] > self._built
                and ledger.counters["built_at_lease"] == ledger.counters["leases"]
            ):
                return False
            ledger.count("built")
            ledger.counters["built_at_lease"] = ledger.counters["leases"]
            if not self.options.recrawl:
                self.store.set_fact("ending", summary.ENDINGS.get(ending, ending))
                return True
            self.store.set_fact("recrawl_unfinished", ending not in _COMPLETE)
            # A round of a watch that brought nothing leaves the files as they are.
            return not self.options.due_only or self.store.pages.last_revised() != self._revised

        if (others and ending not in _COMPLETE) or not self.frontier.transact(claim_the_closing):
            return False
        if self.spent > _PAGES_WORTH_A_WORD:
            logger.info("Judging the pages again and clustering them.")
        self.frontier.reopen_paths(judging.judge_again(self.store, self.judge, self.options.dictionary_filter))
        write_outputs(self.store, self.judge, self.options, cluster)
        return True

    def close(self) -> None:
        self._resources.close()


def _continued_topics(store: Store, options: Options) -> list[Topic]:
    """The topics to go on with. An edited topic continues its crawl, and another one is refused."""
    if store.fact("id") is None:
        store.set_fact("id", secrets.token_hex(4))
        store.set_fact("spider", options.spider if options.own_links else None)
    # The waiting requests name its callbacks.
    owner = store.fact("spider")
    if owner != (options.spider if options.own_links else None) and not options.recrawl:
        raise InputError(
            f"{options.out} holds a crawl of the spider {owner or 'focused'!r}. Give this one another `out`."
        )
    old, new = judging.stored_topics(store), options.topics
    if not old and not new:
        raise InputError(f"{store.description} has no topic yet. Give a `topic`, or `keywords` and `seeds`.")
    if not old:
        store.set_fact("topics", [topic_to_dict(topic) for topic in new])
    if not old or not new:
        return old or new
    # Keywords alone have no name to go by: they are the same topic as long as one of them stays.
    if not options.named and len(old) == 1 and set(map(fold, old[0].keywords)) & set(map(fold, new[0].keywords)):
        return [replace(new[0], name=old[0].name)]
    if {topic.name for topic in old} == {topic.name for topic in new} or not store.counters()["pages"]:
        return new
    was, now = (", ".join(topic.name for topic in topics) for topics in (old, new))
    raise InputError(f"{options.out} holds a crawl on another topic, {was!r}. Give {now!r} another `out`.")
