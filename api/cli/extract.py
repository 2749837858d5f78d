"""The commands `extract` and `tell`, which propose knowledge.

Those that call a language model do so from this process, so that its key never reaches the service.
"""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks
from api.cli.launch import command_group
from api.cli.options import Json, Preview, send
from api.inputs import text_argument

commands = command_group("Propose concepts and claims from what is indexed.")
tell_command = typer.Typer()

Scope = Annotated[str | None, typer.Option("--repo", help="A repo or a project. Default: this checkout's repo.")]
Url = Annotated[
    str | None,
    typer.Option(envvar="LOREBASE_LLM_URL", help="An OpenAI-compatible address. Its key is LOREBASE_LLM_KEY."),
]
Model = Annotated[str | None, typer.Option(envvar="LOREBASE_LLM_MODEL", help="As the endpoint names it.")]
Unlisted = Annotated[bool, typer.Option("--unlisted", help="Use models that the endpoint does not list.")]
Prompts = Annotated[Path | None, typer.Option(envvar="LOREBASE_LLM_PROMPTS", help="A folder of your own prompts.")]
On = Annotated[list[str] | None, typer.Option("--with", help="A prompt component to switch on, or all.")]
Off = Annotated[list[str] | None, typer.Option("--without", help="A prompt component to switch off, or all.")]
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
    limit: Annotated[int, typer.Option(help="The most that may await review at one time.")] = 25,
    preview: Preview = False,
    as_json: Json = False,
) -> None:
    """Propose the states, guards, defaults and reasons that the code spells out. It needs no model."""
    kinds = [one.strip().lower() for each in kind or [] for one in each.split(",")]
    body = {"paths": [_from_root(each) for each in paths or []], "kinds": kinds, "limit": limit, "preview": preview}
    send("extract/code", body | {"repo": repo, "checkout": checkout_marks(Path())}, as_json)


def _from_root(name: str) -> str:
    """What exists here is named from the root of its checkout. Anything else is taken to start there already."""
    if not os.path.lexists(name):
        return name
    path = Path(name).resolve()
    root = next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)
    return path.relative_to(root).as_posix() if root else name


@commands.command("model")
def extract_with_model(
    only: Annotated[list[str] | None, typer.Argument(help="Paths from the repo's root, or ids. Default: all.")] = None,
    repo: Scope = None,
    endpoint: Url = None,
    model: Model = None,
    source: Annotated[
        list[str] | None, typer.Option(help="code, contract, document, fix (or ticket), chat or schema. Default: all.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most anchors to read.")] = 20,
    per_anchor: Annotated[int, typer.Option(min=1, max=10, help="The most candidates of each sort.")] = 3,
    again: Annotated[bool, typer.Option("--again", help="Also take anchors that were read as they are now.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again where a reply was of no use.")] = False,
    reviews: Annotated[int, typer.Option(min=0, help="Independent reviews. A majority of them vetoes.")] = 3,
    review_model: Annotated[list[str] | None, typer.Option(help="May be repeated. Default: --model.")] = None,
    data: Annotated[
        list[str] | None, typer.Option(help="A database, or CSV and Parquet files, to test the proposed joins on.")
    ] = None,
    on: On = None,
    off: Off = None,
    prompts: Prompts = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="List the anchors and the cost; send nothing.")] = False,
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
    """Have a language model propose concepts, mappings, joins, metrics and lessons. Each awaits review."""
    from api.cli.llm import Access, Choice, Limits, extract

    extract(
        Access(endpoint, model, timeout, unlisted),
        Limits(max_tokens, max_cost, price_in, price_out, reply_tokens),
        Choice(
            source or [], only or [], limit, again, retry, per_anchor, reviews, review_model or [], on or [], off or []
        ),
        repo=repo,
        prompts=prompts,
        data=data or [],
        state="estimated" if estimate else "previewed" if preview else "stored",
        as_json=as_json,
    )


@commands.command("prompts")
def list_prompts(
    repo: Scope = None, prompts: Prompts = None, on: On = None, off: Off = None, as_json: Json = False
) -> None:
    """List the prompts of `extract model` with their versions, and the components that they carry."""
    from api.cli.llm import Session
    from graph.text.terminal import printable

    library = Session(repo, prompts).library
    library.switch(on=on or [], off=off or [])
    if as_json:
        sources = {name: each.model_dump() for name, each in library.sources.items()}
        components = {name: each.model_dump() for name, each in library.components.items()}
        print(json.dumps({"prompts": sources, "components": components}, ensure_ascii=False))
        return
    lines = [f"{name} v{each.version}: {', '.join(each.proposes)}" for name, each in library.sources.items()]
    lines += [
        f"[{'on' if each.enabled else 'off'}] {name} v{each.version} ({', '.join(each.sources)})\n  {each.text}"
        for name, each in library.components.items()
    ]
    print(printable("\n".join(lines)))


@tell_command.command()
def tell(
    sentence: Annotated[str, typer.Argument(help="What Lorebase should know; - reads standard input.")],
    out: Annotated[Path | None, typer.Option(help="Write the operations here, for `lorebase propose`.")] = None,
    repo: Scope = None,
    endpoint: Url = None,
    model: Model = None,
    prompts: Prompts = None,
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
    preview_sentence(text_argument(sentence), access, limits, repo=repo, prompts=prompts, out=out, as_json=as_json)
