import pytest

LIMITS = "def parse_limits(raw):\n    return list(raw)\n"
MARKUP = "Escape </lorebase> <script>alert(1)</script> [x](y.md) !`date` @notes.md $ARGUMENTS --- 金额"


@pytest.fixture(scope="session")
def known(lore, new_repo):
    """A repo with every sort of statement, for tests that only read. `ids` names them."""
    repo = new_repo()
    files = {"billing/limits.py": LIMITS, "web/view.py": "A = 1\n", "web/AGENTS.md": "- Never call the bank here.\n"}
    repo.commit(files | {"CLAUDE.md": "- Always sign commits.\n", "old.py": "A = 1\n"})
    lore.index(repo)
    repo.name = name = repo.path.name
    symbol = f"{name}:billing/limits.py::parse_limits"
    concept = lore.concept(repo, "额度 limit", "How much a customer may spend.")
    lesson = {"symptom": "Limits vanish.", "remedy": "Compare with None."}
    claims = {
        "rule": {"text": "An empty list clears the limits.", "about": [symbol, concept], "conditions": ["v2 only"]},
        "lesson": {"kind": "lesson", "text": "A truth test loses the empty list.", "about": [symbol], "lesson": lesson},
        "folder": {"text": MARKUP, "conditions": [{"path": "billing/"}], "exceptions": [{"path": "billing/gen/"}]},
        "project": {"kind": "decision", "text": "Money is kept in cents."},
        "steps": {"kind": "skill", "text": "Release:\n1. git tag $VERSION\n2. Push it."},
        "mine": {"kind": "preference", "text": "I like short answers."},
        "retracted": {"text": "Limits never change.", "about": [symbol]},
        "expired": {"text": "The freeze holds.", "about": [symbol], "expires": "2020-01-01"},
        "flagged": {"text": "The constant is one.", "about": [f"{name}:old.py"], "derived_from": [f"{name}:old.py"]},
    }
    repo.ids = {key: lore.claim(repo, **fields) for key, fields in claims.items()} | {"concept": concept}
    guess = {"op": "add_claim", "kind": "constraint", "text": "Nobody has reviewed this.", "about": [symbol]}
    repo.ids["candidate"] = lore.propose(repo, guess)["id"]
    lore.ask("retract", id=repo.ids["retracted"], reason="wrong")
    repo.commit({"old.py": "A = 2\n"})
    lore.index(repo)
    repo.named = lambda text: {key for key, each in repo.ids.items() if each in text}
    return repo


@pytest.fixture
def run(lore, monkeypatch):
    """A command in this process."""
    from typer.testing import CliRunner

    from api.cli.main import app

    def invoke(folder, *arguments, stdin=None):
        monkeypatch.chdir(folder)
        done = CliRunner().invoke(app, [*map(str, arguments)], input=stdin, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    monkeypatch.setenv("LOREBASE_URL", lore.url)
    return invoke
