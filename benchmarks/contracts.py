"""Scores `contracts` against a system's true links.

    python -m benchmarks.contracts TRUTH.json CLONES

An operation is a consumer, a provider and what is called. Tables, and links within one service, are outside the truth's
scope. Operations whose URL is known only at run time are counted apart.
"""

import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from api.cli.scratch import scratch_product
from evolve.eval.run import clones_in
from graph.model.contracts import Contracts
from ingest.index.push import Push

Operation = tuple[str, str, str]


def operation(consumer: str, provider: str, called: str) -> Operation:
    return consumer, provider, re.sub(r"\{[^{}]*\}", "{}", called)


def found_in(truth: dict[str, Any], clones: Path) -> Contracts:
    with TemporaryDirectory(prefix="lorebase-") as home, scratch_product(Path(home)) as product:
        for each in truth["repos"]:
            checkout, name = clones_in(clones)(each["repo"])[0], each["repo"].rpartition("/")[2]
            push = Push(checkout, repo=name, commit=each["commit"], post=product.post, report=lambda _: None)
            push.run(head="move", deep=False, marks=[], blame=0)
        return Contracts.model_validate_json(product.post("contracts", "{}"))


def main() -> None:
    truth = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    answer = found_in(truth, Path(sys.argv[2]))
    edges = {operation(each["consumer"], each["provider"], each["operation"]): each for each in truth["edges"]}
    dynamic = {key for key, each in edges.items() if each["tier"] == "dynamic"}
    links = [each for each in answer.links if each.kind != "table"]
    ours = {operation(each.consumer.service, each.provider.service, each.operation): each for each in links}
    certain = {
        operation(each.consumer.service, each.provider.service, each.operation)
        for each in links
        if each.confidence == "certain"
    }
    static = edges.keys() - dynamic
    for name, given in (("all links", set(ours)), ("certain links", certain)):
        right, found = len(given & edges.keys()), len(given & static)
        print(f"{name}: {right} of {len(given)} are true, and {found} of {len(static)} are found")
    placed = [key for key in ours.keys() & edges.keys() if ours[key].provider.path == edges[key]["handler"]["path"]]
    placed = [key for key in placed if ours[key].consumer.path in (each["path"] for each in edges[key]["call_sites"])]
    print(f"both files are right in {len(placed)}")
    print(f"run-time URLs: {len(dynamic & ours.keys())} of {len(dynamic)} are found")
    for title, keys in (("false", ours.keys() - edges.keys()), ("missed", static - ours.keys())):
        print(*(f"  {title}: {' '.join(each)}\n" for each in sorted(keys)), sep="", end="")
    print(*(f"  unlinked: {each.operation}, {each.consumer.path}: {each.reason}" for each in answer.unlinked), sep="\n")
    print(*(f"  mismatch: {each.text}" for each in answer.mismatches), sep="\n")


if __name__ == "__main__":
    main()
