import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from api.local.neo4j.download import download_jars
from api.local.neo4j.jars import BROWSER_VERSION, NEO4J_VERSION, Jar, locked_jars
from graph.errors import Unavailable
from tests.api.local.mirror import Mirror
from tests.api.local.shells import CHECKOUT, wait_until

DOWNLOAD = """
import pathlib, sys
from api.local.neo4j.download import download_jars
from api.local.neo4j.jars import Jar
download_jars([Jar.from_lock_line(sys.argv[1])], pathlib.Path(sys.argv[2]))
"""


def stored(folder: Path, jar: Jar) -> bytes:
    return (folder / jar.coordinates.filename).read_bytes()


def test_the_lock_file_is_for_the_pinned_versions() -> None:
    locked = {str(jar.coordinates) for jar in locked_jars()}
    assert {f"org.neo4j:neo4j:{NEO4J_VERSION}", f"org.neo4j.client:neo4j-browser:{BROWSER_VERSION}"} <= locked


def test_jars_are_downloaded_once_with_progress_on_stderr(
    mirror: Mirror, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    jars = [mirror.publish(f"part{number}") for number in range(12)]
    download_jars(jars, tmp_path)
    download_jars(jars, tmp_path)

    assert [stored(tmp_path, jar) for jar in jars] == [mirror.content(jar) for jar in jars]
    assert len(mirror.offsets_asked) == len(jars)
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.endswith("100%\n")
    assert "\x1b" not in output.err


def test_a_terminal_gets_a_bar(
    mirror: Mirror, tmp_path: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    download_jars([mirror.publish("core")], tmp_path)
    assert "300.0/300.0 kB" in capsys.readouterr().err


def test_two_downloads_at_once_fetch_each_jar_once(mirror: Mirror, tmp_path: Path) -> None:
    jars = [mirror.publish(f"part{number}") for number in range(12)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(download_jars, [jars] * 2, [tmp_path] * 2))
    assert len(mirror.offsets_asked) == len(jars)


def test_a_dropped_connection_resumes_where_it_broke(mirror: Mirror, tmp_path: Path) -> None:
    jar = mirror.publish("core")
    mirror.drops_after = 200_000
    download_jars([jar], tmp_path)
    assert mirror.offsets_asked == [0, 200_000]
    assert stored(tmp_path, jar) == mirror.content(jar)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_leaves_no_jar_and_resumes(mirror: Mirror, tmp_path: Path, interruption: int) -> None:
    jar = mirror.publish("core")
    mirror.drops_after = 50_000
    mirror.may_hang_up.clear()
    command = [sys.executable, "-c", DOWNLOAD, jar.lock_line(), tmp_path]
    with subprocess.Popen(command, cwd=CHECKOUT, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: any(partial.stat().st_size for partial in tmp_path.glob("*.part")))
        process.send_signal(interruption)
        mirror.may_hang_up.set()
    assert not list(tmp_path.glob("*.jar"))

    mirror.drops_after = None
    download_jars([jar], tmp_path)
    assert mirror.offsets_asked[-1] > 0
    assert stored(tmp_path, jar) == mirror.content(jar)


@pytest.mark.parametrize("honours_ranges", [True, False])
@pytest.mark.parametrize("size", [1_000, 400_000])
def test_a_damaged_partial_file_is_replaced(mirror: Mirror, tmp_path: Path, honours_ranges: bool, size: int) -> None:
    jar = mirror.publish("core")
    mirror.honours_ranges = honours_ranges
    (tmp_path / "core-1.0.part").write_bytes(b"x" * size)
    download_jars([jar], tmp_path)
    assert stored(tmp_path, jar) == mirror.content(jar)


def test_a_truncated_jar_is_downloaded_again(mirror: Mirror, tmp_path: Path) -> None:
    jar = mirror.publish("core")
    (tmp_path / jar.coordinates.filename).write_bytes(mirror.content(jar)[:10])
    download_jars([jar], tmp_path)
    assert stored(tmp_path, jar) == mirror.content(jar)


def test_a_wrong_checksum_is_refused(mirror: Mirror, tmp_path: Path) -> None:
    jar = mirror.publish("core")
    mirror.files[jar.coordinates.repository_path] = b"x" * jar.size
    with pytest.raises(Unavailable, match=r"core-1\.0\.jar .* wrong checksum"):
        download_jars([jar], tmp_path)
    assert not list(tmp_path.glob("*.jar"))


def test_a_missing_jar_is_named_without_the_mirrors_password(
    mirror: Mirror, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    jar = mirror.publish("core")
    mirror.files.clear()
    monkeypatch.setenv("LOREBASE_MAVEN_MIRROR", mirror.url.replace("//", "//ada:hunter2@"))
    with pytest.raises(Unavailable, match=r"core-1\.0\.jar .* HTTP 404") as failure:
        download_jars([jar], tmp_path)
    assert "hunter2" not in str(failure.value)


def test_an_unreachable_repository_names_the_ways_out(
    mirror: Mirror, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("LOREBASE_MAVEN_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(Unavailable, match=r"Check the network.*LOREBASE_MAVEN_MIRROR.*NEO4J_URI"):
            download_jars([mirror.publish("core")], tmp_path)
