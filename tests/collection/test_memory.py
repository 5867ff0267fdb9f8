"""Iterating holds no pages."""

import sys
import tracemalloc
from collections import deque
from itertools import islice

import pytest

import focused
from tests.collection.large import iterated, write_large_crawl


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_clusters_of_100_000_pages_leave_room_under_200_megabytes(tmp_path):
    write_large_crawl(tmp_path, 100_000, stored=1000)
    count, megabytes, _ = iterated(tmp_path)
    assert count == 1000
    assert megabytes < 160


def test_pages_are_read_a_few_at_a_time(tmp_path):
    write_large_crawl(tmp_path, 1000)
    size = len(next(iter(focused.open(tmp_path)))["text"])
    tracemalloc.start()
    try:
        [last] = deque(islice(focused.open(tmp_path), 1000), maxlen=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert last["title"] == "Page 999"
    assert peak < 1000 * size / 2
