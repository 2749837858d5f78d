"""The commands that fit Lorebase into an agent: `init`, `setup`, `mcp`, `hook`, and exported files."""

import json
from contextlib import chdir
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from api.checkout.place import checkout_marks, place_in_checkout
from api.cli.options import Json, Repo, takes
from api.client import Client
from graph.errors import BadInput
from graph.model import options

commands = typer.Typer()
Preview = Annotated[bool, typer.Option("--preview", help="Show the change, and write nothing.")]
Folder = Annotated[Path, typer.Argument(help="It is made if it is missing. Your own files in it are safe.")]
Transcripts = Annotated[
    bool | None, typer.Option(help="Have Claude Code's hooks ingest what you type. Default: as before, or on.")
]
ClientName = StrEnum("ClientName", "claude codex cursor gemini vscode")
Scope = StrEnum("Scope", "project user")
Layer = StrEnum("Layer", "user project folder")
Hooks = StrEnum("Hooks", "edit read none")


@commands.command()
def init(
    path: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A checkout.")] = Path(),
    name: Annotated[str | None, typer.Option(help="Default: that of its repo, or else the folder's.")] = None,
    client: Annotated[list[ClientName] | None, typer.Option(help="Default: those found. May be repeated.")] = None,
    transcripts: Transcripts = None,
    undo: Annotated[bool, typer.Option("--undo", help="Stop indexing, and disconnect the agents.")] = False,
) -> None:
    """Index this checkout, keep it indexed, and connect the coding agents that are installed."""
    from api.agents.clients import CLIENTS
    from api.checkout.auto_index import follow, stop_following
    from api.cli.index import index_checkout

    if undo:
        stop_following(path)
        print("New commits here are no longer indexed. What was indexed stays; `lorebase retire NAME` ends a repo.")
    else:
        follow(path, lambda: index_checkout(path, name=name))
        print("From now on, new commits, pulls and changes of branch are indexed behind the scenes.")
    root = place[0] if (place := place_in_checkout(path)) else None
    found = client or [each for each in ClientName if root and CLIENTS[each].is_found(root)]
    if not found and not undo:
        print(f"No coding agent was found. To connect one later: lorebase setup {'|'.join(ClientName)}")
    refusals = []
    for each in found:
        print(f"\n{each}:")
        try:
            with chdir(path):
                setup(each, transcripts=transcripts, undo=undo)
        except BadInput as refusal:
            refusals.append(f"{each} was left as it was: {refusal}")
    if refusals:
        raise BadInput("\n".join(refusals))


@commands.command()
def setup(
    name: Annotated[ClientName, typer.Argument(metavar="CLIENT", help="claude, codex, cursor, gemini or vscode.")],
    scope: Annotated[Scope, typer.Option(help="For this checkout, or for all your projects.")] = Scope.project,
    repo: Annotated[str | None, typer.Option(help="Default: whichever the agent's checkout was indexed as.")] = None,
    http: Annotated[bool, typer.Option("--http", help="Connect straight to LOREBASE_URL.")] = False,
    hooks: Annotated[
        Hooks | None, typer.Option(help="When Claude Code is told a file's rules. Default: as before, or edit.")
    ] = None,
    transcripts: Transcripts = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take out what setup put in.")] = False,
    preview: Preview = False,
) -> None:
    """Connect Claude Code, Codex, Cursor, Gemini CLI or VS Code. It registers the MCP server and a skill."""
    from api.agents import clients
    from api.agents.clients import CLIENTS, Places
    from api.agents.setup import HookChoice, keep_out_of_git, plan

    client, server, groups = CLIENTS[name], None, {}
    if scope == Scope.user:
        places = client.for_user(root := Path.home())
    else:
        root = place[0] if (place := place_in_checkout(Path())) else Path.cwd()
        servers, skills, hooks_file = client.in_project
        places = Places(root / servers, root / skills, hooks_file and root / hooks_file)
    choice = HookChoice()
    if not undo:
        earlier = HookChoice.earlier(places.hooks) if places.hooks else choice
        choice = HookChoice(hooks or earlier.hooks, earlier.transcripts if transcripts is None else transcripts)
        program = clients.program(is_shared=scope == Scope.project)
        server = clients.http_server(client, repo) if http else clients.stdio_server(client, program, repo)
        if choice.hooks != Hooks.none:
            own = clients.program(is_shared=False)
            groups = clients.hook_groups(own, repo, on_read=choice.hooks == Hooks.read, transcripts=choice.transcripts)
    planned = plan(client, places, server, groups)
    shown = [
        line
        for each in planned.changes
        for line in (f"{each.verb} {each.saved.path}", *(f"  {one}" for one in each.shown))
    ]
    print("\n".join([*(shown or ["Nothing to change."]), *(f"note: {each}" for each in planned.notes)]))
    if places.hooks and not preview:
        choice.note(places.hooks)
        if groups and scope == Scope.project and keep_out_of_git(places.hooks, root):
            print(f"note: git now ignores {places.hooks.name}, through info/exclude")
    if shown and preview:
        print("This was a preview: nothing was written.")
    elif shown:
        planned.apply(root)
        if places.hooks and "Stop" in groups:
            print(
                "The hooks store what you type in an indexed checkout, for you alone; --no-transcripts turns that off."
            )
        print("Undone." if undo else f"{client.next_step}\nTo undo: lorebase setup {name} --scope {scope} --undo")


@commands.command()
@takes(options.Memory, without="run")
def memory(
    folder: Annotated[Path | None, typer.Argument(help="Default: this one, or that of --into.")] = None,
    layer: Annotated[list[Layer] | None, typer.Option(help="Default: all; with --into, all but user.")] = None,
    into: Annotated[Path | None, typer.Option(help="Keep it as a block of this file, such as AGENTS.md.")] = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Print a brief of the repo and an index of reviewed knowledge, for an agent to load."""
    from api.agents.exports import with_index
    from api.agents.saved import SavedText

    if into and as_json:
        raise BadInput("--into writes text, so it does not go with --json")
    if into and into.suffix.lower() not in ("", ".md", ".mdc", ".markdown", ".txt"):
        raise BadInput(f"--into writes Markdown, which would break {into.name}")
    if folder and not folder.is_dir():
        raise BadInput(f"{folder} is no folder")
    saved = into and SavedText.read(into)
    asked = folder or (into.parent if into else Path())
    root, inside = place_in_checkout(asked) or (asked, "")
    if not folder:
        # A file in .github or web/.claude speaks for the folder above.
        inside = f"/{inside}".partition("/.")[0].lstrip("/")
    layers = layer or [each for each in Layer if not (into and each == Layer.user)]
    body = flags | {"checkout": checkout_marks(root), "folder": inside}
    fields = {**body, "layers": layers, "loaded": [into.name] if into else []}
    reply = Client.connect().exchange("memory", fields, as_text=not as_json)
    if not saved:
        print(reply.text.rstrip("\n"))
    elif not (flags["repo"] or reply.repo or layers == [Layer.user]):
        raise BadInput("this is no indexed checkout, so name a repo with --repo")
    elif (text := with_index(saved.text, reply.text)) == saved.text:
        print(f"{into} is up to date.")
    else:
        saved.write(text)
        print(f"Wrote the index into {into}.")


@commands.command()
@takes(options.Read, without="max_chars run")
def wiki(folder: Folder, preview: Preview = False, **flags: Any) -> None:
    """Export reviewed knowledge as linked Markdown pages."""
    _export("wiki", folder, preview=preview, **flags)


@commands.command()
@takes(options.Read, without="max_chars run")
def skills(folder: Folder, preview: Preview = False, **flags: Any) -> None:
    """Export reviewed knowledge as SKILL.md folders."""
    _export("skills", folder, preview=preview, **flags)


@commands.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def hook(context: typer.Context) -> None:
    """Answer a hook event of Claude Code on standard input. It takes --repo N and --wait SECONDS."""
    from api.agents.hooks import answer_event

    answer_event(context.args)


@commands.command(hidden=True)
def after_hook(session: Annotated[str, typer.Option()], transcript: Path | None = None, repo: Repo = None) -> None:
    """What `hook` leaves running in the background."""
    from api.agents.after_hook import send_transcript, warm_up

    if transcript:
        send_transcript(session, transcript, repo)
    else:
        warm_up(repo)


def _export(command: str, folder: Path, *, preview: bool, as_json: bool, **flags: object) -> None:
    from api.agents.exports import sync_folder

    answer = json.loads(Client.connect().post(command, {**flags, "checkout": checkout_marks(Path())}))
    files = {each["path"]: each["text"] for each in answer.pop("files")}
    synced = sync_folder(folder, files, owner=answer.pop("owner"), preview=preview)
    if as_json:
        print(json.dumps(answer | synced._asdict(), ensure_ascii=False))
    else:
        counts = (
            f"{len(synced.written):,} written, {len(synced.removed):,} removed, {len(synced.unchanged):,} unchanged"
        )
        lines = [f"Statements at revision {answer['revision']}: {answer['statements']:,}. Files in {folder}: {counts}."]
        lines += [f"note: {each}" for each in answer["notes"]]
        if preview:
            lines += [*(f"+ {each}" for each in synced.written), *(f"- {each}" for each in synced.removed)]
            lines.append("This was a preview: nothing was written.")
        print("\n".join(lines))
    if synced.kept:
        kept = (f"{folder / name} {reason}" for name, reason in synced.kept.items())
        raise BadInput("\n  ".join(["these files stay as they are; move or delete them, and export again:", *kept]))


@commands.command()
def mcp(
    repo: Annotated[str | None, typer.Option(help="Default: the folder's repo if it is indexed, else all.")] = None,
    folder: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="The checkout that the agent works in.")
    ] = Path(),
) -> None:
    """Serve MCP to an agent over stdio. The service itself serves it over HTTP, at /mcp."""
    from api.mcp.stdio import serve_stdio

    serve_stdio(folder, repo=repo)
