import pytest

from tests.ingest.checkouts.team import Team


@pytest.fixture
def team(lore, tmp_path):
    return Team(lore, tmp_path)
