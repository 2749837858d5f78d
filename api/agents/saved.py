"""Reads and rewrites a user's text file, and keeps its encoding, line ends, mode and symlinks."""

import codecs
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from graph.errors import BadInput

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class SavedText:
    path: Path
    text: str = ""  # with \n, also at its end; empty for a missing file
    mark: bytes = b""
    line_end: str = "\n"
    is_unended: bool = False

    @classmethod
    def read(cls, path: Path, *, errors: str = "strict") -> "SavedText":
        """With `surrogateescape`, bytes of a legacy encoding pass through as they are."""
        try:
            data = path.read_bytes()
            mark = next(filter(data.startswith, _MARKS), b"")
            text = data.removeprefix(mark).decode(_MARKS.get(mark, "utf-8"), errors)
        except FileNotFoundError:
            return cls(path)
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from error
        except UnicodeError:
            text = "\0"
        if "\0" in text:
            raise BadInput(f"{path} is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")
        line_end = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        is_unended = bool(text) and not text.endswith("\n")
        return cls(path, text.replace(line_end, "\n") + "\n" * is_unended, mark, line_end, is_unended)

    def check_writable(self) -> None:
        target = self.path.resolve()
        needed = [next(each for each in target.parents if each.exists()), *([target] if target.exists() else [])]
        if refused := next((each for each in needed if not os.access(each, os.W_OK)), None):
            raise BadInput(f"cannot write {self.path}: {refused} is read-only")

    def write(self, text: str) -> None:
        """Replaces the file atomically, since the program that owns it may read it at any moment."""
        self.check_writable()
        text = (text.removesuffix("\n") if self.is_unended else text).replace("\n", self.line_end)
        target = self.path.resolve()
        draft = target.with_name(f".lorebase-{os.getpid()}.draft")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            draft.write_bytes(self.mark + text.encode(_MARKS.get(self.mark, "utf-8"), "surrogateescape"))
            draft.replace(target)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise BadInput(f"cannot write {self.path}: {error.strerror}") from error


def remove(path: Path, *, inside: Path) -> None:
    """The file, and the folders below `inside` that this empties."""
    try:
        path.unlink()
    except OSError as error:
        raise BadInput(f"cannot remove {path}: {error.strerror}") from error
    with suppress(OSError):
        for folder in (each for each in path.parents if inside in each.parents):
            folder.rmdir()
