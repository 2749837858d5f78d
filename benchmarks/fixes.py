"""Scores the detection of bug fixes against the model-labelled commits in fix_labels.csv.

usage: python -m benchmarks.fixes FOLDER [--set tune|report] [--out FILE]

FOLDER holds a clone of each repo that the labels name. The mistakes on the tuning set are printed.
"""

import argparse
import csv
import sys
from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from benchmarks.figures import Figures, publish
from ingest.git.checkout import Checkout
from ingest.git.fixes import says_fix
from ingest.git.history import read_commits


def measure(folder: Path, name: str) -> Figures:
    with Path(__file__).with_name("fix_labels.csv").open() as file:
        rows = [each for each in csv.DictReader(file) if each["set"] == name]
    counts: Counter[str] = Counter()
    for repo, group in groupby(rows, itemgetter("repo")):
        checkout = Checkout.open(folder / repo)
        labels = {checkout.commit(each["commit"]): each["is_fix"] == "1" for each in group}
        for record in read_commits(checkout, list(labels)):
            is_real, is_said = labels[record.sha], says_fix(record.message)
            counts.update(commits=1, fixes=is_real, found=record.is_fix, right=is_real and record.is_fix)
            counts.update(said=is_said, said_right=is_real and is_said)
            if name == "tune" and is_real != record.is_fix:
                subject = record.message.partition("\n")[0]
                print("missed" if is_real else "false", repo, record.sha[:8], subject, file=sys.stderr)
    return {
        **counts,
        "recall": counts["right"] / counts["fixes"],
        "precision": counts["right"] / counts["found"],
        "recall by the message alone": counts["said_right"] / counts["fixes"],
        "precision by the message alone": counts["said_right"] / counts["said"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=["tune", "report"], default="report")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    publish(measure(options.folder, options.set), options.out)


if __name__ == "__main__":
    main()
