import uuid

import pytest


@pytest.fixture
def scope():
    return f"t{uuid.uuid4().hex[:8]}"
