"""The resident servers, through the real command. The tests share one home, since each Neo4j start is slow."""

import json
import os
import signal
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import pytest
from neo4j import GraphDatabase

from api.http.serve import USUAL_PORT
from api.local.neo4j.local import USUAL_PORTS, LocalNeo4j, Neo4jAddress
from api.local.ports import LOOPBACK, listen, listen_preferably
from api.local.processes import KnownProcess
from api.local.record import ServiceRecord, resident_url, service_lifeline, service_record
from api.local.resident import Processes, processes
from tests.api.local.mirror import Mirror
from tests.api.local.neo4j_browser import neo4j_browser, run
from tests.api.local.shells import Shell, finish, wait_until

NOTHING = Processes(service=None, neo4j=None, browser_url=None)


@dataclass(frozen=True)
class FirstStart:
    shell: Shell
    neo4j_pid: int
    messages: str


@pytest.fixture(scope="module")
def first_start(tmp_path_factory: pytest.TempPathFactory) -> Iterator[FirstStart]:
    """The worst first start: ports taken, a crash of everything, a killed command, a Ctrl-C, then two at once."""
    shell = Shell(tmp_path_factory.mktemp("resident") / "项目 home")
    taken = [listen_preferably(LOOPBACK, port) for port in (*USUAL_PORTS, USUAL_PORT)]
    try:
        kill(interrupt_a_start(shell, signal.SIGKILL))
        half_started = interrupt_a_start(shell, signal.SIGKILL)
        interrupt_a_start(shell, signal.SIGINT)
        messages = [finish(command).stderr for command in [shell.start("up"), shell.start("up")]]
        yield FirstStart(shell, half_started, "".join(messages))
    finally:
        shell.run("down")
        for listener in taken:
            listener.close()


def interrupt_a_start(shell: Shell, interruption: int) -> int:
    """Signals `up` while Neo4j is making its store, and returns Neo4j's pid."""
    lifeline, neo4j = shell.home / "service" / "lifeline", LocalNeo4j(shell.home)
    with shell.start("up") as command:

        def has_launched_both() -> bool:
            assert command.poll() is None, command.communicate()
            children = {child.pid for child in psutil.Process(command.pid).children()}
            service = KnownProcess.on(lifeline)
            is_writing = neo4j.process() and (shell.home / "neo4j/data/databases/system").exists()
            return bool(service and service.pid in children and is_writing)

        wait_until(has_launched_both)
        os.killpg(command.pid, interruption)
    server = neo4j.process()
    assert server
    return server.process.pid


@pytest.fixture
def shell(first_start: FirstStart, monkeypatch: pytest.MonkeyPatch) -> Shell:
    monkeypatch.setenv("LOREBASE_HOME", str(first_start.shell.home))
    first_start.shell.run("up")
    return first_start.shell


@pytest.fixture
def database(shell: Shell) -> Neo4jAddress:
    return LocalNeo4j(shell.home).ensure()


@pytest.fixture
def newcomer(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Shell]:
    shell = Shell(tmp_path / "home")
    monkeypatch.setenv("LOREBASE_HOME", str(shell.home))
    yield shell
    shell.run("down")


def pids() -> tuple[int, int]:
    servers = processes()
    assert servers.service and servers.neo4j
    return servers.service.pid, servers.neo4j.pid


def is_ready(url: str | None) -> bool:
    return httpx.get(f"{url}/readyz", trust_env=False).is_success


def kill(pid: int) -> None:
    process = KnownProcess.of(pid)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not process.is_alive())


def servers_in(home: Path) -> set[int]:
    return {process.pid for process in psutil.process_iter(["cwd"]) if str(home) in (process.info["cwd"] or "")}


def test_interrupted_and_racing_first_commands_leave_one_of_each_server(first_start: FirstStart, shell: Shell) -> None:
    assert is_ready(resident_url())
    assert servers_in(shell.home) == set(pids())
    assert pids()[1] == first_start.neo4j_pid
    assert "Restarting" not in first_start.messages


def test_up_changes_nothing_when_all_is_well(shell: Shell) -> None:
    before = processes()
    assert shell.run("up").stderr == ""
    assert processes() == before


def doctors_findings(shell: Shell) -> dict[str, dict[str, str]]:
    return {each["check"]: each for each in shell.json("doctor")["findings"]}


def test_doctor_finds_the_servers_well(shell: Shell) -> None:
    found = doctors_findings(shell)
    assert [found[check]["level"] for check in ("java", "jars", "database", "service", "version")] == ["ok"] * 5


def test_browser_opens_logged_in_with_our_favourites_and_colours(shell: Shell, database: Neo4jAddress) -> None:
    printed = shell.run("browser", "--no-open", "--json").stdout
    entry = json.loads(printed)
    assert database.password not in printed + httpx.get(entry["url"], trust_env=False).text
    assert Path(entry["login_file"]).stat().st_mode & 0o077 == 0
    with neo4j_browser(entry["login_file"]) as page:
        page.get_by_test_id("navigationFavorites").click()
        page.get_by_text("Lorebase", exact=True).click()
        page.get_by_text("What awaits review").wait_for()
        run(page, "MATCH (ledger:Ledger) RETURN ledger")
        assert page.locator("g.node", has_text="ledger").locator("circle.b-outline").get_attribute("fill") == "#9AA0A6"
        assert database.password not in page.url


def test_a_killed_service_is_replaced(shell: Shell) -> None:
    service, neo4j = pids()
    url = resident_url()
    kill(service)
    assert "ended without" in doctors_findings(shell)["service"]["message"]
    assert resident_url() is None
    shell.run("up")
    # The usual port is taken, so this one was remembered.
    assert resident_url() == url and is_ready(url)
    assert pids()[1] == neo4j


def test_a_damaged_record_leaves_no_second_service(shell: Shell) -> None:
    service_record().write_text('{"pid": "')
    assert resident_url() is None
    shell.run("up")
    assert servers_in(shell.home) == set(pids())


def test_a_killed_neo4j_returns_on_another_port_with_its_data(shell: Shell, database: Neo4jAddress) -> None:
    with GraphDatabase.driver(database.uri, auth=(database.username, database.password)) as driver:
        driver.execute_query("CREATE (:Survivor)")
    kill(pids()[1])
    assert resident_url() is None

    with listen_preferably(LOOPBACK, int(database.uri.rpartition(":")[2])):
        assert "its Neo4j stopped" in shell.run("up").stderr
    moved = LocalNeo4j(shell.home).ensure()
    assert moved.uri != database.uri and moved.http_url == database.http_url
    assert is_ready(resident_url())
    with GraphDatabase.driver(moved.uri, auth=(moved.username, moved.password)) as driver:
        assert len(driver.execute_query("MATCH (n:Survivor) DELETE n RETURN 1").records) == 1


def test_a_clients_token_never_becomes_the_services(shell: Shell) -> None:
    issued = shell.run("token", "create", "a-reader", "--role", "reader").stdout.split()[-1]
    kill(pids()[0])
    assert "lacks the role admin" in shell.run("token", "list", LOREBASE_TOKEN=issued, expect=2).stderr
    started = pids()
    shell.run("token", "revoke", "a-reader")
    assert "or unset it" in shell.run("token", "list", LOREBASE_TOKEN=issued, expect=2).stderr
    assert pids() == started


def test_the_local_service_and_its_home_are_closed_to_other_users(shell: Shell) -> None:
    shell.home.chmod(0o755)  # As an earlier release left it.
    url = shell.json("up")["url"]
    assert shell.home.stat().st_mode & 0o777 == 0o700
    headers = {"Authorization": f"Bearer {shell.run('token', 'show').stdout.strip()}"}
    assert httpx.post(f"{url}/v1/export", trust_env=False).status_code == 401
    assert httpx.post(f"{url}/v1/status", headers=headers, trust_env=False).status_code == 200


def test_a_new_admin_token_restarts_the_service_and_a_shell_without_it_does_not(shell: Shell) -> None:
    assert "LOREBASE_ADMIN_TOKEN changed" in shell.run("up", LOREBASE_ADMIN_TOKEN="a long random string").stderr
    guarded = pids()
    shell.run("up")
    assert pids() == guarded
    kill(guarded[0])


def test_neo4j_uri_names_the_database_and_the_services_own_error_comes_back(
    database: Neo4jAddress, newcomer: Shell
) -> None:
    refused = newcomer.run("up", NEO4J_URI=database.uri, NEO4J_PASSWORD="wrong", expect=3)
    assert "NEO4J_PASSWORD" in refused.stderr
    assert "exited while starting" not in refused.stderr
    assert processes() == NOTHING

    newcomer.run("up", NEO4J_URI=database.uri, NEO4J_PASSWORD=database.password)
    record = ServiceRecord.load()
    assert record and is_ready(record.url)
    assert not (newcomer.home / "neo4j").exists()
    assert resident_url() is None, "a shell without NEO4J_URI means the local database"


def test_serve_refuses_a_taken_port_that_was_asked_for(shell: Shell) -> None:
    with listen(LOOPBACK, 0) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1:{port}" in shell.run("serve", "--port", str(port), expect=3).stderr


def test_the_service_listens_on_loopback_only(shell: Shell) -> None:
    listeners = [each for each in psutil.Process(pids()[0]).net_connections() if each.status == psutil.CONN_LISTEN]
    assert [(each.family, each.laddr.ip) for each in listeners] == [(socket.AF_INET, LOOPBACK)]


def test_down_stops_both_servers(shell: Shell) -> None:
    shell.run("down")
    assert processes() == NOTHING
    assert servers_in(shell.home) == set()
    assert service_lifeline().exists() and resident_url() is None
    shell.run("down")


def test_a_failed_download_leaves_nothing_running(newcomer: Shell, mirror: Mirror, tmp_path: Path) -> None:
    assert "HTTP 404" in newcomer.run("up", LOREBASE_CACHE=str(tmp_path / "cache"), expect=3).stderr
    assert servers_in(newcomer.home) == set()


def test_serving_other_machines_without_a_token_is_refused_before_anything_starts(newcomer: Shell) -> None:
    for environment in ({}, {"LOREBASE_TOKEN": "what an earlier release took as the admin token"}):
        assert "LOREBASE_ADMIN_TOKEN" in newcomer.run("serve", "--host", "0.0.0.0", expect=2, **environment).stderr
    assert not newcomer.home.exists()


def test_down_on_a_new_home_makes_nothing(newcomer: Shell) -> None:
    newcomer.run("down")
    assert processes() == NOTHING
    assert not newcomer.home.exists()
