"""A crawl's judge: making it, and fitting it to the stored pages."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from focused.collection.addresses import destinations
from focused.documents import Document
from focused.errors import InputError
from focused.options import Options
from focused.relevance import OUTLIER, Judge, Sample, Verdict
from focused.sources import read_source
from focused.store import Address, Fate, Page, State, Store, address_id
from focused.topics import Topic, topic_from_dict

logger = logging.getLogger(__name__)

_SCORE_DIGITS = 4


def new_judge(topics: list[Topic], options: Options) -> Judge:
    return Judge(
        topics, options.scorer, options.model, options.stemmer, read_source, options.semantic, options.keep_lists
    )


def stored_topics(store: Store) -> list[Topic]:
    return [topic_from_dict(topic) for topic in store.fact("topics", [])]


def stored_options(store: Store) -> Options:
    """The options of the crawl's last run that matter to judging and ranking."""
    if (remembered := store.fact("options")) is None:
        raise InputError(f"{store.description} has not been crawled yet.")
    return Options(store.folder, stored_topics(store), **remembered)


def stored_judge(store: Store, options: Options | None = None) -> Judge:
    """The judge of the crawl's last run, with the store's own copy of the model. It has yet to `settle`."""
    options = options or stored_options(store)
    with TemporaryDirectory() as scratch:
        if options.model is None and (model := store.blob("model")):
            options = replace(options, model=Path(scratch, "model"))
            Path(scratch, "model").write_bytes(model)
        return new_judge(options.topics, options)


def _analyse_again(store: Store, judge: Judge) -> None:
    """Make the stored terms again if the keywords, the stemmer or the release changed what a term is."""
    if store.fact("fingerprint") == judge.fingerprint:
        return
    for batch in store.pages.batches([*Fate.JUDGED, Fate.REPLICA, Fate.DROPPED]):
        contents = []
        for page, content in store.with_contents(batch):
            document, tags = page.document(content.text, **content.details), tuple[str, ...]()
            if content.sample:  # What only the page's markup showed.
                old = Sample.from_bytes(content.sample)
                document.listing, document.faceted, tags = old.listing, old.faceted, old.tags
            content.sample = replace(judge.analyse(document), tags=tags).to_bytes()
            contents.append(content)
        store.atomically(partial(store.contents.save, *contents))
    store.atomically(lambda: store.set_fact("fingerprint", judge.fingerprint))


def samples_of(store: Store, judge: Judge, pages: list[Page]) -> Iterator[tuple[Page, Sample]]:
    recalled = {page.id: judge.recall(page.id) for page in pages}
    contents = store.contents.get_many(id_ for id_, sample in recalled.items() if sample is None)
    for page in pages:
        if (sample := recalled[page.id]) is None and (packed := contents[page.id].sample):
            sample = replace(Sample.from_bytes(packed), given_score=None if page.revisable else page.score)
        if sample:
            sample.reviewed = page.reviewer_says
            yield page, sample


def settle(store: Store, judge: Judge, most: int | None = None) -> None:
    """Fit the judge to the user's answers and to the whole crawl, or to a sample of `most` pages."""

    def pages() -> Iterator[tuple[Sample, bool, bool | None]]:
        for batch in store.pages.for_learning():
            yield from ((sample, page.seed, page.answer) for page, sample in samples_of(store, judge, batch))

    _analyse_again(store, judge)
    judge.like({url: page for url, _, page in _examples(store, judge) if page})
    judge.settle(lambda: islice(pages(), most))


def take_example(store: Store, judge: Judge, id_: int | None = None, document: Document | None = None) -> None:
    """Give the judge the `like` pages that it lacks: stored ones, and perhaps the `document` just read from `id_`."""
    fresh = {id_: replace(document, links=[])} if document else {}
    if liked := {url: page for url, it, stored in _examples(store, judge) if (page := fresh.get(it.id, stored))}:
        judge.like(liked)
        settle(store, judge)
        log_derived_terms(judge)


def _examples(store: Store, judge: Judge) -> Iterator[tuple[str, Address, Document | None]]:
    """The `like` addresses that the judge waits for, each with where it leads and its page if that is stored."""
    ends = destinations(store, map(address_id, judge.awaited()))
    for url in judge.awaited():
        if address := ends.get(address_id(url)):
            page, content = store.page_with_content(address.id)
            yield url, address, page.document(content.text) if page and content and content.sample else None


def failed_examples(store: Store, judge: Judge) -> dict[str, str]:
    """The `like` addresses that were tried and gave no page, each with the reason."""
    tried = (State.DONE, State.POSTPONED, State.SHELVED)
    return {url: store.fate_of(it) for url, it, page in _examples(store, judge) if it.state in tried and not page}


def is_left_without_terms(store: Store, judge: Judge) -> bool:
    """Whether all topics depend on their `like` pages, and none of those gave a word."""
    own = (not it.like or it.keywords or it.keywords_by_language or it.dictionary or it.examples for it in judge.topics)
    return not (judge.trained or any(own)) and len(failed_examples(store, judge)) == len(set(judge.awaited()))


def log_derived_terms(judge: Judge) -> None:
    for topic in judge.topics:
        if topic.keywords and (topic.about or topic.like):
            unwanted = f"; unwanted: {', '.join(topic.unwanted)}" if topic.unwanted else ""
            logger.info("Terms derived for %s: %s%s", topic.name, ", ".join(topic.keywords), unwanted)


def fate_of(judge: Judge, sample: Sample, answer: bool | None, filtered: bool) -> tuple[Fate, Verdict]:
    """The user's answer if there is one, then the dictionary filter if pages are `filtered`, then the scorer."""
    if answer:
        return Fate.KEPT, Verdict(judge.best_topic(sample), 1.0, True)
    if answer is not None:
        return Fate.REJECTED, Verdict(OUTLIER, 0.0, False)
    if filtered and not judge.in_dictionary(sample):
        return Fate.NO_TERMS, Verdict(OUTLIER, 0.0, False)
    verdict = judge.judge(sample)
    verdict = verdict._replace(score=round(verdict.score, _SCORE_DIGITS))
    return Fate(verdict.flaw or (Fate.KEPT if verdict.kept else Fate.OFF_TOPIC)), verdict
