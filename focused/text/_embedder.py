"""Sentence embeddings, for the `semantic` extra."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused.errors import InputError, missing_extra

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_NETWORK_FILES = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 128
_BATCH = 32


class Embedder:
    """Turns texts into unit vectors that lie close when the texts mean much the same.

    `model` is a name on the Hugging Face hub, or a folder with `tokenizer.json` and `model.onnx` or `onnx/model.onnx`.
    """

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        # Its maker's builds report to their maker, and a crawl makes no request that the user didn't ask for.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise missing_extra("A sentence-embedding model", "semantic") from error
        self.model = str(model)
        tokenizer, network = _model_files(self.model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More threads spin while they wait, and cost more CPU than they save.
        try:
            loaded: Any = tokenizers.Tokenizer.from_file(str(tokenizer))
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # Needed from 1.0 on.
            self._session = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a base class for its errors.
            raise InputError(f"{model}: the embedding model cannot be loaded ({error}). Fetch it again.") from None
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of length 1 for each text. Only a text's opening is read."""
        import numpy as np

        if not texts:
            return self.embed([""])[:0]
        tokens = [self._tokens(text) for text in texts]
        # Texts of like length go together, so that little is spent on padding.
        order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        vectors = np.concatenate([self._run([tokens[index] for index in batch]) for batch in batches])
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors[np.argsort(order)]

    def _tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text[: _MOST_TOKENS * 8].encode("utf-8", "replace").decode())
        ids = [token for token, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]
        return ids if len(ids) <= _MOST_TOKENS else [*ids[: _MOST_TOKENS - 1], ids[-1]]

    def _run(self, batch: list[list[int]]) -> "NDArray[np.float32]":
        import numpy as np

        ids = np.zeros((len(batch), max(1, *map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return np.asarray(states if states.ndim == 2 else (states * mask[:, :, None]).sum(axis=1), np.float32)


def _model_files(model: str) -> tuple[Path, Path]:
    folder = Path(model).expanduser()
    if folder.exists() or folder.is_absolute() or model.startswith("."):
        networks = [folder / name for name in _NETWORK_FILES if (folder / name).is_file()]
        if not networks or not (folder / "tokenizer.json").is_file():
            raise InputError(f"{model}: not an embedding model. Name a folder with tokenizer.json and model.onnx.")
        return folder / "tokenizer.json", networks[0]
    try:
        import huggingface_hub
    except ImportError as error:
        raise missing_extra("A sentence-embedding model", "semantic") from error

    def fetch(name: str, offline: bool) -> Path:
        if not offline:
            return Path(huggingface_hub.hf_hub_download(model, name))
        # Even with `local_files_only`, a download contacts the hub.
        cached = huggingface_hub.try_to_load_from_cache(model, name)
        if not isinstance(cached, str):
            raise FileNotFoundError(name)
        return Path(cached)

    problem: Exception | None = None
    for offline in (True, False):
        if not offline:
            logger.warning("Downloading the embedding model %s from the Hugging Face hub. It is kept for reuse.", model)
        for name in _NETWORK_FILES:
            try:
                return fetch("tokenizer.json", offline), fetch(name, offline)
            except Exception as error:  # The hub's client lets the errors of its HTTP library through.
                problem = error
    raise InputError(
        f"The embedding model {model} could not be downloaded ({type(problem).__name__}). "
        "Check its name and the network, or name a folder with tokenizer.json and model.onnx."
    )
