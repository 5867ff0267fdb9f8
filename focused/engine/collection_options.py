"""The options that belong to a collection and not to one run, so that a run which doesn't give them keeps them."""

import logging
from dataclasses import replace

from focused.collection.editing import is_given_object, set_metadata
from focused.collection.exclusions import apply_exclusions
from focused.collection.manifest import adopt_corrections, read_manifest
from focused.options import Options
from focused.store import Store

logger = logging.getLogger(__name__)


def adopt_collection_options(store: Store, options: Options) -> tuple[Options, bool]:
    """Store those that are given, and fill in the others. Also tells whether the wanted languages have changed."""
    stored = store.fact("languages")
    languages = stored if options.languages is None else options.languages

    def remember() -> None:
        store.set_fact("languages", languages)
        store.set_fact("replayed", bool(options.replay))

    if options.manifest:
        adopt_corrections(store, read_manifest(options.manifest))
    if not options.recrawl:
        if is_given_object(store.fact("options", {}).get("scorer")) and not options.scorer:
            logger.warning("The last run had a scorer of your own, and this one has none. Keywords judge every page.")
        store.atomically(remember)
        set_metadata(store, options.metadata)
    if changed := set(languages or ()) != set(stored or ()):
        apply_exclusions(store)
    return replace(options, languages=languages), changed
