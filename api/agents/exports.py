"""Writes exported text among a user's files. Only what Lorebase wrote, and nobody has edited, is replaced."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from api.agents.saved import SavedText, remove
from api.render.markup import code_block
from graph.errors import BadInput, Unavailable
from graph.text.marks import BLOCK, CLOSING, OPENING, Seal, as_data, is_intact_block, seal_of, sealed_block

_INDEX_HEADING = "# Project memory: "


class Synced(NamedTuple):
    written: list[str]
    removed: list[str]
    unchanged: list[str]
    kept: dict[str, str]  # what stands in the way, and why it stays


def sync_folder(folder: Path, files: Mapping[str, str], *, owner: str, preview: bool) -> Synced:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file; name a folder")
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in files):
        raise Unavailable("the service named a file outside the folder, as no Lorebase service would")
    result = Synced([], [], [], {})
    present = {each.relative_to(folder).as_posix() for depth in range(3) for each in folder.glob("*/" * depth + "*.md")}
    for name in sorted(present | files.keys(), key=lambda each: (each.count("/"), each)):
        path, wanted = folder / name, files.get(name)
        saved = _saved(folder, name)
        seal = saved and seal_of(saved.text, name)
        is_ours = bool(seal and seal.owner == owner)
        if wanted is None and not is_ours:
            continue
        if f"{name.partition('/')[0]}/SKILL.md" in result.kept:
            continue
        if saved is None or (path.exists() and seal != Seal(owner, is_intact=True)):
            result.kept[name] = "was edited" if is_ours else "is of another export" if seal else "is not Lorebase's"
        elif wanted == saved.text:
            result.unchanged.append(name)
        elif wanted is None:
            result.removed.append(name)
            if not preview:
                remove(path, inside=folder)
        else:
            result.written.append(name)
            if not preview:
                saved.write(wanted)
    return result


def with_index(text: str, index: str) -> str:
    """Puts the memory index into a file's text, in place of the old one.

    The index is in a code fence, since an agent would otherwise load any file that an @ in it names.
    """
    block = sealed_block(as_data(code_block(index.strip().removeprefix(OPENING).removesuffix(CLOSING).strip())))
    if old := next((each for each in BLOCK.finditer(text) if _INDEX_HEADING in each[0]), None):
        if not is_intact_block(old[0]):
            raise BadInput("its <lorebase> block was edited; move your lines out of it, delete it, and run this again")
        return text[: old.start()] + block + text[old.end() :]
    if OPENING in BLOCK.sub("", text) and _INDEX_HEADING in text:
        raise BadInput(f"its <lorebase> block has lost its {CLOSING}; delete the block, and run this again")
    return f"{text}\n{block}\n" if text else f"{block}\n"


def _saved(folder: Path, name: str) -> SavedText | None:
    """The file as it is on disk. None if Lorebase cannot have written it: it is behind a symlink, or is not text."""
    if any((folder / each).is_symlink() for each in (Path(name), *Path(name).parents[:-1])):
        return None
    try:
        return SavedText.read(folder / name)
    except BadInput:
        return None
