import socket
import sys

import numpy as np
import pytest

from focused.documents import Document
from focused.errors import InputError
from focused.relevance import Judge, Sample
from focused.text import Embedder, WordEmbedder, word_embedder
from focused.topics import Topic


@pytest.fixture(scope="module")
def folder():
    pytest.importorskip("onnxruntime")
    hub = pytest.importorskip("huggingface_hub")
    network = hub.try_to_load_from_cache("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    if not isinstance(network, str):
        pytest.skip("needs Xenova/all-MiniLM-L6-v2 in the Hugging Face cache")
    return network.removesuffix("/onnx/model.onnx")


def test_like_texts_lie_close_whatever_the_batch(folder, caplog):
    embedder = Embedder()
    vectors = embedder.embed(["tax law " * 500, "jazz music", "a piano concert", ""])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[1] @ vectors[2] > vectors[1] @ vectors[0] + 0.2
    assert embedder.embed(["jazz music"])[0] == pytest.approx(vectors[1], abs=1e-4)
    assert embedder.embed([]).shape == (0, vectors.shape[1])
    assert "Downloading" not in caplog.text


def test_a_judge_uses_a_local_model(folder):
    topics = [Topic("music", ("music", "song"))]
    judge = Judge(topics, semantic=folder)
    texts = ["Music and song fill the hall", "A song is music with words", "Folk music, song by song", "Tax is due"]
    samples = [Sample.from_bytes(judge.analyse(Document("", text=text)).to_bytes()) for text in texts]
    judge.settle(lambda: [(sample, False, None) for sample in samples])
    assert [judge.judge(sample).kept for sample in samples] == [True, True, True, False]
    guitar, tractor = judge.embedder.embed(["guitar", "tractor"]) @ judge.topic_embedding()
    assert guitar > tractor
    assert judge.fingerprint != Judge(topics).fingerprint
    assert Judge(topics).topic_embedding() is None


def test_a_folder_that_is_no_model(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(InputError, match="not an embedding model"):
        Embedder(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{")
    (tmp_path / "model.onnx").write_text("")
    with pytest.raises(InputError, match="cannot be loaded"):
        Embedder(tmp_path)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"pip install '\.\[semantic\]'"):
        Embedder()


def test_static_vectors_need_no_network_and_lie_close_for_like_texts(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    embedder = WordEmbedder()
    tax, blank, jazz, piano, broken = embedder.embed(["tax law " * 5000, " ", "jazz music", "piano concert", "\ud800"])
    assert np.linalg.norm([tax, blank, jazz, piano, broken], axis=1) == pytest.approx([1, 0, 1, 1, 0], abs=1e-5)
    assert jazz @ piano > jazz @ tax + 0.2
    assert embedder.embed(["Jazz\nMUSIC"])[0] == pytest.approx(jazz)
    assert embedder.embed([]).shape == (0, embedder.dimensions)
    assert word_embedder() is word_embedder()


def test_word_vectors_know_rare_words_and_ignore_unknown_ones():
    topic, cholera, tram, unknown, mixed = word_embedder().embed(["disease", "Cholera", "tram", "xqzt", "xqzt cholera"])
    assert topic @ cholera > topic @ tram + 0.2
    assert not unknown.any()
    assert mixed == pytest.approx(cholera)


def test_a_stem_has_the_vector_of_its_word_and_weights_count():
    embedder, one = word_embedder(), np.ones(1, np.float32)
    disease, railway = embedder.embed(["disease", "railway"])
    assert embedder.embed_terms(["diseas"], one) == pytest.approx(disease, abs=1e-4)
    assert not embedder.embed_terms(["xqzt"], one).any()
    mixed = embedder.embed_terms(["diseas", "xqzt", "railway"], np.array([3, 9, 1], np.float32))
    assert mixed @ disease > mixed @ railway > disease @ railway
