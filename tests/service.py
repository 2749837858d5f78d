"""The real service on a loopback port, and short ways for tests to use it."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

import uvicorn

from api.cli.index import Indexing
from api.client import Client
from api.http.app import create_app
from api.http.serve import owner_key, taking_owner_key
from api.local.ports import LOOPBACK, listen
from ingest.git.checkout import Checkout

LAUNCHER = Path(__file__).parents[1] / "lorebase.py"


class Lore:
    def __init__(self, url, service, token=None):
        self.url = url
        self.service = service
        self.token = token
        self.client = Client(url, token=token)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def using(self, token):
        return Lore(self.url, self.service, token)

    def index(self, repo, *, name=None, rev=None, deep=True, blame=None):
        """With `blame`, that many of the newest fixes are blamed."""
        path = getattr(repo, "path", repo)
        checkout = Checkout.open(path)
        indexing = Indexing(checkout, checkout.commit(rev), self.client, name=name or checkout.name)
        *_, (push, result) = indexing.run(indexing.default_branch(), catches_up=not rev, deep=deep, blame=blame)
        return push.blame_fixes(result) if blame else result

    def ask(self, command, repo=None, **fields):
        return json.loads(self.client.post(command, {"repo": name_of(repo), **fields}))

    def text(self, command, repo=None, **fields):
        return self.client.post(command, {"repo": name_of(repo), **fields}, as_text=True)

    def neighbours(self, repo, local_id, via, direction="out", **fields):
        """The far ends of one node's edges, without the repo's name."""
        name = name_of(repo)
        walk = self.ask("traverse", repo, id=f"{name}:{local_id}", via=via, direction=direction, **fields)
        far = "target" if direction == "out" else "source"
        return sorted(edge[far].removeprefix(f"{name}:") for edge in walk["edges"])

    def propose(self, repo, *operations, **fields):
        return self.ask("propose", repo, operations=list(operations), **fields)

    def apply(self, repo, *operations):
        """Proposes and approves."""
        return self.ask("review/approve", id=self.propose(repo, *operations)["id"])

    def claim(self, repo, text, **fields):
        return self.apply(repo, {"op": "add_claim", "kind": "constraint", "text": text, **fields})["id"]

    def concept(self, repo, name, definition="A thing of this project.", **fields):
        return self.apply(
            repo, {"op": "add_concept", "kind": "object", "name": name, "definition": definition, **fields}
        )["id"]

    def statement(self, statement_id, **fields):
        return self.ask("resolve", id=statement_id, depth="evidence", **fields)["statement"]

    def recalled(self, repo, text, **fields):
        answer = self.ask("recall", repo, text=text, **fields)
        return [each["id"] for form in ("concepts", "relations", "claims") for each in answer[form]]

    def await_vectors(self, repo):
        deadline = time.monotonic() + 600
        while not (status := self.ask("status", repo))["repos"][0]["vectors_done"]:
            assert not status["vector_error"] and time.monotonic() < deadline, status
            time.sleep(0.05)

    def cypher(self, text, **parameters):
        return self.service.store.database.writing(lambda tx: list(tx.stream("CYPHER 25 " + text, parameters)))

    def cli(self, *arguments, cwd=None, stdin=b"", **env):
        token = {"LOREBASE_TOKEN": self.token} if self.token else {}
        done = subprocess.run(
            [sys.executable, "-P", LAUNCHER, *map(str, arguments)],
            cwd=cwd,
            input=stdin,
            env={**os.environ, "LOREBASE_URL": self.url, **token, **env},
            capture_output=True,
        )
        return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def name_of(repo):
    return repo.path.name if hasattr(repo, "path") else repo


@contextmanager
def running_service(settings, token=None):
    """As `lorebase serve` does, it lets the home's owner in unless it has an admin token."""
    is_local = not (settings.admin_token or settings.owner_key)
    if is_local:
        settings = settings.model_copy(update={"owner_key": owner_key()})
        token = token or settings.owner_key.get_secret_value()
    app = create_app(settings)
    listener = listen(LOOPBACK, 0)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        while not server.started:
            assert thread.is_alive()
            time.sleep(0.01)
        with taking_owner_key(listener) if is_local else nullcontext():
            yield Lore(f"http://{LOOPBACK}:{listener.getsockname()[1]}", app.state.service, token)
    finally:
        server.should_exit = True
        thread.join()
