"""Any other model, by name or folder, through the `sentence-transformers` extra."""

import hashlib
import re
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import chunked

from embeddings.backend import EmbeddingError, Vectors, turn_telemetry_off

_BATCH_SIZE = 16
_SAMPLE_BYTES = 16_384
# The E5 models were trained with these prompts, but their files do not name them as other models' do.
_E5 = re.compile(r"\be5-(?:small|base|large)(?!.*instruct)", re.IGNORECASE)
_E5_PROMPTS = {"query": "query: ", "document": "passage: "}


class Transformer:
    def __init__(self, model: str, models: Path) -> None:
        self._model = model
        self._models = models
        folder = Path(model).expanduser()
        self._folder = folder if folder.is_dir() else None
        self.identity = f"sentence-transformers with prompts {_fingerprint(self._folder) if self._folder else model}"
        # The hub's own cache cannot tell a whole download from an interrupted one.
        self._receipt = models / f"{hashlib.sha256(model.encode()).hexdigest()[:16]}.downloaded"

    @property
    def is_downloaded(self) -> bool:
        return self._folder is not None or self._receipt.exists()

    def load(self) -> "TransformerEncoder":
        library = self._import_library()
        try:
            model = self._open(library)
            model.prompts |= _E5_PROMPTS if _E5.search(self._model) else {}
            return TransformerEncoder(model)
        except Exception as error:  # The library raises whatever its hub, HTTP and tensor libraries do.
            raise EmbeddingError(
                f"Could not load the embedding model {self._model!r}: {_first_line(error)}. "
                "Give the name of a sentence-transformers model on the Hugging Face hub, or a folder that holds one, "
                "and check the network."
            ) from error

    def _open(self, library: Any) -> Any:
        source = str(self._folder or self._model)
        if self.is_downloaded:
            try:
                return library.SentenceTransformer(source, cache_folder=str(self._models), local_files_only=True)
            except OSError:
                if self._folder:
                    raise
        model = library.SentenceTransformer(source, cache_folder=str(self._models))
        self._models.mkdir(parents=True, exist_ok=True)
        self._receipt.touch()
        return model

    def _import_library(self) -> Any:
        turn_telemetry_off()
        try:
            return import_module("sentence_transformers")
        except ImportError as error:
            raise EmbeddingError(
                f"The embedding model {self._model!r} needs the sentence-transformers extra ({error}). In Lorebase's "
                "source folder, run `uv tool install --force '.[sentence-transformers]'`, or use the default model."
            ) from error


class TransformerEncoder:
    def __init__(self, model: Any) -> None:
        self._model = model
        # The library sets padding on a shared tokenizer in every call, which is not safe across threads.
        self._lock = threading.Lock()
        self.dimensions: int = self.encode([""]).shape[1]

    def encode(self, texts: Sequence[str], *, is_query: bool = False) -> Vectors:
        return np.concatenate([self._encode_batch(batch, is_query) for batch in chunked(texts, _BATCH_SIZE)])

    def _encode_batch(self, texts: Sequence[str], is_query: bool) -> Vectors:
        encode = self._model.encode_query if is_query else self._model.encode_document
        with self._lock:
            return np.asarray(encode(list(texts), show_progress_bar=False), dtype=np.float32)


def _fingerprint(folder: Path) -> str:
    """Hashes samples of each file, so that a model retrained in the same folder gets a new vector space."""
    digest = hashlib.sha256()
    for name in sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file()):
        if any(part.startswith(".") for part in name.parts):
            continue
        size = (folder / name).stat().st_size
        digest.update(f"{name.as_posix()} {size}".encode(errors="replace"))
        with (folder / name).open("rb") as file:
            for offset in (0, size // 2, max(size - _SAMPLE_BYTES, 0)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
