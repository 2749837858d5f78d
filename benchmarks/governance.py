"""Times `recall` and a large retraction on generated claims, in a new home.

usage: python -m benchmarks.governance [--claims N] [--dependants N] [--out FILE]
"""

import argparse
import json
import random
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from api.client import Client
from benchmarks.figures import Figures, percentiles, publish, timed
from benchmarks.scratch import scratch_lorebase
from graph.model.govern import MAX_OPERATIONS

SCOPE = "generated"
CLAIMS_PER_CONCEPT = 20
SAMPLES = 200
WARM_UP = 30
AREAS = [
    "billing", "shipping", "tenant", "invoice", "export", "search", "session", "audit", "coupon", "refund", "stock",
    "supplier", "ledger", "survey", "roster", "payroll", "warranty", "catalog", "booking", "licence",
]  # fmt: skip
THINGS = [
    "policy", "record", "queue", "limit", "schedule", "report", "token", "batch", "rule", "window", "history",
    "quota", "profile", "template", "channel", "snapshot", "counter", "label", "route", "grant", "receipt",
    "bundle", "draft", "lease", "tariff",
]  # fmt: skip
VERBS = [
    "resets", "expires", "overrides", "ignores", "retries", "locks", "archives", "validates", "rounds", "merges",
    "caches", "rejects",
]  # fmt: skip
EVENTS = [
    "at midnight", "after a failed payment", "when the list is empty", "on the first request", "during a migration",
    "before approval", "if the field is missing", "once per hour",
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=10_000)
    parser.add_argument("--dependants", type=int, default=1000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    chance = random.Random(0)
    with scratch_lorebase() as scratch:
        client = scratch.client()
        started = time.perf_counter()
        names, root = load(client, chance, options.claims, options.dependants)
        figures = {"claims": options.claims, "dependants": options.dependants, "load s": time.perf_counter() - started}
        figures |= percentiles("status", [timed(client, "status", {}) for _ in range(SAMPLES)])
        figures |= recalls(client, chance, names) | retractions(client, root, options.dependants)
    figures["recall p95 / status p95"] = figures["recall p95 ms"] / figures["status p95 ms"]
    publish(figures, options.out)


def ask(client: Client, command: str, body: Mapping[str, object]) -> Any:
    return json.loads(client.post(command, body))


def apply(client: Client, operations: Sequence[Mapping[str, object]]) -> list[str]:
    ids = []
    for start in range(0, len(operations), MAX_OPERATIONS):
        proposal = ask(client, "propose", {"repo": SCOPE, "operations": operations[start : start + MAX_OPERATIONS]})
        ids += [each["id"] for each in ask(client, "review/approve", {"id": proposal["id"]})["changes"]]
    return ids


def sentence(chance: random.Random) -> str:
    return f"{chance.choice(VERBS)} the {chance.choice(AREAS)} {chance.choice(THINGS)} {chance.choice(EVENTS)}"


def load(client: Client, chance: random.Random, claims: int, dependants: int) -> tuple[list[str], str]:
    """Returns the concepts' names, and the claim from which `dependants` others derive, in a random tree."""
    names = chance.sample(
        [f"{area} {thing}" for area in AREAS for thing in THINGS], max(1, min(500, claims // CLAIMS_PER_CONCEPT))
    )
    cards = [
        {"op": "add_concept", "kind": "object", "name": name, "definition": f"It {sentence(chance)}."} for name in names
    ]
    concepts = dict(zip(names, apply(client, cards), strict=True))

    def claim(**fields: object) -> dict[str, object]:
        name = chance.choice(names)
        text = f"The {name} {sentence(chance)}."
        return {"op": "add_claim", "kind": "constraint", "text": text, "about": [concepts[name]], **fields}

    tree = apply(client, [claim()])
    while len(tree) <= dependants:
        tree += apply(
            client,
            [claim(derived_from=[chance.choice(tree)]) for _ in range(min(len(tree), dependants + 1 - len(tree)))],
        )
    apply(client, [claim(conditions=[{"version": f">={chance.randint(1, 3)}"}]) for _ in range(claims - len(tree))])
    while "pending" in " ".join(ask(client, "recall", {"text": names[0]})["notes"]):
        time.sleep(0.5)
    return names, tree[0]


def recalls(client: Client, chance: random.Random, names: Sequence[str]) -> Figures:
    """A third each: by a concept's name, by a statement's wording, and about something else."""
    forms = (
        lambda: f"What should I know about the {chance.choice(names)}?",
        lambda: f"what {chance.choice(VERBS)} things {chance.choice(EVENTS)}",
        lambda: f"How tall is mountain number {chance.randrange(1000)}?",
    )
    seconds = [timed(client, "recall", {"text": forms[n % 3](), "version": "2"}) for n in range(SAMPLES + WARM_UP)]
    return percentiles("recall", seconds[WARM_UP:])


def retractions(client: Client, root: str, dependants: int) -> Figures:
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        outcome = ask(client, "retract", {"id": root, "reason": "To time it"})
        seconds.append(time.perf_counter() - started)
        if len(outcome["dependants"]) != dependants:
            raise SystemExit(f"{len(outcome['dependants'])} dependants were flagged, not {dependants}")
        ask(client, "undo", {"target": outcome["revision"]})
    return {"retraction median s": sorted(seconds)[1], "retraction worst s": max(seconds)}


if __name__ == "__main__":
    main()
