"""`setup`: works out every change to a client's files first, so that a refusal leaves all of them as they were."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from api.agents.clients import SERVER_KEYS, SPELT_OUT, AgentClient, Places, is_our_hook, is_our_server
from api.agents.config import Config, Empties
from api.agents.saved import SavedText, remove
from api.checkout.place import git
from graph.folders import home_path, read_record, write_private
from graph.text.hashing import digest
from graph.text.marks import seal_of, sealed

NAME = "lorebase"
_SKILL = f"{NAME}/SKILL.md"


class Change(NamedTuple):
    saved: SavedText
    text: str | None  # None removes the file
    shown: list[str]

    @property
    def verb(self) -> str:
        return "remove" if self.text is None else "change" if self.saved.path.exists() else "create"


class Plan(NamedTuple):
    changes: list[Change]
    notes: list[str]
    empties: list[Empties]

    def apply(self, root: Path) -> None:
        for change in self.changes:
            if change.text is None:
                remove(change.saved.path, inside=root)
            else:
                change.saved.write(change.text)
        for each in self.empties:
            each.save()


class HookChoice(NamedTuple):
    """Which hooks the user chose. A later `setup` keeps the choice, so it never starts sending chats unasked."""

    hooks: str = "edit"
    transcripts: bool = True

    @classmethod
    def earlier(cls, path: Path) -> "HookChoice":
        config, noted = Config(path, allows_comments=False), read_record(_choice_note(path))
        groups = {event: config.get(("hooks", event), list) for event in ("PreToolUse", "Stop")}
        ours = {event: [each[number] for number, _ in _our_hooks(each)] for event, each in groups.items()}
        if not any(ours.values()):
            return cls(str(noted.get("hooks", "edit")), bool(noted.get("transcripts", True)))
        on_read = any(str(each.get("matcher")).startswith("Read|") for each in ours["PreToolUse"])
        return cls("read" if on_read else "edit", bool(ours["Stop"]))

    def note(self, path: Path) -> None:
        """Where there are no hooks, the settings themselves cannot show the choice."""
        if self.hooks == "none":
            _choice_note(path).parent.mkdir(parents=True, exist_ok=True)
            write_private(_choice_note(path), json.dumps(self._asdict()))
        else:
            _choice_note(path).unlink(missing_ok=True)


def _choice_note(path: Path) -> Path:
    return home_path() / "setup" / digest("hooks", path.resolve())


def keep_out_of_git(path: Path, root: Path) -> bool:
    """Has git ignore the hooks file, which would send teammates' chats if committed. True if it was not ignored yet."""
    name = path.relative_to(root).as_posix()
    exclude = git(root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    if exclude is None or git(root, "check-ignore", "--no-index", name):
        return False
    saved = SavedText.read(Path(exclude), errors="surrogateescape")
    saved.write(f"{saved.text}/{name}\n")
    return True


def plan(client: AgentClient, places: Places, server: dict[str, Any] | None, hooks: Mapping[str, Any]) -> Plan:
    """The changes that install the server, the hooks and the skill. Without a server and hooks, those that undo it."""
    notes: list[str] = []
    configs = [Config(places.servers, allows_comments=client.allows_comments)]
    _register(configs[0], client.servers_key, server, notes)
    if places.hooks:
        configs.append(Config(places.hooks, allows_comments=False))
        _set_hooks(configs[1], hooks)
    changes = [
        Change(each.saved, None if each.is_emptied() and not each.saved.path.is_symlink() else each.text, each.shown)
        for each in configs
        if each.shown
    ]
    changes += _skill(places.skills / _SKILL, notes, is_wanted=server is not None)
    for change in changes:
        change.saved.check_writable()
    if server is None:
        for config in configs:
            config.empties.names.clear()
    return Plan(changes, notes, [each.empties for each in configs])


def _register(config: Config, servers_key: str, server: dict[str, Any] | None, notes: list[str]) -> None:
    keys = (servers_key, NAME)
    present = config.get(keys, dict)
    if present and not is_our_server(present):
        if server:
            raise config.refusal(f"it has a server named {NAME} that `setup` did not write, which it will not replace")
        notes.append(f"the server named {NAME} in {config.saved.path} is your own, and stays")
    elif server and present:
        _update(config, keys, server)
    elif server:
        config.put(keys, server)
    elif present:
        config.drop(keys)


def _update(config: Config, keys: tuple[str, ...], server: dict[str, Any]) -> None:
    """Updates our entry. What the user added to it stays, except fields that belong to the other transport."""
    for key, value in server.items():
        if isinstance(value, dict):
            config.get((*keys, key), dict)
            for name, each in value.items():
                config.put((*keys, key, name), each)
        elif key == "env_vars":
            present = config.get((*keys, key), list)
            config.put((*keys, key), [*present, *(each for each in value if each not in present)])
        else:
            config.put((*keys, key), value)
    unfit = ("env", "env_vars", "cwd") if "url" in server else ("headers",)
    for key in [each for each in config.get(keys, dict) if each in (*SERVER_KEYS, *unfit) and each not in server]:
        config.drop((*keys, key))
    for name in SPELT_OUT:
        if name in config.get((*keys, "env"), dict) and name not in server.get("env", {}):
            config.drop((*keys, "env", name))


def _set_hooks(config: Config, wanted: Mapping[str, Any]) -> None:
    for event in dict.fromkeys([*wanted, *config.get(("hooks",), dict)]):
        keys, group = ("hooks", event), wanted.get(event)
        ours = list(_our_hooks(config.get(keys, list)))
        if len(ours) == 1 and config.get(keys, list)[ours[0][0]] == group:
            continue
        for number, place in reversed(ours):
            is_alone = len(config.get((*keys, number, "hooks"), list)) == 1
            config.drop((*keys, number) if is_alone else (*keys, number, "hooks", place))
        if group:
            config.put((*keys, len(config.get(keys, list))), group)


def _our_hooks(groups: list[Any]) -> Iterator[tuple[int, int]]:
    for number, group in enumerate(groups):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        yield from (
            (number, at) for at, hook in enumerate(hooks if isinstance(hooks, list) else []) if is_our_hook(hook)
        )


def skill_parts() -> tuple[str, str, str]:
    """Its front matter, the line that ends that, and its body."""
    return Path(__file__).with_name("skill.txt").read_text("utf-8").partition("\n---\n")


def _skill(path: Path, notes: list[str], *, is_wanted: bool) -> list[Change]:
    saved = SavedText.read(path, errors="surrogateescape")
    head, end, body = skill_parts()
    text = sealed(_SKILL, body, owner="setup", front_matter=head + end)
    if not path.exists():
        return [Change(saved, text, ["+ the skill: when to ask, and when plain search is enough"])] if is_wanted else []
    if seal_of(saved.text, _SKILL) != ("setup", True):
        notes.append(f"{path} was written or edited by somebody else, and stays as it is")
        return []
    if not is_wanted:
        return [Change(saved, None, ["- the skill"])]
    return [] if saved.text == text else [Change(saved, text, ["+ the skill of this release"])]
