"""Whether `recall` finds a team's rules for questions in other words, refuses the rest, and learns from use.

    python -m benchmarks.recall tune|report CLONES [--model NAME] [--no-learning]

Choose weights and thresholds on `tune` only. Each repo is indexed with its documents and without its history.
"""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.scratch import scratch_lorebase
from evolve.eval.run import clones_in

SETS = Path(__file__).parent / "questions"
SOURCES = json.loads((SETS / "sources.json").read_text(encoding="utf-8"))
Json = dict[str, Any]
Post = Callable[[str, Json], Json]


def read(part: str, repo: str) -> list[Json]:
    return [json.loads(line) for line in (SETS / part / f"{repo}.jsonl").read_text(encoding="utf-8").splitlines()]


def make_repo(name: str, clones: Path, folder: Path) -> Path:
    source, repo = SOURCES[name], folder / name
    repo.mkdir()
    archive = ["git", "-C", str(clones_in(clones)(source["repo"])[0].root), "archive", source["commit"]]
    subprocess.run(["tar", "-xC", repo], input=subprocess.check_output(archive), check=True)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Sources"]):
        subprocess.run(["git", "-C", repo, *command], check=True)
    return repo


class Memory:
    """One repo with its rules, at first without their phrasings."""

    def __init__(self, post: Post, repo: str) -> None:
        self._post, self.repo, self._rules = post, repo, read("rules", repo)
        changes = self._apply([_claim(each) for each in self._rules])["changes"]
        by_text = {each["after"]["text"]: each["id"] for each in changes}
        self.ids = {each["id"]: by_text[each["text"]] for each in self._rules}

    def ask(self, command: str, **fields: Any) -> Json:
        return self._post(command, {"repo": self.repo, **fields})

    def set_phrasings(self, *, given: bool) -> None:
        """Also forgets those that were learned."""
        revised = ((self.ids[each["id"]], each["asked_as"] if given else []) for each in self._rules)
        self._apply([{"op": "revise", "id": claim, "asked_as": phrasings} for claim, phrasings in revised])

    def outcomes(self, question: Json) -> Iterator[str]:
        answer, wanted = self.ask("recall", text=question["text"]), {self.ids[each] for each in question["answer"]}
        sure, unconfirmed = ([each["id"] for each in answer[name]] for name in ("claims", "unconfirmed"))
        if wanted:
            yield "answerable"
            yield from ["right first"] * (not wanted.isdisjoint(sure[:1]))
            yield from ["answered rightly"] * (not wanted.isdisjoint(sure))
            yield from ["in the reply"] * (not wanted.isdisjoint(sure + unconfirmed))
            yield from ["answered wrongly"] * (bool(sure) and wanted.isdisjoint(sure))
        else:
            yield "unanswerable"
            yield "given a rule" if sure else "given only other text" if answer["anchored"] else "refused"

    def learn(self, questions: Sequence[Json]) -> Json | None:
        """Each question is a run, whose agent uses the right rule only if the reply shows it.

        A reviewer approves all that `evolve` proposes. Returns the gate's verdict.
        """
        for question in questions:
            run = self.ask("run/open", goal=question["text"])["id"]
            answer = self.ask("recall", text=question["text"], run=run)
            shown = {each["id"] for name in ("claims", "unconfirmed") for each in answer[name]}
            used = shown & {self.ids[each] for each in question["answer"]}
            uses = [{"id": each, "changed": "edit", "note": "It applied."} for each in sorted(used)]
            self._post("run/close", {"run": run, "uses": uses})
        learned = self.ask("evolve/recall", last=len(questions))
        judged = learned["judged"]
        for proposal in [
            *learned["proposed"],
            *([judged["proposal"]] if judged and judged["state"] == "pending" else []),
        ]:
            self._post("review/approve", {"id": proposal})
        return judged and {"state": judged["state"], "reason": judged["round"]["trials"][0]["reason"]}

    def _apply(self, operations: list[Json]) -> Json:
        proposal = self.ask("propose", operations=operations)
        return self._post("review/approve", {"id": proposal["id"]}) if proposal["id"] else proposal


def _claim(rule: Json) -> Json:
    """A preference would be one user's own, which `evolve` does not read."""
    kind = "constraint" if rule["kind"] == "preference" else rule["kind"]
    return {"op": "add_claim", "kind": kind, "text": rule["text"], "about": rule["about"]}


def measure(memories: Sequence[Memory], part: str, *, learning: bool) -> Mapping[str, Any]:
    """The memory learns from all questions of round 1, and is compared on those of round 2 in `part`."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    verdicts = {}
    for memory in memories:
        questions = read(part, memory.repo)
        for arm in ("without phrasings", "with phrasings"):
            memory.set_phrasings(given=arm == "with phrasings")
            for each in questions:
                outcomes = list(memory.outcomes(each))
                for group in ("all", each["language"], memory.repo, *["round 2, frozen"] * (each["round"] == 2)):
                    counts[f"{arm}, {group}"].update(outcomes)
            if learning:
                earlier = (each for name in dict.fromkeys(("tune", part)) for each in read(name, memory.repo))
                first = sorted((each for each in earlier if each["round"] == 1), key=lambda each: each["id"])
                verdicts[f"{arm}, {memory.repo}"] = memory.learn(first)
                for each in (each for each in questions if each["round"] == 2):
                    counts[f"{arm}, round 2, learning"].update(memory.outcomes(each))
    return {name: dict(sorted(each.items())) for name, each in sorted(counts.items())} | verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["tune", "report"])
    parser.add_argument("clones", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--learning", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    with scratch_lorebase(model=arguments.model) as scratch:
        for name in SOURCES:
            scratch.run("index", make_repo(name, arguments.clones, scratch.folder), "--wait")
        client = scratch.client()
        memories = [Memory(lambda command, body: json.loads(client.post(command, body)), name) for name in SOURCES]
        for name, figures in measure(memories, arguments.part, learning=arguments.learning).items():
            print(f"{name}: {json.dumps(figures)}")


if __name__ == "__main__":
    main()
