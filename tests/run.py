"""Installs Lorebase, its test tools, PostgreSQL and Chromium, then runs pytest: `python3 tests/run.py [arguments]`."""

import os
import sys
from pathlib import Path


def main() -> None:
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from examples.quickstart import CHECKOUT, PYTHON, install
    from tests import chromium, postgres

    install("test")
    postgres.install()
    chromium.install()
    os.chdir(CHECKOUT)
    # Docker images often set this, and each of the many commands that the tests run would compile our code again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Each worker starts a Neo4j of its own. The tests of one file share fixtures, and stay together.
    os.execv(PYTHON, [str(PYTHON), "-m", "pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[1:]])


if __name__ == "__main__":
    main()
