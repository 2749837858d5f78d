"""The interface between the embedder and a library that runs a model."""

import os
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    """A loaded model, which several threads may call at once."""

    dimensions: int

    def encode(self, texts: Sequence[str], *, is_query: bool = False) -> Vectors: ...


class Backend(Protocol):
    @property
    def identity(self) -> str:
        """Everything that determines the vectors."""

    @property
    def is_downloaded(self) -> bool: ...

    def load(self) -> Encoder: ...


def turn_telemetry_off() -> None:
    """Call before importing the hub client or ONNX Runtime: both read these once, as they start."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class EmbeddingError(Exception):
    """A model could not be fetched, loaded or run. The message names the cause and the next step."""
