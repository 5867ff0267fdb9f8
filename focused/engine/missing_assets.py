"""Queues the images and style sheets of pages that were kept before those were asked for."""

from functools import partial

from focused import documents
from focused.collection.revision import archived_exchange
from focused.frontier.frontier import Frontier
from focused.frontier.ledger import Ledger
from focused.store import Fate, Store, address_id


def queue_missing_assets(store: Store, frontier: Frontier) -> None:
    def queue(ledger: Ledger, needs: dict[int, list[str]]) -> None:
        for id_, address in ledger.addresses(needs).items():
            frontier.linking.add_assets(ledger, address, needs[id_])
            store.resources.need(id_, map(address_id, needs[id_]))

    for batch in store.pages.batches([Fate.KEPT]):
        done = store.resources.with_needs(page.id for page in batch)
        needs = {
            page.id: documents.assets(page.url, exchange.body, exchange.header("Content-Type"))
            for page in batch
            if page.kind == "html" and page.id not in done and (exchange := archived_exchange(store, page))
        }
        if any(needs.values()):
            frontier.transact(partial(queue, needs=needs))
