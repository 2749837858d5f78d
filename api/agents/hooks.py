"""`hook`: answers one event of Claude Code. It decides nothing, starts no service, and never fails."""

import json
import re
import shutil
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from api.checkout.auto_index import keep_current
from api.checkout.call_places import note_call, places_named
from api.checkout.place import checkout_marks, place_in_checkout
from api.checkout.sending import Sender
from api.client import Client
from api.local.background import start_in_background
from graph.errors import BadInput, LorebaseError, Unavailable
from graph.folders import home_folder, write_private
from graph.text.hashing import digest
from graph.text.marks import as_data

_KEPT_SECONDS = 30 * 24 * 3600

T = TypeVar("T")
FAILURE = "failure"
_SECONDS = 0.75
_OWN_TOOL = "mcp__lorebase__"
_PROMPT_CHARS = 20_000
_UNSEEN = "Lorebase could not be asked, so rules and lessons may apply that were not shown."
_PARTIAL = "Lorebase cannot search by meaning yet, so rules and lessons may apply that were not shown."
_LOADED = ["CLAUDE.md"]
_HAS_NEWS = re.compile(r"(?m)^(?:- |## Brief|note: the brief|cut to fit|left out)")


def answer_event(arguments: list[str], *, started: float | None = None) -> None:
    """Nothing fails, not even a usage error: to Claude Code the exit code 2 means "block this edit"."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--repo")
    parser.add_argument("--wait", type=float, default=_SECONDS)
    try:
        options, _ = parser.parse_known_args(arguments)
        answer = Hook(json.load(sys.stdin.buffer), repo=options.repo, seconds=options.wait, started=started).answer()
    except Exception as error:
        answer = {"systemMessage": f"Lorebase's hook failed: {error}"}
    if answer:
        print(json.dumps(answer))


class Hook:
    def __init__(self, event: object, *, repo: str | None, seconds: float, started: float | None = None) -> None:
        """The seconds count from `started`, since on a busy machine the imports take many of them."""
        if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
            raise BadInput("standard input holds no hook event of Claude Code")
        self._event, self._name, self._repo, self._seconds = event, event["hook_event_name"], repo, seconds
        self._deadline = (started or time.monotonic()) + seconds
        self._folder = Path(str(event.get("cwd") or "."))
        self._session = str(event.get("session_id"))
        self._conversation = Conversation(self._session, str(event.get("agent_id") or ""))

    def answer(self) -> dict[str, Any]:
        """Empty where there is nothing to say."""
        handlers = {"SessionStart": self._start, "UserPromptSubmit": self._task, "PreToolUse": self._edit}
        handlers |= {"Stop": self._keep, "PreCompact": self._keep}
        try:
            return handlers[self._name]() if self._name in handlers else {}
        except Exception as error:
            return self._warning(str(error))
        finally:
            keep_current(self._folder)

    def _start(self) -> dict[str, Any]:
        if self._event.get("source") in ("compact", "clear"):
            self._conversation.forget()

        def index() -> str:
            place = place_in_checkout(self._folder)
            body = self._scope(self._folder) | {"folder": place[1] if place else "", "loaded": _LOADED}
            body["about_code"] = False
            # The rules must arrive in time, also where a cold service is still working out the brief.
            body["brief_seconds"] = min(max(self._deadline - time.monotonic(), 0) / 2, 3600)
            text = self._client().post("memory", body, as_text=True).rstrip()
            return text if _HAS_NEWS.search(text) else ""

        try:
            return self._context(self._before_deadline(index))
        finally:
            # A cold service needs its warm-up most, and a home that cannot be written must not cost the index.
            with suppress(OSError):
                self._start_after_hook()

    def _edit(self) -> dict[str, Any]:
        given, tool = self._event.get("tool_input"), str(self._event.get("tool_name"))
        if tool.startswith(_OWN_TOOL) and isinstance(given, dict):
            return self._call(tool.removeprefix(_OWN_TOOL), given)
        # VS Code runs these hooks too, for every tool, and has its own name for the path.
        names = ("file_path", "notebook_path", "filePath")
        name = next(filter(None, map(given.get, names)), None) if isinstance(given, dict) else None
        if not isinstance(name, str):
            return {}

        def known(*, with_copy: bool) -> dict[str, Any]:
            place = place_in_checkout(self._folder / name)
            # A named repo is the working folder's, and says nothing of a file in another checkout.
            if not place or (self._repo and place[0] != (place_in_checkout(self._folder) or [None])[0]):
                return {}
            self._conversation.works_at(place[0], cwd=self._folder)
            body = {"repo": self._repo, "path": place[1], "told": self._conversation.told(), "loaded": _LOADED}

            def post(checkout: dict[str, Any]) -> dict[str, Any]:
                return dict(json.loads(self._client().post("memory/file", body | checkout)))

            return Sender(place[0]).send(post) if with_copy else post(self._scope(place[0]))

        # The indexed commit answers first, since a large change can take longer to read than a hook may.
        if (answer := self._before_deadline(partial(known, with_copy=False))).get("commits"):
            with suppress(LorebaseError):
                answer = self._before_deadline(partial(known, with_copy=True))
        return self._reminders(answer, rest="`impact` on this file lists them")

    def _task(self) -> dict[str, Any]:
        if not isinstance(prompt := self._event.get("prompt"), str) or not prompt.strip():
            return {}

        def known() -> dict[str, Any]:
            client, scope = self._client(), self._scope(self._folder)
            # What is typed outside an indexed checkout does not leave this machine.
            if not json.loads(client.post("memory/file", scope | {"path": "."}))["scope"]:
                return {}
            body = scope | {"text": prompt[:_PROMPT_CHARS], "told": self._conversation.told(), "loaded": _LOADED}
            return dict(json.loads(client.post("memory/task", body)))

        answer = self._before_deadline(known)
        return self._reminders(answer, rest="`recall` finds them", is_partial=answer.get("vectors_pending", False))

    def _reminders(self, answer: dict[str, Any], *, rest: str, is_partial: bool = False) -> dict[str, Any]:
        texts = [each["text"] for each in answer.get("reminders", []) if self._conversation.is_first(each["key"])]
        cut = [f"cut to fit: {answer['cut']:,} more; {rest}"] if texts and answer["cut"] else []
        found = [as_data("\n".join([answer["heading"], *texts, *cut]))] if texts else []
        return self._context("\n".join([*found, *[_PARTIAL] * is_partial]))

    def _call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Tells the stdio server where the agent is."""
        if named := next(places_named(arguments), None):
            self._conversation.works_at(named, cwd=self._folder)
        folders = [*self._conversation.last_place(cwd=self._folder), self._folder.absolute()]
        note_call(folders, tool=tool, arguments=arguments, call_id=self._event.get("tool_use_id"))
        return {}

    def _keep(self) -> dict[str, Any]:
        failure = self._conversation.folder / FAILURE
        reason = failure.read_text("utf-8") if failure.exists() else ""
        if isinstance(transcript := self._event.get("transcript_path"), str):
            self._start_after_hook("--transcript", str(self._folder.absolute() / Path(transcript).expanduser()))
        return self._warning(reason) if reason else {}

    def _before_deadline(self, work: Callable[[], T]) -> T:
        """Runs `work` until the deadline. A socket timeout would not cover git, a DNS lookup or a slow answer."""
        results: SimpleQueue[tuple[T] | Exception] = SimpleQueue()

        def run() -> None:
            try:
                results.put((work(),))
            except Exception as error:
                results.put(error)

        Thread(target=run, daemon=True).start()
        try:
            result = results.get(timeout=max(0, self._deadline - time.monotonic()))
        except Empty:
            raise Unavailable(f"no answer came within {self._seconds:g} s") from None
        if isinstance(result, Exception):
            raise result
        return result[0]

    def _start_after_hook(self, *arguments: str) -> None:
        options = [f"--session={self._session}", *arguments, *([f"--repo={self._repo}"] if self._repo else [])]
        start_in_background("after-hook", *options, log=_hooks_folder() / "hooks.log", cwd=self._folder)

    def _client(self) -> Client:
        return Client.if_running(seconds=self._seconds + 1)

    def _scope(self, folder: Path) -> dict[str, object]:
        return {"repo": self._repo, "checkout": checkout_marks(folder)}

    def _context(self, text: str) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self._name, "additionalContext": text}} if text else {}

    def _warning(self, reason: str) -> dict[str, Any]:
        """Tells the user of a failure once. The agent is told each time, or silence would mean "no rule applies"."""
        is_first = self._conversation.is_first(digest(FAILURE, self._name, reason))
        if self._name in ("Stop", "PreCompact"):
            return {"systemMessage": f"Lorebase did not take in the last turn: {reason}"} if is_first else {}
        return ({"systemMessage": f"Lorebase could not be asked: {reason}"} if is_first else {}) | self._context(
            _UNSEEN
        )


def _hooks_folder() -> Path:
    return home_folder() / "hooks"


class Conversation:
    """What hooks have already told one agent in one session, kept as files so that parallel hooks share it."""

    def __init__(self, session: str, agent: str = "") -> None:
        """A subagent does not see what its parent was told, so each agent has its own record."""
        self.folder = _hooks_folder() / digest(session)
        self._told = self.folder / f"told-{digest(agent)}"
        self._place = self.folder / f"place-{digest(agent)}"

    def works_at(self, place: Path, *, cwd: Path) -> None:
        """An agent can work in another worktree by its absolute paths, and never change its working folder."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_private(self._place, json.dumps([str(cwd), str(place)]))

    def last_place(self, *, cwd: Path) -> list[Path]:
        """Empty if the agent has changed its working folder since."""
        with suppress(OSError, ValueError):
            then, place = json.loads(self._place.read_bytes())
            return [Path(place)] if then == str(cwd) else []
        return []

    def told(self) -> list[str]:
        return [each.name for each in self._told.glob("*")]

    def is_first(self, key: str) -> bool:
        """Records `key`, and returns whether it is new. If it cannot be recorded, it counts as new each time."""
        try:
            self._told.mkdir(parents=True, exist_ok=True)
        except OSError:
            return True
        try:
            (self._told / key).touch(exist_ok=False)
        except OSError as error:
            return not isinstance(error, FileExistsError)
        return True

    def forget(self) -> None:
        shutil.rmtree(self._told, ignore_errors=True)


def forget_old_conversations() -> None:
    for folder in _hooks_folder().glob("*/"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder)
