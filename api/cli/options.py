"""What the commands share: options, input, and sending a request and printing its answer."""

import os
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from api.checkout.place import checkout_marks, local_commit
from api.checkout.sending import Sender
from api.client import Client
from api.inputs import text_argument
from graph.errors import NotIndexed
from graph.model.options import Declared, Locate, Read, declared

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Command = Callable[..., None]


def takes(options: type, *, without: str = "", **defaults: object) -> Callable[[_Command], _Command]:
    """Adds the options declared in a class, and `--json`, to a command, which receives them as `**flags`.

    Options named in `without`, and those that the command declares itself, are left out.
    """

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


def send(command: str, body: Mapping[str, object] | str, as_json: bool) -> None:
    print(Client.connect().post(command, body, as_text=not as_json).rstrip("\n"))


def ask(command: str, *, as_json: bool, **flags: object) -> None:
    print(answer_to(command, as_json=as_json, **flags).rstrip("\n"))


def answer_to(command: str, *, as_json: bool, **flags: object) -> str:
    """Sends a read. One of the present sees this checkout's working copy."""
    if flags.get("at") is None and flags.get("known_at") is None:
        client = Client.connect()
        return Sender(Path()).send(lambda checkout: client.post(command, flags | checkout, as_text=not as_json))
    return _of_the_past(command, flags | {"checkout": checkout_marks(Path())}, as_text=not as_json)


def _of_the_past(command: str, flags: dict[str, object], *, as_text: bool) -> str:
    try:
        return Client.connect().post(command, flags, as_text=as_text)
    except NotIndexed as refusal:
        # The service knows commits and indexed tags. Only the checkout knows its branches.
        if not (commit := local_commit(str(flags["at"]))) or commit.startswith(str(flags["at"])):
            raise
        try:
            return Client.connect().post(command, flags | {"at": commit}, as_text=as_text)
        except NotIndexed:
            raise refusal from None
