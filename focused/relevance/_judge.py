"""Decides, page by page, what a crawl keeps."""

import hashlib
import logging
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._arrays import logistic, unit
from focused.relevance._describing import (
    Part,
    all_keywords,
    protected_words,
    with_terms_of_pages,
    with_terms_of_sentence,
)
from focused.relevance._flaws import keyword_contexts
from focused.relevance._learning import MAX_SETTLED, Learner
from focused.relevance._query import Query, grow_dictionary
from focused.relevance._sample import OUTLIER, THRESHOLD, Flaw, Sample, Verdict, known_language, make_sample
from focused.relevance._weighing import WeighedPage, Weigher
from focused.relevance.choice import choose_scorer, read_examples
from focused.text import Analyzer, Embedder, chunks, words
from focused.topics import Topic

logger = logging.getLogger(__name__)

_SAMPLE_FORMAT = 3
_SURE, _SURE_AT_FIRST, _FIRST_PAGES = 2.5, 5.0, 50
"""A verdict is settled from these log odds. The bar falls as the crawl shows what its best pages are like."""
_THIN, _PAGES_TO_TRUST_THIN = 0.02, 150
"""A page with a smaller share of keywords may look good only because the crawl has yet to meet a good one."""
_HIGHEST_ODDS = 5.0
"""Scores approach these log odds, so that the best pages still differ in two digits."""
_LEARNED_TERM_WEIGHT = 0.6
_TERMS_FOR, _TERMS_AGAINST = 10, 5
_PAGES_BEFORE_WARNING, _FEWEST_FOR_A_WARNING, _NAMED_KEYWORDS = 40, 8, 5
_MAX_LIKED = 20
"""Further `like` addresses are only seeds."""


class Judge:
    """Scores pages against topics, and learns from a crawl as it goes. Call it from one thread.

    `scorer` is a name or an import path; by default the model's own, or `cosine`. `examples` reads the pages at one
    of a topic's example paths. `semantic` names an embedding model. Without topics, it judges by the model's own.
    """

    def __init__(
        self,
        topics: Sequence[Topic],
        scorer: str | None = None,
        model: Path | None = None,
        stemmer: str = "snowball",
        examples: Callable[[Path], Iterable[Document]] | None = None,
        semantic: str | None = None,
        keep_lists: bool = False,
    ) -> None:
        if not topics and model is None:
            raise InputError("There is nothing to judge by. Give a topic, keywords or a model.")
        described = [with_terms_of_sentence(topic, stemmer) for topic in topics]
        topics, self._keep_lists = [topic for topic, _ in described], keep_lists
        shown = list(read_examples(topics, examples)) if examples else []
        choice = self._choice = choose_scorer(topics, scorer, model, stemmer, shown)
        self.topics = self._described = tuple(topics or choice.topics)
        self._parts: list[list[Part]] = [parts for _, parts in described] or [[]] * len(self.topics)
        self.scorer, self.trained = choice.name, choice.scores is not None and choice.say > 0.5
        """Whether the scores come from a model or the user's own scorer, and not from keywords."""
        self.analyzer = Analyzer(choice.stemmer, protected_words(self.topics))
        self.embedder = Embedder(semantic) if semantic else None
        made_from = (_SAMPLE_FORMAT, self.analyzer.stemmer, self.analyzer.keywords, semantic, choice.reads_text)
        self.fingerprint = hashlib.sha256(repr(made_from).encode()).hexdigest()[:16]
        """Changes when stored samples must be analysed again."""
        self._pages_observed, self._recent_texts = 0, deque[str](maxlen=_PAGES_BEFORE_WARNING)
        self._examples = [(self._sample(document), topic, wanted) for document, topic, wanted in shown]
        self._liked: dict[tuple[int, str], Document] = {}
        self._prepare()

    def _prepare(self) -> None:
        self._weigher = Weigher(self._queries, self.analyzer, self._choice)
        liked = [(self._sample(document), topic, True) for (topic, _), document in sorted(self._liked.items())]
        examples = [(self._weigher.weigh(it), topic, wanted) for it, topic, wanted in self._examples + liked]
        self._learner = Learner(self._weigher.queries, examples, self._choice.say)
        self._term_weights: tuple[object, dict[str, dict[str, float]]] = None, {}
        self._observed: dict[int, WeighedPage] = {}

    def _queries(self, language: str) -> list[Query]:
        queries = []
        for index, topic in enumerate(self.topics):
            own = [it for it, of, wanted in self._examples if wanted and of == index]
            grown = grow_dictionary(own, self.analyzer, language) or self._choice.dictionaries.get(index, {})
            queries.append(Query(topic, self._parts[index], self.analyzer, language, grown))
        return queries

    def like(self, pages: Mapping[str, Document]) -> None:
        """Takes pages that topics name as `like`, by those addresses, as examples, and derives keywords from them.

        If any is new, `topics` changes and what was observed is forgotten, so `settle` again.
        """
        if new := {(index, url): pages[url] for index, url in self._awaited() if url in pages}:
            self._liked = dict(sorted((self._liked | new).items()))
            self.topics = tuple(
                with_terms_of_pages(topic, [it for (of, _), it in self._liked.items() if of == index], self.analyzer)
                for index, topic in enumerate(self._described)
            )
            self._prepare()

    def awaited(self) -> list[str]:
        """The `like` addresses whose pages it has not been given yet."""
        return [url for _, url in self._awaited()]

    def _awaited(self) -> list[tuple[int, str]]:
        named = ((index, url) for index, topic in enumerate(self.topics) for url in topic.like[:_MAX_LIKED])
        return [it for it in named if it not in self._liked]

    def analyse(self, document: Document, terms: Sequence[str] | None = None) -> Sample:
        """`terms` are those of the title and the text, in order, if they are known already."""
        if terms is None:
            terms = self.analyzer.terms(f"{document.title}\n{document.text}", document.language)
        sample = self._sample(document, terms)
        self._recent_texts.append(document.text[:10_000])
        if sample.listing or sample.faceted:
            queries = self._weigher.queries(sample.language)
            held = {term for it in queries for term in (it.keywords or it.dictionary).keys() & sample.counts.keys()}
            sample.contexts = keyword_contexts(terms, held, f"{sample.host} {sample.listing}") if held else ()
        return sample

    def _sample(self, document: Document, terms: Sequence[str] | None = None) -> Sample:
        sample = make_sample(document, self.analyzer, terms)
        if self._choice.reads_text:
            sample.text = f"{document.title}\n{document.text}".strip()
        if self.embedder:
            sample.embedding = self.embedder.embed([f"{document.title}\n{document.text}"]).astype("<f2").tobytes()
        return sample

    def in_dictionary(self, sample: Sample) -> bool:
        """Whether the page holds a term of the topic. One that is on topic without any passes too."""
        weights = self.term_weights(sample.language)
        holds = any(weights[term] > 0 for term in filter(weights.__contains__, sample.counts))
        return holds or self.judge(sample).score >= THRESHOLD

    def observe(self, sample: Sample, seed: bool = False, answer: bool | None = None, key: int | None = None) -> None:
        """Learns from one crawled page. The first few thousand can be recalled by their `key`."""
        page = self._weigher.weigh(sample)
        if key is not None and len(self._observed) < MAX_SETTLED:
            self._observed[key] = page
        self._learner.observe(page, seed, answer, sample.reviewed)
        self._pages_observed += 1
        if self._pages_observed == _PAGES_BEFORE_WARNING:
            self._warn_of_unseen_keywords()

    def hear(self, sample: Sample, relevant: bool) -> None:
        """Takes a language model's answer about an observed page, as evidence that may be wrong."""
        sample.reviewed = relevant
        self._learner.hear(self._weigher.weigh(sample), relevant)

    def recall(self, key: int) -> Sample | None:
        """An observed page without its terms: enough to `settle` and `judge`, at a tenth of the cost."""
        page = self._observed.get(key)
        return Sample(Counter(), page.language, weighed=page) if page else None

    def settle(self, pages: Callable[[], Iterable[tuple[Sample, bool, bool | None]]]) -> None:
        """Forgets what was observed and learns afresh from each page's sample, whether it is a seed, and its answer.

        Only the first few thousand are read, so give seeds and answered pages first and the rest shuffled.
        """
        self._learner.start_over((self._weigher.weigh(it), seed, answer, it.reviewed) for it, seed, answer in pages())
        if _FEWEST_FOR_A_WARNING <= self._pages_observed < _PAGES_BEFORE_WARNING:  # A short crawl has ended.
            self._pages_observed = _PAGES_BEFORE_WARNING
            self._warn_of_unseen_keywords()

    def _warn_of_unseen_keywords(self) -> None:
        """They are often misspelt. The phrases that were derived from a sentence are not named."""
        queries = [query for code in self._learner.fits for query in self._weigher.queries(code)]
        excused = {word for parts in self._parts for it in parts for word, share in it.words.items() if share < 1}
        excused |= self._weigher.seen
        if unseen := list({word: None for it in queries for word in it.keywords.values() if word not in excused}):
            seen, named = sorted(set(words(b" ".join(set(chunks(" ".join(self._recent_texts))))))), []
            for keyword in unseen[:_NAMED_KEYWORDS]:
                near = " ".join([*get_close_matches(it, seen, 1, 0.77), it][0] for it in keyword.lower().split())
                named.append(repr(keyword) + f" (the nearest word seen is {near!r})" * (near != keyword.lower()))
            others = f" and {len(unseen) - len(named):,} more" if len(unseen) > len(named) else ""
            logger.warning("No page so far holds the keyword %s%s.", ", ".join(named), others)

    def judge(self, sample: Sample) -> Verdict:
        page = self._weigher.weigh(sample)
        best, odds = self._learner.best(page, sample.reviewed)
        # A user's own scorer is not second-guessed.
        if odds >= 0 and not self._choice.reads_text and (flaw := self._learner.flaw(page)):
            return Verdict(OUTLIER, 0.0, False, flaw)
        is_given = page.given is not None and self._choice.say == 1
        score = float(logistic(odds if is_given or odds < 0 else _HIGHEST_ODDS * math.tanh(odds / _HIGHEST_ODDS)))
        if page.listing and not self._keep_lists:
            return Verdict(OUTLIER, score, False, Flaw.LISTING)
        bar = _SURE + (_SURE_AT_FIRST - _SURE) * math.exp(-self._learner.offered / _FIRST_PAGES)
        is_thin = odds > 0 and page.matches[best].density < _THIN and self._learner.offered < _PAGES_TO_TRUST_THIN
        is_sure = is_given or (abs(odds) >= bar and not is_thin)
        settled = self._choice.reads_text or (is_sure and not self._learner.may_be_flawed(page))
        return Verdict(self.topics[best].name if odds >= 0 else OUTLIER, score, odds >= 0, settled=settled)

    def topic_scores(self, sample: Sample) -> list[float]:
        """The page's score for each topic, before what answers add."""
        return list(logistic(self._learner.odds(self._weigher.weigh(sample))).tolist())

    def best_topic(self, sample: Sample) -> str:
        """The topic that fits best, however badly: the one for a page that the user keeps against the verdict."""
        return self.topics[self._best(sample)[0]].name

    def match(self, text: str, language: str = "en") -> float:
        """How much a short text, such as an anchor, is on topic, from 0 to 1."""
        weight = self.term_weights(language).get
        return 1 - math.exp(-max(sum([weight(term, 0.0) for term in self.analyzer.terms(text, language)]), 0))

    def term_weights(self, language: str = "en") -> Mapping[str, float]:
        """1 for a keyword, less for a learned term, -1 for an unwanted one. The same object until the judge learns."""
        if self._term_weights[0] is not self._learner.fits:
            self._term_weights = self._learner.fits, {}
        language, by_language = known_language(language), self._term_weights[1]
        if language not in by_language:
            first, *others = queries = self._weigher.queries(language)
            merged, further = dict(first.link_weights), [it for query in others for it in query.link_weights.items()]
            for query, fit in zip(queries, self._learner.fits.get(language, ()), strict=False):
                learned = fit.learned_terms().items()
                further += [(term, _LEARNED_TERM_WEIGHT * it) for term, it in learned if term not in query.unwanted]
            for term, weight in further:
                merged[term] = max(weight, merged.get(term, -1.0))
            by_language[language] = merged
        return by_language[language]

    def topic_embedding(self) -> NDArray[np.float32] | None:
        """A unit vector for the topics' keywords and best pages; None without `semantic`."""
        if self._description is None:
            return None
        fits = (fit for own in self._learner.fits.values() for fit in own)
        learned = sum(fit.trust * unit(fit.gists[-len(self._description) :, 0]) for fit in fits)
        return np.asarray(unit(self._description + learned), np.float32)

    @cached_property
    def _description(self) -> NDArray[np.float32] | None:
        texts = [", ".join([*all_keywords(topic), *topic.places]) or topic.name for topic in self.topics]
        return self.embedder.embed(texts).sum(axis=0) if self.embedder else None

    def penalties(self, sample: Sample) -> dict[str, float]:
        """The topic's rules that cut the page's score, in words, each with the share that it leaves."""
        return {rule: share for rule, share in self._best(sample)[1].penalties(sample).items() if share < 0.95}

    def explain(self, sample: Sample) -> list[tuple[str, float]]:
        """The terms that weighed most for the page, then those most against it."""
        (topic, query), page = self._best(sample), self._weigher.weigh(sample)
        own = query.term_weights(sample)
        if self._choice.explain and self.trained:
            shares = dict(self._choice.explain(sample, topic))
        else:
            fits = self._learner.fits.get(page.language)
            learned = fits[topic].contrast([page]) if fits else {}
            shares = {term: it * (learned.get(term, 0) + query.dictionary.get(term, 0) / 2) for term, it in own.items()}
        shares |= {term: -weight for term, weight in own.items() if term in query.unwanted}
        ranked = sorted(shares.items(), key=lambda pair: -abs(pair[1]))
        return [it for it in ranked if it[1] > 0][:_TERMS_FOR] + [it for it in ranked if it[1] < 0][:_TERMS_AGAINST]

    def _best(self, sample: Sample) -> tuple[int, Query]:
        topic = int(self._learner.odds(self._weigher.weigh(sample)).argmax())
        return topic, self._weigher.queries(sample.language)[topic]
