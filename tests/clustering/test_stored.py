"""Clusters on their way from the clustering to the store and the file."""

import json
from contextlib import closing

from focused.collection import clusters, judging
from focused.collection.outputs import write_clusters
from focused.options import Options
from tests.clustering.subjects import pages_on
from tests.collection.stores import Builder


def test_the_store_has_in_parts_what_the_file_has_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_FIRST_PAGES", 3)
    monkeypatch.setattr(clusters, "_PAGES_IN_A_PART", 4)
    with closing(Builder(tmp_path)) as crawl:
        for page in pages_on(["music", "space"], 26):
            crawl.page(page.url, 'Łódź "x"', page.text)
        options = Options(tmp_path, judging.stored_topics(crawl.store))
        write_clusters(crawl.store, judging.new_judge(options.topics, options), options)
        written = (tmp_path / "clusters.json").read_text("utf-8")
        result = json.loads(written)
        assert written == json.dumps(result, ensure_ascii=False, indent=1)
        assert all(cluster["children"] for cluster in result["clusters"])
        assert [len(head["pages"]) for head in clusters.cluster_heads(crawl.store)] == [3, 3]
        assert clusters.whole_clusters(crawl.store) == result["clusters"]

        clusters.save_clusters(crawl.store, {"clusters": []})
        assert not any(crawl.store.fact(f"cluster pages {number}") for number in range(30))
