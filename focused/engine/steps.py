"""What is done to a page, in order. The middlewares, the pipelines, the closing and `evaluate` all call these."""

import re
from dataclasses import replace

from focused import documents
from focused.archive import Exchange, timestamp
from focused.collection.judging import fate_of, take_example
from focused.collection.manifest import awaited_answers
from focused.documents import Document, Link, Unreadable, parse_or_reason
from focused.engine.resuming import sites_without_headers
from focused.errors import InputError
from focused.frontier.languages import is_wanted
from focused.frontier.page_rows import body_digest
from focused.frontier.replicas import ReplicaIndex
from focused.frontier.robots import header_directives, product_token
from focused.frontier.visit import Analysis, Visit
from focused.frontier.walls import Walls
from focused.items import page_item
from focused.links import ScoredLink, score_links
from focused.options import Options
from focused.relevance import OUTLIER, Judge
from focused.store import Fate, Kind, Page, Store, address_id

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_INDEX_KINDS = (Kind.FEED, Kind.SITEMAP)
_CLEAR_ENOUGH_TO_STREAM = 0.75
_REFINED = ("title", "text", "published", "author", "canonical")


def new_item(visit: Visit) -> dict[str, object]:
    assert visit.document and visit.exchange
    return dict(page_item(visit.url, visit.document, visit.exchange.fetched_at, visit.id))


class Steps:
    """A pipeline's step reads and writes `visit.item`, and gives the page's fate if it drops the page."""

    def __init__(self, store: Store, judge: Judge, replicas: ReplicaIndex, options: Options) -> None:
        self._store = store
        self.judge = judge
        self._replicas = replicas
        self.options = options
        self._awaited_answers = awaited_answers(store)
        self._token = product_token(options.user_agent)
        self._walls = Walls(store, options.own_links, sites_without_headers(store, options))

    def read(self, visit: Visit, parsed: Document | Unreadable | None = None) -> Visit:
        """Read an answer if it is a page, and see whether it is a wall. An archive's answers are never walls.

        `parsed` is the result of `parse_or_reason`, if another process has worked it out.
        """
        if visit.is_page:
            self._read_page(visit, parsed)
        if visit.document and visit.needs_verdict:
            self._replicas.foresee(visit.id, visit.document.text)
        return visit if self.options.replay or visit.lease.capture_url else self._walls.screen(visit)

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

    def _read_page(self, visit: Visit, parsed: Document | Unreadable | None) -> None:
        """Parse it, apply its robots directives, and compare it with its stored version."""
        url, lease, previous, exchange = visit.url, visit.lease, visit.lease.previous, visit.exchange
        assert exchange is not None
        options, content_type = self.options, exchange.header("Content-Type")
        visit.awaited_answer = self._awaited_answers.get(visit.id)
        if previous and previous.body_digest == body_digest(visit) and not visit.rendered:
            visit.unchanged = True
            return
        document = parsed or parse_or_reason(url, exchange.body, content_type)
        if isinstance(document, Unreadable):
            is_index = document.kind in _INDEX_KINDS or lease.address.kind in _INDEX_KINDS
            visit.fate, visit.reason = Fate.INDEX if is_index else Fate.UNREADABLE, str(document)
            return
        document.listing |= options.site_search and lease.is_a_search
        if document.url != url:
            # A page saved from the Wayback Machine keeps the address that it was fetched from as its `url`.
            document.canonical = document.canonical or document.url
        if options.fields and document.kind == "html":
            document.fields = documents.selected_fields(exchange.body, content_type, options.fields)
        document.links += document.routes if visit.rendered else ()
        document.captured_at = timestamp(visit.memento.captured_at) if visit.memento else None
        other_language = not (is_wanted(document.language, options.languages) or visit.answer)
        if options.languages:
            document.languages_of_links |= documents.header_hreflangs(url, exchange.headers)
        if other_language:
            # To its reader, a translation is the same page, as the target of a refresh is.
            wanted = (it for it, code in document.languages_of_links.items() if is_wanted(code, options.languages))
            document.links += [Link(it, document.title, kind="refresh") for it in wanted]
        visit.document, visit.nofollow = document, self._apply_directives(url, exchange, document)
        visit.links = list(map(ScoredLink, document.links))
        if document.kind in _INDEX_KINDS:
            fate: Fate | None = Fate.INDEX
        elif document.error_page and not visit.answer:
            visit.fate = Fate.ERROR_PAGE
            return
        else:
            fate = Fate.NOINDEX if document.noindex else Fate.OTHER_LANGUAGE if other_language else None
        if lease.address.seed and fate is not Fate.INDEX:
            take_example(self._store, self.judge, lease.address.id, document)
        visit.unchanged = previous is not None and self._is_unchanged(previous, document, visit)
        visit.fate = None if visit.unchanged else fate
        # The page that it names as canonical, or the post that it shows whole, may yet come and take its place.
        may_be_a_copy = address_id(document.canonical or url) != address_id(url) or documents.is_list_address(url)
        visit.doubtful = not previous and may_be_a_copy

    def _apply_directives(self, url: str, exchange: Exchange, document: Document) -> set[str]:
        """Apply the headers' and the page's own rules to the document. Gives the addresses of the links removed."""
        headers = (value for name, value in exchange.headers if name.lower() == "x-robots-tag")
        directives = header_directives(headers, self._token)
        refresh = _REFRESH.match(exchange.header("Refresh") or "")
        if refresh and (target := documents.normalise(refresh[1], url)):
            document.links.append(Link(target, kind="refresh"))
        document.apply_robots_tags(self._token)
        document.noindex = (document.noindex or "noindex" in directives) and "noindex" not in self.options.ignore
        if "nofollow" in self.options.ignore:
            return set()
        links, everywhere = document.links, document.nofollow or "nofollow" in directives
        document.links = [] if everywhere else [link for link in links if not link.nofollow]
        if len(document.links) == len(links):
            return set()
        return {link.url for link in links} - {link.url for link in document.links}

    def _is_unchanged(self, old: Page, document: Document, visit: Visit) -> bool:
        """Whether the title and the main text are the same, but for spacing."""
        content = self._store.contents.get(old.id)
        assert content is not None
        if old.fate in (Fate.GONE, Fate.WALL) or document.noindex != (old.fate == Fate.NOINDEX):
            return False
        same_text = content.text.split() == document.text.split()
        if old.fate != Fate.KEPT or (same_text and old.title == document.title):
            return same_text and old.title == document.title
        # The text may differ outside the content that the user chose.
        main = visit.refined(self.options.content)
        same_text = same_text or content.whole_text.split() == main.text.split()
        return same_text and old.title in (main.title, document.title)
