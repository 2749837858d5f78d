"""A brief as text. Each topic that was looked for has a line, also where nothing was found."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

from graph.model.brief import Author, Brief, Module, ProjectCommand, Topic
from graph.text.phrasing import counted, some


def brief_parts(brief: Brief, *, most: int = 3, gaps: bool = True) -> dict[Topic, str]:
    """The text of each topic. Lists have `most` entries, or twice that. Without `gaps`, empty topics are left out."""
    parts: dict[Topic, tuple[Iterator[str], str]] = {
        "modules": (_modules(brief, 2 * most), "Modules: no code is indexed here."),
        "entry_points": (_entry_points(brief, most), "Entry points: none is declared, and no main function was found."),
        "commands": (_commands(brief, most), "Commands: none was found in manifests, task files or CI."),
        "fixes": (_fixes(brief, most), f"Fixes: none is recognised in its code since {brief.since}."),
        "people": (_people(brief, most), "People: only bots and sweeping commits changed it in the indexed history."),
        "changes_with": (_changes_with(brief, most), "Changes with: no other file, as a rule." * bool(brief.path)),
        "conventions": (_conventions(brief, 2 * most), "Conventions: no guide or linter's file was found."),
    }
    texts = {
        topic: "\n".join(" ".join(line.split("\n")) for line in lines) or gap * gaps
        for topic, (lines, gap) in parts.items()
        if topic in brief.topics
    }
    return {topic: text for topic, text in texts.items() if text}


def briefs_lines(briefs: Sequence[Brief]) -> Iterator[str]:
    """For `recall`, whose answer may have several."""
    for each in briefs:
        yield f"From the code and history of {f'{each.repo}:{each.path}' if each.path else f'all of {each.repo}'}"
        yield from brief_parts(each, most=5).values()


def _modules(brief: Brief, most: int) -> Iterator[str]:
    if brief.description:
        yield brief.description
    if shown := brief.modules[:most]:
        count = f" ({len(shown)} of {brief.module_count:,})" if brief.module_count > len(shown) else ""
        yield f"Largest modules{count}:"
        yield from (f"  {_module(each)}" for each in shown)


def _module(module: Module) -> str:
    size = f" ({counted(module.files, 'file')})" if module.path.endswith("/") else ""
    about = module.summary or ", ".join(module.defines)
    folder = posixpath.dirname(module.path.rstrip("/"))
    imports = some([each.removeprefix(f"{folder}/") for each in module.imports], 3)
    return f"{module.path}{size}{about and f': {about}'}{imports and f'; imports {imports}'}"


def _entry_points(brief: Brief, most: int) -> Iterator[str]:
    texts = [
        f"{each.name and f'{each.name} = '}{each.target} ({', '.join(filter(None, [each.kind, each.source]))})"
        for each in brief.entry_points
    ]
    if texts:
        yield f"Entry points: {some(texts, most)}"


def _commands(brief: Brief, most: int) -> Iterator[str]:
    for purpose, group in groupby(brief.commands, key=lambda each: each.purpose):
        commands = list(group)
        by_source = groupby(commands[:most], key=lambda each: each.source)
        texts = [_from_source(list(each), source) for source, each in by_source]
        more = f"; and {len(commands) - most:,} more" if commands[most:] else ""
        yield f"{purpose.capitalize()}: {'; '.join(texts)}{more}"


def _from_source(commands: Sequence[ProjectCommand], source: str) -> str:
    lines = [f"cd {shlex.quote(f'./{x.folder}')} && {x.command}" if x.folder else x.command for x in commands]
    return ", ".join(f"`{each}`" for each in lines) + f" ({source})" * (lines != [source])


def _fixes(brief: Brief, most: int) -> Iterator[str]:
    texts = [
        f"{each.path} {each.fixes}" + (f" (most in {', '.join(each.symbols)})" if each.symbols else "")
        for each in brief.fixes[:most]
    ]
    if texts:
        yield f"Fixes since {brief.since} ({brief.fix_count:,}): {', '.join(texts)}"


def _people(brief: Brief, most: int) -> Iterator[str]:
    def counts(authors: Sequence[Author], *, dated: bool = False) -> str:
        is_past = (dated and each.last < (brief.since or "") for each in authors)
        return ", ".join(
            f"{each.name} {each.commits:,}{f' (until {each.last[:4]})' * past}"
            for each, past in zip(authors[:most], is_past, strict=False)
        )

    for each in brief.code_owners[:most]:
        yield f"Owned by {' '.join(each.owners)} ({each.source}: {each.pattern})"
    if brief.authors:
        yield f"Authors since {brief.since}, by commits: {counts(brief.authors_lately) or 'none'}"
    if brief.authors != brief.authors_lately:
        yield f"Authors in all: {counts(brief.authors, dated=True)}"


def _changes_with(brief: Brief, most: int) -> Iterator[str]:
    if shown := brief.changes_with[:most]:
        yield f"Changed with it, of its last {shown[0].total} commits: " + ", ".join(
            f"{x.path} {x.shared}" for x in shown
        )


def _conventions(brief: Brief, most: int) -> Iterator[str]:
    if brief.conventions:
        yield f"Conventions are in: {some(brief.conventions, most)}"
