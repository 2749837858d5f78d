"""Prints a random sample of what `extract code` finds in checkouts, with the code around each, for labelling.

python -m benchmarks.code_candidates CHECKOUT... [--each N] [--best N]
"""

import argparse
import random
import subprocess
from collections import Counter
from pathlib import Path

from graph.model.code_rules import RULE_KINDS
from graph.store.blobs import Blob
from ingest.code.languages import language_of
from ingest.code.parse import outline
from ingest.code_rules.intake import find_candidates, is_readable, text_of
from ingest.code_rules.source import SourceFile
from ingest.text.decoding import decode


def blobs_of(checkout: Path) -> dict[str, Blob]:
    listed = subprocess.run(["git", "-C", checkout, "ls-files", "-z"], capture_output=True, check=True, text=True)
    paths = (each for each in listed.stdout.split("\0") if is_readable(each) and (checkout / each).is_file())
    texts = {path: decode((checkout / path).read_bytes()) for path in paths}
    return {
        path: Blob(text, outline(text, language_of(path) or ""))
        for path, text in texts.items()
        if isinstance(text, str)
    }


def sample(checkout: Path, *, each: int, best: int | None, around: int) -> None:
    blobs = blobs_of(checkout)
    found = find_candidates("r", lambda: (SourceFile(*one) for one in blobs.items()), blobs, RULE_KINDS).candidates
    print(f"== {checkout.name}: {len(blobs):,} files; {dict(Counter(kind for kind, _ in found))}")
    for kind in RULE_KINDS:
        pool = [one for its, one in found[:best] if its == kind]
        for candidate in random.Random(0).sample(pool, min(each, len(pool))):
            print(f"[{kind}] {candidate.path.rpartition('/')[2]}: {text_of(candidate)}")
            for evidence in candidate.statement.evidence[kind == "states" :][:3] if around else []:
                text = blobs[(evidence.source or "")[2:].partition("::")[0]].text
                start = text.find(evidence.quote or "")
                shown = text[max(start - around, 0) : start + min(len(evidence.quote or ""), around)]
                print("    |", " ".join(shown.split()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=5, help="How many of each kind from each checkout.")
    parser.add_argument("--best", type=int, help="Draw only from that many of the best.")
    parser.add_argument("--around", type=int, default=200, help="Characters of code before each quote.")
    arguments = parser.parse_args()
    for path in arguments.checkouts:
        sample(path, each=arguments.each, best=arguments.best, around=arguments.around)
