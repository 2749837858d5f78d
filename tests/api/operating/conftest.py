from contextlib import contextmanager

import httpx
import pytest

from api.local.ports import LOOPBACK, listen
from graph.store.database import Database


@pytest.fixture
def http(lore):
    with httpx.Client(base_url=lore.url, headers=lore.headers, trust_env=False) as client:
        yield client


@pytest.fixture
def database_away(settings, monkeypatch):
    """Within the block, a service's driver points at a port that was ours a moment ago."""

    @contextmanager
    def away(service):
        with listen(LOOPBACK, 0) as ours:
            nowhere = Database(settings.model_copy(update={"neo4j_uri": f"bolt://{LOOPBACK}:{ours.getsockname()[1]}"}))
        # Each call would otherwise go on trying for three seconds.
        nowhere._driver._default_workspace_config.max_transaction_retry_time = 0
        with monkeypatch.context() as patch:
            patch.setattr(service.store.database, "_driver", nowhere._driver)
            yield
        nowhere.close()

    return away
