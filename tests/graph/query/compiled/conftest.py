import pytest

from tests.graph.query.compiled.projects import build_polyglot


@pytest.fixture(scope="package")
def polyglot(lore, new_repo):
    repo = new_repo()
    repo.fixes = build_polyglot(repo)
    lore.index(repo)
    return repo
