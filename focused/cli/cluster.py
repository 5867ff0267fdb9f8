"""`focused cluster`: sorts the pages of any source into clusters."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.errors import InputError
from focused.escaping import printable
from focused.files import atomic_file

if TYPE_CHECKING:
    from focused.clustering import ClusterPage

_OPTIONS = ("method", "T", "c", "alpha", "beta", "dictionary")
_CLUSTERS_SHOWN = 30


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a crawl's folder (its kept pages), archives, or a folder of pages")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for clusters.json")
    add("--method", metavar="NAME", help="refined (the default) or plain")
    add("-T", "--terms", dest="T", metavar="N", help="terms per page, or auto (default: 100; 30 for plain)")
    add("-c", "--c", metavar="C", help="the weight of a term that both pages hold, 0 to below 1 (default: 0.5)")
    add("--alpha", help="how fast similarity falls with distance (default: 0.5)")
    add("--beta", help="the similarity above which a page joins a centre; higher gives more clusters (default: auto)")
    add(
        "--dictionary",
        nargs="?",
        const=True,
        metavar="WORDS",
        help="use only these comma-separated words; without any, each topic's 200 weightiest terms",
    )
    add("--stemmer", default="snowball", metavar="NAME", help="how words are stemmed (default: snowball)")
    add("--matrix", action="store_true", help="also save the distance matrix, as distances-N.npy")


def run(options: argparse.Namespace) -> int:
    from focused.clustering import ClusterOptions, cluster_pages
    from focused.text import Analyzer

    settings = ClusterOptions.from_mapping({name: getattr(options, name) for name in _OPTIONS})
    analyzer = Analyzer(options.stemmer, settings.dictionary if isinstance(settings.dictionary, tuple) else ())
    pages = _pages(options.source)
    if options.out.exists() and not options.out.is_dir():
        raise InputError(f"{options.out} is a file. Give --out a folder.")
    options.out.mkdir(parents=True, exist_ok=True)
    result = cluster_pages(pages, settings, options.out if options.matrix else None, analyzer)
    path = options.out / "clusters.json"
    with atomic_file(path) as file:
        file.write(json.dumps(result, ensure_ascii=False, indent=1) + "\n")
    _show(result, path)
    return 0


def _pages(source: Path) -> Iterator["ClusterPage"]:
    from focused.api.collection import Collection
    from focused.clustering import ClusterPage
    from focused.sources import read_source
    from focused.store import is_crawl

    if not is_crawl(source):
        return (ClusterPage(page.url, page.title, page.text, "", page.language) for page in read_source(source))
    return (ClusterPage(it["url"], it["title"], it["text"], it["topic"], it["language"]) for it in Collection(source))


def _show(result: dict[str, Any], path: Path) -> None:
    from focused.collection.summary import counted

    clusters = sorted(result["clusters"], key=lambda cluster: -cluster["size"])
    for cluster in clusters[:_CLUSTERS_SHOWN]:
        group = f"  ({', '.join(filter(None, (cluster['topic'], cluster['language'])))})" * (len(result["runs"]) > 1)
        print(printable(f"{cluster['size']:>7,}  {cluster['label']}{group}"))
        for child in cluster["children"]:
            print(printable(f"{'':7}{child['size']:>7,}  {child['label']}"))
    if len(clusters) > _CLUSTERS_SHOWN:
        print(f"{'':7}  and {len(clusters) - _CLUSTERS_SHOWN:,} more")
    pages = sum(cluster["size"] for cluster in clusters)
    print(f"{counted(pages, 'page')} in {counted(len(clusters), 'cluster')}: {path}")
