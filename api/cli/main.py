"""The command line: all the commands, each a client of the service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from api.cli import (
    admin,
    agents,
    check,
    data,
    extract,
    knowledge,
    lessons,
    reads,
    review,
    runs,
    servers,
    sources,
    study,
)
from api.cli.launch import command_group
from api.cli.options import Json, send
from graph.errors import BadInput

if TYPE_CHECKING:
    from evolve.learn.llm_candidates import ModelProposer

app = command_group(
    "Project memory for coding agents: the code, the team's rules and past bugs.",
    epilog="Begin with `lorebase init` in a git checkout. `lorebase COMMAND --help` explains a command.",
    completion=True,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lorebase {version('lorebase')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def retire(
    name: Annotated[str, typer.Argument(help="The repo.")],
    reason: Annotated[str | None, typer.Option(help="Why. It is kept in the ledger.")] = None,
    as_json: Json = False,
) -> None:
    """Retire a repo that was indexed by mistake. Its name and checkouts become free, and nothing is deleted."""
    send("retire", {"repo": name, "reason": reason}, as_json)


@app.command("eval")
def evaluate(
    path: Annotated[Path | None, typer.Argument(help="A repository, to measure on its own past fixes.")] = None,
    cases: Annotated[Path | None, typer.Option(help="A file of cases: JSON Lines, ours or SWE-bench's.")] = None,
    repos: Annotated[Path | None, typer.Option(help="The folder that holds the clones of the cases' repos.")] = None,
    tickets: Annotated[list[Path] | None, typer.Option(help="A file or folder of the repo's tickets.")] = None,
    last: Annotated[int | None, typer.Option(min=1, help="How many of PATH's newest fixes. Default: 50.")] = None,
    work: Annotated[Path | None, typer.Option(help="Where scratch homes, cases and attempts are kept.")] = None,
    tasks: Annotated[str | None, typer.Option(metavar="FILE", help="Coding tasks, to measure an agent.")] = None,
    questions: Annotated[str | None, typer.Option(metavar="FILE", help="Gold questions, to measure `recall`.")] = None,
    data: Annotated[list[str] | None, typer.Option(help="The database on which their gold SQL runs.")] = None,
    agent: Annotated[str | None, typer.Option(help="A command that answers them, with and without memory.")] = None,
    timeout: Annotated[
        int | None, typer.Option(min=1, help="Seconds for an answer, query or test. Default: 120.")
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The budget of `recall`. Default: 700.")] = None,
    repo: Annotated[str | None, typer.Option(help="Whose knowledge the questions ask.")] = None,
    as_json: Json = False,
) -> None:
    """Measure `locate` on past bugs, `recall` on your own questions, or an agent on coding tasks."""
    if tasks is not None:
        if not (repos and work) or any((path, cases, tickets, last, questions, data, agent, max_tokens, repo)):
            raise BadInput("--tasks needs --repos and --work, and goes with --timeout alone")
        from api.cli.tasks import try_tasks

        try_tasks(tasks, repos=repos, work=work, timeout=timeout, as_json=as_json)
        return
    if questions is not None:
        if path or cases or repos or tickets or last or work:
            raise BadInput("--questions goes with --data, --agent, --timeout, --max-tokens and --repo alone")
        from api.cli.eval import ask_questions

        ask_questions(
            questions, data=data or [], agent=agent, repo=repo, max_tokens=max_tokens, timeout=timeout, as_json=as_json
        )
        return
    if data or agent or timeout or max_tokens or repo:
        raise BadInput("--data, --agent, --timeout, --max-tokens and --repo need --questions FILE")
    from api.cli.eval import evaluate

    evaluate(path, case_file=cases, repos=repos, ticket_paths=tickets or [], last=last, work=work, as_json=as_json)


@app.command()
def evolve(
    path: Annotated[Path, typer.Argument(help="A checkout or a bare repository that is indexed.")],
    name: Annotated[str | None, typer.Option(help="Default: what this checkout was indexed as.")] = None,
    rev: Annotated[str | None, typer.Option(help="Learn only from fixes up to this commit. Default: HEAD.")] = None,
    last: Annotated[int, typer.Option(min=1, max=10_000, help="How many of the newest fixes and runs.")] = 300,
    tickets: Annotated[list[Path] | None, typer.Option(help="Ask with these tickets, not commit messages.")] = None,
    work: Annotated[Path | None, typer.Option(help="Where scratch homes and saved cases are kept.")] = None,
    only_recall: Annotated[bool, typer.Option("--only-recall", help="Do not replay past fixes for `locate`.")] = False,
    log: Annotated[bool, typer.Option("--log", help="Only list what is in effect, and every round so far.")] = False,
    endpoint: extract.Url = None,
    model: extract.Model = None,
    max_tokens: extract.MaxTokens = 100_000,
    reply_tokens: extract.ReplyTokens = 4000,
    timeout: extract.Timeout = 300,
    unlisted: extract.Unlisted = False,
    as_json: Json = False,
) -> None:
    """Learn from past fixes and finished runs. Only a change that passes the gate is applied."""
    from api.cli.evolve import evolve_checkout, show_log

    def open_model(repo: str) -> "ModelProposer":
        from api.cli.llm import Access, Session
        from evolve.learn.llm_candidates import ModelProposer
        from ingest.llm.asking import Asker, Budget

        served, named = Access(endpoint, model, timeout, unlisted).open()
        if not unlisted:
            # Now, and not after an hour of replaying.
            served.check_serves([named])
        cache = Session(repo).cache
        asker = Asker(served, cache, Budget(max_tokens), reply_tokens=reply_tokens, check=[], retry=True)
        return ModelProposer(asker, named)

    if log:
        show_log(path, name=name, as_json=as_json)
        return
    evolve_checkout(
        path,
        name=name,
        rev=rev,
        ticket_paths=tickets or [],
        last=last,
        only_recall=only_recall,
        work=work,
        model=open_model if endpoint or model else None,
        as_json=as_json,
    )


@app.command(hidden=True)
def fill_history(path: Path, name: str, commit: str, url: str) -> None:
    """What `index` leaves running in the background."""
    from api.cli.index import fill_history

    fill_history(path, name=name, commit=commit, url=url)


@app.command(hidden=True)
def catch_up() -> None:
    """What other commands leave running in the background, in a clone that `init` follows."""
    from api.checkout import auto_index
    from api.cli.index import index_again

    auto_index.catch_up(Path(), lambda: index_again(Path()))


app.add_typer(reads.commands)
app.add_typer(check.commands)
app.add_typer(data.commands)
app.add_typer(sources.commands)
app.add_typer(knowledge.commands)
app.add_typer(review.review, name="review")
app.add_typer(study.commands)
app.add_typer(lessons.commands, name="lessons")
app.add_typer(runs.commands, name="run")
app.add_typer(extract.tell_command)
app.add_typer(extract.commands, name="extract")
app.add_typer(agents.commands)
app.add_typer(admin.commands)
app.add_typer(servers.commands)
