"""How a crawl stands, in words."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from focused.collection.addresses import count_reasons
from focused.collection.forecast import Forecast, forecast
from focused.frontier.lease import FinishReason
from focused.store import Fate, Host, Note, Rest, Store

ENDINGS: dict[str, str] = {
    FinishReason.FINISHED: "no address is left that can be fetched now",
    FinishReason.BUDGET_SPENT: "the budget is spent",
    FinishReason.TIME_LIMIT: "the time limit is reached; the same command resumes",
    FinishReason.HARVEST_DRIED_UP: "the harvest has dried up",
    FinishReason.HOSTS_UNAVAILABLE: "the hosts that are left don't answer, or the network is down; "
    "the same command resumes",
    FinishReason.NO_SEED_FETCHED: "no seed could be fetched",
    FinishReason.NO_TERMS: "the pages given as `like` gave no words to judge by. Give others, or keywords",
    FinishReason.STOPPED: "it was stopped from the console; the same command resumes",
    FinishReason.SHUTDOWN: "it was stopped; the same command resumes",
}
_EXAMPLES = 3
_NOUNS = (Fate.REPLICA, Fate.ERROR_PAGE, Fate.LISTING)
_FIXES: dict[str, str] = {Note.PRIVATE: " Set FOCUSED_ALLOW_NETWORKS if the network is yours.", Note.FORBIDDEN: ""}
_CHECK = "Check the addresses, the network and any proxy."


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def seed_failure(store: Store) -> str:
    """The message for a crawl in which no seed could be fetched."""
    seeds = list(islice((seed for seed in store.addresses.seeds() if not seed.redirects_to), _EXAMPLES + 1))
    fates = "; ".join(f"{seed.url}: {store.fate_of(seed)}" for seed in seeds[:_EXAMPLES]) or "they only redirect"
    more = "; and more" if len(seeds) > _EXAMPLES else ""
    advice = "A wall stands before them. The same command tries again." if store.replies.count_walls() else _CHECK
    return f"No seed could be fetched ({fates}{more}). {advice}"


def share_spent(host: Host) -> str:
    return f"{host.domain} has had its share of the budget, and waits while other domains give pages on the topic."


def describe(store: Store) -> list[str]:
    counters, fates = store.counters(), store.pages.count_by_fate()
    waiting, (failed, skipped) = store.addresses.count_waiting(), count_reasons(store)
    indexes, kept = fates.pop(Fate.INDEX, 0), fates.pop(Fate.KEPT, 0)
    fetched = kept + sum(fates.values())
    extras = [(indexes, "feed or sitemap", "feeds and sitemaps"), (counters.assets, "asset", "assets")]
    lines = [
        f"Fetched {counted(fetched, 'page')} from {counted(store.hosts.count_visited(), 'site')}"
        + "".join(f", and {count:,} {one if count == 1 else many}" for count, one, many in extras if count)
        + f". Waiting: {counted(waiting, 'address')}.",
        f"Kept {counted(kept, 'page')}" + (f" ({kept / fetched:.0%})." if fetched else "."),
    ]
    lines += _describe_sites(store)
    if fates:
        dropped = (
            counted(n, Fate.WORDING[it]) if it in _NOUNS else f"{n:,} {Fate.WORDING[it]}" for it, n in fates.items()
        )
        lines.append(f"Dropped: {', '.join(dropped)}.")
    if counters.reviewer_questions:
        asked, tokens = counted(counters.reviewer_questions, "question"), counted(counters.reviewer_tokens, "token")
        lines.append(f"The reviewer was asked {asked}, for {tokens}.")
    for heading, counts in (("Failed", failed), ("Not fetched", skipped)):
        if counts:
            lines.append(f"{heading}: {'; '.join(f'{note} ({count:,})' for note, count in counts[:5])}.")
    if resting := store.hosts.resting(Rest.FAILING, 0.0, _EXAMPLES) + store.hosts.resting(Rest.AWAY, 0.0, _EXAMPLES):
        examples = "; ".join(f"{host.name} ({host.error or 'long Crawl-delay'})" for host in resting)
        lines.append(f"Left for the next run, among other hosts: {examples}.")
    if walls := store.replies.count_walls()[:_EXAMPLES]:
        named = "; ".join(f"{wall}, as on {host} ({counted(count, 'address')})" for wall, host, count in walls)
        lines.append(f"Not reached, because of a wall: {named}. The same command tries them again.")
    for robots in store.addresses.unread_robots(_EXAMPLES):
        lines.append(f"Left out {robots.target}, whose robots.txt could not be fetched: {robots.note}.")
    if spent := store.hosts.resting(Rest.SHARE_SPENT, 0.0, 1):
        lines.append(share_spent(spent[0]))
    for page in store.pages.broken_indexes(_EXAMPLES):
        lines.append(f"Could not read {page.url}: {page.reason}.")
    if shells := store.pages.count_empty_shells():
        lines.append(
            f"{counted(shells, 'page')} looked like an empty shell that scripts fill. To get such pages, install "
            "the browser extra and set FOCUSED_RENDER=shells."
        )
    if fetched and not kept:
        lines.append(f"Nothing was kept. The likeliest cause: {_likeliest_cause(store, fates, dict(skipped), shells)}")
    elif fetched and waiting:
        lines.append(_describe_forecast(forecast(store), budget_spent=counters.spent >= store.fact("budget", 0)))
    return lines


def _describe_sites(store: Store) -> Iterator[str]:
    if sites := store.browsing.discovered_sites():
        fruitful = [it for it in sites if it.kept]
        yield f"Discovered {counted(len(sites), 'site')} beyond the seeds, {len(fruitful):,} with kept pages."
        for it in fruitful[:_EXAMPLES]:
            way = f", found through {it.found_through}" if it.found_through else ""
            yield f"  {it.site}: {it.kept:,} kept of {it.pages:,}{way}"
        if len(fruitful) > _EXAMPLES:
            yield "  `focused status --json` and the console list them all."
    if not store.fact("options", {}).get("site_search") and (site := store.browsing.seed_site_with_search()):
        yield f"{site} has its own search. With site_search=true the crawl sends it keywords, and finds unlinked pages."


def _describe_forecast(ahead: Forecast, budget_spent: bool) -> str:
    if ahead.worthwhile:
        advice = " A higher `pages` extends the crawl." if budget_spent else ""
    else:
        advice = " Going on would bring little; new seeds or wider keywords may bring more."
    untried = f" Not yet tried: {counted(ahead.untried_sites, 'linked site')}." if ahead.untried_sites else ""
    return f"Forecast: {ahead}.{advice}{untried}"


def _likeliest_cause(store: Store, fates: dict[Fate, int], skipped: dict[str, int], shells: int) -> str:
    fetched, commonest = sum(fates.values()), max(fates, key=lambda fate: fates[fate])
    if store.replies.count_walls():
        return "a wall stands before the pages."
    if 2 * store.replies.count_doubtful() > fetched >= 2 * shells:
        return "the pages have next to no text, and may be a wall such as a notice. The same command asks again."
    if shells * 2 > fetched:
        return "the pages are written by JavaScript."
    barrier = max(skipped, key=lambda note: skipped[note], default=None)
    is_own_code = commonest in (Fate.ERROR, Fate.DROPPED)
    if barrier and barrier != Note.TUNNEL_ENDED and skipped[barrier] >= fetched and not is_own_code:
        return f"most links could not be followed ({barrier}).{_FIXES.get(barrier, ' Check the scope.')}"
    languages = ", ".join(store.pages.commonest_languages(2))
    return {
        Fate.NO_TERMS: f"the pages (language: {languages}) lack the keywords. Check their spelling and language.",
        Fate.OFF_TOPIC: "the pages only touch on the topic. Give seeds that are about it, or more keywords.",
        Fate.LISTING: "the pages are lists of other pages. Raise `pages`, or set FOCUSED_KEEP_LISTS=True.",
        Fate.NOINDEX: "the pages ask not to be indexed. FOCUSED_IGNORE=noindex overrides that, given a mandate.",
        Fate.ERROR: "an exception on every page. The log has the traceback.",
        Fate.DROPPED: "one of the project's own pipelines drops every page.",
    }.get(commonest, f"most pages were dropped ({Fate.WORDING[commonest]}). report.html lists them.")


def recrawl_counts(store: Store) -> Counter[str]:
    counters = store.counters()
    counts = Counter(changed=counters.recrawl_changed, unchanged=counters.recrawl_unchanged, gone=counters.recrawl_gone)
    counts["missed"] = max(0, counters.recrawl_due - counts.total())
    counts.update(new=store.pages.count_kept_after(counters.recrawl_after_page), dropped=counters.recrawl_dropped)
    return counts


def describe_recrawl(counts: Counter[str]) -> str:
    return (
        ", ".join(f"{counts[name]} {name}" for name in ("new", "changed", "unchanged", "gone"))
        + "."
        + (f" Of the changed, {counts['dropped']} left the collection." if counts["dropped"] else "")
        + (f" Not reached, and kept as before: {counts['missed']}." if counts["missed"] else "")
    )
