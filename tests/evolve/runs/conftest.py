import pytest

from tests.evolve.runs.tasks import FILES, RULE, TEST


@pytest.fixture(scope="session")
def new_till(lore, new_repo):
    def make():
        repo = new_repo()
        repo.name, repo.head = repo.path.name, repo.commit(FILES, "Start the shop")
        lore.index(repo)
        repo.rule = lore.claim(repo, RULE, about=["apply_discount"], checked_by=[TEST])
        return repo

    return make


@pytest.fixture(scope="session")
def till(new_till):
    """For tests that add only runs to it."""
    return new_till()
