"""Decides, page by page, what a crawl keeps."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._boilerplate import keyword_contexts
from focused.relevance._describing import with_terms_of_pages, with_terms_of_sentence
from focused.relevance._explaining import strongest_terms
from focused.relevance._learning import MAX_SETTLED, Learner
from focused.relevance._query import protected_words
from focused.relevance._sample import OUTLIER, THRESHOLD, Flaw, Sample, Verdict, make_sample
from focused.relevance._topic_vector import TopicVector
from focused.relevance._vectors import WeighedPage
from focused.relevance._weighing import Weigher
from focused.relevance.choice import choose_scorer, read_examples
from focused.text import Analyzer, Embedder
from focused.topics import Topic

_SAMPLE_FORMAT = 2
_SETTLED_MARGIN = 0.45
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
        topics = [with_terms_of_sentence(topic, Analyzer(stemmer, ())) if topic.about else topic for topic in topics]
        shown = list(read_examples(topics, examples)) if examples else []
        choice = self._choice = choose_scorer(topics, scorer, model, stemmer, shown)
        self.topics, self.scorer = tuple(topics or choice.topics), choice.name
        self.trained = choice.scores is not None
        """Whether the scores come from a model or the user's own scorer, and not from keywords."""
        self.analyzer = Analyzer(choice.stemmer, protected_words(self.topics))
        self.embedder = Embedder(semantic) if semantic else None
        made_from = (_SAMPLE_FORMAT, self.analyzer.stemmer, self.analyzer.keywords, semantic, choice.reads_text)
        self.fingerprint = hashlib.sha256(repr(made_from).encode()).hexdigest()[:16]
        """Changes when stored samples must be analysed again."""
        self._described = self.topics
        self._examples = [(self._sample(document), topic, wanted) for document, topic, wanted in shown]
        self._liked: dict[tuple[int, str], Document] = {}
        self._prepare()

    def _prepare(self) -> None:
        liked = [(self._sample(document), topic, True) for (topic, _), document in sorted(self._liked.items())]
        self._weigher = Weigher(self.topics, self.analyzer, self._choice, self._examples, liked)
        self._learner = Learner(len(self.topics), self._weigher.examples, keywords_only=self.scorer == "dictionary")
        self._vector = TopicVector(self._weigher, self._learner, self.embedder)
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
        keywords = {term for query in self._weigher.queries(language) for term in query.keywords or query.weights}
        sample.contexts = keyword_contexts(terms, keywords, f"{sample.host} {sample.listing}")
        return sample

    def _sample(self, document: Document, terms: Iterable[str] | None = None) -> Sample:
        sample, text = make_sample(document, self.analyzer, terms), f"{document.title}\n{document.text}"
        if self._choice.reads_text:
            sample.text = text.strip()
        if self.embedder:
            sample.embedding = self.embedder.embed([text]).astype("<f2").tobytes()
        return sample

    def in_dictionary(self, sample: Sample, least: int = 1) -> bool:
        """Whether the page holds `least` dictionary terms. By default, a page that is on topic always passes."""
        weights = self.term_weights(sample.language)
        found = sum(weights[term] > 0 for term in weights.keys() & sample.counts.keys())
        return found >= least or (least == 1 and self.judge(sample).score >= THRESHOLD)

    def observe(self, sample: Sample, seed: bool = False, answer: bool | None = None, key: int | None = None) -> None:
        """Learns from one crawled page. The first few thousand can be recalled by their `key`."""
        page = self._weigher.weigh(sample)
        if key is not None and len(self._observed) < MAX_SETTLED:
            self._observed[key] = page
        self._learner.observe(page, seed, answer)

    def recall(self, key: int) -> Sample | None:
        """An observed page without its terms: enough to `settle` and `judge`, at a tenth of the cost."""
        page = self._observed.get(key)
        return Sample(Counter(), page.language, weighed=page) if page else None

    def settle(self, pages: Callable[[], Iterable[tuple[Sample, bool, bool | None]]]) -> None:
        """Forgets what was observed and learns afresh from each page's sample, whether it is a seed, and its answer.

        Only the first few thousand are read, so give seeds and answered pages first and the rest shuffled.
        """
        self._learner.start_over((self._weigher.weigh(sample), seed, answer) for sample, seed, answer in pages())

    def judge(self, sample: Sample) -> Verdict:
        page = self._weigher.weigh(sample)
        best, score = self._learner.best(page)
        # A user's own scorer is not second-guessed.
        if score >= THRESHOLD and not self._choice.reads_text and (flaw := self._learner.flaw(page)):
            return Verdict(OUTLIER, 0.0, False, flaw)
        if page.listing and not self._keep_lists:
            return Verdict(OUTLIER, score, False, Flaw.LISTING)
        kept, settled = score >= THRESHOLD, page.given is not None or abs(score - THRESHOLD) >= _SETTLED_MARGIN
        return Verdict(self.topics[best].name if kept else OUTLIER, score, kept, settled=settled)

    def topic_scores(self, sample: Sample) -> list[float]:
        """The page's score for each topic, before what the user's answers add."""
        return [float(score) for score in self._learner.scores(self._weigher.weigh(sample))]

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
        return self._vector.term_weights(language)

    def topic_embedding(self) -> NDArray[np.float32] | None:
        """A unit vector for the topics' keywords and best pages; None without `semantic`."""
        return self._vector.embedding()

    def penalties(self, sample: Sample) -> dict[str, float]:
        """The topic's rules that cut the page's score, in words, each with the share that it leaves."""
        query = self._weigher.queries(sample.language)[self._best(sample)]
        shares = query.penalties(sample, self._weigher.term_weights(sample))
        return {rule: share for rule, share in shares.items() if share < 0.95}

    def explain(self, sample: Sample) -> list[tuple[str, float]]:
        """The terms that weighed most for the page, then those most against it."""
        topic = self._best(sample)
        return strongest_terms(
            self._weigher.term_weights(sample),
            self._weigher.queries(sample.language)[topic],
            self._learner.feedback(sample.language)[topic].contrast,
            self._choice.explain(sample, topic) if self._choice.explain else None,
        )

    def _best(self, sample: Sample) -> int:
        return self._learner.best(self._weigher.weigh(sample))[0]
