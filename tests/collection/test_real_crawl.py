import json
import threading

from tests.harness import page, records, start_crawl, wait_until


def test_export_and_search_while_a_crawl_runs(focused, serve, out):
    reached, released = threading.Event(), threading.Event()

    def held(_):
        reached.set()
        released.wait(120)
        return page("last")

    web = serve({f"/{n}": page(n, links=[f"/{n + 1}"]) for n in range(6)} | {"/6": held})
    with start_crawl(out, [f"{web.address}/0"]) as process:
        try:
            wait_until(lambda: reached.is_set() or process.poll() is not None)
            first = focused("export", out)
            assert len(first.records()) >= 5
            assert focused("search", out, "violins", "--json").records()
        finally:
            released.set()
        assert process.wait() == 0, process.stdout.read()
    mirror = {record["id"]: record for record in first.records()}
    for record in focused("export", out, "--since", first.err.split()[-1]).records():
        mirror[record["id"]] = record
    texts = {id_: record["text"] for id_, record in mirror.items() if record["status"] != "gone"}
    assert texts == {record["id"]: record["text"] for record in records(out)}
    assert focused("search", out, "last", "--json").records()[0]["url"] == f"{web.address}/6"
    clusters = json.loads((out / "clusters.json").read_text())["clusters"]
    assert set(focused("export", out, "--format", "seeds", "--cluster", 1).out.split()) == set(clusters[0]["pages"])
