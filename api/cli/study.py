"""The command `study`, by which the user's own agent proposes knowledge."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks, local_commit
from api.cli.options import Json
from api.client import Client
from api.inputs import structured_file

commands = typer.Typer()
Only = Annotated[
    list[str] | None, typer.Argument(metavar="[WHERE]...", help="Paths, symbols, commits or PRs. Default: everywhere.")
]
Since = Annotated[str | None, typer.Option(help="Only what was merged after this commit or tag, or from this date on.")]
Again = Annotated[bool, typer.Option("--again", help="Also take leads that were answered.")]
KINDS_HELP = "fix, hotspot, revert, contract, state, chat or code; or, only if named, document or schema."


@commands.command()
def study(
    only: Only = None,
    answers: Annotated[
        str | None, typer.Option(metavar="FILE", help="Your answers to earlier leads, as JSON or YAML; - is stdin.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="The agent or model that answers, for reviewers.")] = None,
    limit: Annotated[int, typer.Option(min=0, max=1000, help="How many leads to hand out.")] = 4,
    kind: Annotated[list[str] | None, typer.Option(help=KINDS_HELP)] = None,
    since: Since = None,
    again: Again = False,
    repo: Annotated[str | None, typer.Option(help="Default: this checkout's repo.")] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Check the answers, and store nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Have your agent learn from past fixes, reverts and chats. It prints leads, and how to answer them."""
    from api.checkout.lead_diffs import add_diffs
    from api.render.study import study_text
    from graph.model.study import Study

    body = selection(only, kind, since) | {"again": again, "repo": repo, "checkout": checkout_marks(Path())}
    body |= {"answers": answers and structured_file(answers), "written_by": by, "limit": limit, "preview": preview}
    found = Study.model_validate_json(Client.connect().post("study", body))
    add_diffs(found, Path())
    options = [
        ("--limit", limit != 4 and limit),
        ("--since", since),
        ("--repo", repo),
        *(("--kind", x) for x in kind or []),
    ]
    same = [*(only or []), *(str(part) for pair in options if pair[1] for part in pair), "--by", by or "YOUR_NAME"]
    how = f"Send all answers as one JSON list to `lorebase study {shlex.join(same)} --answers FILE` (- is stdin)"
    print(found.model_dump_json() if as_json else study_text(found, how=how))


def selection(only: list[str] | None, kinds: list[str] | None, since: str | None) -> dict[str, object]:
    """The fields that choose leads. Only the checkout knows its tags and branches."""
    return {
        "only": [from_root(each) for each in only or []],
        "kinds": split_names(kinds),
        "since": since and (local_commit(since) or since),
    }


def split_names(given: list[str] | None) -> list[str]:
    """The values of an option that may be repeated, or hold a list with commas."""
    return [one.strip().lower() for each in given or [] for one in each.split(",")]


def from_root(name: str) -> str:
    """What exists here is named from the root of its checkout. Anything else is taken to start there already."""
    if not os.path.lexists(name):
        return name
    path = Path(name).resolve()
    root = next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)
    return path.relative_to(root).as_posix() if root else name
