"""Taking up a stored crawl: what this run inherits from the last, and what it leaves for the next."""

import logging
import os
import secrets
from dataclasses import replace
from datetime import date

from focused.collection import judging, revision
from focused.collection.editing import is_given_object, set_metadata, with_edited_budget, with_edited_keywords
from focused.collection.exclusions import apply_exclusions
from focused.collection.manifest import adopt_corrections, begin_run, read_manifest
from focused.errors import InputError
from focused.frontier import revisits
from focused.frontier.frontier import Frontier
from focused.frontier.ledger import Ledger
from focused.options import Options
from focused.relevance import Judge
from focused.store import Store, refuse_to_start_over, stable_id
from focused.text import fold
from focused.topics import Topic, topic_to_dict

logger = logging.getLogger(__name__)

AT_WITHOUT_AN_ARCHIVE = "`at` needs a web archive. Name one as `wayback`, like https://web.archive.org/web/."


def continued_options(store: Store, options: Options) -> Options:
    """`options` with the stored topics and the shared budget, where those hold."""
    topics = store.atomically(lambda: with_edited_keywords(store, _continued_topics(store, options)))
    options = replace(store.atomically(lambda: _with_web_archives(store, options)), topics=topics)
    if not options.recrawl:
        pages = with_edited_budget(store, options.pages)
        budget = store.fact("budget", pages)
        # A worker that joins can't lower the budget of those that run.
        least = budget if store.shared and store.leases.workers(store.now()) else 0
        options = replace(options, pages=budget if options.default_budget else max(pages, least))
    if os.environ.get("FOCUSED_STORE") and not store.shared:
        logger.warning("FOCUSED_STORE is set but `crawl` is not, so this crawl shares nothing.")
    return options


def _with_web_archives(store: Store, options: Options) -> Options:
    """A crawl of the past keeps its date and its archives, so that no later run turns to the live web by mistake."""
    stored = store.fact("web_archives", {"wayback": [], "at": None})
    stored_at = stored["at"] and date.fromisoformat(stored["at"])
    at = options.at or stored_at
    wayback = options.wayback or (stored["wayback"] if stored_at or store.shared or not options.topics else [])
    if at and not wayback:
        raise InputError(AT_WITHOUT_AN_ARCHIVE)
    if wayback and options.replay:
        raise InputError("`replay` makes no request, so it can't ask the web archive of `wayback`. Give one of them.")
    if at and options.recrawl and not options.assets_only:
        raise InputError(f"{options.out} holds the web as it was on {at}, which a recrawl would find unchanged.")
    if at != stored_at and store.counters().pages:
        held = f"the web as it was on {stored_at}" if stored_at else "the live web"
        raise InputError(f"{options.out} holds a crawl of {held}. Give at={at} another `out`.")
    store.set_fact("web_archives", {"wayback": wayback, "at": at and at.isoformat()})
    return replace(options, wayback=wayback, at=at)


def _continued_topics(store: Store, options: Options) -> list[Topic]:
    """The topics to go on with. An edited topic continues its crawl, and another one is refused."""
    if store.fact("id") is None:
        refuse_to_start_over(options.out)
        store.set_fact("id", secrets.token_hex(4))
        store.set_fact("spider", options.spider if options.own_links else None)
    # The waiting requests name its callbacks.
    owner = store.fact("spider")
    if owner != (options.spider if options.own_links else None) and not options.recrawl:
        raise InputError(
            f"{options.out} holds a crawl of the spider {owner or 'focused'!r}. Run that one, or give another `out`."
        )
    old, new = judging.stored_topics(store), options.topics
    if not old and not new:
        raise InputError(f"{store.description} has no topic yet. Give a `topic`, or `keywords` and `seeds`.")
    if not old:
        store.set_fact("topics", [topic_to_dict(topic) for topic in new])
    if not old or not new:
        return old or new
    # Arguments alone have no name to go by: they are the same topic as long as a keyword or an example stays.
    if not options.named and len(old) == 1 and _marks(old[0]) & _marks(new[0]):
        return [replace(new[0], name=old[0].name)]
    if {topic.name for topic in old} == {topic.name for topic in new} or not store.counters().pages:
        return new
    was, now = (", ".join(topic.name for topic in topics) for topics in (old, new))
    raise InputError(f"{options.out} holds a crawl on another topic, {was!r}. Give {now!r} another `out`.")


def _marks(topic: Topic) -> set[str]:
    return {*map(fold, topic.keywords), *topic.like, topic.about} - {""}


def resume(store: Store, frontier: Frontier, judge: Judge, options: Options, inherits_model: bool) -> Options:
    """Bring the verdicts and priorities in line with `options`, and join the crawl. Gives them with its budget."""
    if options.assets_only:
        frontier.join()
        return options
    stored_model = store.blob("model") or b""
    model = options.model.read_bytes() if options.model else stored_model if inherits_model else b""
    facts = _facts(options, model)

    def is_edited() -> bool:
        return store.fact("setup", facts["setup"]) != facts["setup"] and not options.recrawl

    def refuse_a_misfit() -> None:
        if is_edited():
            raise InputError(
                f"Workers are running on {store.description} with another topic, model or scope. Give this one the "
                "same, or stop them all first."
            )

    if store.shared and frontier.others_work(store.now()):
        refuse_a_misfit()
    if stored_model and not model:
        logger.warning("This run has no `model`, so the crawl's model is dropped and keywords judge every page.")
    frontier.learning.restore()
    if is_edited():
        logger.info("The topic, the settings or the release changed. Judging the stored pages again.")
        store.atomically(lambda: store.set_blob("model", model))
        # Pages that are newly kept pass the pipelines at the closing.
        revision.revise(store, frontier, judge, options)
        frontier.reconsider()
    else:
        judging.settle(store, judge)

    def remember(alone: bool) -> None:
        """In the joining transaction, since another worker may have started meanwhile."""
        budget = options.pages
        if options.recrawl:
            if not alone:
                raise InputError("Workers are still running on this crawl. Recrawl it when they have ended.")
            return
        if not alone:
            refuse_a_misfit()
            budget = max(budget, store.fact("budget", 0))
        for name, value in (facts | {"budget": budget}).items():
            store.set_fact(name, value)
        store.set_blob("model", model)

    def when_alone(ledger: Ledger) -> None:
        begin_run(ledger, options.recrawl)
        if options.recrawl:
            revisits.begin_recrawl(ledger, options)
        else:
            revisits.end_recrawl(ledger)
            frontier.second_looks.begin_run(ledger)

    frontier.join(remember, when_alone)
    if not store.counters().pages:
        revision.note_corrections(store, options)
        # The user has been told that no seed could be fetched, and may have mended the cause.
        frontier.retry_seeds([seed.id for seed in store.addresses.seeds()])
    if not options.recrawl and (budget := store.fact("budget")) > options.pages:
        frontier.set_budget(budget)
        return replace(options, pages=budget)
    return options


def sites_without_headers(store: Store, options: Options) -> set[str]:
    """The sites to which only earlier runs sent FOCUSED_SITE_HEADERS. They may hide their pages from strangers."""
    earlier, given = set(store.fact("sites_with_headers", [])), options.site_headers
    if missing := earlier - set(given):
        logger.warning(
            "Earlier runs had FOCUSED_SITE_HEADERS for %s, and this one has none.", ", ".join(sorted(missing))
        )
    if (sites := missing | {site for site, headers in given.items() if headers}) != earlier:
        store.atomically(lambda: store.set_fact("sites_with_headers", sorted(sites)))
    return missing


def remember_setup(store: Store, options: Options) -> None:
    """The priorities are in line with `options` now, so a worker with the same ones may join."""
    store.atomically(lambda: store.set_fact("setup", _facts(options, store.blob("model") or b"")["setup"]))


def _facts(options: Options, model: bytes) -> dict[str, object]:
    """What the store remembers of a run. `setup` changes when verdicts or priorities may."""
    remembered = options.deciding()
    topics = [topic_to_dict(topic) for topic in options.topics]
    # More seeds change no verdict and no priority, so each worker may bring its own.
    subjects = [topic | {"seeds": None} for topic in topics]
    setup = stable_id(
        repr([remembered, subjects, [str(path.resolve()) for path in options.replay], stable_id(model.hex())])
    )
    return {
        "options": remembered,
        "topics": topics,
        "setup": setup,
        "settings": options.remembered,
        "project_settings": options.remembered_of_the_project,
        "replay": [str(path.resolve()) for path in options.replay],
        "ending": None,
    }


def adopt_collection_options(store: Store, options: Options) -> tuple[Options, bool]:
    """Store what belongs to the collection and not to one run. Also tells whether the wanted languages changed."""
    stored = store.fact("languages")
    languages = stored if options.languages is None else options.languages

    def remember() -> None:
        store.set_fact("languages", languages)
        store.set_fact("replayed", bool(options.replay))

    if options.manifest:
        adopt_corrections(store, read_manifest(options.manifest))
    if not options.recrawl:
        if is_given_object(store.fact("options", {}).get("scorer")) and not options.scorer:
            logger.warning("The last run had a scorer of your own, and this one has none. Keywords judge every page.")
        store.atomically(remember)
        set_metadata(store, options.metadata)
    if changed := set(languages or ()) != set(stored or ()):
        apply_exclusions(store)
    return replace(options, languages=languages), changed
