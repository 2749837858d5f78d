"""The default model: all-MiniLM-L6-v2 in int8, on ONNX Runtime."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from embeddings.backend import EmbeddingError, Vectors, turn_telemetry_off

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"
CHECKSUMS = {
    WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
# Where sentence-transformers cuts this model's input.
MAX_TOKENS = 256


class MiniLm:
    identity = f"onnx {REPOSITORY} {REVISION} {WEIGHTS} {MAX_TOKENS}"

    def __init__(self, models: Path) -> None:
        self._folder = models / "all-MiniLM-L6-v2-int8"

    @property
    def is_downloaded(self) -> bool:
        return all((self._folder / name).is_file() for name in CHECKSUMS)

    @property
    def checksums(self) -> dict[Path, str]:
        return {self._folder / name: checksum for name, checksum in CHECKSUMS.items()}

    def load(self) -> "OnnxEncoder":
        turn_telemetry_off()
        for name in CHECKSUMS:
            if not self._is_intact(name):
                self._download(name)
        return OnnxEncoder(self._folder / WEIGHTS, self._folder / TOKENIZER)

    def _is_intact(self, name: str) -> bool:
        try:
            with (self._folder / name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == CHECKSUMS[name]
        except OSError:
            return False

    def _download(self, name: str) -> None:
        from filelock import FileLock
        from huggingface_hub import hf_hub_download

        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "download.lock"):
                if self._is_intact(name):  # Another process fetched it while this one waited.
                    return
                (self._folder / name).unlink(missing_ok=True)
                hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=self._folder, token=False)
        except Exception as error:  # The hub client lets its HTTP library's errors through.
            raise EmbeddingError(
                f"Could not download {name} of {REPOSITORY}: {error}. Check the network, set HF_ENDPOINT to a mirror, "
                f"or copy the file to {self._folder / name}."
            ) from error
        if not self._is_intact(name):
            (self._folder / name).unlink(missing_ok=True)
            raise EmbeddingError(
                f"The downloaded {name} of {REPOSITORY} has the wrong checksum and was discarded. "
                "Try again, and check any proxy or HF_ENDPOINT mirror."
            )


class OnnxEncoder:
    dimensions = 384

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # All work stays on the calling thread, so the caller decides how many cores it takes, and at what priority.
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.inter_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def encode(self, texts: Sequence[str], *, is_query: bool = False) -> Vectors:
        # Unlike `encode`, this releases the GIL, which a low-priority thread should not hold.
        encodings = self._tokenizer.encode_batch_fast(list(texts))
        # No batching: int8 activations are scaled over a whole batch, so a vector would depend on the other texts.
        return np.stack([self._encode_one(each.ids) for each in encodings])

    def _encode_one(self, tokens: list[int]) -> Vectors:
        ids = np.array([tokens], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean
