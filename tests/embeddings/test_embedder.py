import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from embeddings.backend import EmbeddingError
from embeddings.embedder import DEFAULT_MODEL, Embedder
from graph.folders import cache_folder

TEXTS = ["parse the session cookie", "compute the tax of an order", "", "订单", "retry a failed request " * 30]


@pytest.fixture(scope="module")
def downloaded() -> Path:
    Embedder(DEFAULT_MODEL, cache=cache_folder()).load()
    return cache_folder() / "models/all-MiniLM-L6-v2-int8"


@pytest.fixture
def embedder(downloaded, tmp_path) -> Embedder:
    """The real model, with an empty vector cache."""
    shutil.copytree(downloaded, tmp_path / "models" / downloaded.name)
    return Embedder(DEFAULT_MODEL, cache=tmp_path)


@pytest.fixture
def empty_hub(tmp_path):
    """A hub that has no model, and records what it was asked."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "nothing")) as server:
        server.requests = []
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def load_in_new_process(cache, hub):
    script = (
        "import sys, pathlib, embeddings.embedder as e; e.Embedder(e.DEFAULT_MODEL, cache=pathlib.Path(sys.argv[1]))"
    )
    environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
    command = [sys.executable, "-c", f"{script}.load()", str(cache)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_making_an_embedder_touches_nothing(tmp_path):
    embedder, other = (Embedder(model, cache=tmp_path / "cache") for model in (DEFAULT_MODEL, "some/model"))
    assert (embedder.is_loaded, embedder.is_downloaded, other.is_downloaded) == (False, False, False)
    assert re.fullmatch("[0-9a-f]{12}", embedder.space)
    assert embedder.space != other.space
    assert list(tmp_path.iterdir()) == []


def test_a_folders_space_follows_its_content(tmp_path):
    def space():
        return Embedder(str(tmp_path), cache=tmp_path).space

    (tmp_path / "model.safetensors").write_text("one")
    before = space()
    assert space() == before
    (tmp_path / "model.safetensors").write_text("two")
    assert space() != before


def test_rows_are_unit_vectors_that_carry_meaning(embedder):
    vectors = embedder.embed(TEXTS)
    assert (vectors.shape, vectors.dtype, embedder.dimensions) == ((5, 384), np.float32, 384)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert [np.argmax(vectors @ embedder.embed_query(q)) for q in ("browser login state", "wrong VAT")] == [0, 1]


def test_no_texts_give_no_rows(embedder):
    assert embedder.embed([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_neighbours(embedder):
    assert_array_equal(embedder.embed(TEXTS + TEXTS), [embedder.embed_query(text) for text in TEXTS + TEXTS])


def test_long_and_malformed_text_is_embedded(embedder):
    assert_array_equal(embedder.embed_query("word " * 100_000), embedder.embed_query("word " * 300))
    assert_array_equal(embedder.embed(["a\ud83d"]), embedder.embed(["a?"]))


def test_cached_texts_need_no_model_and_queries_are_not_cached(embedder, tmp_path):
    embedder.embed_query("a question")
    assert not (tmp_path / "vectors.sqlite").exists()
    vectors = embedder.embed(TEXTS)
    again = Embedder(DEFAULT_MODEL, cache=tmp_path)
    assert_array_equal(again.embed(TEXTS), vectors)
    assert not again.is_loaded


def test_threads_share_one_embedder(embedder):
    batches = [[f"text {number + offset}" for number in range(10)] for offset in range(0, 40, 5)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(embedder.embed, batches))
    assert_array_equal(results, [[embedder.embed_query(text) for text in batch] for batch in batches])


def test_a_downloaded_model_makes_no_request(embedder, tmp_path, empty_hub):
    assert embedder.is_downloaded
    assert (load_in_new_process(tmp_path, empty_hub).returncode, empty_hub.requests) == (0, [])


def test_a_failed_download_names_the_remedy(tmp_path, empty_hub):
    error = load_in_new_process(tmp_path, empty_hub).stderr
    assert "EmbeddingError: Could not download onnx/model_quantized.onnx" in error
    assert "set HF_ENDPOINT to a mirror" in error


def test_a_damaged_file_is_fetched_again_and_a_wrong_download_refused(embedder, downloaded, tmp_path, monkeypatch):
    def download(repository, name, *, local_dir, **_):
        (local_dir / name).write_bytes(served)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    (tmp_path / "models" / downloaded.name / "tokenizer.json").write_text("{")
    served = b"{}"
    with pytest.raises(EmbeddingError, match="wrong checksum"):
        embedder.load()
    assert (embedder.is_loaded, embedder.is_downloaded) == (False, False)
    served = (downloaded / "tokenizer.json").read_bytes()
    embedder.load()
    assert embedder.is_loaded


def test_another_model_without_the_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EmbeddingError, match=re.escape("'.[sentence-transformers]'")):
        Embedder("some/model", cache=tmp_path).load()
