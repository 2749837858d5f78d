"""The files that nearly always change with an edited one, and did not."""

from collections.abc import Sequence

from graph.model.check import Companion
from graph.query.brief.activity import changes_with
from graph.query.changes.edits import Edit
from graph.query.check.past import CodeChange
from graph.snapshot.corpus import Corpus

_LEAST_SHARE = 0.9
_FEWEST_COMMITS = 8
# A change to more files is a sweep, which follows no habit.
_MOST_FILES = 30


def missed_companions(corpus: Corpus, edits: Sequence[Edit]) -> list[Companion]:
    changed = {path for each in edits for path in (each.old_path, each.new_path)}
    found: dict[str, Companion] = {}
    for edit in edits if len(edits) <= _MOST_FILES else ():
        for each in changes_with(corpus, edit.file.path) if edit.file and edit.new_path else ():
            is_habit = each.shared >= max(_FEWEST_COMMITS, _LEAST_SHARE * each.total)
            if is_habit and each.path not in changed and ((code := CodeChange(edit)).added or code.removed):
                place = edit.touched[edit.id_of()].place
                found.setdefault(each.path, Companion(**each.model_dump(), place=place))
    return list(found.values())
