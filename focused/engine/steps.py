"""What is done to a page, in order. The middlewares, the pipelines, the closing and `evaluate` all call these."""

from dataclasses import replace

from focused.collection.judging import fate_of
from focused.errors import InputError
from focused.frontier.replicas import ReplicaIndex
from focused.frontier.visit import Analysis, Visit
from focused.items import page_item
from focused.links import score_links
from focused.options import Options
from focused.relevance import OUTLIER, Judge
from focused.store import Fate

_CLEAR_ENOUGH_TO_STREAM = 0.75
_REFINED = ("title", "text", "published", "author", "canonical")


def new_item(visit: Visit) -> dict[str, object]:
    assert visit.document and visit.exchange
    return dict(page_item(visit.url, visit.document, visit.exchange.fetched_at, visit.id))


class Steps:
    """A pipeline's step reads and writes `visit.item`, and gives the page's fate if it drops the page."""

    def __init__(self, judge: Judge, replicas: ReplicaIndex, options: Options) -> None:
        self.judge = judge
        self._replicas = replicas
        self.options = options

    def score_links(self, visit: Visit) -> None:
        if visit.document:
            visit.links = score_links(self.judge, replace(visit.document, links=[it.link for it in visit.links]))

    def clean(self, visit: Visit) -> None:
        document = visit.document_in_item()
        visit.item["terms"] = self.judge.analyzer.terms(f"{document.title}\n{document.text}", document.language)

    def filter(self, visit: Visit) -> Fate | None:
        if visit.item.get("score") is not None or visit.answer is not None:
            return None
        return None if self.judge.in_dictionary(self._analyse(visit).sample) else Fate.NO_TERMS

    def check_replica(self, visit: Visit) -> Fate | None:
        if visit.document and not visit.answer:
            visit.original = self._replicas.check(visit.id, visit.url, self._analyse(visit), visit.document.canonical)
        return Fate.REPLICA if visit.original else None

    def score(self, visit: Visit) -> Fate | None:
        sample = self._analyse(visit).sample
        if previous := visit.lease.previous:
            sample.reviewed = previous.reviewer_says
        elif visit.verdict is None:
            self.judge.observe(sample, seed=visit.lease.address.seed, key=visit.id)
        fate, visit.verdict = fate_of(self.judge, sample, visit.answer, filtered=False)
        visit.item["score"], visit.item["topic"] = visit.verdict.score, visit.verdict.topic
        is_clear = self.options.streams and visit.verdict.score >= _CLEAR_ENOUGH_TO_STREAM
        visit.doubtful |= visit.is_new and not (visit.verdict.settled or is_clear)
        return None if fate == Fate.KEPT else fate

    def main_text(self, visit: Visit) -> None:
        """A field that a user's code changed stays."""
        if read := visit.document:
            visit.document = main = visit.refined(self.options.content)
            for name in _REFINED:
                if name in visit.item and visit.item[name] == getattr(read, name):
                    visit.item[name] = getattr(main, name)

    def decide(self, visit: Visit, fate: Fate, reason: str | None = None) -> None:
        """Note how the item left the pipelines. Without a score, a kept page counts as 1 and another as 0."""
        score, topic, verdict, kept = visit.item.get("score"), visit.item.get("topic"), visit.verdict, fate == Fate.KEPT
        overruled = kept and verdict is not None and not verdict.kept
        if verdict:
            visit.revisable = (score, topic) == (verdict.score, verdict.topic) and not overruled
        else:
            visit.revisable = self.options.built_in_scorer and fate not in (Fate.KEPT, Fate.DROPPED)
        visit.fate, visit.reason, visit.score = fate, reason, float(kept if score is None else score)
        visit.topic = None if topic is None or overruled else str(topic)

    def run_all(self, visit: Visit) -> None:
        """What the default middlewares and pipelines do to a page that has been read, up to the scorer."""
        self.score_links(visit)
        if visit.needs_verdict:
            visit.item = new_item(visit)
            self.clean(visit)
            self.decide(visit, self.filter(visit) or self.check_replica(visit) or self.score(visit) or Fate.KEPT)

    def complete(self, visit: Visit) -> None:
        """Before the commit, make up for the steps that the page skipped.

        A page that was dropped early still shows that a site is a mirror, and what the topic is not.
        """
        judge = self.judge
        if visit.document is None or visit.fate in (None, Fate.INDEX, Fate.REPLICA):
            return
        if visit.analysis is None:
            document = visit.document_in_item()
            visit.analysis = Analysis(document.text, judge.analyse(document), document.title)
        sample = visit.analysis.sample
        if visit.fate == Fate.NOINDEX:
            # Its links may be followed, and their priorities depend on its score.
            verdict = judge.judge(sample)
            visit.score, visit.topic = verdict.score, verdict.topic
        if visit.fate in (Fate.NOINDEX, Fate.OTHER_LANGUAGE, Fate.ERROR, Fate.ERROR_PAGE, Fate.WALL):
            # Its terms serve if it is judged later, as when a person says that it is a page after all.
            return
        if visit.fate == Fate.NO_TERMS and (original := self._replicas.check(visit.id, visit.url, visit.analysis)):
            visit.fate, visit.original = Fate.REPLICA, original
            return
        if not self.options.archive and visit.exchange and (visit.fate != Fate.KEPT or visit.before_pipelines):
            main = visit.refined(self.options.content)
            text = {} if main.text == visit.analysis.text else {"text": main.text}
            visit.refinements = {"author": main.author, "published": main.published, "outline": main.outline, **text}
        if visit.is_new and visit.verdict is None:
            given = None if visit.revisable else visit.score
            judge.observe(replace(sample, given_score=given), seed=visit.lease.address.seed, key=visit.id)
        if visit.answer is False:
            visit.fate, visit.score, visit.topic = Fate.REJECTED, 0.0, OUTLIER
        elif visit.topic is None:
            visit.topic = judge.best_topic(sample) if visit.fate == Fate.KEPT else OUTLIER

    def _analyse(self, visit: Visit) -> Analysis:
        """The item's terms, counted. They are counted again only if a pipeline has changed the item."""
        terms = visit.item.get("terms")
        if terms is None or isinstance(terms, str):
            raise InputError(
                'An item has no list of `terms`. CleanupPipeline writes item["terms"], and the dictionary filter, '
                "the replica pipeline and the scorers read it, so a pipeline between them must leave it in the item."
            )
        if visit.analysis is None or terms != visit.analysed_terms or visit.item.get("text") != visit.analysis.text:
            document = visit.document_in_item()
            visit.analysis = Analysis(document.text, self.judge.analyse(document, terms), document.title)
            visit.analysed_terms = list(terms)
        return visit.analysis
