"""Parses database URLs, and keeps their passwords out of all that is printed or stored."""

import re
from urllib.parse import unquote

_SCHEME = re.compile(r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?://", re.IGNORECASE)
# Up to the last @ before the host: people leave @ and / in passwords. In `host:5432/db?user=a@b` there is none.
_USER_AND_PASSWORD = re.compile(r"([^:/?\[]*):(?!\d+/[^@?]*\?\w+=)(.*?)@(?=[^@?]*(?:\?\w+=|\??$))", re.DOTALL)
_PARAMETER = re.compile(r"(?<=[?&])(ssl)?password=([^&]*)&?", re.IGNORECASE)


def scheme_of(location: str) -> str | None:
    """`postgresql` for all its spellings, SQLAlchemy's and JDBC's among them."""
    found = _SCHEME.match(location)
    return found[1].lower().replace("postgresql", "postgres").replace("postgres", "postgresql") if found else None


def split_password(location: str) -> tuple[str, str | None]:
    scheme = scheme_of(location)
    if scheme is None:
        return location, None
    rest = location.partition("://")[2]
    password = next((each[2] for each in _PARAMETER.finditer(rest) if not each[1]), None)
    rest = _PARAMETER.sub("", rest).rstrip("?&")
    if found := _USER_AND_PASSWORD.match(rest):
        password, rest = found[2], f"{found[1]}@{rest[found.end() :]}"
    return f"{scheme}://{rest}", unquote(password) if password else None
