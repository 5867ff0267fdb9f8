"""`focused review` and `focused add`."""

import json
import threading

from tests.harness import FARMING, MUSIC, crawl, kept, page, run, served, start_crawl, wait_until


def test_an_answer_is_never_overruled(serve, out, tmp_path):
    pages = {f"/m{n}": page(f"m{n}") for n in range(8)} | {f"/f{n}": page(f"f{n}", FARMING) for n in range(8)}
    site = serve(pages | {"/mixed": page("mixed", FARMING * 2 + MUSIC).replace("Page", "\x1b[31m")})
    site.pages["/"] = page("home", links=list(site.pages))
    crawl(out, site.address)
    asked = len(site.log)

    first = json.loads(run("focused", "review", out, "--list", "--count", 1).stdout)["url"]
    was_kept = first in kept(out)
    shown = run("focused", "review", out, input="what\n" + ("n" if was_kept else "y") + "\nq\n").stdout
    assert first in shown
    assert "\x1b" not in shown
    (tmp_path / "answers.csv").write_text(f"URL;Answer\n{site.address}/m1;No\n{site.address}/f1;YES\n")
    run("focused", "review", out, "--answers", tmp_path / "answers.csv")
    assert len(site.log) == asked

    for _ in range(2):
        assert (first in kept(out)) != was_kept
        assert f"{site.address}/f1" in kept(out)
        assert f"{site.address}/m1" not in kept(out)
        crawl(out, site.address, keywords="violin,cello")


def test_add_status_and_review_work_while_the_crawl_runs(serve, out):
    edited = threading.Event()
    web = serve(
        {"http://b.test/": page("b"), "http://www.c.test/": page("c"), "http://a.test/": page("a", links=["/slow"])}
    )
    web.pages["http://a.test/slow"] = lambda _: edited.wait(200) and page("slow", links=["http://www.c.test/"])
    process = start_crawl(out, "http://a.test/", {"DOWNLOAD_TIMEOUT": 200}, env=web.environment())
    wait_until(lambda: served(web.log))
    wait_until(lambda: "Kept 1 page" in run("focused", "status", out).stdout)
    assert "Running" in run("focused", "status", out).stdout
    run("focused", "add", out, "http://b.test/", "--block", "c.test")
    run("focused", "review", out, "--no", "http://a.test/")
    edited.set()
    assert "site blocked" in process.communicate(timeout=120)[0]
    assert kept(out) == {"http://a.test/slow", "http://b.test/"}
    assert not [url for url in web.asked if "c.test" in url]

    run("focused", "add", out, "--unblock", "c.test")
    crawl(out, "http://a.test/", env=web.environment())
    assert "http://www.c.test/" in served(web.log)
