import asyncio
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import psutil
import pytest

from api.local.lifelines import holder
from api.local.neo4j.local import LocalNeo4j
from api.local.ports import LOOPBACK, listen
from api.local.processes import KnownProcess, detached, read_log
from tests.api.local.shells import CHECKOUT, wait_until

DIES_BEFORE_RECORDING = """
import os, pathlib, sys
from api.local.processes import detached
folder = pathlib.Path(sys.argv[1])
with detached(["touch", "ran"], cwd=folder, env=os.environ, log=folder / "log", lifeline=folder / "lifeline"):
    os.kill(os.getpid(), 9)
"""


@pytest.fixture
def bystander() -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def shell_script(script: str, folder: Path) -> AbstractContextManager[KnownProcess]:
    return detached(["sh", "-c", script], cwd=folder, env=os.environ, log=folder / "log", lifeline=folder / "lifeline")


def test_a_reused_pid_is_never_signalled(bystander: subprocess.Popen[bytes], tmp_path: Path) -> None:
    server = LocalNeo4j(tmp_path)
    server.lifeline.parent.mkdir()
    earlier = KnownProcess.of(bystander.pid).start_time - 1
    server.lifeline.write_text(json.dumps({"pid": bystander.pid, "start_time": earlier}))

    assert holder(server.lifeline) is None
    assert server.running() is None
    assert server.stop() is False
    assert bystander.poll() is None


def test_a_zombie_is_dead(bystander: subprocess.Popen[bytes]) -> None:
    process = KnownProcess.of(bystander.pid)
    assert process.is_alive()
    bystander.kill()
    wait_until(lambda: psutil.Process(bystander.pid).status() == psutil.STATUS_ZOMBIE)
    assert not process.is_alive()


def test_a_lifeline_names_its_process_until_it_is_stopped_by_force_if_need_be(tmp_path: Path) -> None:
    with shell_script("trap '' TERM; echo deaf; exec sleep 600", tmp_path) as process:
        pass
    wait_until(lambda: read_log(tmp_path / "log"))
    assert holder(tmp_path / "lifeline") == process.pid
    assert KnownProcess.on(tmp_path / "lifeline") == process

    process.stop(grace_seconds=0.1)
    wait_until(lambda: not process.is_alive())
    assert holder(tmp_path / "lifeline") is None


def test_a_server_does_not_run_if_its_starter_dies_before_recording_it(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-c", DIES_BEFORE_RECORDING, tmp_path], cwd=CHECKOUT)
    assert (tmp_path / "lifeline").read_text()
    wait_until(lambda: holder(tmp_path / "lifeline") is None)
    assert not (tmp_path / "ran").exists()


def test_accepted_connections_send_without_delay() -> None:
    async def option_on_accepted_connection() -> int:
        accepted: asyncio.Queue[asyncio.StreamWriter] = asyncio.Queue()
        listener = listen(LOOPBACK, 0)
        async with await asyncio.start_server(lambda _, writer: accepted.put_nowait(writer), sock=listener):
            with socket.create_connection(listener.getsockname()):
                writer = await accepted.get()
                option = writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
                writer.close()
        return option

    assert asyncio.run(option_on_accepted_connection())
