"""Real git repositories for tests."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIRST_DATE = datetime(2024, 1, 1, 12, tzinfo=UTC)


class GitRepo:
    """A repository on branch main whose commit hashes are the same on every run and machine."""

    def __init__(self, path: Path, *init_options: str) -> None:
        self.path = path
        self._commits = 0
        self._date = FIRST_DATE.isoformat()
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main", "--template=", *init_options)

    def commit(self, files: dict[str, str | bytes | None], message: str = "Change", *, date: str | None = None) -> str:
        """Write the files (None deletes one) and commit the whole work tree. Default dates rise by a day."""
        for name, content in files.items():
            self._write(self.path / name, content)
        self._date = date or (FIRST_DATE + timedelta(days=self._commits)).isoformat()
        self._commits += 1
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--file=-", stdin=message)
        return self.git("rev-parse", "HEAD")

    def git(self, *args: str, stdin: str = "") -> str:
        """Git's output, stripped. A commit made this way has the date of the last `commit`."""
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=self._environment(), input=stdin.encode(), capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"git {' '.join(args)} failed: {(done.stderr + done.stdout).decode(errors='replace')}")
        return done.stdout.decode(errors="replace").strip()

    @staticmethod
    def _write(file: Path, content: str | bytes | None) -> None:
        if content is None:
            file.unlink()
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def _environment(self) -> dict[str, str]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = "Ada Tester"
            environment[f"GIT_{role}_EMAIL"] = "ada@example.com"
            environment[f"GIT_{role}_DATE"] = self._date
        return environment | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
            # Git reads the user's attributes and ignore files from here even without a global config.
            "XDG_CONFIG_HOME": os.devnull,
        }
