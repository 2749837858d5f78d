import pytest

KEYS = """def signing_keys(current, old):
    return [current, *old]


def expiry(seconds):
    return seconds


def salt():
    return ""
"""
ORDER = """Fix sessions signed with a retired key

The signer uses the last key of the list. Sessions were signed with a retired key
because the current key came first. Put the current key last.
"""
EXPIRY = "Fix crash when the lifetime is missing\n\nRoot cause: None was multiplied.\n"


def build_vault(lore, repo):
    """Two fixes that tell their story, and one that does not."""
    repo.name = repo.path.name
    source = KEYS
    repo.start = repo.commit({"keys.py": source}, "Sign sessions")
    edits = [
        ("order", ORDER, "[current, *old]", "[*old, current]"),
        ("crash", EXPIRY, "return seconds", "return seconds or 0"),
        ("bare", "fix bug", '""', '"session"'),
    ]
    for name, message, old, new in edits:
        source = source.replace(old, new)
        setattr(repo, name, f"{repo.name}@fix-{repo.commit({'keys.py': source}, message)[:12]}")
        repo.git("tag", f"after-{name}")
    repo.source = source
    repo.keys, repo.expiry = (f"{repo.name}:keys.py::{name}" for name in ("signing_keys", "expiry"))
    lore.index(repo)
    return repo


@pytest.fixture
def vault(lore, repo):
    return build_vault(lore, repo)


@pytest.fixture(scope="module")
def shared_vault(lore, new_repo):
    return build_vault(lore, new_repo())
