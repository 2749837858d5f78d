"""Starts one of our own commands in the background. Hooks and reads import this, so it stays light."""

import subprocess
from pathlib import Path

from api.local.record import OWN_COMMAND


def start_in_background(*arguments: str, log: Path, cwd: Path | None = None) -> None:
    """The command outlives its caller, and inherits none of its streams, since an agent waits for their end."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        subprocess.Popen(
            [*OWN_COMMAND, *arguments],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
