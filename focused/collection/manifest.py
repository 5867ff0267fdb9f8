"""manifest.json: how a collection was made, run by run, in enough detail to make it again. It holds no secret."""

import hashlib
import json
import platform
import zipfile
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from focused import __version__
from focused.archive import timestamp
from focused.collection.addresses import given_seeds
from focused.documents import normalise
from focused.errors import InputError
from focused.escaping import without_passwords
from focused.frontier.ledger import Ledger
from focused.option_values import switch
from focused.options import ARGUMENTS
from focused.store import Note, Store, address_id

FILE = "manifest.json"
IN_A_WACZ = f"metadata/{FILE}"
"""`wacz validate` refuses a package with a file of ours at its root."""
_FORMAT = 1
_LIBRARIES = ("Scrapy", "scikit-learn", "nltk", "numpy", "scipy", "warcio")
_PARTS = {"topics": list, "seeds": list, "arguments": dict, "settings": dict, "answers": dict, "sites": dict}
_SWITCHES = [name for name, option in ARGUMENTS.items() if option.metavar is None]
_AWAITED_ANSWERS = "awaited_answers"


def manifest(store: Store) -> dict[str, Any]:
    remembered, model = store.fact("settings", {}), store.blob("model")
    arguments = {
        "pages": store.fact("budget"),
        "languages": store.fact("languages"),
        "replay": store.fact("replay"),
        **store.fact("web_archives", {}),
        **store.fact("metadata", {}),
        **{name: value for name, value in remembered.items() if name.islower()},
    }
    arguments |= {name: switch(name, arguments[name]) for name in _SWITCHES if arguments.get(name)}
    answered = sorted(store.browsing.pages_of(store.browsing.answers()), key=lambda page: page.url)
    libraries = {name: it.version for name in _LIBRARIES for it in list(metadata.distributions(name=name))[:1]}
    described = {
        "format": _FORMAT,
        "spider": store.fact("spider") or "focused",
        "topics": [{name: it for name, it in topic.items() if name != "seeds"} for topic in store.fact("topics", [])],
        # A seed that a search service named was not trusted with the private network, as a user's own seeds are.
        "seeds": [chain[0].url for chain in given_seeds(store) if chain[0].note != Note.PRIVATE],
        "arguments": {name: value for name, value in arguments.items() if value},
        "settings": {name: value for name, value in sorted(remembered.items()) if not name.islower()},
        "model": {"sha256": hashlib.sha256(model).hexdigest()} if model else None,
        "answers": store.fact(_AWAITED_ANSWERS, {}) | {page.url: bool(page.answer) for page in answered},
        "reviewer_answers": store.browsing.reviewer_answers(),
        "sites": {name: store.fact(f"{name}_sites", []) for name in ("blocked", "removed")},
        "runs": [{name: it for name, it in run.items() if name != "spent_before"} for run in store.fact("runs", [])],
        "versions": {"focused": __version__, "Python": platform.python_version()} | libraries,
    }
    return dict(json.loads(without_passwords(json.dumps(described))))


def manifest_text(store: Store) -> str:
    return json.dumps(manifest(store), ensure_ascii=False, indent=1) + "\n"


def read_manifest(path: Path) -> dict[str, Any]:
    """From the file itself, a crawl's folder or a WACZ file."""
    file = path / FILE if path.is_dir() else path
    try:
        found = json.loads((zipfile.Path(file, IN_A_WACZ) if zipfile.is_zipfile(file) else file).read_bytes())
    except (OSError, KeyError) as error:
        raise InputError(f"{path} holds no {FILE} that can be read. `focused report CRAWL` writes one.") from error
    except (ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a manifest: {error}.") from error
    if not isinstance(found, dict) or not isinstance(found.get("format"), int):
        raise InputError(f"{path} is not a manifest: it names no `format` as a whole number, such as 1.")
    if found["format"] > _FORMAT:
        raise InputError(f"{path} has format {found['format']}, and this release reads {_FORMAT}. Upgrade focused.")
    for name, kind in _PARTS.items():
        if not isinstance(found.setdefault(name, kind()), kind):
            raise InputError(f"{path}: `{name}` must be {'a list' if kind is list else 'an object'}.")
    if wrong := [url for url, keep in found["answers"].items() if not (normalise(url) and isinstance(keep, bool))]:
        raise InputError(f"{path}: the answer about {wrong[0]!r} must be true or false, for an http or https address.")
    sites = [found["sites"].setdefault(name, []) for name in ("blocked", "removed")]
    if not all(isinstance(it, list) and all(isinstance(site, str) for site in it) for it in sites):
        raise InputError(f"{path}: `blocked` and `removed` must be lists of sites.")
    return found


def adopt_corrections(store: Store, described: dict[str, Any]) -> None:
    """Give a crawl a manifest's blocks, and its answers for when their pages are fetched. A resumed one has them."""

    def run() -> None:
        if store.fact(_AWAITED_ANSWERS) is None:
            store.set_fact(_AWAITED_ANSWERS, {normalise(url): keep for url, keep in described["answers"].items()})
            for name in ("blocked", "removed"):
                store.set_fact(f"{name}_sites", sorted({*store.fact(f"{name}_sites", []), *described["sites"][name]}))

    store.atomically(run)


def awaited_answers(store: Store) -> dict[int, bool]:
    """By page id, the answers that came with a manifest."""
    return {address_id(url): keep for url, keep in store.fact(_AWAITED_ANSWERS, {}).items()}


def begin_run(ledger: Ledger, recrawl: bool) -> None:
    started = timestamp(datetime.fromtimestamp(ledger.now, UTC))
    run = {"kind": "recrawl" if recrawl else "crawl", "version": __version__, "started": started}
    run_so_far = run | {"ended": None, "finish_reason": None, "spent_before": ledger.counters.spent}
    ledger.store.set_fact("runs", [*ledger.store.fact("runs", []), run_so_far])


def end_run(ledger: Ledger, reason: str) -> None:
    if runs := ledger.store.fact("runs"):
        counters = ledger.counters
        revisited = counters.recrawl_changed + counters.recrawl_unchanged + counters.recrawl_gone
        is_crawl = runs[-1]["kind"] == "crawl"
        fetched = counters.spent - runs[-1]["spent_before"] if is_crawl else counters.recrawl_spent + revisited
        ended = timestamp(datetime.fromtimestamp(ledger.now, UTC))
        runs[-1] |= {"ended": ended, "finish_reason": reason, "fetched": fetched}
        ledger.store.set_fact("runs", runs)
