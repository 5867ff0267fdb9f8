"""Decides, page by page, what a crawl keeps."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._boilerplate import keyword_contexts
from focused.relevance._describing import with_terms_of_pages, with_terms_of_sentence
from focused.relevance._feedback import fitted_weights
from focused.relevance._learning import MAX_SETTLED, Learner
from focused.relevance._query import all_keywords, protected_words
from focused.relevance._sample import OUTLIER, THRESHOLD, Flaw, Sample, Verdict, known_language, make_sample
from focused.relevance._sentence import Sentence
from focused.relevance._vectors import logistic, unit
from focused.relevance._weighing import WeighedPage, Weigher
from focused.relevance.choice import choose_scorer, read_examples
from focused.text import Analyzer, Embedder
from focused.topics import Topic

logger = logging.getLogger(__name__)

_SAMPLE_FORMAT = 3
_SURE, _SURE_AT_FIRST, _FIRST_PAGES = 2.5, 5.0, 50
"""A verdict is settled from these log odds. The bar falls as the crawl shows what its best pages are like."""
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
    A listing is scored like any page, but is kept only with `keep_lists`.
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
        self._keep_lists = keep_lists
        described = [with_terms_of_sentence(topic, stemmer) for topic in topics]
        topics = [topic for topic, _ in described]
        shown = list(read_examples(topics, examples)) if examples else []
        choice = self._choice = choose_scorer(topics, scorer, model, stemmer, shown)
        self.topics, self.scorer = tuple(topics or choice.topics), choice.name
        self.trained = choice.scores is not None and choice.say > 0.5
        """Whether the scores come from a model or the user's own scorer, and not from keywords."""
        self.analyzer = Analyzer(choice.stemmer, protected_words(self.topics))
        self.embedder = Embedder(semantic) if semantic else None
        made_from = (_SAMPLE_FORMAT, self.analyzer.stemmer, self.analyzer.keywords, semantic, choice.reads_text)
        self.fingerprint = hashlib.sha256(repr(made_from).encode()).hexdigest()[:16]
        """Changes when stored samples must be analysed again."""
        self._described, self._pages_observed = self.topics, 0
        self._sentences = [sentence for _, sentence in described] or [Sentence([], [])] * len(self.topics)
        self._examples = [(self._sample(document), topic, wanted) for document, topic, wanted in shown]
        self._liked: dict[tuple[int, str], Document] = {}
        self._prepare()

    def _prepare(self) -> None:
        liked = [(self._sample(document), topic, True) for (topic, _), document in sorted(self._liked.items())]
        wanted = [(sample, topic) for sample, topic, is_wanted in self._examples if is_wanted]
        self._weigher = Weigher(self.topics, self._sentences, self.analyzer, self._choice, wanted)
        examples = [(self._weigher.weigh(it), topic, is_on) for it, topic, is_on in (*self._examples, *liked)]
        self._learner = Learner(self._weigher.queries, examples, self._choice.say, fitted_weights())
        self._term_weights: tuple[object, dict[str, dict[str, float]]] = None, {}
        self._observed: dict[int, WeighedPage] = {}

    def like(self, pages: Mapping[str, Document]) -> None:
        """Takes pages that topics name as `like`, by those addresses, as examples, and derives keywords from them.

        If any is new, `topics` changes and what was observed is forgotten, so `settle` again.
        """
        known = len(self._liked)
        for index, topic in enumerate(self.topics):
            self._liked = {(index, url): pages[url] for url in topic.like[:_MAX_LIKED] if url in pages} | self._liked
        if len(self._liked) > known:
            ordered = sorted(self._liked.items())
            self.topics = tuple(
                with_terms_of_pages(topic, [page for (of, _), page in ordered if of == index], self.analyzer)
                for index, topic in enumerate(self._described)
            )
            self._prepare()

    def awaited(self) -> list[str]:
        """The `like` addresses whose pages it has not been given yet."""
        named = ((index, url) for index, topic in enumerate(self.topics) for url in topic.like[:_MAX_LIKED])
        return [url for index, url in named if (index, url) not in self._liked]

    def analyse(self, document: Document, terms: Iterable[str] | None = None) -> Sample:
        """`terms` are those of the title and the text, in order, if they are known already."""
        if not (document.listing or document.faceted):
            return self._sample(document, terms)
        language = document.language
        terms = self.analyzer.terms(f"{document.title}\n{document.text}", language) if terms is None else list(terms)
        sample = self._sample(document, terms)
        keywords = {term for query in self._weigher.queries(language) for term in query.keywords or query.dictionary}
        sample.contexts = keyword_contexts(terms, keywords, f"{sample.host} {sample.listing}")
        return sample

    def _sample(self, document: Document, terms: Iterable[str] | None = None) -> Sample:
        sample, text = make_sample(document, self.analyzer, terms), f"{document.title}\n{document.text}"
        if self._choice.reads_text:
            sample.text = text.strip()
        if self.embedder:
            sample.embedding = self.embedder.embed([text]).astype("<f2").tobytes()
        return sample

    def in_dictionary(self, sample: Sample) -> bool:
        """Whether the page holds a term of the topic. One that is on topic without any passes too."""
        weights = self.term_weights(sample.language)
        return any(weights.get(term, 0) > 0 for term in sample.counts) or self.judge(sample).score >= THRESHOLD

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

    def _warn_of_unseen_keywords(self) -> None:
        """Names the keywords that no page has held, which are often misspelt."""
        phrases = {
            word for it in self._sentences for part in it.parts for word, share in part.words.items() if share < 1
        }
        languages = list(self._learner.fits)
        words = (word for code in languages for it in self._weigher.queries(code) for word in it.keywords.values())
        if unseen := [word for word in dict.fromkeys(words) if word not in self._weigher.seen and word not in phrases]:
            nearest = ((word, self.analyzer.nearest_seen(word)) for word in unseen[:_NAMED_KEYWORDS])
            named = [f"{word!r} (the nearest word seen is {near!r})" if near else repr(word) for word, near in nearest]
            others = f" and {len(unseen) - len(named):,} more" if len(unseen) > len(named) else ""
            logger.warning("No page so far holds the keyword %s%s.", ", ".join(named), others)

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
        bar = _SURE + (_SURE_AT_FIRST - _SURE) * math.exp(-self._learner.memory.offered / _FIRST_PAGES)
        settled = self._choice.reads_text or ((is_given or abs(odds) >= bar) and not self._learner.may_be_flawed(page))
        return Verdict(self.topics[best].name if odds >= 0 else OUTLIER, score, odds >= 0, settled=settled)

    def topic_scores(self, sample: Sample) -> list[float]:
        """The page's score for each topic, before what answers add."""
        page = self._weigher.weigh(sample)
        return [float(it) for it in logistic(self._learner.odds(page)) * [match.penalty for match in page.matches]]

    def best_topic(self, sample: Sample) -> str:
        """The topic that fits best, however badly: the one for a page that the user keeps against the verdict."""
        return self.topics[self._best(sample)].name

    def match(self, text: str, language: str = "en") -> float:
        """How much a short text, such as an anchor, is on topic, from 0 to 1."""
        weight = self.term_weights(language).get
        total = sum([weight(term, 0.0) for term in self.analyzer.terms(text, language)])
        return 1 - math.exp(-total) if total > 0 else 0.0

    def term_weights(self, language: str = "en") -> Mapping[str, float]:
        """1 for a keyword, less for a learned term, -1 for an unwanted one. The same object until the judge learns."""
        if self._term_weights[0] is not self._learner.fits:
            self._term_weights = self._learner.fits, {}
        language, by_language = known_language(language), self._term_weights[1]
        if language not in by_language:
            merged: dict[str, float] = {}
            for topic, query in enumerate(self._weigher.queries(language)):
                own = dict(query.link_weights)
                for term, weight in self._learned_terms(language, topic).items():
                    if term not in query.unwanted:
                        own[term] = max(_LEARNED_TERM_WEIGHT * weight, own.get(term, 0.0))
                merged = merged | {term: max(it, merged.get(term, -1.0)) for term, it in own.items()} if merged else own
            by_language[language] = merged
        return by_language[language]

    def _learned_terms(self, language: str, topic: int) -> Mapping[str, float]:
        fit = self._learner.fits.get(known_language(language))
        return fit.learned_terms[topic] if fit else {}

    def topic_embedding(self) -> NDArray[np.float32] | None:
        """A unit vector for the topics' keywords and best pages; None without `semantic`."""
        if self._description is None:
            return None
        fitted = (each for fit in self._learner.fits.values() if fit for each in fit.topics)
        learned = sum(each.trust * unit(each.good_gist[-len(self._description) :]) for each in fitted)
        return np.asarray(unit(self._description + learned), np.float32)

    @cached_property
    def _description(self) -> NDArray[np.float32] | None:
        texts = [", ".join([*all_keywords(topic), *topic.places]) or topic.name for topic in self.topics]
        return self.embedder.embed(texts).sum(axis=0) if self.embedder else None

    def penalties(self, sample: Sample) -> dict[str, float]:
        """The topic's rules that cut the page's score, in words, each with the share that it leaves."""
        query = self._weigher.queries(sample.language)[self._best(sample)]
        shares = query.penalties(sample, self._weigher.term_weights(sample))
        return {rule: share for rule, share in shares.items() if share < 0.95}

    def explain(self, sample: Sample) -> list[tuple[str, float]]:
        """The terms that weighed most for the page, then those most against it."""
        topic, page = self._best(sample), self._weigher.term_weights(sample)
        query, fit = (
            self._weigher.queries(sample.language)[topic],
            self._learner.fits.get(known_language(sample.language)),
        )
        if self._choice.explain and self.trained:
            shares = dict(self._choice.explain(sample, topic))
        else:
            vector = self._weigher.weigh(sample).vector
            contrast = fit.topics[topic].contrast(vector.columns).tolist() if fit else []
            learned = dict(zip(vector.terms, contrast, strict=False))
            shares = {
                term: it * (learned.get(term, 0.0) + query.dictionary.get(term, 0.0) / 2) for term, it in page.items()
            }
        shares |= {term: -weight for term, weight in page.items() if term in query.unwanted}
        ranked = sorted(shares.items(), key=lambda pair: -abs(pair[1]))
        return [it for it in ranked if it[1] > 0][:_TERMS_FOR] + [it for it in ranked if it[1] < 0][:_TERMS_AGAINST]

    def _best(self, sample: Sample) -> int:
        return self._learner.best(self._weigher.weigh(sample))[0]
