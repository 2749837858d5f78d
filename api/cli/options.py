"""Makes flags of the declared options, and holds the flags that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from api.inputs import text_argument
from graph.wire.options import Declared, Locate, Read, declared

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Command = Callable[..., None]


def takes(options: type, *, without: str = "", **defaults: object) -> Callable[[_Command], _Command]:
    """Passes a class's options and `--json` to a command's `**flags`, but for those that it declares itself."""

    def decorate(command: _Command) -> _Command:
        own = {name: each for name, each in signature(command).parameters.items() if name != "flags"}
        added = {name: each for name, each in declared(options).items() if name not in (*own, *without.split())}

        @wraps(command)
        def run(**flags: Any) -> None:
            command(**flags | {name: text_argument(flags[name]) for name, each in added.items() if each.option.stdin})

        parameters = {name: each.replace(kind=Parameter.KEYWORD_ONLY) for name, each in own.items()}
        for name, each in added.items():
            default = Parameter.empty if each.default is ... else defaults.get(name, each.default)
            annotation = Annotated[each.type, _parameter(name, each)]  # type: ignore[name-defined]
            parameters[name] = Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        parameters.pop("as_json", None)
        as_json = Parameter("as_json", Parameter.KEYWORD_ONLY, default=False, annotation=Json)
        run.__signature__ = Signature([*parameters.values(), as_json])  # type: ignore[attr-defined]
        return run

    return decorate


def parameter(options: type, name: str) -> Any:
    """One declared option, for a command that lists its parameters itself."""
    return _parameter(name, declared(options)[name])


def _parameter(name: str, each: Declared) -> Any:
    notes = (
        each.option.help,
        each.choices and f"One of: {', '.join(each.choices)}.",
        each.type == list[str] and "May be repeated.",
        each.option.stdin and "- reads standard input.",
    )
    help = " ".join(note for note in notes if isinstance(note, str))
    if each.option.positional:
        return typer.Argument(help=help)
    if each.default is False:  # Named, so that typer adds no --no-NAME.
        return typer.Option(f"--{name.replace('_', '-')}", help=help)
    # Typer is not given the choices as a type, so that a wrong one gets the same error through every adapter.
    return typer.Option(help=help, autocompletion=(lambda: each.choices) if each.choices else None)


Repo = Annotated[str | None, parameter(Read, "repo")]
KnownAt = Annotated[str | None, parameter(Read, "known_at")]
Limit = Annotated[int, parameter(Locate, "limit")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the ledger.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show the change, and store nothing.")]
# There is always one, since the client sends a request again if the local service failed under it.
IdempotencyKey = Annotated[
    str | None,
    typer.Option(help="A retry with the same key applies once.", callback=lambda key: key or os.urandom(16).hex()),
]
