"""The options of `lorebase evolve`. Every read imports this, so all else is imported late."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from api.cli import modelling
from api.cli.options import Json

if TYPE_CHECKING:
    from evolve.learn.llm_candidates import ModelProposer

commands = typer.Typer()


@commands.command()
def evolve(
    path: Annotated[Path, typer.Argument(help="A checkout or a bare repository that is indexed.")],
    name: Annotated[str | None, typer.Option(help="Default: what this checkout was indexed as.")] = None,
    rev: Annotated[str | None, typer.Option(help="Learn only from fixes up to this commit. Default: HEAD.")] = None,
    last: Annotated[int, typer.Option(min=1, max=10_000, help="How many of the newest fixes and runs.")] = 300,
    tickets: Annotated[list[Path] | None, typer.Option(help="Ask with these tickets, not commit messages.")] = None,
    work: Annotated[Path | None, typer.Option(help="Where scratch homes and saved cases are kept.")] = None,
    log: Annotated[bool, typer.Option("--log", help="Only list what is in effect, and every round so far.")] = False,
    endpoint: modelling.Url = None,
    model: modelling.Model = None,
    max_tokens: modelling.MaxTokens = 100_000,
    reply_tokens: modelling.ReplyTokens = 4000,
    timeout: modelling.Timeout = 300,
    unlisted: modelling.Unlisted = False,
    as_json: Json = False,
) -> None:
    """Learn better ranking from past fixes and finished runs. Only a change that passes the gate is applied."""
    from api.cli.evolving import evolve_checkout, show_log

    def open_model(repo: str) -> "ModelProposer":
        from api.cli.model_runs import Access, Session
        from evolve.learn.llm_candidates import ModelProposer
        from ingest.llm.asking import Asker, Budget

        served, named = Access(endpoint, model, timeout, unlisted).open()
        if not unlisted:
            # Now, and not after an hour of replaying.
            served.check_serves([named])
        cache = Session(repo, None).cache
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
        work=work,
        model=open_model if endpoint or model else None,
        as_json=as_json,
    )
