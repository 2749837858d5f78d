"""The commands `extract` and `tell`.

Those that call a language model do so from this process, so that its key never reaches the service.
"""

from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks
from api.cli.launch import command_group
from api.cli.options import Json, Preview, send
from api.cli.study import KINDS_HELP, Again, Only, Since, from_root, selection, split_names
from api.inputs import text_argument

commands = command_group("List the facts of the code, or have a model at an endpoint propose knowledge.")
tell_command = typer.Typer()

Scope = Annotated[str | None, typer.Option("--repo", help="A repo or a project. Default: this checkout's repo.")]
Url = Annotated[
    str | None,
    typer.Option(envvar="LOREBASE_LLM_URL", help="An OpenAI-compatible address. Its key is LOREBASE_LLM_KEY."),
]
Model = Annotated[str | None, typer.Option(envvar="LOREBASE_LLM_MODEL", help="As the endpoint names it.")]
Unlisted = Annotated[bool, typer.Option("--unlisted", help="Use models that the endpoint does not list.")]
MaxTokens = Annotated[int, typer.Option(min=0, help="The cap on all tokens, in and out.")]
MaxCost = Annotated[float | None, typer.Option(min=0, help="The cap on cost. It needs both prices.")]
PriceIn = Annotated[float | None, typer.Option(min=0, envvar="LOREBASE_LLM_PRICE_IN", help="Of a million tokens in.")]
PriceOut = Annotated[
    float | None, typer.Option(min=0, envvar="LOREBASE_LLM_PRICE_OUT", help="Of a million tokens out.")
]
ReplyTokens = Annotated[int, typer.Option(min=1, help="The most tokens of one reply, reasoning included.")]
Timeout = Annotated[float, typer.Option(min=0.1, max=86_400, help="Seconds to wait for one reply.")]


@commands.command()
def code(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files, folders or globs. Default: the whole repo.")
    ] = None,
    repo: Annotated[str | None, typer.Option(help="Default: this checkout's repo.")] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(help="states, guards, defaults or reasons; give it again for more. Default: all."),
    ] = None,
    limit: Annotated[int, typer.Option(help="The most to list.")] = 25,
    preview: Annotated[bool, typer.Option("--preview", hidden=True)] = False,
    as_json: Json = False,
) -> None:
    """List the enums, guards, defaults and longer comments of the code. These are facts, and need no review."""
    body = {"paths": [from_root(each) for each in paths or []], "kinds": split_names(kind), "limit": limit}
    send("extract/code", body | {"repo": repo, "checkout": checkout_marks(Path())}, as_json)


@commands.command("model")
def extract_with_model(
    only: Only = None,
    repo: Scope = None,
    endpoint: Url = None,
    model: Model = None,
    kind: Annotated[list[str] | None, typer.Option("--kind", "--source", help=KINDS_HELP)] = None,
    since: Since = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most leads to read.")] = 20,
    again: Again = False,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again where a reply was of no use.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="List the leads and the cost; send nothing.")] = False,
    max_tokens: MaxTokens = 500_000,
    max_cost: MaxCost = None,
    price_in: PriceIn = None,
    price_out: PriceOut = None,
    reply_tokens: ReplyTokens = 4000,
    timeout: Timeout = 300,
    unlisted: Unlisted = False,
    preview: Preview = False,
    as_json: Json = False,
) -> None:
    """Have a language model at an endpoint answer the leads of `study`. What it proposes awaits review."""
    from api.cli.llm import Access, Limits, extract

    kinds = ["fix" if each == "ticket" else each for each in split_names(kind)]
    extract(
        Access(endpoint, model, timeout, unlisted),
        Limits(max_tokens, max_cost, price_in, price_out, reply_tokens),
        selection(only, kinds, since) | {"limit": limit, "again": again},
        repo=repo,
        retry=retry,
        state="estimated" if estimate else "previewed" if preview else "stored",
        as_json=as_json,
    )


@tell_command.command()
def tell(
    sentence: Annotated[str, typer.Argument(help="What Lorebase should know; - reads standard input.")],
    out: Annotated[Path | None, typer.Option(help="Write the operations here, for `lorebase propose`.")] = None,
    repo: Scope = None,
    endpoint: Url = None,
    model: Model = None,
    max_tokens: MaxTokens = 100_000,
    max_cost: MaxCost = None,
    price_in: PriceIn = None,
    price_out: PriceOut = None,
    reply_tokens: ReplyTokens = 4000,
    timeout: Timeout = 300,
    unlisted: Unlisted = False,
    as_json: Json = False,
) -> None:
    """Have a language model draft a proposal from a sentence. Its operations are previewed, and nothing is stored."""
    from api.cli.llm import Access, Limits, preview_sentence

    access = Access(endpoint, model, timeout, unlisted)
    limits = Limits(max_tokens, max_cost, price_in, price_out, reply_tokens)
    preview_sentence(text_argument(sentence), access, limits, repo=repo, out=out, as_json=as_json)
