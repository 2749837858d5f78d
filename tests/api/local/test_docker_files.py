"""What can be checked without a Docker engine."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import yaml

from api.local.neo4j.conf import SHARED_SETTINGS, browser_policy, image_variable
from api.local.neo4j.installation import Installation, java_command
from tests.api.local.shells import CHECKOUT
from tests.servers import IMAGE

COMPOSE = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())
NEO4J, SERVICE = COMPOSE["services"]["neo4j"], COMPOSE["services"]["lorebase"]
DOCKERFILE = (CHECKOUT / "Dockerfile").read_text()


def validate(folder: Path, environment: dict[str, str]) -> subprocess.CompletedProcess[str]:
    """Neo4j's verdict on the neo4j.conf that the image's entry point writes for these variables."""
    lines = [
        variable.removeprefix("NEO4J_").replace("_", ".").replace("..", "_")
        + "="
        + re.sub(r"\$\{\w+:-(.*)}", r"\1", value)
        for variable, value in environment.items()
        if variable != "NEO4J_AUTH"
    ]
    (folder / "conf").mkdir(exist_ok=True)
    (folder / "conf" / "neo4j.conf").write_text("\n".join(lines))
    installation = Installation(folder)
    installation.download()
    command = java_command("org.neo4j.server.startup.Neo4jAdminCommand", "server", "validate-config")
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=folder, env=installation.environment(), text=True, **output)


def test_compose_runs_the_local_servers_version_and_settings() -> None:
    settings = SHARED_SETTINGS | {"dbms.security.http_static_content_security_policy_header": browser_policy(7687)}
    assert NEO4J["image"] == IMAGE
    assert {image_variable(name): value for name, value in settings.items()}.items() <= NEO4J["environment"].items()


def test_neo4j_accepts_the_settings_and_would_notice_a_misspelt_one(tmp_path: Path) -> None:
    verdict = validate(tmp_path, NEO4J["environment"])
    assert verdict.returncode == 0, verdict.stdout
    assert "Unrecognized setting" in validate(tmp_path, {"NEO4J_dbms_usage_report_enabled": "false"}).stdout


def test_ports_are_published_on_loopback_only() -> None:
    assert all(port.startswith("127.0.0.1:") for port in NEO4J["ports"] + SERVICE["ports"])


def test_secrets_have_no_default() -> None:
    assert NEO4J["environment"]["NEO4J_AUTH"].startswith("neo4j/${NEO4J_PASSWORD:?")
    for secret in ("NEO4J_PASSWORD", "LOREBASE_ADMIN_TOKEN"):
        assert SERVICE["environment"][secret].startswith(f"${{{secret}:?")


def test_the_service_waits_for_a_healthy_database_whose_data_is_in_a_volume() -> None:
    assert SERVICE["depends_on"]["neo4j"]["condition"] == "service_healthy"
    assert "cypher-shell" in NEO4J["healthcheck"]["test"][1]
    assert "neo4j-data:/data" in NEO4J["volumes"]
    assert {volume.split(":")[0] for volume in NEO4J["volumes"] + SERVICE["volumes"]} == COMPOSE["volumes"].keys()


def test_the_image_serves_as_an_ordinary_user() -> None:
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001"]
    command = json.loads(re.findall(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[0])
    assert command == ["lorebase", "serve", "--host", "0.0.0.0", "--port", "7690"]


def test_the_build_context_holds_all_that_the_wheel_needs() -> None:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    needed = {*project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"], project["project"]["readme"]}
    assert needed <= set(re.findall(r"^!(.*)", (CHECKOUT / ".dockerignore").read_text(), re.MULTILINE))
