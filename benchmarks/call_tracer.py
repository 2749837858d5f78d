"""A pytest plugin that writes which functions each test case entered, as JSON, to the file in $CALL_TRACE.

It uses the profiler's hook, so it shares nothing with coverage.py or with Lorebase's parser.
"""

import json
import os
import sys
import threading
from collections.abc import Generator
from pathlib import Path
from types import CodeType, FrameType

import pytest

_entered: dict[str, list[str]] = {}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    # By identity, since code objects of different files can be equal.
    seen: dict[int, CodeType] = {}

    def record(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            seen[id(frame.f_code)] = frame.f_code

    threading.setprofile(record)
    sys.setprofile(record)
    try:
        return (yield)
    finally:
        sys.setprofile(None)
        root = f"{item.config.rootpath}/"
        _entered[item.nodeid] = sorted(
            f"{each.co_filename.removeprefix(root)}::{each.co_qualname.replace('.<locals>', '')}"
            for each in list(seen.values())
            if each.co_filename.startswith(root) and not each.co_name.startswith("<")
        )


def pytest_sessionfinish() -> None:
    Path(os.environ["CALL_TRACE"]).write_text(json.dumps(_entered))
