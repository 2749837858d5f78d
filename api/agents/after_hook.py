"""Work that a hook starts in the background, because it takes longer than a hook may."""

import fcntl
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from api.agents.hooks import FAILURE, Conversation, forget_old_conversations
from api.checkout.place import checkout_marks
from api.checkout.sending import Sender
from api.client import Client
from api.inputs import file_bytes
from graph.errors import BadInput, LorebaseError
from graph.folders import write_private
from graph.text.hashing import digest

if TYPE_CHECKING:
    from graph.model.chats import Transcript

_SECONDS = 60


def warm_up(repo: str | None) -> None:
    """Has the service load the repo's code and the model now, since the next hook cannot wait that long."""
    forget_old_conversations()
    # The next hook reports a failure, if it lasts.
    with suppress(LorebaseError):
        client = Client.if_running(seconds=_SECONDS)
        Sender(Path()).send(lambda checkout: client.post("memory/file", {"repo": repo, "path": "."} | checkout))
        client.post(
            "memory/task", {"repo": repo, "checkout": checkout_marks(Path()), "text": "load the embedding model"}
        )


def _ask_for(client: Client, repo: str | None) -> None:
    """Raises if there is no such repo or project."""
    client.post("memory/file", {"repo": repo, "checkout": checkout_marks(Path()), "path": "."})


def send_transcript(session: str, transcript: Path, repo: str | None) -> None:
    """Sends a chat's new turns. A failure is written to a file, and the next hook reports it."""
    folder = Conversation(session).folder
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "sending").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            client = Client.if_running(seconds=_SECONDS)
            for scope, chat in _by_repo(client, transcript, repo):
                _send_new(client, scope, chat, mark=folder / f"sent-{digest(client.url, scope, chat.name)}")
        except LorebaseError as error:
            write_private(folder / FAILURE, str(error))
        else:
            (folder / FAILURE).unlink(missing_ok=True)


def _by_repo(client: Client, transcript: Path, repo: str | None) -> Iterator[tuple[str, "Transcript"]]:
    """Nothing that was typed outside an indexed checkout leaves this machine, unless a project was named for it."""
    from api.agents.destination import destination_here
    from graph.model.files import MAX_FILE_BYTES
    from ingest.chats.transcripts import sessions_in

    here = destination_here(client, repo)
    try:
        sessions = list(sessions_in(file_bytes(str(transcript), most_bytes=MAX_FILE_BYTES), Counter()))
    except BadInput as error:
        raise BadInput(f"{transcript.name}: {error}") from error
    for session in sessions:
        folders = session.folders or [str(Path.cwd())]
        own: defaultdict[str, set[str]] = defaultdict(set)
        if repo and not here.is_indexed:
            _ask_for(client, repo)
            own[repo] = here._replace(root=None).own_folders(folders)
        else:
            for each in folders:
                if (place := here.place_of(each)) and place.repo and repo in (None, place.repo):
                    own[place.repo].add(each)
        yield from ((scope, session.transcript(each)) for scope, each in own.items() if each)


def _send_new(client: Client, scope: str, chat: "Transcript", *, mark: Path) -> None:
    """The file `mark` records how many turns the service has, so a turn that was missed is sent with the next one."""
    turns = [each.model_dump(mode="json", exclude_defaults=True) for each in chat.turns]

    def marked(count: int) -> str:
        return f"{count} {digest(*(each.said for each in chat.turns[:count]))}"

    noted = mark.read_text("utf-8") if mark.exists() else ""
    sent = int(found[0]) if (found := re.match("[0-9]+", noted)) and marked(int(found[0])) == noted else 0
    # The last turn may have changed more files since.
    new = {"name": chat.name, "folder": chat.folder, "turns": turns[max(0, sent - 1) :]}
    client.post("ingest/chats", {"repo": scope, "transcripts": [new]})
    write_private(mark, marked(len(turns)))
