import os
from collections.abc import Iterator

import pytest

from tests.api.local.mirror import Mirror, serving
from tests.api.local.shells import is_setting


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch: pytest.MonkeyPatch) -> None:
    for variable in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(variable)


@pytest.fixture
def mirror(monkeypatch: pytest.MonkeyPatch) -> Iterator[Mirror]:
    with serving() as server:
        monkeypatch.setenv("LOREBASE_MAVEN_MIRROR", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
