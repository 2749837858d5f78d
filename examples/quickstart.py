"""Installs Lorebase into .venv, indexes a repository and asks where a bug is. Needs only Python 3.11+ and git."""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
PYTHON = VENV / "bin" / "python"
LOREBASE = VENV / "bin" / "lorebase"

FLASK_URL = "https://github.com/pallets/flask"
FLASK_REPORT = (
    "After we rotated our secret key and moved the old one to SECRET_KEY_FALLBACKS, new session cookies are still "
    "signed with the old key. The keys seem to reach the signing serializer in the wrong order."
)
LOREBASE_REPORT = (
    "The download of the Neo4j jars was interrupted. When it resumed, the partial file failed with a wrong checksum."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", metavar="PATH_OR_GIT_URL", help=f"default: {FLASK_URL}")
    parser.add_argument("report", nargs="?", metavar="REPORT", help="a bug report, or - to read it from standard input")
    arguments = parser.parse_args()
    if not shutil.which("git"):
        sys.exit("Lorebase needs git. Install it and run this again.")
    if arguments.source and not Path(arguments.source).is_dir() and not _is_url(arguments.source):
        parser.error(f"{arguments.source} is neither a folder nor a git URL")

    install()
    path, report = (_repository(arguments.source), arguments.report) if arguments.source else _example()
    status = _lorebase("index", str(path))
    if status == 0 and report:
        status = _lorebase("locate", "--", report, folder=path)
    _say_what_is_next(path if status == 0 else None)
    sys.exit(status)


def install(*extras: str) -> None:
    """Installs this checkout into .venv, unless that was already done for the present pyproject.toml."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(
            f"Lorebase needs Python 3.11 or later, and this is {sys.version.split()[0]}. Run this with a newer one."
        )
    stamps = [VENV / f"installed-{part}" for part in ("lorebase", *extras)]
    state = _digest(os.fsencode(CHECKOUT) + (CHECKOUT / "pyproject.toml").read_bytes())
    if PYTHON.exists() and LOREBASE.exists() and all(stamp.exists() and stamp.read_text() == state for stamp in stamps):
        return
    _say(f"Installing Lorebase into {VENV}")
    if not PYTHON.exists() and not _succeeds(sys.executable, "-m", "venv", "--without-pip", VENV):
        sys.exit(f"Could not make {VENV}. Check that the folder is writable.")
    target = f".[{','.join(extras)}]" if extras else "."
    if subprocess.run([*_pip(), "install", "--quiet", "--editable", target], cwd=CHECKOUT).returncode:
        sys.exit("pip could not install Lorebase; its message is above. Check the network and run this again.")
    for stamp in stamps:
        stamp.write_text(state)


def _pip() -> list[str]:
    """An environment made by uv has no pip, and Debian ships ensurepip and pip as separate packages."""
    if _succeeds(PYTHON, "-m", "pip", "--version") or _succeeds(PYTHON, "-m", "ensurepip", "--default-pip"):
        return [str(PYTHON), "-m", "pip"]
    if _succeeds(sys.executable, "-m", "pip", "--python", PYTHON, "--version"):
        return [sys.executable, "-m", "pip", "--python", str(PYTHON)]
    sys.exit("This Python has neither pip nor ensurepip. On Debian or Ubuntu, run `apt install python3-venv`.")


def _example() -> tuple[Path, str]:
    if flask := _clone(FLASK_URL):
        return flask, FLASK_REPORT
    _say(f"Could not clone {FLASK_URL}, so the example uses Lorebase's own repository.")
    return CHECKOUT, LOREBASE_REPORT


def _repository(source: str) -> Path:
    if Path(source).is_dir():
        return Path(source).resolve()
    return _clone(source) or sys.exit("git could not clone that URL; its message is above.")


def _is_url(source: str) -> bool:
    return re.match(r"\w[\w.+@-]*:.", source) is not None


def _clone(url: str) -> Path | None:
    name = re.split(r"[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    target = _cache_folder() / "clones" / _digest(os.fsencode(url)) / name
    if target.exists():
        _say(f"Using the earlier clone in {target}")
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    _say(f"Cloning into {target}")
    # Under another name until it is whole, so that an interrupted clone is never taken for a finished one.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        give_up_when_stalled = ("-c", "http.lowSpeedLimit=1000", "-c", "http.lowSpeedTime=60")
        if subprocess.run(["git", *give_up_when_stalled, "clone", "--quiet", "--", url, f"{scratch}/clone"]).returncode:
            return None
        Path(scratch, "clone").rename(target)
    return target


def _cache_folder() -> Path:
    script = "import os, sys, graph.folders; sys.stdout.buffer.write(os.fsencode(graph.folders.cache_folder()))"
    return Path(os.fsdecode(subprocess.check_output([PYTHON, "-I", "-c", script])))


def _lorebase(*arguments: str, folder: Path | None = None) -> int:
    _say(f"\n$ lorebase {shlex.join(arguments)}")
    return subprocess.run([LOREBASE, *arguments], cwd=folder).returncode


def _say_what_is_next(checkout: Path | None) -> None:
    _say(f"\nTo go on:\n  source {shlex.quote(os.path.relpath(VENV / 'bin' / 'activate'))}")
    if checkout:
        _say(f"  cd {shlex.quote(str(checkout))}\n  lorebase locate 'your bug report'")
    _say("  lorebase index PATH\n  lorebase --help")
    _say("Neo4j and the Lorebase service stay up between commands. To stop them:\n  lorebase down")


def _succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
