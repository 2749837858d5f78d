"""Reads what a user hands to an adapter: a file, standard input or a diff."""

import json
import os
import re
import sys
from pathlib import Path

from graph.errors import BadInput
from graph.text.fences import unfenced

_MOST_INPUT_BYTES = 10_000_000


def text_argument(argument: str) -> str:
    """The argument itself, or standard input for `-`."""
    return file_text("-") if argument == "-" else decoded(os.fsencode(argument), "the text")


def input_name(name: str) -> str:
    """What messages call a file argument."""
    return "standard input" if name == "-" else name


def file_text(name: str, *, most_bytes: int = _MOST_INPUT_BYTES) -> str:
    """A file, or standard input for `-`, in whatever encoding it was saved."""
    return decoded(file_bytes(name, most_bytes=most_bytes), input_name(name))


def file_bytes(name: str, *, most_bytes: int = _MOST_INPUT_BYTES) -> bytes:
    what = input_name(name)
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise BadInput(f"cannot read {what}: {error.strerror}") from error
    if len(data) > most_bytes:
        raise BadInput(f"{what} is larger than {most_bytes:,} bytes; send the part that matters")
    return data


def structured_file(name: str) -> object:
    """JSON, JSON Lines or YAML, perhaps in a code fence. JSON may also stand in place of the file's name."""
    is_inline = unfenced(name).startswith(("{", "[")) and not os.path.lexists(name)
    text, name = (unfenced(name), "the argument") if is_inline else (unfenced(file_text(name)), input_name(name))
    try:
        if not text.startswith(("{", "[")) or name.lower().endswith((".yaml", ".yml")):
            from graph.text.yaml_input import load_yaml

            return load_yaml(text)
        try:
            return json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            if error.msg == "Extra data":
                return [json.loads(line) for line in text.split("\n") if line.strip()]
            # Nothing but a comma before a closing bracket is forgiven. The first alternative passes over strings.
            return json.loads(re.sub(r'("(?>[^"\\]|\\.)*+"?)|,(?=\s*+[\]}])', r"\1", text), strict=False)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON or YAML: {error}") from error


def decoded(data: bytes, what: str) -> str:
    """Bytes as text. UTF-8 is read directly, because importing the encoding detector would slow every CLI read."""
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    from ingest.text.decoding import decode

    text = decode(data)
    if not isinstance(text, str):
        raise BadInput(f"{what} cannot be read: it is {text.reason}")
    return text


def diff_text(data: bytes, what: str) -> str:
    """Decoded and redacted, as files are before they leave this machine."""
    from graph.text.diffs.text import plain_lines

    try:
        text = decoded(data, what) if b"\0" in data[:200] else data.decode()
    except UnicodeDecodeError:
        text = "".join(map(_mixed_text, re.split(rb"(?m)^(?=diff )", data)))
    return "\n".join(plain_lines(text))


def _mixed_text(section: bytes) -> str:
    """Decodes one file's section of a diff.

    Git copies each file's bytes as they are, so one diff may mix encodings, and a section's header may differ from its
    content. Only the lines that are not UTF-8 go to the detector.
    """
    from ingest.text.decoding import decode_text

    lines = section.split(b"\n" if b"\n" in section else b"\r")
    legacy = [at for at, line in enumerate(lines) if line.decode(errors="replace").encode() != line]
    texts = decode_text(b"\n".join(lines[at].replace(b"\r", b"") for at in legacy)).split("\n")
    known = dict(zip(legacy, texts, strict=False))
    return "\n".join(known.get(at) or line.decode(errors="replace") for at, line in enumerate(lines))
