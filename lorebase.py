"""The `lorebase` command's launcher."""

import gc
import os
import sys
import time


def main() -> None:
    # Users' repositories have packages named `api` and `graph` too, and PYTHONPATH or `python -m` puts them first.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))  # noqa: PTH100, PTH120
    # A hook runs before each of an agent's edits, so it skips loading the other commands.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        started = time.monotonic()
        from api.agents.hooks import answer_event

        answer_event(sys.argv[2:], started=started)
        return
    # Imports make many objects and no garbage.
    gc.set_threshold(50_000)
    from api.cli.launch import run

    try:
        run()
    finally:
        gc.freeze()  # or the interpreter would walk all objects once more before it exits


if __name__ == "__main__":
    main()
