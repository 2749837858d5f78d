"""Counts the links that `index` and `ingest` make between a repo and a backup of its GitHub issues, in a new home.

usage: python -m benchmarks.links REPO BACKUP [--out FILE] [--links FILE]

BACKUP is a folder with issues/N.json and pulls/N.json, as github-metadata-backup writes them.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from api.client import Client
from benchmarks.figures import Figures, publish, timed
from benchmarks.scratch import scratch_lorebase

NAME = "measured"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("backup", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--links", type=Path, help="Write every fix and merge here, as JSON Lines, to be judged.")
    options = parser.parse_args()
    with scratch_lorebase() as scratch:
        folders = [options.backup.resolve() / name for name in ("issues", "pulls")]
        issues, pulls = ([load(path) for path in sorted(each.glob("*.json"))] for each in folders)
        client = scratch.client()
        figures = {"index s": scratch.run("index", options.repo.resolve(), "--name", NAME, "--wait")[0]}
        figures["ingest s"], first = scratch.run("ingest", *folders, "--repo", NAME)
        figures["ingest again s"], second = scratch.run("ingest", *folders[::-1], "--repo", NAME)
        figures |= {"read": first["read"], "skipped": len(first["skipped"])}
        figures["revisions made by the second ingest"] = second["revision"] - first["revision"]
        merged = [each for each in pulls if each["pull"].get("merged_at")]
        unmerged = [each for each in pulls if not each["pull"].get("merged_at")]
        closed = [each for each in issues if each["issue"]["state"] == "closed"]
        cards = {number(each): card(client, each) for each in (*merged, *unmerged, *closed)}
        comment = {"tracker": "github", "key": str(number(closed[0])), "kind": "issue", "comments": [{"text": "Hello"}]}
        figures["one more delivery s"] = timed(client, "ingest/tickets", {"repo": NAME, "deliveries": [comment]})
    history = set(git(options.repo, "rev-list", "HEAD").split())
    figures |= placements(merged, cards, history) | fixes(closed, cards)
    figures["unmerged pull requests"] = len(unmerged)
    figures["unmerged, and placed"] = sum(bool(cards[number(each)]["ties"]) for each in unmerged)
    if options.links:
        options.links.write_text("".join(json.dumps(tie) + "\n" for each in cards.values() for tie in each["ties"]))
    publish(figures, options.out)


def placements(merged: list[Any], cards: dict[int, Any], history: set[str]) -> Figures:
    """A placement counts only if git too has the commit on the main branch."""
    counts: Counter[str] = Counter({"merged pull requests": len(merged)})
    for pull in merged:
        for tie in cards[number(pull)]["ties"]:
            if tie["target"].partition("@")[2] in history:
                counts.update(["placed on the main branch", f"placed: {tie['basis']}"])
                listed = [each for each in pull["events"] if each.get("event") == "committed"]
                own = {each["sha"] for each in listed if len(each["parents"]) < 2}
                counts["placed with exactly the commits that its timeline lists"] += (
                    own == cards[number(pull)]["commits"]
                )
    return dict(counts)


def fixes(closed: list[Any], cards: dict[int, Any]) -> Figures:
    counts: Counter[str] = Counter({"closed issues": len(closed)})
    for issue in closed:
        ties = cards[number(issue)]["ties"]
        if standing := [each for each in ties if not each["superseded"]]:
            best = min(standing, key=lambda each: (each["confidence"], ";" in each["basis"]))
            counts.update(["with a fix", f"with a {best['confidence']} fix", f"fix: {best['basis'].partition(';')[0]}"])
            counts["with a fix commit"] += any("@" in each["target"] for each in standing)
        counts["with a superseded fix"] += len(standing) < len(ties)
    return dict(counts)


def card(client: Client, ticket: Any) -> Any:
    answer = json.loads(client.post("resolve", {"id": f"{NAME}#{number(ticket)}", "limit": 1000}))
    included = (edge for group in answer["links"] if group["type"] == "INCLUDES" for edge in group["edges"])
    return answer["ticket"] | {"commits": {each["target"].partition("@")[2] for each in included}}


def number(ticket: Any) -> int:
    return int((ticket.get("pull") or ticket["issue"])["number"])


def load(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def git(folder: Path, *arguments: object) -> str:
    return subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True, text=True).stdout


if __name__ == "__main__":
    main()
