import json
import logging
import time

import pytest
from neo4j.exceptions import Neo4jError

from api import logs
from graph.errors import BadInput, Unavailable

PRIVATE = "the merger with Initech"


@pytest.fixture
def start_logging():
    """Puts back pytest's own handlers, and the levels."""
    root, ours = logging.getLogger(), [logging.getLogger(name) for name in logs._OURS]
    handlers, level = root.handlers[:], root.level
    root.handlers.clear()
    yield logs.start_logging
    logging.basicConfig(handlers=handlers, level=level, force=True)
    logging.captureWarnings(False)
    for logger in ours:
        logger.setLevel(logging.NOTSET)


@pytest.fixture
def log(start_logging, tmp_path):
    start_logging(tmp_path / "service.log")
    return tmp_path / "service.log"


def lines(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def line_of(reply, log):
    """It is written once the reply has gone."""
    deadline = time.monotonic() + 60
    while True:
        for line in lines(log):
            if line.get("request_id") == reply.headers["X-Request-ID"] and "status" in line:
                return line
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_request_has_a_line_under_its_id_without_what_it_said(http, shop, log):
    unknown = http.post("/v1/resolve", params={"q": PRIVATE}, json={"id": PRIVATE, "repo": shop.name})
    refused = http.post("/v1/status", headers={"Authorization": "Bearer lore_secret", "Lorebase-Actor": PRIVATE})
    guarded = http.post(f"/{PRIVATE}", headers={"Authorization": ""})
    found = [line_of(reply, log) for reply in (unknown, refused, guarded)]
    assert [(each["level"], each["route"], each["status"], each.get("error")) for each in found] == [
        ("info", "/v1/resolve", 404, "not_found"),
        ("info", "/v1/status", 401, "unauthorized"),
        ("info", "other", 401, "unauthorized"),
    ]
    assert "Initech" not in log.read_text() and "lore_secret" not in log.read_text()


@pytest.mark.parametrize(("given", "is_kept"), [("0b0e7c1e-6f0c-4c56-9d3a-3f1d2c4b5a69", True), (PRIVATE, False)])
def test_the_id_of_a_proxy_is_kept(http, given, is_kept):
    assert (http.get("/healthz", headers={"X-Request-ID": given}).headers["X-Request-ID"] == given) is is_kept


def test_a_crash_names_its_request_and_the_log_has_the_place(lore, http, log, monkeypatch):
    def broken(*_, **__):
        logging.getLogger("graph.store").warning("on the way")
        raise KeyError(PRIVATE)

    monkeypatch.setattr(lore.service, "context", broken)
    reply = http.post("/v1/locate", json={"text": PRIVATE})
    line, request = line_of(reply, log), reply.headers["X-Request-ID"]
    assert reply.status_code == 500 and request in reply.json()["message"]
    assert (line["level"], line["exception"][0]["type"]) == ("error", "KeyError")
    assert line["exception"][0]["stack"][-1].endswith(" broken")
    assert [each["request_id"] for each in lines(log) if each["message"] == "on the way"] == [request]
    assert "Initech" not in log.read_text() + reply.text


def test_an_absent_database_is_an_error_with_its_cause(lore, http, log, database_away):
    with database_away(lore.service):
        line = line_of(http.get("/readyz"), log)
    assert (line["level"], line["status"], line["error"]) == ("error", 503, "unavailable")
    assert "does not answer" in line["exception"][0]["message"]


@pytest.mark.parametrize(("level", "quoted"), [("", 0), ("DEBUG", 3)])
def test_only_debug_quotes_libraries_and_neo4j(start_logging, tmp_path, monkeypatch, level, quoted):
    monkeypatch.setenv("LOREBASE_LOG_LEVEL", level)
    start_logging(log := tmp_path / "service.log")
    failure = Unavailable(f"Neo4j failed: {PRIVATE}")
    failure.__cause__ = Neo4jError()
    logging.getLogger("neo4j.pool").warning(f"will retry: {PRIVATE}")
    logging.getLogger("neo4j.io").debug(f"parameters: {PRIVATE}")
    logging.getLogger("graph.query").warning("vectors are delayed: %s", failure)
    logging.getLogger("ingest.sources").error("failed", exc_info=ValueError(PRIVATE))
    assert (len(lines(log)), log.read_text().count(PRIVATE)) == (3, quoted)


def test_a_full_log_makes_room(start_logging, tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MOST_BYTES", 1000)
    start_logging(tmp_path / "service.log")
    for number in range(50):
        logging.getLogger("api").info("line %d", number)
    assert {each.name for each in tmp_path.iterdir()} == {"service.log", "service.previous.log"}
    assert all(each.stat().st_size <= 1000 for each in tmp_path.iterdir())
    assert lines(tmp_path / "service.log")[-1]["message"] == "line 49"


def test_an_unknown_level_is_named(monkeypatch):
    monkeypatch.setenv("LOREBASE_LOG_LEVEL", "loud")
    with pytest.raises(BadInput, match="LOREBASE_LOG_LEVEL"):
        logs.start_logging()
