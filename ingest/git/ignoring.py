"""The files that a repo leaves out with a `.lorebaseignore` at its root."""

import re
from collections.abc import Callable

from graph.errors import BadInput
from graph.model.limits import IGNORE_FILE


def left_out_by(rules: bytes | None) -> Callable[[str], bool]:
    """A test of paths, from the file's content, which has the syntax of `.gitignore`."""
    if not rules:
        return lambda _: False
    from pathspec import GitIgnoreSpec  # slow to import, and few repos need it

    try:
        spec = GitIgnoreSpec.from_lines(rules.decode("utf-8-sig", "replace").splitlines(), backend="simple")
    except (ValueError, re.error) as error:
        raise BadInput(f"{IGNORE_FILE} has a line that is no pattern of .gitignore: {error}") from error
    return lambda path: path != IGNORE_FILE and spec.match_file(path)
