"""Draws `certain` CALLS edges of one language at random, with the lines that a reader needs to judge each.

python -m benchmarks.edge_sample CHECKOUT LANGUAGE [--count N]
"""

import argparse
import random
import re
from pathlib import Path

from benchmarks.trees import parses_of
from ingest.code.languages import LANGUAGES, language_of
from ingest.code.resolver import Resolver
from ingest.git.checkout import Checkout

_LINES_SHOWN = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("--count", type=int, default=20)
    arguments = parser.parse_args()
    checkout = Checkout.open(arguments.checkout)
    parses = parses_of(arguments.checkout, (each.path for each in checkout.tree(checkout.commit(None))))
    symbols = {(path, each.qualname): each for path, parse in parses.items() for each in parse.symbols}
    edges = sorted(
        (path, link.source, link.target_path, link.target)
        for path, file in Resolver().update(parses).items()
        for link in file.links
        if (link.type, link.confidence, language_of(path)) == ("CALLS", "certain", arguments.language)
    )
    for path, source, target_path, target in random.Random(0).sample(edges, min(arguments.count, len(edges))):
        lines, callee = (
            (arguments.checkout / path).read_text(errors="replace").split("\n"),
            symbols[target_path, target],
        )
        name = Path(target_path).stem if callee.name == "default" else callee.name
        written = re.compile(r"(?i)(?<!\w)" + "[-_]?".join(map(re.escape, re.sub("[-_]", "", name))) + r"(?!\w)")
        ranges = symbols[path, source].ranges if source not in ("", "default") else [(1, len(lines))]
        own = [line.strip() for first, last in ranges for line in lines[first - 1 : last]]
        print(f"{path}::{source}\t{target_path}::{target}")
        print("   ", " ⋮ ".join([line[:150] for line in own if written.search(line)][:_LINES_SHOWN]))


if __name__ == "__main__":
    main()
