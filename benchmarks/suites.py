"""Runs a pytest or Go suite to see which functions each test enters, and tells which tests a command selects."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

# The functions that each test entered, as `path::name`. A test is pytest's node id, or Go's `folder::TestName`.
Trace = dict[str, list[str]]
_GO_FUNCTION = re.compile(r"func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)")
_GO_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,\S+ \d+ [1-9]\d*$", re.MULTILINE)


def traced(checkout: Path, out: Path, python: str) -> Trace:
    """Leaves the suite's own coverage in `out / "coverage"`. A trace that is already in `out` is used again."""
    if not (saved := out / "trace.json").exists():
        (out / "coverage").mkdir(parents=True, exist_ok=True)
        if (checkout / "go.mod").exists():
            saved.write_text(json.dumps(dict(_go_trace(checkout, out))))
        else:
            _run_pytest(checkout, out, python)
    trace: Trace = json.loads(saved.read_text())
    return trace


def _run_pytest(checkout: Path, out: Path, python: str) -> None:
    paths = os.pathsep.join(map(str, [checkout / "src", checkout, Path(__file__).parents[1]]))
    env = {"PYTHONPATH": paths, "CALL_TRACE": str(out / "trace.json"), "PYTHONDONTWRITEBYTECODE": "1"}
    env |= {"COVERAGE_FILE": str(out / "coverage" / ".coverage")}
    plugins = ["-p", "benchmarks.call_tracer", "-p", "no:cacheprovider"]
    line = [python, "-m", "pytest", "-q", *plugins, "--cov=.", "--cov-context=test", "--cov-report="]
    subprocess.run(line, cwd=checkout, env=os.environ | env, check=False)


def _go_trace(checkout: Path, out: Path) -> Iterator[tuple[str, list[str]]]:
    def output(*line: object, cwd: Path = checkout) -> str:
        return subprocess.run(list(map(str, line)), cwd=cwd, capture_output=True, text=True, check=False).stdout

    module = output("go", "list", "-m").strip()
    for folder in sorted({each.parent.relative_to(checkout) for each in checkout.rglob("*_test.go")}):
        (program := out / "program").unlink(missing_ok=True)
        output("go", "test", "-c", "-vet=off", "-coverpkg=./...", "-o", program, f"./{folder}")
        listed = output(program, "-test.list=^(Test|Example)", cwd=checkout / folder) if program.exists() else ""
        for name in re.findall(r"^(?:Test|Example)\w*$", listed, re.MULTILINE):
            (profile := out / "coverage" / folder / f"{name}.out").parent.mkdir(parents=True, exist_ok=True)
            output(program, f"-test.run=^{name}$", f"-test.coverprofile={profile}", cwd=checkout / folder)
            blocks = _GO_BLOCK.findall(profile.read_text()) if profile.exists() else []
            places = [(path.removeprefix(f"{module}/"), int(line)) for path, line in blocks]
            yield f"{folder}::{name}", sorted(set(_go_functions(checkout, places)))


def _go_functions(checkout: Path, places: list[tuple[str, int]]) -> Iterator[str]:
    """gofmt starts each declaration at the margin."""
    texts = {path: (checkout / path).read_text().split("\n") for path in {path for path, _ in places}}
    for path, line in places:
        head = next(each for each in reversed(texts[path][:line]) if each.startswith(("func ", "var ")))
        if function := _GO_FUNCTION.match(head):
            yield f"{path}::{'.'.join(filter(None, function.groups()))}"


def selected(command: str, tests: Iterable[str]) -> set[str]:
    """Knows commands that run at the top of the repo. Any other selects nothing."""
    words = shlex.split(command)
    if words[:3] == ["python", "-m", "pytest"]:
        starts = tuple(word + end for word in words[3:] for end in ("/", "::", "["))
        return {each for each in tests if not starts or each in words or each.startswith(starts)}
    if words[:2] != ["go", "test"]:
        return set()
    pattern = words[words.index("-run") + 1].partition("/")[0] if "-run" in words else ""
    folders = {os.path.normpath(each) for each in words if each.startswith(".")}
    named = ((each, *each.split("::")) for each in tests)
    return {each for each, folder, name in named if folders & {folder, "..."} and re.search(pattern, name)}
