import gc

import pytest

from graph.collector import collector_paused


@pytest.fixture
def rare_collections():
    before = gc.get_threshold()
    gc.set_threshold(1_000_000)
    yield
    gc.set_threshold(*before)


def test_small_work_leaves_earlier_garbage_to_the_next_young_collection(rare_collections):
    gc.collect(0)
    for _ in range(30_000):
        cycle = []
        cycle.append(cycle)
    with collector_paused(lasting=True):
        pass
    assert gc.collect(0) >= 29_999


def test_the_first_to_pause_resumes():
    first, second = collector_paused(), collector_paused()
    first.__enter__()
    with second:
        assert not gc.isenabled()
        first.__exit__(None, None, None)
    assert gc.isenabled()
