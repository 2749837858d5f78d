"""Fingerprints of the lines that a fix added and removed, by which `check` sees a change undo it."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from graph.codelines import fingerprint, is_import, squeezed
from graph.wire.sources import MAX_FINGERPRINTS, ChangedLines
from ingest.git.symbols import Edit


def changed_lines(edit: Edit) -> list[ChangedLines]:
    """By the symbol of the new version that they lie in. Lines that only moved within it are left out."""
    lines = list(_lines(edit))
    # Imports come and go with the code that uses them, so they tell only where the fix is nothing else.
    telling = [line for line in lines if not is_import(line[1])] or lines
    balance: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for symbol, code, sign in telling:
        balance[symbol][fingerprint(code)] += sign
    return [
        ChangedLines(
            symbol=symbol,
            added=list((+counts).elements())[:MAX_FINGERPRINTS],
            removed=list((-counts).elements())[:MAX_FINGERPRINTS],
        )
        for symbol, counts in sorted(balance.items())
        if any(counts.values())
    ]


def _lines(edit: Edit) -> Iterator[tuple[str, str, int]]:
    """Each line's symbol, its code, and 1 if it was added or -1 if removed."""
    after = edit.new.redacted_code([line for hunk in edit.hunks for line in hunk.added])
    before = edit.old.redacted_code([line for hunk in edit.hunks for line in hunk.removed]) if edit.old else {}
    for hunk in edit.hunks:
        added = [(edit.added.owner(line), code) for line in hunk.added if squeezed(code := after[line])]
        yield from ((symbol, code, 1) for symbol, code in added)
        owners = {symbol for symbol, _ in added}
        for line in hunk.removed:
            if squeezed(code := before[line]):
                # The old version is parsed only where the new lines leave a doubt.
                yield added[0][0] if len(owners) == 1 else edit.removed.owner(line, among=edit.surviving), code, -1
