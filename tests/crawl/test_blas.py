"""However a crawl is started, NumPy is told before it loads to keep to one thread."""

import json
import os
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

import focused
from tests.harness import KEYWORDS, ROOT, crawl, page, run

pytestmark = pytest.mark.skipif(os.cpu_count() < 2, reason="one core has one thread anyway")

SETTINGS = {"ITEM_PIPELINES": json.dumps({f"{__name__}.Threads": 500})}


class Threads:
    def process_item(self, item):
        counts = {it["num_threads"] for it in threadpool_info() if it["internal_api"] == "openblas"}
        Path(os.environ["THREADS_FILE"]).write_text(json.dumps(sorted(counts)))
        return item


def by_scrapy(out, seed):
    crawl(out, [seed], SETTINGS)


def by_command(out, seed):
    settings = [f"-s{name}={value}" for name, value in SETTINGS.items()]
    run("focused", "crawl", "--keywords", KEYWORDS, "--seeds", seed, "--out", out, *settings, cwd=ROOT)


def by_python(out, seed):
    focused.crawl(keywords=KEYWORDS, seeds=[seed], out=out, settings=SETTINGS)


@pytest.mark.parametrize(
    ("start", "chosen"), [(by_scrapy, None), (by_command, None), (by_python, None), (by_scrapy, 2)]
)
def test_one_thread_unless_the_user_chose(start, chosen, serve, out, tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    if chosen:
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", str(chosen))
    monkeypatch.setenv("THREADS_FILE", str(tmp_path / "threads"))
    start(out, serve({"/": page("front")}).address)
    counts = json.loads((tmp_path / "threads").read_text())
    if not counts:
        pytest.skip("this NumPy has another BLAS")
    assert counts == [chosen or 1]
