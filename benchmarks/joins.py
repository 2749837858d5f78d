"""Scores the joins that are found with every declared key hidden.

    python -m benchmarks.joins DATABASE...
    python -m benchmarks.joins TPCH_FOLDER --truth benchmarks/tpch_keys.txt

The truth is the database's own foreign keys, or a file of lines like `orders.o_custkey -> customer.c_custkey`. Primary
and unique keys are hidden too. A foreign key from or to a table that has no rows is left out of the truth.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from graph.model.data import End, Join, Table, Thresholds
from graph.model.join_verdicts import judge
from ingest.data.catalog import read_catalog
from ingest.data.search import find_joins
from ingest.data.sources import connect, without_password


def declared_in(tables: list[Table]) -> set[str]:
    found, filled = set(), {table.name for table in tables if table.rows}
    for table in tables:
        for key in (each for each in table.foreign_keys if {table.name, each.parent.table} <= filled):
            ours, theirs = zip(*sorted(zip(key.columns, key.parent.columns, strict=True)), strict=True)
            child, parent = End(table=table.name, columns=ours), End(table=key.parent.table, columns=theirs)
            found.add(str(Join(child=child, parent=parent)))
    return found


def score(location: str, truth_file: Path | None) -> None:
    started = time.perf_counter()
    with connect(location) as database:
        tables = read_catalog(database).tables
        hidden = [each.model_copy(update={"primary_key": (), "unique_keys": [], "foreign_keys": []}) for each in tables]
        survey = find_joins(database, hidden)
    truth = set(truth_file.read_text(encoding="utf-8").splitlines()) if truth_file else declared_in(tables)
    verdicts = {str(each.join): judge(each, Thresholds()) for each in survey.joins}
    verified = {join for join, verdict in verdicts.items() if verdict.grade == "verified"}
    offered = verified | {join for join, verdict in verdicts.items() if verdict.grade == "candidate"}
    print(f"{without_password(location)}: {len(truth)} true joins, {time.perf_counter() - started:.1f} s")
    print(f"  {dict(Counter(verdict.grade for verdict in verdicts.values()))}")
    print(f"  verified precision {_ratio(len(verified & truth), len(verified))}")
    print(f"  recall with candidates {_ratio(len(offered & truth), len(truth))}")
    print(f"  candidates that are true {_ratio(len((offered - verified) & truth), len(offered - verified))}")
    for join in sorted((offered | truth) - (verified & truth)):
        verdict = f"{verdicts[join].grade}: {verdicts[join].reasons[0]}" if join in verdicts else "not found"
        print(f"    {'true ' if join in truth else 'false'} {join}  {verdict}")
    for each in survey.unmeasured:
        print(f"    unmeasured {each.subject}: {each.reason}")


def _ratio(part: int, whole: int) -> str:
    return f"{part}/{whole} = {part / whole:.3f}" if whole else "0/0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("databases", nargs="+")
    parser.add_argument("--truth", type=Path)
    arguments = parser.parse_args()
    for location in arguments.databases:
        score(location, arguments.truth)


if __name__ == "__main__":
    main()
