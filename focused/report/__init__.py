"""report.html. Private to the project."""

from pathlib import Path

from focused.store import Store


def write_report(store: Store, path: Path) -> None:
    path.write_text(f"<!doctype html><title>focused</title><p>{store.counters()['kept']} pages kept</p>")
