"""Uploads run ahead of the service, and still leave no gap in what it has."""

import subprocess
import sys

import pytest

from graph.errors import Unavailable
from graph.overlapping import send_in_order


@pytest.mark.parametrize("failing", [0, 3, 19])
def test_batches_go_in_order_and_none_follows_a_failure(failing):
    sent = []

    def send(batch):
        if batch == failing:
            raise Unavailable("cut off")
        sent.append(batch)

    with pytest.raises(Unavailable, match="cut off"):
        send_in_order(send, range(20), ahead=6)
    assert sent == list(range(failing))


def test_the_command_loads_neither_the_models_of_knowledge_nor_the_services_libraries():
    slow = {"graph.model.parts", "graph.model.records", "neo4j", "numpy", "yaml", "filelock"}
    code = f"import sys, api.cli.main, api.cli.index; print(sorted({slow} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.mark.parametrize("module", ["cli.ingest", "cli.llm", "cli.review_walk", "cli.ci.run", "mcp.stdio"])
def test_a_client_of_the_service_loads_no_database_driver(module):
    code = f"import sys, api.{module}; print('neo4j' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
