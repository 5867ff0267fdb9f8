"""One run of one worker, from opening the folder to the final files."""

import errno
import logging
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from focused.archive import Replay
from focused.clustering import ClusterOptions
from focused.collection import exclusions, judging, manifest, revision, summary
from focused.engine import resuming
from focused.engine.folder import Claim, prepare
from focused.engine.seeding import add_first_seeds, queue_missing_assets
from focused.engine.steering import Steering
from focused.engine.steps import Steps
from focused.errors import FocusedError, InputError
from focused.files import clear_drafts
from focused.frontier.archiving import Archiving
from focused.frontier.frontier import Frontier
from focused.frontier.lease import FinishReason, Follow, Grant
from focused.frontier.ledger import Ledger
from focused.frontier.replicas import ReplicaIndex
from focused.frontier.scope import Scope
from focused.frontier.trade import Trading
from focused.frontier.visit import TRANSIENT, Visit
from focused.links import load_strategy
from focused.options import Options
from focused.relevance import Judge
from focused.store import Fate, is_crawl, open_for_worker, refuse_to_start_over

logger = logging.getLogger(__name__)

_PAGES_OF_A_SLOW_CLOSING = 1000
_SECONDS_BETWEEN_LOOKS_FOR_EXAMPLES = 0.5
_COMPLETE = (FinishReason.FINISHED, FinishReason.BUDGET_SPENT, FinishReason.HOSTS_UNAVAILABLE)


def explained(error: BaseException) -> str:
    """What to tell the user about an error that ends a crawl."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({error.strerror}). Make room and run the same command to resume."
    return str(error) if isinstance(error, FocusedError | OSError) else repr(error)


class Crawl:
    """An open crawl: call `trade` again and again, then `leave`, `revise` and `close`. One thread at a time."""

    def __init__(self, options: Options) -> None:
        with ExitStack() as resources:
            self._open(options, resources)
            self._resources = resources.pop_all()
        self.deadline = None if options.minutes is None else time.monotonic() + 60 * options.minutes
        self._pages_since_one_was_kept = 0
        self._lacks_terms = False
        self._next_look_for_examples = 0.0

    def _open(self, options: Options, resources: ExitStack) -> None:
        # Everything that can be wrong with the input is found before the folder is touched.
        ClusterOptions.from_mapping(options.clustering)
        if not options.topics and not (is_crawl(options.out) or options.crawl):
            refuse_to_start_over(options.out)
            raise InputError("What is the crawl about? Give a `topic`, or `keywords` and `seeds`.")
        if options.at and not (options.wayback or is_crawl(options.out) or options.crawl):
            raise InputError(resuming.AT_WITHOUT_AN_ARCHIVE)
        self.replay = resources.enter_context(Replay(options.replay)) if options.replay else None
        if self.replay:
            # Every page in an archive of ours was chosen by a crawl, so no path to one is given up.
            tunnel = 0 if self.replay.written_by_focused else options.tunnel
            options = replace(options, delay=0.0, obey_robots=False, retries=0, tunnel=tunnel)
        self.scope = Scope(options, self.replay)
        judge = judging.new_judge(options.topics, options) if options.topics else None
        strategy = load_strategy(options.strategy, judge) if judge else None
        self.reviewer = None
        if options.reviewer:
            from focused.relevance.reviewer import Reviewer

            model, key = options.reviewer_model, options.reviewer_key
            self.reviewer = Reviewer(options.reviewer, model, key, lambda: self.judge.topics)
            self.reviewer.check()

        prepare(options.out)
        claim = Claim(options.out, shared=bool(options.store) or (options.out / "store.json").exists())
        resources.callback(claim.release)
        clear_drafts(options.out)
        self.store = store = resources.enter_context(open_for_worker(options.out, options.store, options.crawl))
        self.options = resuming.continued_options(store, options)
        self.opened_at = store.now()
        self.options, languages_changed = resuming.adopt_collection_options(store, self.options)
        topics = self.options.topics
        if judge is None or strategy is None or topics != options.topics:
            given = judge is not None
            judge = judging.new_judge(topics, options) if given else judging.stored_judge(store, self.options)
            strategy = load_strategy(options.strategy, judge)
        self.worker = store.fact("id") + (f"-{claim.lasting_name()}" if store.shared else "")
        self.replicas = ReplicaIndex(store, options.replica_threshold)
        self.steps = Steps(store, judge, self.replicas, self.options)
        self.frontier = Frontier(store, self.worker, self.options, strategy, self.scope)
        archiving = Archiving(store, self.worker, options)
        resources.callback(archiving.close)
        self._trading = Trading(store, self.frontier, archiving, self.replicas, self.options)
        self.options = resuming.resume(store, self.frontier, judge, self.options, inherits_model=not options.topics)
        if languages_changed:
            self.frontier.reconsider()
        if options.assets and options.archive:
            queue_missing_assets(store, self.frontier)
        self._steering = Steering(store, self.frontier)
        self._built = store.counters().built
        self._revised = store.pages.last_revised() if options.due_only else None
        self._seeds_to_add: deque[list[str]] = deque()
        if not options.recrawl:
            self._seeds_to_add = add_first_seeds(store, self.frontier, judge, self.options, self.replay)

    @property
    def judge(self) -> Judge:
        return self.steps.judge

    @property
    def spent(self) -> int:
        return self.frontier.counters.budget_used(self.options.recrawl)

    def trade(
        self, visits: Sequence[Visit], requests: Sequence[Follow], count: int, blobs: Mapping[str, bytes] | None = None
    ) -> tuple[list[Visit], Grant]:
        """Record visits, and lease up to `count` of the best addresses unless a limit of this run is reached.

        Gives the visits as they were recorded. `requests` are a spider's that no page made. `blobs` are
        stored in the same transaction.
        """
        visits = [it if it.is_page else it.without_page() for it in visits]
        for visit in visits:
            self.steps.complete(visit)
            if visit.fate == Fate.KEPT and not visit.lease.previous:
                self._pages_since_one_was_kept = 0
            elif visit.fate not in (None, Fate.INDEX) and not visit.lease.previous:
                self._pages_since_one_was_kept += 1
        # The user's latest edit is followed before anything more is leased.
        recorded, grant = self._trading.trade(
            visits, requests, blobs or {}, lambda: 0 if self._steering.behind or self._limit() else count
        )
        self.replicas.end_batch(visit.lease.address.id for visit in visits)
        if self._steering.behind:
            self.options, self.steps.judge = self._steering.follow(self.options, self.judge)
            grant = self.lease(count)
        elif self._seeds_to_add:
            self.frontier.add_seeds(self._seeds_to_add.popleft(), trusted=False)
            grant.ended, grant.wait = None, 0.0
        elif grant.ended in _COMPLETE and self._has_more_to_do():
            grant.ended, grant.wait = None, 0.0
        elif grant.ended and not self.frontier.counters.pages:
            grant.ended = FinishReason.NO_SEED_FETCHED
        if visits and self.frontier.counters.pages:
            self._lacks_terms = judging.is_left_without_terms(self.store, self.judge)
        if not grant.leases:
            grant.ended = self._limit() or grant.ended
        if self.store.shared and time.monotonic() > self._next_look_for_examples:
            # Another worker may have fetched a page that the topic names as `like`.
            judging.take_example(self.store, self.judge)
            self._next_look_for_examples = time.monotonic() + _SECONDS_BETWEEN_LOOKS_FOR_EXAMPLES
        return recorded, grant

    def lease(self, count: int) -> Grant:
        return self.trade((), (), count)[1]

    def commit(self, visits: Sequence[Visit], requests: Sequence[Follow] = ()) -> list[Visit]:
        return self.trade(visits, requests, 0)[0]

    def _limit(self) -> FinishReason | None:
        if self._steering.stopped:
            return FinishReason.STOPPED
        if self._lacks_terms:
            return FinishReason.NO_TERMS
        if self.deadline is not None and time.monotonic() >= self.deadline:
            return FinishReason.TIME_LIMIT
        return FinishReason.HARVEST_DRIED_UP if 0 < self.options.dry_pages <= self._pages_since_one_was_kept else None

    def _has_more_to_do(self) -> bool:
        """At what seems the end. Another worker may just have queued the same files, or the user given an order."""
        addresses = self.frontier.counters.addresses
        asked = self.frontier.ask_for_last_files()
        return asked or self.frontier.counters.addresses != addresses or self._steering.behind

    def will_retry(self, visit: Visit) -> bool:
        result = visit.result
        return result in TRANSIENT and self.frontier.politeness.may_retry(result, visit.lease.address.attempts + 1)

    def leave(self, reason: FinishReason) -> bool:
        """Give back all leases. Tells whether it falls to this worker to revise the verdicts and write the files."""
        others_go_on = self.frontier.leave()

        def claim_the_closing(ledger: Ledger) -> bool:
            counters = ledger.counters
            if counters.built > self._built and counters.built_at_lease == counters.leases:
                return False
            counters.built, counters.built_at_lease = counters.built + 1, counters.leases
            manifest.end_run(ledger, reason)
            self.frontier.learning.save()
            if not self.options.recrawl:
                self.store.set_fact("ending", summary.ENDINGS[reason])
                self.store.set_fact("files_are_due", True)
                return True
            self.store.set_fact("recrawl_unfinished", reason not in _COMPLETE)
            # A round of a watch that brought nothing leaves the files as they are.
            return not self.options.due_only or self.store.pages.last_revised() != self._revised

        if self.options.assets_only:
            return False
        return (reason in _COMPLETE or not others_go_on) and self.frontier.transact(claim_the_closing)

    def revise(self) -> list[int]:
        """See `revision.revise`."""
        if self.spent > _PAGES_OF_A_SLOW_CLOSING:
            logger.info("Judging the pages again and clustering them.")
        if self.options.languages or self.store.fact("removed_sites"):
            # Pages were in flight when their site was removed, or a pipeline changed their language.
            exclusions.apply_exclusions(self.store)
        return revision.revise(self.store, self.frontier, self.judge, self.options)

    def close(self) -> None:
        self._resources.close()
