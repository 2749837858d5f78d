"""These need the `sentence-transformers` extra, and download two models."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer

from embeddings.backend import EmbeddingError
from embeddings.embedder import DEFAULT_MODEL, Embedder
from graph.folders import cache_folder

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = ["parse the session cookie", "refund an order", "retry a failed network request", "def load(path): ..."]


@pytest.fixture(scope="module")
def embedder_of(tmp_path_factory):
    """Models are shared between runs and vectors are not, so that each model really runs."""
    cache = tmp_path_factory.mktemp("cache")
    (cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    (cache / "models").symlink_to(cache_folder() / "models")
    return lambda model: Embedder(model, cache=cache)


def test_the_default_agrees_with_the_original_model(embedder_of):
    original, default = embedder_of(ENGLISH), embedder_of(DEFAULT_MODEL)
    assert (original.embed(TEXTS) * default.embed(TEXTS)).sum(axis=1).min() > 0.98
    assert original.space != default.space
    assert (original.dimensions, original.is_loaded, original.is_downloaded) == (384, True, True)


def test_the_multilingual_model_matches_chinese_to_english(embedder_of):
    embedder = embedder_of(MULTILINGUAL)
    vectors = embedder.embed(TEXTS)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    with ThreadPoolExecutor(2) as threads:
        queries = threads.map(embedder.embed_query, ["订单退款", "网络请求失败后重试"])
    assert [np.argmax(vectors @ query) for query in queries] == [1, 2]


def test_a_folder_is_a_model(embedder_of, tmp_path):
    SentenceTransformer(ENGLISH, cache_folder=str(cache_folder() / "models")).save(str(tmp_path))
    assert_allclose(embedder_of(str(tmp_path)).embed(TEXTS), embedder_of(ENGLISH).embed(TEXTS), atol=1e-5)


@pytest.mark.parametrize("name", ["absent", "."])
def test_what_is_no_model_is_named(embedder_of, tmp_path, name):
    with pytest.raises(EmbeddingError, match="Could not load the embedding model"):
        embedder_of(str(tmp_path / name)).load()
