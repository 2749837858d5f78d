"""Asks `recall` a file of questions about public documents, and counts right answers and refusals.

    python -m benchmarks.recall benchmarks/questions/report.jsonl CLONES [--model NAME] [--source NAME ...]

Each source is the files that `questions/sources.json` names, committed to a repo of their own.
"""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks.scratch import scratch_lorebase
from evolve.eval.run import clones_in
from graph.model.ids import is_code_id

SOURCES = json.loads((Path(__file__).parent / "questions" / "sources.json").read_text(encoding="utf-8"))
_TOP = 3
# The order is what is measured, so no budget may cut it.
_TOKENS = 100_000


def make_repo(name: str, clones: Path, folder: Path) -> Path:
    source, repo = SOURCES[name], folder / name
    repo.mkdir()
    clone = clones_in(clones)(source["repo"])[0]
    archive = ["git", "-C", str(clone.root), "archive", source["commit"], *source["paths"]]
    subprocess.run(["tar", "-xC", repo], input=subprocess.check_output(archive), check=True)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Sources"]):
        subprocess.run(["git", "-C", repo, *command], check=True)
    return repo


def names_of(shown: Mapping[str, Any], ask: Any) -> Iterator[str]:
    """What a question's `answers` may call it: a concept's names, or the file that a decision or a passage is from."""
    if "address" in shown:
        yield shown["address"].partition("#")[0]
    elif shown["form"] == "concept":
        yield from (shown["card"]["name"], *shown["card"].get("aliases", []))
    elif shown["kind"] == "decision":
        evidence = ask("resolve", shown["id"], "--depth", "evidence")["statement"]["evidence"]
        yield from (each["source"].partition(":")[2] for each in evidence if is_code_id(each["source"]))


def is_right(question: Mapping[str, Any], answer: Mapping[str, Any], ask: Any) -> bool:
    """Whether one of the first three bundles, or of a refusal's near misses, is the right one."""
    if answer["anchored"]:
        lists = ("concepts", "claims", "relations", "tables", "passages")
        shown = {each["id"]: each for name in lists for each in answer[name]}
        leads = [shown[bundle[0]] for bundle in answer["bundles"][:_TOP]]
    else:
        near = [ask("resolve", each["id"]) for each in answer["near_misses"][:_TOP]]
        leads = [
            each if each["address"] else each["statement"] for each in near if each["address"] or each["statement"]
        ]
    wanted = {each.casefold() for each in question["answers"]}
    return any(name.casefold() in wanted for lead in leads for name in names_of(lead, ask))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--source", action="append")
    arguments = parser.parse_args()
    questions = [json.loads(line) for line in arguments.questions.read_text(encoding="utf-8").splitlines()]
    questions = [each for each in questions if each["source"] in (arguments.source or SOURCES)]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with scratch_lorebase(model=arguments.model) as scratch:

        def ask(*command: Any) -> Any:
            return scratch.run(*command)[1]

        for name in dict.fromkeys(each["source"] for each in questions):
            ask("index", make_repo(name, arguments.clones, scratch.folder), "--wait")
        for each in questions:
            answer = ask("recall", each["question"], "--repo", each["source"], "--max-tokens", _TOKENS)
            outcome = "answered" if answer["anchored"] else "refused"
            kind = "unanswerable" if not each["answers"] else "right" if is_right(each, answer, ask) else "wrong"
            for group in (each["source"], "all"):
                counts[group][f"{kind} {outcome}"] += 1
    for group, count in sorted(counts.items(), key=lambda each: each[0] == "all"):
        unanswerable = count["unanswerable answered"] + count["unanswerable refused"]
        print(
            f"{group}: of {count.total() - unanswerable} answerable, {count['right answered']} in the top {_TOP}, "
            f"{count['right refused']} refused with the right one among {_TOP} near misses, "
            f"{count['wrong refused']} refused without it, {count['wrong answered']} answered without it; "
            f"of {unanswerable} unanswerable, {count['unanswerable refused']} refused"
        )


if __name__ == "__main__":
    main()
