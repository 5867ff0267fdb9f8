import json
import re

import numpy as np
import pytest

from focused.archive import ArchiveWriter, Exchange
from focused.links._features import SIGNS
from focused.links._network import load_network
from focused.links.fitting.__main__ import main
from tests.harness import FARMING, MUSIC
from tests.links.blogs import blogs


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """An archive, its labels, and the topics `barley` and `violin`."""
    folder = tmp_path_factory.mktemp("fitting")
    web, seeds, _ = blogs(posts_on_topic=(25, 0, 15), posts=100)
    writer = ArchiveWriter(folder / "archive", "web")
    for url, html in web.items():
        writer.write(Exchange(url, 200, [("Content-Type", "text/html")], html.encode()))
    writer.close()
    tags = {url: re.search(r'class="tags"><a[^>]*>(\w+)', html) for url, html in web.items()}
    (folder / "labels.tsv").write_text("".join(f"{url}\t{tag[1]}\n" for url, tag in tags.items() if tag))
    for label, keywords in (("barley", FARMING), ("violin", MUSIC)):
        (folder / f"{label}.json").write_text(json.dumps({"keywords": keywords, "seeds": seeds, "labels": [label]}))
    return [str(folder / name) for name in ("archive", "labels.tsv", "barley.json", "violin.json")]


def test_a_model_fitted_on_one_topic_finds_another(files, tmp_path, capsys):
    archive, labels, barley, violin = files
    out = tmp_path / "network.npz"
    words = ["--fit", archive, labels, barley, "--measure", archive, labels, violin, "--rounds", "2", "--out", str(out)]
    assert main(words) == 0
    # 13% of the posts are on the topic.
    assert float(re.search(r"simulated harvest ([\d.]+)", capsys.readouterr().out)[1]) >= 0.6
    assert load_network(out).inputs.tolist() == list(SIGNS)
    first = out.read_bytes()
    assert main(words) == 0
    assert out.read_bytes() == first


@pytest.mark.parametrize(
    ("topic", "said"),
    [("[]", "keywords, seeds and labels"), ('{"keywords": ["a"], "seeds": [], "labels": ["x"]}', "no page with its")],
)
def test_a_bad_topic_is_named(files, tmp_path, capsys, topic, said):
    (tmp_path / "bad.json").write_text(topic)
    assert main(["--fit", *files[:2], str(tmp_path / "bad.json"), "--out", str(tmp_path / "network.npz")]) == 2
    assert re.search(f"bad.json.*{said}", capsys.readouterr().err)
    assert not (tmp_path / "network.npz").exists()


def test_the_bundled_network_has_today_s_inputs_and_keeps_their_signs():
    network = load_network()
    assert network.inputs.tolist() == list(SIGNS)
    rows = np.random.default_rng(0).random((len(SIGNS), 50), np.float32)
    for place, (name, sign) in enumerate(SIGNS.items()):
        raised = rows.copy()
        raised[place] += 0.5
        change = sign * (network.log_odds(raised) - network.log_odds(rows))
        assert ((change[0] if sign < 0 else change) >= -1e-4).all(), name
    assert network.outputs.any(axis=0).all() and network.weights.any(axis=1).all(), "a unit is dead"
