"""Cuts the lists of an answer, and counts what that leaves out."""

from typing import TypeVar

T = TypeVar("T")


class Limiter:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.left_out: dict[str, int] = {}

    def __call__(self, name: str, items: list[T], *, least: int = 0) -> list[T]:
        kept = items[: max(self._limit, least)]
        if len(kept) < len(items):
            self.left_out[name] = len(items) - len(kept)
        return kept
