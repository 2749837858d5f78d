"""The processes with which a busy service shares its reads."""

import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil
import pytest

from api import readers
from api.service import Service
from graph.errors import NotFound
from graph.model.access import Caller
from graph.model.impact import ImpactRequest
from graph.model.reads import ResolveRequest

ME = Caller("me", "me")
FILES = {"till.py": "def net(x):\n    return x\n\n\ndef total(x):\n    return net(x)\n"}


@contextmanager
def reading_here(pool, read):
    """A read that is under way in this process for as long as the block runs."""
    began, may_end = threading.Event(), threading.Event()
    thread = threading.Thread(target=pool.run, args=(read, lambda *_: (began.set(), may_end.wait(120))))
    thread.start()
    assert began.wait(120)
    yield
    may_end.set()
    thread.join()


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_crowded_service_shares_its_reads_and_outlives_its_readers(lore, repo, monkeypatch):
    repo.commit(FILES)
    lore.index(repo)
    monkeypatch.setattr(readers, "CROWDED_READS", 1)
    name, others = repo.path.name, set(psutil.Process().children())
    pool = readers.Readers(partial(Service, lore.service.settings), most=1)
    read = "resolve", ME, ResolveRequest(id="net", repo=name)

    def ask(caller=ME):
        return pool.run((read[0], caller, read[2]), lambda *_: "here")

    with ExitStack() as stack:
        stack.callback(pool.close)
        for _ in range(2):
            assert ask() == "here"
            assert set(psutil.Process().children()) <= others
            stack.enter_context(reading_here(pool, read))
        wait_until(lambda: ask() != "here")
        (process,) = set(psutil.Process().children()) - others
        assert ask() == lore.service.resolve(*read[1:])

        with pytest.raises(NotFound):
            ask(Caller("other", "other", repos=frozenset(["elsewhere"])))
        assert pool.run(("impact", ME, ImpactRequest(diff="--- a/till.py\n", repo=name)), lambda *_: "here") == "here"
        lore.ask("retract", repo, id=f"{name}:till.py::total", reason="It is no fact.")
        assert "CALLS" not in [each.type for each in ask().links]

        process.kill()
        assert ask() == "here"


def test_a_reader_that_is_not_used_ends(lore, repo, monkeypatch):
    repo.commit(FILES)
    lore.index(repo)
    monkeypatch.setattr(readers, "CROWDED_READS", 1)
    monkeypatch.setattr(readers, "IDLE_SECONDS", 0.2)
    others = set(psutil.Process().children())
    pool = readers.Readers(partial(Service, lore.service.settings), most=1)
    read = "resolve", ME, ResolveRequest(id="net", repo=repo.path.name)
    with reading_here(pool, read), reading_here(pool, read), reading_here(pool, read):
        wait_until(lambda: set(psutil.Process().children()) - others)
    wait_until(lambda: set(psutil.Process().children()) <= others)
