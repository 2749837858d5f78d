"""One server serves most of these tests, since each start takes ten seconds."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import AuthError

from api.local.neo4j import class_archive, local
from api.local.neo4j.conf import SHARED_SETTINGS
from api.local.neo4j.local import LocalNeo4j, Neo4jAddress
from api.local.ports import LOOPBACK, free_ports, listen_preferably
from benchmarks.scratch import share_downloads
from graph.errors import BadInput, Unavailable


@pytest.fixture(scope="module")
def home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("local") / "我的 home"


@pytest.fixture(scope="module")
def rivals() -> Iterator[list[socket.socket]]:
    sockets: list[socket.socket] = []
    yield sockets
    for rival in sockets:
        rival.close()


@pytest.fixture(scope="module")
def address(home: Path, rivals: list[socket.socket]) -> Iterator[Neo4jAddress]:
    """A first start under an ASCII locale, during which a rival takes the Bolt port that was chosen."""

    def lose_the_first_choice(*preferred: int) -> list[int]:
        ports = free_ports(*preferred)
        if not rivals:
            rivals.append(listen_preferably(LOOPBACK, ports[0]))
        return ports

    with ExitStack() as stack:
        stack.callback(LocalNeo4j(home).stop)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(local, "free_ports", lose_the_first_choice)
            patch.setenv("LC_ALL", "C")
            started = LocalNeo4j(home).ensure()
        yield started


def java(home: Path) -> psutil.Process:
    server = LocalNeo4j(home).process()
    assert server
    return psutil.Process(server.process.pid)


def test_a_port_lost_before_binding_is_replaced(address: Neo4jAddress, rivals: list[socket.socket]) -> None:
    assert not address.uri.endswith(f":{rivals[0].getsockname()[1]}")
    rivals[0].setblocking(False)
    with pytest.raises(BlockingIOError):
        rivals[0].accept()


def test_a_running_server_is_reused(address: Neo4jAddress, home: Path) -> None:
    before = java(home)
    assert LocalNeo4j(home).running() == LocalNeo4j(home).ensure() == address
    assert java(home) == before


def test_it_has_two_sockets_and_both_are_on_loopback(address: Neo4jAddress, home: Path) -> None:
    open_to_others = [each for each in java(home).net_connections() if not each.raddr]
    assert [each.laddr.ip.removeprefix("::ffff:") for each in open_to_others] == [LOOPBACK, LOOPBACK]


def test_reporting_is_off(address: Neo4jAddress) -> None:
    with GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
        settings = dict(driver.execute_query("SHOW SETTINGS YIELD name, value").records)
    reporting = ("dbms.usage_report.enabled", "client.allow_telemetry", "dbms.fleet_manager.enabled")
    assert {settings[name] for name in (*reporting, "server.fleet_discovery.enabled")} == {"false"}
    assert SHARED_SETTINGS.keys() <= settings.keys()


def test_browser_may_reach_only_its_own_server(address: Neo4jAddress) -> None:
    page = httpx.get(f"{address.http_url}/browser/", trust_env=False).raise_for_status()
    policy = page.headers["content-security-policy"]
    assert policy.startswith("default-src 'self'")
    assert f"connect-src 'self' {address.uri.replace('bolt', 'ws')} " in policy


def test_the_password_is_required_and_private(address: Neo4jAddress, home: Path) -> None:
    with GraphDatabase.driver(address.uri, auth=("neo4j", "neo4j")) as driver, pytest.raises(AuthError):
        driver.verify_connectivity()
    assert (home / "neo4j" / "password").stat().st_mode & 0o777 == 0o600
    assert (home / "neo4j").stat().st_mode & 0o777 == 0o700
    assert address.password not in f"{java(home).cmdline()} {java(home).environ()} {address}"


def test_wrong_passwords_do_not_lock_the_owner_out(address: Neo4jAddress) -> None:
    for _ in range(5):
        with GraphDatabase.driver(address.uri, auth=("neo4j", "another home's")) as driver, pytest.raises(AuthError):
            driver.verify_connectivity()
    with GraphDatabase.driver(address.uri, auth=("neo4j", address.password)) as driver:
        assert driver.execute_query("RETURN 1").records[0][0] == 1


def test_a_stop_is_clean_even_with_a_damaged_record(address: Neo4jAddress, home: Path) -> None:
    (home / "neo4j" / "process.json").write_text("{")
    assert LocalNeo4j(home).stop() is True
    assert (home / "neo4j" / "logs" / "console.log").read_text().endswith("Stopped.\n")
    assert LocalNeo4j(home).running() is None
    assert LocalNeo4j(home).stop() is False


def test_a_later_start_uses_the_class_archive_and_survives_a_damaged_one(
    address: Neo4jAddress, home: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    share_downloads(tmp_path / "cache")
    (tmp_path / "cache" / "neo4j-classes").unlink(missing_ok=True)
    monkeypatch.setenv("LOREBASE_CACHE", str(tmp_path / "cache"))
    neo4j = LocalNeo4j(home)
    neo4j.stop()
    # The whole list would take a quarter of a minute. It ends as that of a server that was killed.
    (home / "neo4j" / "classes").write_text("java/lang/Object id: 0\norg/neo4j/server/Neo4jCommunity id: 1\norg/neo")
    monkeypatch.setattr(class_archive, "PATIENCE_SECONDS", 600)
    neo4j.prepare_next_start()
    (archive,) = (tmp_path / "cache" / "neo4j-classes").iterdir()
    neo4j.ensure()
    assert f"-XX:SharedArchiveFile={archive}" in java(home).cmdline()
    neo4j.stop()

    content = archive.read_bytes()
    archive.unlink()
    archive.write_bytes(content[:500_000] + bytes(range(256)) + content[500_256:])
    neo4j.ensure()
    assert not archive.exists()
    assert "org/neo4j/server/Neo4jCommunity" in (home / "neo4j" / "classes").read_text()
    neo4j.stop()


def test_a_failed_start_shows_the_log_and_keeps_the_data(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    precious = tmp_path / "neo4j" / "data" / "precious"
    precious.mkdir(parents=True)
    monkeypatch.setenv("LOREBASE_NEO4J_HEAP", "1m")
    with pytest.raises(Unavailable, match=r"(?s)exited while starting.*console\.log.*Too small maximum heap"):
        LocalNeo4j(tmp_path).ensure()
    assert precious.exists()


def test_a_malformed_memory_size_is_bad_input(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LOREBASE_NEO4J_HEAP", "plenty")
    with pytest.raises(BadInput, match="LOREBASE_NEO4J_HEAP"):
        LocalNeo4j(tmp_path).ensure()


def test_a_home_that_cannot_be_made_is_named(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match=r"Cannot write to .*LOREBASE_HOME"):
        LocalNeo4j(tmp_path / "file").ensure()
