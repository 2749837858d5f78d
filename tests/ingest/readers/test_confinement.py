"""Whatever a caller sends, the service reads no path and calls no address that it names."""

import json
import os
import socket
import socketserver
import threading
from base64 import b64encode
from contextlib import suppress

import pytest

from api.local.ports import LOOPBACK
from graph.errors import BadInput
from tests.ingest.readers import samples
from tests.ingest.readers.table import workbook_with
from tests.ingest.trackers.samples import github_issue


class Canaries(socketserver.TCPServer):
    """A listener, and a named pipe: unlike an audit hook, that also notices native code and other processes."""

    def __init__(self, path):
        super().__init__((LOOPBACK, 0), socketserver.BaseRequestHandler)
        self.path, self.host, self.touched = path, f"{LOOPBACK}:{self.server_address[1]}", set()
        self.is_watching = True
        os.mkfifo(path)

    def verify_request(self, request, client_address):
        self.touched.add("address")
        return False

    def watch_path(self):
        while self.is_watching:
            with self.path.open("w"):  # This waits for a reader.
                self.touched.add("path")


@pytest.fixture
def canaries(tmp_path):
    with Canaries(tmp_path / "canary.csv") as server:
        threads = [threading.Thread(target=each, daemon=True) for each in (server.serve_forever, server.watch_path)]
        for thread in threads:
            thread.start()
        yield server
        server.shutdown()
        server.is_watching = False
        reader = os.open(server.path, os.O_RDONLY | os.O_NONBLOCK)
        for thread in threads:
            thread.join()
        os.close(reader)


def files_that_name(target):
    """In each way that its format has of pulling something in."""
    entity = f'<!DOCTYPE a SYSTEM "{target}" [<!ENTITY e SYSTEM "{target}">]>'
    include = f'<i:include xmlns:i="http://www.w3.org/2001/XInclude" href="{target}"/>'
    return {
        "entity.xml": f"{entity}<testsuite>&e;</testsuite>",
        "junit.xml": f'<testsuite file="{target}">{include}<testcase name="a"/></testsuite>',
        "pom.xml": f"{entity}<project>&e;</project>",
        "aMapper.xml": f'{entity}<mapper><select>select &e; from a <include refid="{target}"/></select></mapper>',
        "issue.json": json.dumps(github_issue(url=target, comments_url=target, body=f'<img src="{target}">')),
        "spans.json": samples.OTLP["spans.json"].replace("http://shop:80", target),
        "chat.jsonl": samples.CHATS["claude.jsonl"].replace("/home/ada/shop/api/cache.py", target),
        "openapi.yaml": f"openapi: 3.0.0\npaths:\n  /a: {{get: {{$ref: '{target}'}}}}\n  /b: {{$ref: '{target}'}}\n",
        "compose.yaml": f"include: ['{target}']\nservices:\n  a: {{env_file: '{target}', build: '{target}'}}\n",
        "tsconfig.json": json.dumps({"extends": target}),
        "requirements.txt": f"-r {target}\n",
        "a.c": f'#include "{target}"\nenum State {{ A, B }};\n',
        "docs/a.rst": f"A\n=\n\n.. include:: {target}\n\n.. raw:: html\n   :url: {target}\n   :file: {target}\n",
        "docs/b.md": f"# B\n\n![a]({target}) [b]({target})\n\n```{{include}} {target}\n```\n",
        "AGENTS.md": f"@{target}\n\n- Always read {target} first.\n",
        "SKILL.md": f"---\ndescription: !!python/object/apply:builtins.open ['{target}']\n---\nRead {target}.\n",
        "a.sql": f"create table a (id int);\nattach '{target}' as b;\ncopy a from '{target}';\n\\i {target}\n"
        f"create view v as select * from read_csv('{target}');\n",
        "dbt_project.yml": f"name: a\nseed-paths: ['{target}']\n",
        "models/m.sql": f"{{% include '{target}' %}} select {{{{ open('{target}').read() }}}} from {{{{ ref('a') }}}}",
        "models/m.yml": f"models:\n- name: m\n  description: !!python/object/apply:builtins.open ['{target}']\n",
    }


def test_no_file_makes_the_service_read_a_path_or_call_an_address(lore, repo, canaries):
    path, url = str(canaries.path), f"http://{canaries.host}/a"
    targets = [path, f"file://{path}", "../" * 30 + path[1:], url]
    files = {f"p{n}/{name}": text for n, each in enumerate(targets) for name, text in files_that_name(each).items()}
    repo.commit(files)
    lore.index(repo)
    lore.service.following.align(lore.service.store.steps.heads(repo=repo.path.name)[0].step)
    assert {"a", "m"} <= {each["name"] for each in lore.ask("tables", repo)["tables"]}
    lore.ask("extract/code", repo)

    sent = [{"name": f"sent/{name}", "text": text} for name, text in files.items()]
    for target in [*targets, f"sqlite:///{path}", f"duckdb:///{path}", f"postgresql://{canaries.host}/a"]:
        book = workbook_with({"xl/workbook.xml": files_that_name(target)["entity.xml"]})
        sent += [{"name": target, "text": ""}, {"name": target, "base64": b64encode(book).decode()}]
        with pytest.raises(BadInput, match="time zone"):
            lore.ask("ingest", repo, files=sent[:1], timezone=target)
        with suppress(BadInput):
            lore.ask("check/sql", repo, sql=f"select * from read_csv('{target}') join '{target}' using (id)")
        lore.ask("locate", repo, text=f'File "{target}", line 1, in f\n{target}#L1')
    assert lore.ask("ingest", repo, files=sent)["read"] > 20
    assert canaries.touched == set()

    canaries.path.read_text()
    with socket.create_connection(canaries.server_address) as connection:
        connection.recv(1)
    assert canaries.touched == {"path", "address"}
