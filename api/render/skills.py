"""Reviewed knowledge as Agent Skills: one for each procedure, one for each folder's rules, and one for the terms."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import yaml

from api.render.markup import code_block, on_one_line, plain, slug
from api.render.memory import sourced_text
from graph.model.memory import ExportedFile, Sourced
from graph.query.excerpts import shortened
from graph.query.statement_text import detail_lines, marks_of
from graph.text.hashing import digest
from graph.text.marks import sealed
from graph.text.path_patterns import fixed_start

_MOST_NAME_CHARS = 64
_MOST_DESCRIPTION_CHARS = 1000
_MOST_BODY_CHARS = 12_000
_MOST_BODY_LINES = 300
_FOLDER_DEPTH = 2
_STEPS, _MORE = "references/steps.md", "references/more.md"
_ADVICE = "Reviewed knowledge from Lorebase, each with its grade and source. Apply one only where its conditions hold."


class _Skill(NamedTuple):
    name: str
    description: str
    body: list[str]
    references: dict[str, str]


def skill_files(statements: Sequence[Sourced], places: Mapping[str, list[str]], *, owner: str) -> list[ExportedFile]:
    """`places` has the paths and globs at which each statement holds."""
    skills = list(_skills(statements, places))
    uses = Counter(slug(each.name, 200) for each in skills)
    files = []
    for skill in skills:
        if uses[name := slug(skill.name, 200)] > 1 or len(name) > _MOST_NAME_CHARS:
            name = f"{slug(skill.name, _MOST_NAME_CHARS - 9)}-{digest(skill.name, skill.description)[:8]}"
        body = "\n" + "\n\n".join([f"# {plain(skill.name)}", _ADVICE, *skill.body]) + "\n"
        path, head = f"{name}/SKILL.md", _front_matter(name, skill.description)
        files.append(ExportedFile(path=path, text=sealed(path, body, owner=owner, front_matter=head)))
        for below, text in skill.references.items():
            path = f"{name}/{below}"
            files.append(ExportedFile(path=path, text=sealed(path, f"\n{code_block(text)}\n", owner=owner)))
    return files


def _skills(statements: Sequence[Sourced], places: Mapping[str, list[str]]) -> Iterator[_Skill]:
    terms, rules = defaultdict(list), defaultdict(list)
    for each in statements:
        scope = " and ".join(each.scopes) or "all repos"
        if each.kind == "skill" and each.form == "claim":
            yield _procedure(scope, each)
        elif each.form != "claim":
            terms[scope].append(each)
        else:
            for folder in dict.fromkeys(map(_folder, places[each.id] or [""])):
                rules[scope, folder].append(each)
    for (scope, folder), members in rules.items():
        where = f"code under {folder}/ in {scope}" if folder else f"code in {scope}"
        about = f"Rules, decisions and lessons from past bugs. Use before changing or reviewing {where}."
        yield _collection(f"{scope} {folder} rules", about, members)
    for scope, members in terms.items():
        names = ", ".join(each.card["name"] for each in members if each.form == "concept")
        about = f"What the terms of {scope} mean, and how they are linked. Use when a task names one of them: {names}"
        yield _collection(f"{scope} terms", about.removesuffix(": "), members)


def _procedure(scope: str, statement: Sourced) -> _Skill:
    """A skill for one procedure. Some agents expand SKILL.md as a template, so the steps go in a separate file."""
    first = statement.text.partition("\n")[0]
    limits = "".join(f" Only if: {each}." for each in statement.conditions)
    about = f"A procedure of {scope} ({statement.id}). Use for: {shortened(first, 400)}{limits}"
    pointer = statement.model_copy(update={"text": "A procedure."})
    body = [_entry(pointer), f"Read all of [{_STEPS}]({_STEPS}) before you begin."]
    return _Skill(
        f"{scope} {slug(first.removeprefix('Skill ').partition(':')[0])}",
        about,
        body,
        {_STEPS: sourced_text(statement)},
    )


def _collection(name: str, description: str, statements: Sequence[Sourced]) -> _Skill:
    """A skill of many statements. An agent loads all of SKILL.md at once, so any overflow goes in a separate file."""
    entries, rest, chars, lines = [], [], 0, 0
    for statement in statements:
        entry = _entry(statement)
        fits = chars + len(entry) <= _MOST_BODY_CHARS and lines + entry.count("\n") < _MOST_BODY_LINES
        if fits:
            entries.append(entry)
            chars, lines = chars + len(entry), lines + entry.count("\n") + 2
        else:
            rest.append(sourced_text(statement))
    entries += [f"Read [{_MORE}]({_MORE}) for {len(rest):,} more."] if rest else []
    return _Skill(name, description, entries, {_MORE: "\n".join(rest)} if rest else {})


def _entry(statement: Sourced) -> str:
    details = [*detail_lines(statement), f"{statement.id} ({marks_of(statement)}); source: {statement.source}"]
    return "\n".join([f"- {plain(statement.text)}", *(f"  - {plain(each)}" for each in details)])


def _folder(place: str) -> str:
    return "/".join(posixpath.dirname(fixed_start(place)).split("/")[:_FOLDER_DEPTH])


def _front_matter(name: str, description: str) -> str:
    """Skill loaders refuse tags in a description, and some end the front matter at any three hyphens."""
    words = re.sub("-{3,}", "—", on_one_line(description)).translate(str.maketrans("<>", "‹›"))
    fields = {"name": name, "description": shortened(words, _MOST_DESCRIPTION_CHARS)}
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)}---\n"
