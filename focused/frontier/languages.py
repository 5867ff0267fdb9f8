"""Addresses not worth a request, because they are in a language that the user doesn't want."""

import re
from collections.abc import Collection, Mapping

from focused.documents import address_key, language_code, origin_of
from focused.frontier.ledger import Ledger
from focused.frontier.scope import site_of
from focused.store import Address, Fate, Note, Page

UNKNOWN = "und"
# A folder, a subdomain, a part of a file's name or a parameter's value, as in /fr/, pt-br.example.org and ?hl=de.
_CODE = re.compile(r"(?<=[/.=])([a-z]{2})(?:[-_](?:[a-z]{2}|han[st]|latn|cyrl|419))?(?=[/.?&]|$)", re.IGNORECASE)
_FOLDER_DEPTH = 3
# A folder may mix languages. So one address in a few is still fetched, until the evidence is strong.
_LIKELY_OTHER, _CERTAINLY_OTHER, _ONE_IN = 4, 20, 8


def is_wanted(language: str, wanted: Collection[str] | None) -> bool:
    """A page whose language can't be told is not known to be in another."""
    return not wanted or language == UNKNOWN or language_code(language) in wanted


def _codes_in(url: str) -> dict[str, str]:
    """What looks like a language's code in the address, each as a place of its site, with that language."""
    site, host_end = site_of(url), len(origin_of(url))
    found = {}
    for match in _CODE.finditer(url):
        in_host, code = match.start() < host_end, language_code(match[1])
        # A host's last labels name a country.
        if code and (not in_host or (url[match.start() - 1] == "/" and site.count(".") > 1)):
            found[f"{site} {url[match.start() - 1]}{match[0].lower()} {in_host}"] = code
    return found


def _folders_of(url: str) -> list[str]:
    """From the whole site down."""
    names = url.partition("?")[0].split("/")[3:-1][:_FOLDER_DEPTH]
    return ["/".join([site_of(url), *names[:depth], ""]) for depth in range(len(names) + 1)]


def _place_of(url: str) -> str:
    return f"= {address_key(url)}"


def note_languages(ledger: Ledger, page: Page, of_links: Mapping[str, str], wanted: Collection[str]) -> None:
    """Learn from a fetched page's language, and from the `hreflang` that it gives other addresses."""
    seen, url = set(), page.url
    for link, tag in of_links.items():
        if (code := language_code(tag)) and code != UNKNOWN:
            seen.add((_place_of(link), code))
            seen.update(pair for pair in _codes_in(link).items() if pair[1] == code)
    # A site's stand-in for a missing translation is a replica, and says nothing of the other pages there.
    if page.fate in (*Fate.JUDGED, Fate.OTHER_LANGUAGE) and (code := language_code(page.language)) and code != UNKNOWN:
        places = [*_codes_in(url), *_folders_of(url)]
        seen.update((place, code) for place in places)
        if code in wanted and any(_only_others(it, wanted) for it in ledger.store.languages.at(places).values()):
            ledger.bulk.append(lambda: ledger.store.addresses.unshelve(site_of(url), Note.OTHER_LANGUAGE))
            ledger.reordered.add(site_of(url))
    ledger.store.languages.add(seen)


def _only_others(counts: Mapping[str, int], wanted: Collection[str]) -> int:
    """The number of pages, if none of them is in a wanted language."""
    return 0 if counts.keys() & wanted else sum(counts.values())


def language_refusal(ledger: Ledger, address: Address, wanted: Collection[str]) -> Note | None:
    """The best evidence decides: the address's `hreflang`, then a language's code in it, then its folder's record."""
    own, codes, folders = _place_of(address.url), _codes_in(address.url), _folders_of(address.url)
    counts = ledger.store.languages.at([own, *codes, *folders])
    if counts[own]:
        return Note.OTHER_LANGUAGE if _only_others(counts[own], wanted) else None
    for place, code in codes.items():
        # /it/ may be an IT department, so a code counts once a page there has been in that language.
        if code not in wanted and counts[place].get(code, 0) > sum(counts[place].get(it, 0) for it in wanted):
            return Note.OTHER_LANGUAGE
    if any(code in wanted and not _only_others(counts[place], wanted) for place, code in codes.items()):
        return None
    # The whole site's record says little about a folder that is yet to be tried.
    nearest = counts[folders[1]] if len(folders) > 1 and not counts[folders[1]] else None
    if nearest is None:
        nearest = next((counts[it] for it in reversed(folders) if sum(counts[it].values()) >= _LIKELY_OTHER), {})
    needed = _CERTAINLY_OTHER if address.seq % _ONE_IN == 0 else _LIKELY_OTHER
    return Note.OTHER_LANGUAGE if _only_others(nearest, wanted) >= needed else None
