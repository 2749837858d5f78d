"""The file of `export`: gzipped JSON Lines, between a line that names the format and one that holds a checksum.

Standard library only, so that the CLI can check a file before it starts anything.
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import IO, Any, NamedTuple

from graph.errors import BadInput, Conflict, TooLarge

MAX_LINE_BYTES = 128 * 1024 * 1024
_FIRST_LINE_BYTES = 1000
_GZIP = b"\x1f\x8b"
_END = b'{"end":'
Line = dict[str, Any]


class Summary(NamedTuple):
    format: int
    revision: int
    records: int
    sha256: str


def write_archive(file: IO[bytes], lines: Iterable[Line], *, store_format: int) -> None:
    """The same store gives the same bytes."""
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True, default=_encoded).encode
    checksum, records, revision = sha256(), 0, 0
    with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:

        def put(line: Line) -> None:
            checksum.update(data := encode(line).encode())
            packed.write(data + b"\n")

        put({"format": store_format, "lorebase": "export"})
        for line in lines:
            put(line)
            records += 1
            if line.get("node") == ["Ledger"]:
                revision = line["properties"]["revision"]
        put({"end": {"records": records, "revision": revision, "sha256": checksum.hexdigest()}})


def check_archive(file: IO[bytes], name: str) -> Summary:
    """Reads all of it, and refuses a file of which any part is missing or changed."""
    store_format, checksum, records, end = format_of(file, name), sha256(), -1, None
    for data in _lines(file, name):
        if end:
            raise _damaged(name, "it goes on after its last line")
        if data.startswith(_END):
            end = data
        else:
            checksum.update(data)
            records += 1
    try:
        told = json.loads(end or b"")["end"]
        summary = Summary(store_format, told["revision"], told["records"], told["sha256"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _damaged(name, "it is cut off") from None
    if (summary.records, summary.sha256) != (records, checksum.hexdigest()):
        raise _damaged(name, "its content does not match its checksum")
    return summary


def format_of(file: IO[bytes], name: str) -> int:
    try:
        first = json.loads(next(_lines(file, name, _FIRST_LINE_BYTES), b""))
        if first["lorebase"] == "export" and type(first["format"]) is int and first["format"] > 0:
            return first["format"]
    except (ValueError, KeyError, TypeError, RecursionError, TooLarge):
        pass
    raise BadInput(f"{name} is not a file of `lorebase export`")


def read_archive(file: IO[bytes], name: str) -> Iterator[Line]:
    """The lines between the first and the last, of a file that was checked."""
    lines, decode = _lines(file, name), json.JSONDecoder(object_hook=_decoded).decode
    next(lines)
    return (decode(data.decode()) for data in lines if not data.startswith(_END))


def _lines(file: IO[bytes], name: str, most_bytes: int = MAX_LINE_BYTES) -> Iterator[bytes]:
    """Also of a copy that was unpacked, or given other line ends."""
    file.seek(0)
    is_packed = file.read(2) == _GZIP
    file.seek(0)
    source = gzip.GzipFile(fileobj=file, mode="rb") if is_packed else file
    try:
        while line := source.readline(most_bytes + 1):
            if len(line) > most_bytes:
                raise TooLarge(f"{name} has a line of more than {most_bytes >> 20} MB, which no export has")
            if data := line.removeprefix(BOM_UTF8).strip():
                yield data
    except EOFError:
        raise _damaged(name, "it is cut off") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise _damaged(name, f"it does not unpack ({error})") from None


def _damaged(name: str, how: str) -> BadInput:
    return BadInput(f"{name} is damaged: {how}. Nothing of it was used; copy or export it again")


def _encoded(value: object) -> object:
    if isinstance(value, bytes | bytearray):
        return {"base64": b64encode(value).decode()}
    raise Conflict(f"the store holds a {type(value).__name__}, which Lorebase did not write; run: lorebase verify")


def _decoded(fields: dict[str, Any]) -> object:
    return b64decode(fields["base64"], validate=True) if len(fields) == 1 and "base64" in fields else fields
