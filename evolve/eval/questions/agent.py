"""An external command as the agent: one process for each answer, with JSON on its standard input."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress

from graph.errors import BadInput
from graph.text.redaction import redact
from ingest.data.database import Database, quoted

# As LOREBASE_URL, it keeps an agent from asking the service.
WITHHELD_URL = "withheld by lorebase eval"
_AS_SQL = "Reply with only one SQL query that answers the question. If you cannot tell, reply with only UNKNOWN."
_IN_WORDS = "Answer the question briefly. If you cannot tell, reply with only UNKNOWN."
_TOKENS = ("LOREBASE_TOKEN", "LOREBASE_ADMIN_TOKEN")
_FENCED = re.compile(r"```[a-zA-Z]*[ \t]*\r?\n(.*?)```", re.DOTALL)


class AgentFailed(Exception):
    """It gave no answer, which is not the same as declining."""


class Agent:
    def __init__(self, command: str, *, timeout: float, database: Database | None) -> None:
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise BadInput(f"--agent cannot be read as a command: {error}") from error
        if not self._arguments:
            raise BadInput("--agent is empty")
        self._timeout = timeout
        self._setting = {"dialect": database.dialect, "schema": _schema(database)} if database else {}

    def answer(self, question: str, memory: str, *, as_sql: bool) -> str | None:
        """None if it declines."""
        asked = {"task": _AS_SQL if as_sql else _IN_WORDS, "question": question, "memory": memory, **self._setting}
        reply = self._run(json.dumps(asked, ensure_ascii=False).encode()).strip()
        if as_sql and (blocks := _FENCED.findall(reply)):
            reply = blocks[-1].strip()
        if not reply:
            raise AgentFailed("it printed nothing")
        return None if reply.rstrip(".").upper() == "UNKNOWN" else reply

    def _run(self, asked: bytes) -> str:
        # An agent that asked Lorebase itself would have the whole memory in every arm.
        environment = {name: value for name, value in os.environ.items() if name not in _TOKENS}
        environment["LOREBASE_URL"] = WITHHELD_URL
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                self._arguments, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
            )
        except OSError as error:
            raise BadInput(f"cannot start the agent {self._arguments[0]}: {error.strerror}") from error
        with process:
            try:
                output, complaint = process.communicate(asked, timeout=self._timeout)
            except subprocess.TimeoutExpired:
                raise AgentFailed(f"it took more than {self._timeout:g} s; raise --timeout") from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            last = redact(complaint.decode(errors="replace")).strip().rpartition("\n")[2][:200]
            raise AgentFailed(": ".join(filter(None, [f"it exited with {process.returncode}", last])))
        return output.decode("utf-8-sig", errors="replace")


def _schema(database: Database) -> str:
    """The database's schema as DDL. Every arm gets it, since anybody with access to the database could read it."""
    statements = []
    for table in database.tables():
        parts = [f"{quoted(each.name)} {each.type}{_remark(each.comment)}" for each in table.columns]
        parts += [f"primary key ({_names(table.primary_key)})"] if table.primary_key else []
        parts += [
            f"foreign key ({_names(key.columns)}) references {quoted(key.parent.table)} ({_names(key.parent.columns)})"
            for key in table.foreign_keys
        ]
        columns = ",\n  ".join(parts)
        statements.append(f"create table {database.relation(table.name)}{_remark(table.comment)} (\n  {columns}\n);")
    return "\n".join(statements)


def _names(columns: tuple[str, ...]) -> str:
    return ", ".join(map(quoted, columns))


def _remark(comment: str | None) -> str:
    return f" /* {' '.join(redact(comment).replace('*/', ' ').split())} */" if comment else ""
