"""`focused.crawl`, `focused.stream` and `focused.open`."""

import asyncio
import re
import shlex
import signal
import subprocess
import sys
import threading
from types import ModuleType

import pandas
import psutil
import pytest
from scrapy.exceptions import DropItem

import focused
from tests.harness import FARMING, KEYWORDS, ROOT, environment, kept, page, run, served, start_crawl, wait_until

QUICK = {"DOWNLOAD_DELAY": 0}
SCORER = """
class Word:
    def __init__(self, word):
        self.word = word

    def predict_proba(self, texts):
        return [float(self.word in text) for text in texts]
"""


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setattr("os.environ", environment())


def crawl_processes(parent=None):
    return [it for it in psutil.Process(parent).children(recursive=True) if "focused.api" in " ".join(it.cmdline())]


def held_site(serve):
    """Its third page is not sent until `released` is set."""
    site = serve({"/": page("home", links=["/1"]), "/1": page(1, links=["/2"])})
    site.reached, site.released = threading.Event(), threading.Event()
    site.pages["/2"] = lambda _: site.reached.set() or (site.released.wait(200) and page(2))
    return site


def test_the_import_loads_nothing_else():
    code = "import sys; old = set(sys.modules); import focused; print(*set(sys.modules) - old)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split() == ["focused"]


def test_a_scorer_and_a_pipeline_are_passed_as_objects_inside_a_running_loop(serve, out, caplog, capsys, monkeypatch):
    # A module that the crawl's process can't import.
    monkeypatch.setitem(sys.modules, "loaded", module := ModuleType("loaded"))
    exec(SCORER, vars(module))

    class Length:
        def process_item(self, item):
            print("seen by the pipeline")
            if item["url"].endswith("/f2"):
                raise DropItem
            return item | {"length": len(item["text"])}

    site = serve({"/": page("home", links=["/m", "/f1", "/f2"]), "/m": page("m")})
    site.pages |= {path: page(path, FARMING) for path in ("/f1", "/f2")}
    seeds, settings = (it for it in [site.address]), QUICK | {"ITEM_PIPELINES": {Length: 500}}

    async def main():
        return focused.crawl(keywords=["violin"], seeds=seeds, out=out, scorer=module.Word("barley"), settings=settings)

    pages = asyncio.run(main())
    [record] = pages
    assert (record["url"], record["length"]) == (f"{site.address}/f1", len(record["text"]))
    assert "seen by the pipeline" in capsys.readouterr().err

    # Without the objects the verdicts stand, and a resume asks for them.
    focused.open(out).rebuild()
    assert kept(out) == {record["url"]}
    assert "keep the verdicts" in caplog.text
    assert "Pass it to focused.crawl again" in run("focused", "recrawl", out, status=2).stderr


def test_a_scorer_that_raises_ends_the_crawl_and_loses_nothing(serve, out):
    site = serve({"/": page("home", links=["/1"]), "/1": page(1)})
    column = pandas.Series([site.address, None])
    arguments = {"keywords": ["violin", 1700], "seeds": column, "pages": 1e2, "out": out, "settings": QUICK}
    with pytest.raises(focused.FocusedError, match=r"raised AttributeError.*cuont.* in <lambda>, line \d+"):
        focused.crawl(scorer=lambda text: text.cuont("violin") > 0, **arguments)
    assert served(site.log) == ["/"]
    assert len(focused.crawl(scorer=lambda text: text.count("violin") > 0, **arguments)) == 2


def test_leaving_a_stream_stops_the_crawl_resumably(serve, out):
    site = held_site(serve)
    arguments = {"keywords": KEYWORDS, "seeds": [site.address], "out": out, "settings": QUICK}
    try:
        for first in focused.stream(**arguments):
            assert first == next(iter(focused.open(out)))
            assert crawl_processes()
            wait_until(site.reached.is_set)
            break
        assert not crawl_processes()
    finally:
        site.released.set()
    assert [record["url"] for record in focused.stream(**arguments)] == [f"{site.address}/2"]
    assert len(kept(out)) == 3
    assert served(site.log).count("/1") == 1


def test_a_stream_yields_the_pages_that_a_killed_run_left_in_doubt(serve, out):
    site = held_site(serve)
    # A page waits for the one that it names as canonical.
    site.pages["/1"] = page(1, links=["/2"], head='<link rel="canonical" href="/lost">')
    with start_crawl(out, [site.address]) as killed:
        try:
            wait_until(site.reached.is_set)
        finally:
            killed.kill()
            site.released.set()
    streamed = [record["url"] for record in focused.stream(out=out, settings=QUICK)]
    assert {f"{site.address}/1", f"{site.address}/2"} <= set(streamed) and len(set(streamed)) == len(streamed)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_no_process_outlives_the_caller(serve, out, ending):
    site = held_site(serve)
    code = (
        "import focused, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"focused.crawl(keywords='violin', seeds={site.address!r}, out={str(out)!r}, settings={QUICK}, progress=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stderr=subprocess.PIPE, text=True) as caller:
        wait_until(lambda: site.reached.is_set() or caller.poll() is not None)
        [child] = crawl_processes(caller.pid)
        caller.send_signal(ending)
        site.released.set()
        shown = caller.communicate(timeout=120)[1]
    if ending == signal.SIGINT:
        assert "KeyboardInterrupt" in shown and "/1,000 pages" in shown
        assert not child.is_running()
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert len(focused.open(out)) >= 2


def test_bad_input(out):
    with pytest.raises(focused.InputError, match="Did you mean keywords"):
        focused.crawl(keyword="violin", out=out)
    with pytest.raises(focused.InputError, match="can't be sent"):
        focused.crawl("music", scorer=threading.Lock(), out=out)
    with pytest.raises(focused.InputError, match="takes a dict"):
        next(focused.stream("music", settings="DOWNLOAD_DELAY=0", out=out))
    with pytest.raises(focused.InputError, match="MyPipeline: 500"):
        focused.crawl("music", settings={"ITEM_PIPELINES": [dict]}, out=out)
    with pytest.raises(focused.InputError, match="5 is not a scorer"):
        focused.crawl("music", scorer=5, out=out)
    for name, value in {"keywords": 5, "languages": 5, "wayback": True, "seeds": b"a.test"}.items():
        with pytest.raises(focused.InputError, match=f"{name}=.* Give it as text"):
            focused.crawl(**{name: value}, out=out)
    with pytest.raises(focused.InputError, match="one column"):
        focused.crawl(keywords=pandas.DataFrame({"word": ["violin"]}), out=out)
    with pytest.raises(focused.InputError, match="holds no crawl"):
        focused.open(out)
    assert not out.exists()


def test_the_readme_opens_with_python_and_a_command_that_do_the_same(serve, tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    code, command = re.search(r"```python\n(.+?)```", readme, re.S)[1], re.search(r" (focused crawl .+)", readme)[1]
    assert len([line for line in code.split("\n") if line]) == 3
    words = ["volcano", "eruption", "lava", "magma", "crater"]
    site = serve({"/volcanoes": page("volcanoes", words, ["/etna"]), "/etna": page("etna", words)})
    code, command = (text.replace("https://example.org", site.address) for text in (code, command))
    for name, words in {"python": ["-c", code], "command": ["-m", *shlex.split(command)]}.items():
        (tmp_path / name).mkdir()
        subprocess.run([sys.executable, *words], cwd=tmp_path / name, check=True, env=environment(), timeout=240)
        assert kept(tmp_path / name / "crawls/volcanoes") == {f"{site.address}/volcanoes", f"{site.address}/etna"}


def test_the_example_notebook_runs_on_a_real_kernel(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(ROOT / "examples/first-crawl.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=240, resources={"metadata": {"path": str(tmp_path)}}).execute()
    html = "".join(it.get("data", {}).get("text/html", "") for cell in notebook.cells for it in cell.get("outputs", ()))
    assert '<progress value="60" max="60">' in html
    assert "of 60 fetched" in html and 'class="dataframe"' in html
    assert (tmp_path / "chunks.jsonl").stat().st_size
