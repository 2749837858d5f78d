"""Timing requests, and printing what was measured."""

import json
import os
import statistics
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from api.client import Client

Figures = dict[str, float]


def timed(client: Client, command: str, body: Mapping[str, object]) -> float:
    started = time.perf_counter()
    client.post(command, body)
    return time.perf_counter() - started


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def percentiles(name: str, seconds: Sequence[float]) -> Figures:
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return {f"{name} p50 ms": 1000 * cuts[9], f"{name} p95 ms": 1000 * cuts[18]}


def publish(figures: Figures, out: Path | None) -> None:
    report = json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=2)
    print(report)
    if out:
        out.write_text(report + "\n")
