"""Reviewed knowledge as Markdown pages: one for each statement, one for each file that they are about, and an index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from api.render.markup import code_block, code_span, plain, prose, slug
from api.render.memory import gist
from graph.model.ids import repo_of
from graph.model.memory import ExportedFile, Sourced
from graph.query.statement_text import detail_lines, marks_of
from graph.text.hashing import digest
from graph.text.marks import sealed

_INDEX = "index.md"


def wiki_files(statements: Sequence[Sourced], *, title: str, basis: str, owner: str) -> list[ExportedFile]:
    """Only the index names the revision, so a page changes only with its statements."""
    wiki = _Wiki(statements)
    pages = {_INDEX: wiki.index(title, basis)}
    pages |= {wiki.paths[each.id]: wiki.statement_page(each) for each in statements}
    pages |= {wiki.paths[each]: wiki.file_page(each) for each in wiki.files}
    return [
        ExportedFile(path=path, text=sealed(path, "\n" + "\n\n".join(parts) + "\n", owner=owner))
        for path, parts in pages.items()
    ]


class _Wiki:
    def __init__(self, statements: Sequence[Sourced]) -> None:
        self._statements = {each.id: each for each in statements}
        self._referring: defaultdict[str, dict[str, Sourced]] = defaultdict(dict)
        for statement in statements:
            for target in (each for ids in _references(statement).values() for each in ids):
                self._referring[_file_of(target) or target][statement.id] = statement
        self.files = sorted(filter(_file_of, self._referring))
        self.paths = {each.id: _path_of(each) for each in statements}
        self.paths |= {each: f"code/{slug(each[-60:], 60)}-{digest(each)[:8]}.md" for each in self.files}

    def index(self, title: str, basis: str) -> Iterator[str]:
        yield f"# {plain(title)}"
        yield f"Reviewed knowledge from Lorebase: {plain(basis)}. Correct it there, and export it again."
        sections = defaultdict(list)
        for each in self._statements.values():
            sections["concept" if each.form == "concept" else each.kind].append(self._item(each, ""))
        for kind, items in sorted(sections.items(), key=lambda each: (each[0] != "concept", each[0])):
            yield from (f"## {plain(kind.capitalize())}s", "\n".join(items))
        if self.files:
            yield from ("## Code", "\n".join(f"- {self._link(each, '')}" for each in self.files))

    def statement_page(self, statement: Sourced) -> Iterator[str]:
        yield f"# {plain(_label(statement))}"
        standing = f"{statement.id}: {marks_of(statement)}, in {', '.join(statement.scopes) or 'all scopes'}"
        yield f"{plain(standing)}. Source: {plain(statement.source)}. [Index](../{_INDEX})"
        yield code_block(statement.text) if "\n" in statement.text else prose(statement.text)
        if details := list(detail_lines(statement.model_copy(update={"about": []}), gaps=True)):
            yield "\n".join(f"- {prose(each)}" for each in details)
        for heading, ids in _references(statement).items():
            if ids:
                yield from (f"## {heading}", "\n".join(f"- {self._link(each, '../')}" for each in dict.fromkeys(ids)))
        if referring := self._referring.get(statement.id):
            yield from ("## Referred to by", "\n".join(self._item(each, "../") for each in referring.values()))

    def file_page(self, file: str) -> Iterator[str]:
        yield from (f"# {code_span(file)}", f"[Index](../{_INDEX})")
        yield "\n".join(self._item(each, "../") for each in self._referring[file].values())

    def _item(self, statement: Sourced, root: str) -> str:
        return f"- {self._link(statement.id, root)} ({plain(marks_of(statement))}): {prose(gist(statement))}"

    def _link(self, target: str, root: str) -> str:
        """What has no page, such as a commit or a statement that needs review, is only named."""
        statement, path = self._statements.get(target), self.paths.get(_file_of(target) or target)
        if path is None:
            return code_span(target)
        return f"[{plain(_label(statement) if statement else target)}]({root}{path})"


def _references(statement: Sourced) -> dict[str, list[str]]:
    edges = {each.id for each in statement.edges}
    ends = [end for each in statement.edges for end in (each.source, each.target)]
    return {
        "About": [*(each for each in statement.about if each not in edges), *ends],
        "Derived from": statement.derived_from,
        "Contested by": [each.id for each in statement.contested_by],
        "Not to be confused with": statement.card.get("confused_with", []),
    }


def _file_of(entity_id: str) -> str | None:
    return entity_id.partition("::")[0] if entity_id.startswith(f"{repo_of(entity_id)}:") else None


def _label(statement: Sourced) -> str:
    return str(statement.card["name"]) if statement.form == "concept" else statement.id


def _path_of(statement: Sourced) -> str:
    if statement.form == "concept":
        return f"concepts/{slug(_label(statement))}-{digest(statement.id)[:8]}.md"
    return f"{statement.form}s/{slug(statement.id, 60)}.md"
