"""Sentence embeddings, for the `semantic` extra."""

import logging
import os
from collections.abc import Sequence
from itertools import groupby, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.errors import InputError, missing_extra

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_NETWORK_FILES = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS, _BATCH = 128, 32


class Embedder:
    """Turns texts into unit vectors that lie close when the texts mean much the same.

    `model` is a name on the Hugging Face hub, or a folder with `tokenizer.json` and `model.onnx` or `onnx/model.onnx`.
    """

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        # Its maker's builds report to their maker, and a crawl makes no request that the user didn't ask for.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import huggingface_hub
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise missing_extra("A sentence-embedding model", "semantic") from error
        tokenizer, network = _model_files(str(model), huggingface_hub)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More threads spin while they wait, and cost more CPU than they save.
        try:
            loaded: Any = tokenizers.Tokenizer.from_file(str(tokenizer))
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # Needed from 1.0 on.
            self._session = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a base class for its errors.
            raise InputError(f"{model}: the embedding model cannot be loaded ({error}). Fetch it again.") from None

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of length 1 for each text. Only a text's opening is read."""
        import numpy as np

        tokens, vectors = [self._tokens(text) for text in texts or [""]], dict[int, Any]()
        # Texts of one length go together, so that none is padded.
        order = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))
        for _, group in groupby(enumerate(order), lambda it: (it[0] // _BATCH, len(tokens[it[1]]))):
            batch = [index for _, index in group]
            ids = np.array([tokens[index] for index in batch], np.int64)
            given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            states = self._session.run(None, {it.name: given[it.name] for it in self._session.get_inputs()})[0]
            vectors.update(zip(batch, states if states.ndim == 2 else states.sum(axis=1), strict=True))
        rows = np.array([vectors[index] for index in range(len(tokens))], np.float32)[: len(texts)]
        return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))

    def _tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text[: _MOST_TOKENS * 8].encode("utf-8", "replace").decode())
        ids = [token for token, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]
        return ids[:-1][: _MOST_TOKENS - 1] + (ids[-1:] or [0])


def _model_files(model: str, hub: Any) -> tuple[Path, Path]:
    folder = Path(model).expanduser()
    if folder.exists() or folder.is_absolute() or model.startswith("."):
        networks = [folder / name for name in _NETWORK_FILES if (folder / name).is_file()]
        if not networks or not (folder / "tokenizer.json").is_file():
            raise InputError(f"{model}: not an embedding model. Name a folder with tokenizer.json and model.onnx.")
        return folder / "tokenizer.json", networks[0]
    problem: Exception | None = None
    # Even with `local_files_only`, a download contacts the hub.
    for fetch, name in product((hub.try_to_load_from_cache, hub.hf_hub_download), _NETWORK_FILES):
        if (fetch, name) == (hub.hf_hub_download, _NETWORK_FILES[0]):
            logger.warning("Downloading the embedding model %s from the Hugging Face hub. It is kept for reuse.", model)
        try:
            return Path(fetch(model, "tokenizer.json")), Path(fetch(model, name))
        except Exception as error:  # The hub's client lets the errors of its HTTP library through.
            problem = error
    raise InputError(
        f"The embedding model {model} could not be downloaded ({type(problem).__name__}). "
        "Check its name and the network, or name a folder with tokenizer.json and model.onnx."
    )
