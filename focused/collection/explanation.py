"""Why an address was fetched, kept or dropped, in words. It only reads, so the crawl may be running."""

from collections.abc import Iterator
from functools import cached_property

from focused.archive import without_query_secrets
from focused.collection import judging
from focused.collection.overview import EXPLAINED
from focused.collection.summary import counted, share_spent
from focused.collection.terms import weigh_terms
from focused.documents import is_media, normalise
from focused.errors import InputError
from focused.escaping import printable
from focused.frontier.learning import Learning
from focused.frontier.ranking import candidate
from focused.frontier.scope import Scope, site_of
from focused.links import Evidence, load_strategy
from focused.relevance import Judge
from focused.store import Address, Fate, Kind, Note, Page, Rest, State, Store, address_id

_STEPS_SHOWN = 12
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


def explain(store: Store, given: str) -> str:
    """About an address as a user typed it, and about where it redirects."""
    text = given.strip()
    urls = list(filter(None, map(normalise, [text] if "://" in text else [f"https://{text}", f"http://{text}"])))
    if not urls:
        text = without_query_secrets(text)
        raise InputError(f"{text!r} is not an http or https address. Give one such as https://example.org/page.")
    hidden = list(map(without_query_secrets, urls))  # as a seed is known
    url = next((url for url in hidden + urls if store.addresses.get(address_id(url))), hidden[0])
    return printable("\n".join(_Explanation(store).of(url)))


def explaining_judge(store: Store) -> Judge:
    """A judge that is fitted well enough to weigh terms, in a time that doesn't grow with the crawl."""
    judge = judging.stored_judge(store)
    judging.settle(store, judge, _PAGES_TO_FIT)
    return judge


def path_to(store: Store, address: Address) -> list[tuple[Address, str]]:
    """The addresses from a seed to this one, each with the text of the link to it."""
    steps = {address.id: address}
    while not address.seed and address.parent is not None and address.parent not in steps:
        if (parent := store.addresses.get(address.parent)) is None:
            break
        steps[parent.id] = address = parent
    return [
        (step, "" if step.seed else next(iter(Evidence.from_bytes(step.evidence).anchors), ""))
        for step in reversed(steps.values())
    ]


class _Explanation:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._options = judging.stored_options(store)

    @cached_property
    def _judge(self) -> Judge:
        return explaining_judge(self._store)

    def of(self, url: str) -> Iterator[str]:
        yield url
        address = self._store.addresses.get(address_id(url))
        if address is None:
            yield from self._never_seen(url)
            return
        told = {address.id}
        while address.redirects_to:
            yield f"It redirects to {address.target}"
            target = self._store.addresses.get(address_id(address.redirects_to))
            if target is None or target.id in told:
                break
            address = target
            told.add(address.id)
        page = self._store.pages.get(address.id)
        yield from self._verdict(page) if page else self._unfetched(address)
        yield from self._path(address)
        yield from self._evidence(address)
        if page:
            yield from self._terms(page)

    def _verdict(self, page: Page) -> Iterator[str]:
        fate = Fate.WORDING[page.fate] + (f" ({page.reason})" if page.reason else "")
        if page.fate == Fate.KEPT:
            fate += f" for the topic {page.topic!r}"
        if page.fate in Fate.JUDGED:
            fate += f", with a score of {page.score:.2f}" if page.answer is None else ", by your own answer"
            fate += "" if page.revisable or page.answer is not None else " from your pipeline"
        yield f"Fetched at {page.fetched_at}: {fate}."
        if page.fate in EXPLAINED:
            yield EXPLAINED[page.fate]
        if page.reviewer_answer:
            yield f"The reviewer, a language model, answered: {page.reviewer_answer}."
        if page.replica_of is not None and (original := self._store.pages.get(page.replica_of)):
            yield f"The first copy is {original.url}"
        if page.title:
            yield f"Title: {page.title}"

    def _unfetched(self, address: Address) -> Iterator[str]:
        fate = self._store.fate_of(address)
        if address.state == State.SHELVED:
            yield f"Not fetched: {fate}. {_REMEDIES.get(fate, '')}".rstrip()
        elif address.state == State.LEASED:
            yield "It is being fetched, or was when the crawl was cut short."
        elif address.state == State.POSTPONED:
            yield f"The request failed: {fate}. The next run tries again."
        elif address.state == State.DONE:
            yield f"Requested, but it gave no page: {address.note}." if address.note else "Fetched, though not a page."
        elif self._store.obstacle(address):
            yield f"Not fetched yet. Its site has trouble: {fate}."
        elif address.state == State.HELD:
            yield "Not fetched yet: it waits for its site's robots.txt."
        elif (host := self._store.hosts.get(address.host)) and host.rest == Rest.SHARE_SPENT:
            yield f"Not fetched yet: {share_spent(host)}"
        else:
            best = max([address.priority, *(host.best or 0.0 for host in self._store.hosts.best(1))])
            yield f"Not fetched yet: it waits at priority {address.priority:.3g}, and the best has {best:.3g}."
            if ending := self._store.fact("ending"):
                yield f"The crawl ended before its turn: {ending}."

    def _path(self, address: Address) -> Iterator[str]:
        lines = [self._step(*step) for step in path_to(self._store, address)]
        if len(lines) > _STEPS_SHOWN:
            half = _STEPS_SHOWN // 2
            lines[half:-half] = [f"  ... {counted(len(lines) - _STEPS_SHOWN, 'more step')}"]
        yield from ("", "How it was reached:", *lines)

    def _step(self, address: Address, anchor: str) -> str:
        if address.seed:
            how = "seed"
        elif address.parent is None:
            how = "requested by the spider"
        elif address.kind != Kind.PAGE:
            how = address.kind
        else:
            how = f'link "{anchor}"' if anchor else "link without text"
        page = self._store.pages.get(address.id)
        verdict = ""
        if page:
            verdict = f" ({Fate.WORDING[page.fate]}{f', {page.score:.2f}' if page.fate in Fate.JUDGED else ''})"
        return f"  {how}: {address.url}{verdict}"

    def _evidence(self, address: Address) -> Iterator[str]:
        waiting = candidate(address)
        if address.seed or address.kind != Kind.PAGE or not waiting.evidence.parents:
            return
        anchors = " and ".join(f'"{anchor}"' for anchor in waiting.evidence.anchors if anchor)
        priority = "" if address.state == State.SHELVED else f" Its priority: {address.priority:.3g}."
        yield ""
        yield f"Linked from {counted(waiting.evidence.parents, 'page')}{anchors and f', as {anchors}'}.{priority}"
        try:
            strategy = load_strategy(self._options.strategy, self._judge)
        except InputError as error:
            yield f"The evidence can't be weighed here. {error}"
            return
        Learning(self._store, "explain", strategy).restore()
        effects = [(name, effect) for name, effect in strategy.explain(waiting) if abs(effect) >= _LEAST_EFFECT]
        if effects:
            yield "The evidence, as the strategy weighs it now:"
            yield from (f"  {effect:+6.2f}  {name}" for name, effect in effects[:_EVIDENCE_SHOWN])

    def _terms(self, page: Page) -> Iterator[str]:
        try:
            if (content := self._store.contents.get(page.id)) and (terms := weigh_terms(self._judge, page, content)):
                pro, contra = (", ".join(words) or "none" for words in (terms["pro"], terms["contra"]))
                yield from ("", f"Terms for it: {pro}", f"Terms against it: {contra}", *terms["rules"])
        except InputError as error:
            yield from ("", f"The terms can't be weighed here. {error}")

    def _never_seen(self, url: str) -> Iterator[str]:
        yield "The crawl never met this address. The likely reasons:"
        for other in _other_spellings(url):
            if known := self._store.addresses.get(address_id(other)):
                yield f"  It knows the address as {known.url} ({self._store.fate_of(known)})."
        if is_media(url):
            yield "  Links to images, archives and the like are not followed."
            return
        site = site_of(url)
        host = self._store.hosts.get(site)
        if host is None:
            yield f"  No fetched page links to any address on {site}."
        else:
            yield f"  No fetched page links to it. The crawl has {counted(host.pages, 'page')} of {site}."
        if waiting := self._store.addresses.count_waiting():
            yield f"  A page that links to it may be among those that still wait ({waiting:,})."
        yield "  The links to it may be marked nofollow, or made by scripts."
        scope = Scope(self._options)
        scope.read_lists(self._store)
        if refusal := scope.refusal(Address(address_id(url), url, site)):
            yield f"  A link to it would not be followed: {refusal}. {_REMEDIES.get(refusal, '')}".rstrip()
        yield "`focused add` makes it a seed."


def _other_spellings(url: str) -> Iterator[str]:
    """With the other scheme, with or without www, and with or without a closing slash."""
    _, _, site, path = url.split("/", 3)
    bare_site, bare_path = site.removeprefix("www."), path.rstrip("/")
    for scheme in ("https", "http"):
        for other_site in (bare_site, f"www.{bare_site}"):
            for other_path in (bare_path, f"{bare_path}/") if bare_path and "?" not in path else (path,):
                yield f"{scheme}://{other_site}/{other_path}"
