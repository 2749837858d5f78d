"""Text to unit vectors."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from more_itertools import chunked

from embeddings.backend import Backend, EmbeddingError, Encoder, Vectors
from embeddings.cache import VectorCache
from embeddings.minilm import REPOSITORY, MiniLm
from embeddings.transformer import Transformer

DEFAULT_MODEL = REPOSITORY
# Models read only their first few hundred tokens, but a tokenizer would work through all of the text.
MAX_CHARS = 8000
# A long call saves its work as it goes.
_TEXTS_PER_SAVE = 256
_UNRELATED = (
    "The client keeps one connection pool, so close it when the process ends, or sockets leak under load.",
    "Middleware runs in the order in which it was registered, and a handler added later does not get it.",
    "Timestamps in query parameters are parsed as UTC unless the field names a time zone.",
    "Never log the body of a failed request, since it may hold the user's password.",
    "Why does my upload fail with a timeout only behind the company's proxy?",
    "I'm adding an endpoint that returns the list of orders as JSON.",
    "The cookie that the server sets is missing from the second response in our tests.",
    "How do I change the format of the error that validation returns?",
)


class Embedder:
    """Safe to share between threads. Nothing is downloaded or loaded until it is needed."""

    def __init__(self, model: str, *, cache: Path) -> None:
        if not model.strip():
            raise EmbeddingError(f"The embedding model's name is empty. Name one, such as {DEFAULT_MODEL}.")
        models = cache / "models"
        self.model = model
        self._backend: Backend = MiniLm(models) if model == DEFAULT_MODEL else Transformer(model, models)
        self.space = hashlib.sha256(self._backend.identity.encode()).hexdigest()[:12]
        self._cache = VectorCache(cache / "vectors.sqlite", self.space)
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._encoder is not None

    @property
    def is_downloaded(self) -> bool:
        return self._backend.is_downloaded

    @property
    def dimensions(self) -> int:
        """Loads the model."""
        return self._loaded().dimensions

    def load(self) -> None:
        """Download the model if need be, and load it. After a failure, the next call tries again."""
        self._loaded()

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text. The model is loaded only if the cache lacks one of them."""
        if not texts:
            return np.empty((0, self.dimensions), dtype=np.float32)
        inputs = [_model_input(text) for text in texts]
        distinct = list(dict.fromkeys(inputs))
        vectors = self._cache.get(distinct)
        # Texts of similar length need the least padding where a back end runs them together.
        missing = sorted((text for text in distinct if text not in vectors), key=len)
        for batch in chunked(missing, _TEXTS_PER_SAVE):
            computed = dict(zip(batch, self._compute(batch), strict=True))
            self._cache.put(computed)
            vectors |= computed
        return np.stack([vectors[text] for text in inputs])

    def embed_query(self, text: str) -> Vectors:
        """One vector, which is not cached."""
        vector: Vectors = self._compute([_model_input(text)], is_query=True)[0]
        return vector

    @cached_property
    def reads_chinese(self) -> bool:
        """Whether the model can tell a Chinese paraphrase from a lookalike. An English-only model cannot."""
        sentence, paraphrase, lookalike = self._compute(
            ["这家餐厅的饭菜很好吃", "那个馆子做得非常美味", "这家公司的股票很便宜"]
        )
        return bool(sentence @ paraphrase > sentence @ lookalike + 0.2)

    @cached_property
    def unrelated_cosine(self) -> float:
        """How near the model puts sentences about one kind of software that do not bear on each other."""
        vectors = self._compute(_UNRELATED)
        return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())

    def clear_cache(self) -> None:
        """Clears the vectors of every model, since a vector reveals something about an erased text."""
        self._cache.clear()

    def _loaded(self) -> Encoder:
        with self._loading:
            if self._encoder is None:
                self._encoder = self._backend.load()
            return self._encoder

    def _compute(self, texts: Sequence[str], *, is_query: bool = False) -> Vectors:
        encoder = self._loaded()
        try:
            vectors = encoder.encode(texts, is_query=is_query)
        except Exception as error:
            raise EmbeddingError(f"The model {self.model} failed to run: {error}. Check free memory.") from error
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise EmbeddingError(f"The model {self.model} gave a vector without a direction. Choose another model.")
        unit: Vectors = vectors / lengths
        return unit


def _model_input(text: str) -> str:
    # JSON can carry half of a surrogate pair, which tokenizers refuse.
    return text.lstrip()[:MAX_CHARS].encode(errors="replace").decode()
