"""Values that are made on first use. A thread waits only for the one value that it asked for."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, Self, TypeVar, overload

from cachetools import LRUCache

T = TypeVar("T")
_VERSIONS_KEPT = 4


class Once(Generic[T]):
    """A value that is made by the first thread to ask. After a failure, the next one tries again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._made: list[T] = []

    @property
    def value(self) -> T | None:
        """None until it is made."""
        return self._made[0] if self._made else None

    def get(self, make: Callable[[], T]) -> T:
        if not self._made:
            with self._lock:
                if not self._made:
                    self._made.append(make())
        return self._made[0]


class Memo:
    """Values by name. Where a value depends on what it is `given`, the few that were used last are kept."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: dict[Hashable, LRUCache[Hashable, Once[Any]]] = {}

    def __call__(self, name: Hashable, make: Callable[[], T], *, given: Hashable = None) -> T:
        with self._lock:
            if (versions := self._values.get(name)) is None:
                versions = self._values[name] = LRUCache(_VERSIONS_KEPT)
            once: Once[T] = versions.setdefault(given, Once())
        return once.get(make)


class cached_property(Generic[T]):
    """As in `functools`, which before Python 3.12 makes all instances of a class wait for one lock."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make = make
        self._name = make.__name__

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: object, owner: type) -> "Self | T":
        if instance is None:
            return self
        attributes = vars(instance)
        once: Once[T] = attributes.setdefault(f"{self._name} once", Once())
        value = attributes[self._name] = once.get(lambda: self._make(instance))
        return value
