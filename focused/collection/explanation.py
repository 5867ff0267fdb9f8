"""Why an address was fetched, kept or dropped, and which terms counted. It only reads, so the crawl may be running."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import TypedDict

from focused.archive import without_query_secrets
from focused.collection import judging
from focused.collection.addresses import fate_in_words, redirect_chains
from focused.collection.overview import EXPLAINED
from focused.collection.records import read_contents
from focused.collection.summary import counted, share_spent
from focused.documents import is_media, normalise
from focused.errors import InputError
from focused.escaping import printable
from focused.frontier.learning import Learning
from focused.frontier.ranking import candidate
from focused.frontier.scope import Scope, site_of
from focused.links import Evidence, load_strategy
from focused.relevance import Judge, Sample
from focused.store import Address, Content, Fate, Kind, Note, Page, Rest, State, Store, address_id
from focused.text import Analyzer

_STEPS_AT_EACH_END = 6
_EVIDENCE_SHOWN, _LEAST_EFFECT = 10, 0.05
_REMEDIES: dict[str, str] = {
    Note.TUNNEL_ENDED: "A link from nearer the topic revives it, and so does a higher FOCUSED_TUNNEL.",
    Note.DECLINED: "A better link to it revives it, and so does another FOCUSED_STRATEGY.",
    Note.FORBIDDEN: "The site asks crawlers to leave it alone.",
    Note.BLOCKED: "`focused add` can lift the block.",
    Note.DOMAIN_DENIED: "See FOCUSED_DENY_DOMAINS.",
    Note.DOMAIN_NOT_ALLOWED: "See FOCUSED_ALLOW_DOMAINS.",
    Note.PATTERN_DENIED: "See FOCUSED_DENY_PATTERNS.",
    Note.PATTERN_NOT_ALLOWED: "See FOCUSED_ALLOW_PATTERNS.",
    Note.TOO_DEEP: "See DEPTH_LIMIT.",
}
_PAGES_TO_FIT = 200
"""With the seeds and the answered pages first, these give much the same terms as all pages would."""
_MOST_COUNTED, _MOST_KEYWORDS = 10_000, 8
_MOST_WEIGHED, _MOST_BYTES_WEIGHED = 500, 300_000
"""Pages, and their packed text. Weighing a page takes as long as reading it did."""


def explain(store: Store, given: str) -> str:
    """About an address as a user typed it, and about where it redirects."""
    text = given.strip()
    urls = list(filter(None, map(normalise, [text] if "://" in text else [f"https://{text}", f"http://{text}"])))
    if not urls:
        text = without_query_secrets(text)
        raise InputError(f"{text!r} is not an http or https address. Give one such as https://example.org/page.")
    urls = [*map(without_query_secrets, urls), *urls]  # A seed is known without its keys.
    for url in urls:
        if address := store.addresses.get(address_id(url)):
            return printable("\n".join([url, *_known(store, address)]))
    return printable("\n".join([urls[0], *_never_seen(store, urls[0])]))


def explaining_judge(store: Store) -> Judge:
    """A judge that is fitted well enough to weigh terms, in a time that doesn't grow with the crawl."""
    judge = judging.stored_judge(store)
    judging.settle(store, judge, _PAGES_TO_FIT)
    return judge


def path_to(store: Store, address: Address) -> list[tuple[Address, str]]:
    """The addresses from a seed to this one, each with the text of the link to it."""
    steps = {address.id: address}
    while not address.seed and (parent := store.addresses.get(address.parent)) and parent.id not in steps:
        steps[parent.id] = address = parent
    return [
        (step, "" if step.seed else next(iter(Evidence.from_bytes(step.evidence).anchors), ""))
        for step in reversed(steps.values())
    ]


def _known(store: Store, first: Address) -> Iterator[str]:
    [chain] = redirect_chains(store, [first])
    address = chain[-1]
    judge = cache(partial(explaining_judge, store))  # Fitting it is slow, and not every address needs it.
    yield from (f"It redirects to {step.target}" for step in chain if step.redirects_to)
    page, content = store.page_with_content(address.id)
    yield from _verdict(store, page) if page else [_lack_of_a_page(store, address)]
    steps = [_step(store, *step) for step in path_to(store, address)]
    if (hidden := len(steps) - 2 * _STEPS_AT_EACH_END) > 0:
        steps[_STEPS_AT_EACH_END:-_STEPS_AT_EACH_END] = [f"  ... {counted(hidden, 'more step')}"]
    yield from ("", "How it was reached:", *steps, *_evidence(store, address, judge))
    try:
        if page and content and (terms := weigh_terms(judge(), page, content)):
            pro, contra = (", ".join(words) or "none" for words in (terms["pro"], terms["contra"]))
            yield from ("", f"Terms for it: {pro}", f"Terms against it: {contra}", *terms["rules"])
    except InputError as error:
        yield from ("", f"The terms can't be weighed here. {error}")


def _verdict(store: Store, page: Page) -> Iterator[str]:
    fate = fate_in_words(page) + (f" for the topic {page.topic!r}" if page.fate == Fate.KEPT else "")
    if page.fate in Fate.JUDGED:
        score = f", with a score of {page.score:.2f}" + ("" if page.revisable else " from your pipeline")
        fate += score if page.answer is None else ", by your own answer"
    yield f"Fetched at {page.fetched_at}: {fate}."
    if page.fate in EXPLAINED:
        yield EXPLAINED[page.fate]
    if page.reviewer_answer:
        yield f"The reviewer, a language model, answered: {page.reviewer_answer}."
    if original := store.pages.get(page.replica_of):
        yield f"The first copy is {original.url}"
    if page.title:
        yield f"Title: {page.title}"


def _lack_of_a_page(store: Store, address: Address) -> str:
    fate = store.fate_of(address)
    if address.state == State.SHELVED:
        return f"Not fetched: {fate}. {_REMEDIES.get(fate, '')}".rstrip()
    if address.state == State.LEASED:
        return "It is being fetched, or was when the crawl was cut short."
    if address.state == State.POSTPONED:
        return f"The request failed: {fate}. The next run tries again."
    if address.state == State.DONE:
        return f"Requested, but it gave no page: {address.note}." if address.note else "Fetched, though not a page."
    if store.obstacle(address):
        return f"Not fetched yet. Its site has trouble: {fate}."
    if address.state == State.HELD:
        return "Not fetched yet: it waits for its site's robots.txt."
    if (host := store.hosts.get(address.host)) and host.rest == Rest.SHARE_SPENT:
        return f"Not fetched yet: {share_spent(host)}"
    best = max([address.priority, *(host.best or 0.0 for host in store.hosts.best(1))])
    ended = f"\nThe crawl ended before its turn: {ending}." if (ending := store.fact("ending")) else ""
    return f"Not fetched yet: it waits at priority {address.priority:.3g}, and the best has {best:.3g}.{ended}"


def _step(store: Store, address: Address, anchor: str) -> str:
    link = address.kind if address.kind != Kind.PAGE else f'link "{anchor}"' if anchor else "link without text"
    how = "seed" if address.seed else "requested by the spider" if address.parent is None else link
    page = store.pages.get(address.id)
    score = f", {page.score:.2f}" if page and page.fate in Fate.JUDGED else ""
    verdict = f" ({Fate.WORDING[page.fate]}{score})" if page else ""
    return f"  {how}: {address.url}{verdict}"


def _evidence(store: Store, address: Address, judge: Callable[[], Judge]) -> Iterator[str]:
    waiting = candidate(address)
    if address.seed or address.kind != Kind.PAGE or not waiting.evidence.parents:
        return
    anchors = " and ".join(f'"{anchor}"' for anchor in waiting.evidence.anchors if anchor)
    priority = "" if address.state == State.SHELVED else f" Its priority: {address.priority:.3g}."
    yield f"\nLinked from {counted(waiting.evidence.parents, 'page')}{anchors and f', as {anchors}'}.{priority}"
    try:
        strategy = load_strategy(judging.stored_options(store).strategy, judge())
    except InputError as error:
        yield f"The evidence can't be weighed here. {error}"
        return
    Learning(store, "explain", strategy).restore()
    if effects := [f"  {it:+6.2f}  {name}" for name, it in strategy.explain(waiting) if abs(it) >= _LEAST_EFFECT]:
        yield from ("The evidence, as the strategy weighs it now:", *effects[:_EVIDENCE_SHOWN])


def _never_seen(store: Store, url: str) -> Iterator[str]:
    yield "The crawl never met this address. The likely reasons:"
    _, _, name, path = url.split("/", 3)
    paths = [path] if "?" in path else [path.rstrip("/"), f"{path.rstrip('/')}/"]
    spellings = map("".join, product(("https://", "http://"), ("", "www."), [f"{name.removeprefix('www.')}/"], paths))
    for known in store.addresses.get_many(map(address_id, spellings)).values():
        yield f"  It knows the address as {known.url} ({store.fate_of(known)})."
    if is_media(url):
        yield "  Links to images, archives and the like are not followed."
        return
    if host := store.hosts.get(site := site_of(url)):
        yield f"  No fetched page links to it. The crawl has {counted(host.pages, 'page')} of {site}."
    else:
        yield f"  No fetched page links to any address on {site}."
    if waiting := store.addresses.count_waiting():
        yield f"  A page that links to it may be among those that still wait ({waiting:,})."
    yield "  The links to it may be marked nofollow, or made by scripts."
    scope = Scope(judging.stored_options(store))
    scope.read_lists(store)
    if refusal := scope.refusal(Address(address_id(url), url, site)):
        yield f"  A link to it would not be followed: {refusal}. {_REMEDIES.get(refusal, '')}".rstrip()
    yield "`focused add` makes it a seed."


class WeighedTerms(TypedDict):
    pro: list[str]
    contra: list[str]
    rules: list[str]


def terms_near_the_threshold(
    store: Store, judge: Judge | None
) -> tuple[dict[int, str], dict[int, WeighedTerms | None]]:
    """By page id, the keywords that it holds, as in "violin ×3, cello ×1", and for fewer pages the weighed terms."""
    lists = [words for it in judging.stored_topics(store) for words in (it.keywords, *it.keywords_by_language.values())]
    keywords = list(dict.fromkeys(word for words in lists for word in words))
    analyzer = judge.analyzer if judge else Analyzer(store.fact("options", {}).get("stemmer", "snowball"), keywords)

    @cache
    def by_term(language: str) -> dict[bytes, str]:
        return {analyzer.keyword_term(keyword, language).encode(): keyword for keyword in keywords}

    held_keywords: dict[int, str] = {}
    weighed: dict[int, WeighedTerms | None] = {}
    pages, room = store.pages.least_sure(_MOST_COUNTED), _MOST_BYTES_WEIGHED
    # The dropped pages go first, in case the room runs out.
    pages[:_MOST_WEIGHED] = sorted(pages[:_MOST_WEIGHED], key=lambda page: page.fate == Fate.KEPT)
    for page, content in zip(pages, read_contents(store, (page.id for page in pages)), strict=True):
        if content.sample:
            terms = by_term(page.language)
            held = sorted((-count, terms[term]) for term, count in Sample.counts_in(content.sample, terms).items())
            held_keywords[page.id] = ", ".join(f"{keyword} ×{-count}" for count, keyword in held[:_MOST_KEYWORDS])
        if judge and len(weighed) < _MOST_WEIGHED and room > 0:
            room -= len(content.packed_text)
            weighed[page.id] = weigh_terms(judge, page, content)
    return held_keywords, weighed


def weigh_terms(judge: Judge, page: Page, content: Content) -> WeighedTerms | None:
    """None for a page that the judge has no say in."""
    if page.fate not in Fate.JUDGED or not page.revisable or not content.sample:
        return None
    sample = Sample.from_bytes(content.sample)
    terms, text = judge.explain(sample), f"{page.title}\n{content.text}"
    stems = {stem for term, _ in terms for stem in term.split()}
    # To save time, look only at words that start like a stem. Folding may have changed a start: then look at all.
    starts = {stem[:2] for stem in stems}
    words = judge.analyzer.spellings(" ".join(it for it in text.lower().split() if it[:2] in starts), page.language)
    words = words if stems <= words.keys() else judge.analyzer.spellings(text, page.language)
    weights = [(" ".join(words.get(stem, stem) for stem in term.split()), weight) for term, weight in terms]
    pro, contra = ([word for word, weight in weights if sign * weight > 0] for sign in (1, -1))
    rules = [f"Its score is cut to {share:.0%}: {rule}." for rule, share in judge.penalties(sample).items()]
    return WeighedTerms(pro=pro, contra=contra, rules=rules)
