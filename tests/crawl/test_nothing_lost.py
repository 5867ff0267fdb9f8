"""Kills, full disks and lost networks."""

import os
import resource
import signal

from focused.generated_web import GeneratedWeb
from tests.harness import ROOT, check_archive, crawl, crawl_command, kept, page, run, served, start_crawl, wait_until
from tests.kills import crawl_with_kills


def test_kills_at_random_moments(tmp_path):
    crawl_with_kills(tmp_path / "out", kills=int(os.environ.get("FOCUSED_TEST_KILLS", 5)))


def test_a_full_disk_stops_the_crawl_and_room_resumes_it(out):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    web = GeneratedWeb(pages=120, sites=4)
    with web.serve() as server:
        words = crawl_command(out, web.seeds(2), {"FOCUSED_TUNNEL": 0}, keywords=",".join(web.keywords))
        done = run(*words, env=server.environment(), cwd=ROOT, status=1, preexec_fn=limit_file_size)
        assert "ake room and run the same command" in done.output
        assert "Traceback" not in done.output
        assert 0 < len(served(server.log)) < 120
        run(*words, env=server.environment(), cwd=ROOT)
    assert set(served(server.log)) == set(web.urls())
    check_archive(out)


def test_a_lost_network_is_waited_for_and_burns_no_address(serve, out, tmp_path):
    hosts = [f"http://h{n}.test" for n in range(4)]
    pages = {f"{host}/{n}": page(f"{host}{n}") for host in hosts for n in range(6)}
    pages |= {f"{host}/": page(host, links=[f"/{n}" for n in range(6)]) for host in hosts}
    web, log = serve(), tmp_path / "log"

    def lost():
        return log.exists() and "Waiting up to an hour" in log.read_text()

    # The network goes after twelve pages, and is back once the crawler has noticed.
    web.fallback = lambda request: pages.get(request.url) if len(served(web.log)) < 12 or lost() else False
    process = start_crawl(out, hosts, {"LOG_FILE": log, "RETRY_TIMES": 1}, env=web.environment())
    wait_until(lost)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    assert "Kept 28 pages" in output
    assert kept(out) == set(pages)


def test_an_exception_in_a_pipeline_costs_only_its_page(serve, out, tmp_path):
    (tmp_path / "picky.py").write_text(
        "from scrapy.exceptions import DropItem\n"
        "class Picky:\n"
        "    def process_item(self, item):\n"
        "        if item['url'].endswith('/bad'):\n"
        "            raise KeyError('oops')\n"
        "        if item['url'].endswith('/unwanted'):\n"
        "            raise DropItem('not for us')\n"
        "        return item\n"
    )
    web = serve(
        {"http://a.test/": page("a", links=["/bad", "/unwanted"]), "http://a.test/bad": page("bad", links=["/on"])}
    )
    web.pages |= {"http://a.test/on": page("on"), "http://a.test/unwanted": page("unwanted")}
    env = web.environment() | {"PYTHONPATH": str(tmp_path)}
    done = crawl(out, "http://a.test/", {"ITEM_PIPELINES": '{"picky.Picky": 300}'}, env=env)
    assert kept(out) == {"http://a.test/", "http://a.test/on"}
    assert "1 lost to an exception" in done.output
    assert "1 dropped by a pipeline" in done.output
