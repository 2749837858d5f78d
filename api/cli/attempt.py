"""The program `run` of an attempt that `eval --tasks` prepared: `python -m api.cli.attempt FOLDER HOOKS [COMMAND]`."""

import sys
from pathlib import Path

from api.agents.hooks import Hook
from api.checkout.place import git
from evolve.eval.tasks.attempt import Attempt
from graph.errors import Unavailable

_HOOK_SECONDS = 120


def hook_text(attempt: Attempt, name: str, **fields: object) -> str:
    """What the hook for this event tells the attempt's agent."""
    session = f"{attempt.folder} {attempt.script.stat().st_mtime_ns}"
    event = {"hook_event_name": name, "cwd": str(attempt.checkout), "session_id": session, **fields}
    answer = Hook(event, repo=None, seconds=_HOOK_SECONDS).answer()
    if failure := answer.get("systemMessage"):
        raise Unavailable(failure)
    return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))


def _of_edits(attempt: Attempt) -> str:
    paths = filter(None, (git(attempt.checkout, "diff", "--name-only", "-z", "HEAD") or "").split("\0"))
    try:
        told = [hook_text(attempt, "PreToolUse", tool_name="Edit", tool_input={"file_path": each}) for each in paths]
    except Unavailable as error:
        return str(error)
    return "\n".join(filter(None, told))


def main() -> None:
    folder, hooks, *command = sys.argv[1:]
    attempt = Attempt(Path(folder))
    print(attempt.call(" ".join(command) or sys.stdin.read(), afterwards=lambda: _of_edits(attempt) if hooks else ""))


if __name__ == "__main__":
    main()
