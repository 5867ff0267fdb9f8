"""Decides, page by page, what a crawl keeps."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from focused.documents import Document
from focused.relevance._sample import OUTLIER, THRESHOLD, Sample, Verdict
from focused.text import Analyzer
from focused.topics import Topic


class Judge:
    def __init__(
        self,
        topics: Sequence[Topic],
        scorer: str | None = None,
        model: Path | None = None,
        stemmer: str = "snowball",
        examples: Callable[[Path], Iterable[Document]] | None = None,
        semantic: str | None = None,
    ) -> None:
        self.topics = tuple(topics)
        self._keywords = [
            [*topic.keywords, *(word for words in topic.keywords_by_language.values() for word in words)]
            for topic in topics
        ]
        self.analyzer = Analyzer(stemmer, [word for words in self._keywords for word in words])
        self.trained = False
        self.embedder = None
        self.fingerprint = hashlib.sha256(repr((stemmer, self._keywords)).encode()).hexdigest()[:16]
        self._seeds: Counter[str] = Counter()

    def analyse(self, document: Document) -> Sample:
        counts = self.analyzer.counts(f"{document.title}\n{document.text}", document.language)
        return Sample(counts, document.language, published=document.published)

    def in_dictionary(self, sample: Sample) -> bool:
        return not self.term_weights(sample.language).keys().isdisjoint(sample.counts)

    def observe(self, sample: Sample, seed: bool = False, answer: bool | None = None) -> None:
        if (seed or answer) and len(self._seeds) < 500:
            self._seeds.update(dict(sample.counts.most_common(10)))

    def settle(self, pages: Callable[[], Iterable[tuple[Sample, bool, bool | None]]]) -> None:
        self._seeds.clear()
        for page in islice(pages(), 100):
            self.observe(*page)

    def judge(self, sample: Sample) -> Verdict:
        norm = math.hypot(*sample.counts.values()) or 1.0
        cosines = [
            sum(sample.counts[self.analyzer.keyword_term(word, sample.language)] for word in words)
            / norm
            / math.sqrt(len(words) or 1)
            for words in self._keywords
        ]
        best = max(cosines)
        score = best / (best + 0.1)
        return Verdict(
            self.topics[cosines.index(best)].name if score >= THRESHOLD else OUTLIER, score, score >= THRESHOLD
        )

    def match(self, text: str, language: str = "en") -> float:
        weights = self.term_weights(language)
        return 1 - math.exp(-sum(weights.get(term, 0.0) for term in self.analyzer.terms(text, language)))

    def term_weights(self, language: str = "en") -> Mapping[str, float]:
        weights = dict.fromkeys(self._seeds, 0.2)
        weights.update((self.analyzer.keyword_term(word, language), 1.0) for words in self._keywords for word in words)
        return weights

    def explain(self, sample: Sample) -> list[tuple[str, float]]:
        weights = self.term_weights(sample.language)
        found = [(term, weight * sample.counts[term]) for term, weight in weights.items() if term in sample.counts]
        return sorted(found, key=lambda pair: -pair[1])[:10]
