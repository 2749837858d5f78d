"""Whatever a team does with git, `index` and CI, it knows what indexing its default branch alone would give."""

import uuid
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from ingest.git.checkout import Checkout
from ingest.index.push import Push
from tests.ingest.checkouts.team import Team, agents, origins_out_of_reach

picks = st.integers(0, 20)
edits = st.sampled_from(["rule", "move", "change"])


class GitWork(RuleBasedStateMachine):
    """Beside the team's repo stands a second one, which is sent only commits that were pushed to main."""

    def __init__(self, lore, folder):
        super().__init__()
        self.team = Team(lore, folder / uuid.uuid4().hex)
        self.alone = f"{self.team.name}-alone"
        self.checkouts = [self.team.ada, self.team.clone("stale")]
        self.head = self.team.ada.tip
        self.tips = [self.head]  # where main has been, in order
        self.since = 0  # the first of those that the head may stem from
        self.pushes = [(self.head, "main")]

    @initialize()
    def begin(self):
        self.team.index(self.team.ada)
        self._index_alone()
        for name in (self.team.name, self.alone):
            self.team.guard(name)

    @rule(pick=picks, linked=st.booleans())
    def add_checkout(self, pick, linked):
        name = f"w{len(self.checkouts)}"
        folder = self.team.folder / name
        self.checkouts.append(self._one(pick).worktree(folder, name) if linked else self.team.clone(name))

    @rule(pick=picks, edit=edits, on_branch=st.booleans())
    def commit_and_index(self, pick, edit, on_branch):
        work = self._one(pick)
        if on_branch:
            work.git("checkout", "-qb", f"topic-{uuid.uuid4().hex}")
        self._commit(work, edit)
        if on_branch:
            work.git("push", "-q", "origin", "HEAD")
            self.pushes.append((work.tip, work.git("branch", "--show-current")))
        self.index(pick)

    @rule(pick=picks, edit=st.none() | edits, back=st.booleans(), indexes=st.booleans())
    def push_to_main(self, pick, edit, back, indexes):
        """By force where the checkout has diverged, or was reset."""
        work = self._one(pick)
        work.git("fetch", "-q")
        if back and len(work.git("rev-list", "HEAD").split()) > 1:
            work.git("reset", "-q", "--hard", "HEAD~1")
        if edit:
            self._commit(work, edit)
        self.tips.append(work.push("--force"))
        self.pushes.append((work.tip, "main"))
        if indexes:
            self.pull_and_index(pick)

    @rule(pick=picks)
    def pull_and_index(self, pick):
        work = self._one(pick)
        work.git("fetch", "-q")
        work.git("reset", "-q", "--hard", "origin/main")
        self.index(pick)
        assert self.team.head() == self.tips[-1]

    @rule(pick=picks)
    def index(self, pick):
        work = self._one(pick)
        assert self.team.index(work).repo == self.team.name
        assert self.team.ask("resolve", work, id="charge")["commit"] == work.tip

    @rule(pick=picks)
    def run_a_job(self, pick):
        self.team.job(*self.pushes[pick % len(self.pushes)])

    @invariant()
    def equals_the_default_branch_alone(self):
        if (head := self.team.head()) != self.head:
            is_forward = self._has(head, self.head)
            later = range(self.since, len(self.tips))
            fitting = [
                n for n in later if self._has(self.tips[n], head) and is_forward == self._has(self.tips[n], self.head)
            ]
            assert fitting, "the head went to a commit that main did not have, or had only earlier"
            self.head, self.since = head, fitting[0]
            self._index_alone()
        assert self._knowledge(self.team.name) == self._knowledge(self.alone)

    def teardown(self):
        for work in self.checkouts:
            verdicts = [self.team.passes(work, *edit) for edit in (("0.03", "0.05"), ("-amount", "0"))]
            fits = self.team.ask("resolve", work, id="charge")["commit"] == work.tip
            assert not verdicts[0] and (verdicts[1] or not fits)

    def _knowledge(self, name):
        lore, origin = self.team.lore, self.team.origin
        layers = lore.ask("memory", name)["layers"].values()
        statements = [(x["text"], x["grade"], x["status"], x.get("about")) for layer in layers for x in layer]
        (path,) = (each for each in origin.git("ls-tree", "--name-only", self.head).split() if each.endswith(".py"))
        lines = origin.git("show", f"{self.head}:{path}").split("\n")
        diffs = (f"--- a/{path}\n+++ b/{path}\n@@ -{n} +{n} @@\n-{lines[n - 1]}\n+    pass\n" for n in (3, 7))
        verdicts = [lore.ask("check", name, diff=each)["passed"] for each in diffs]
        return repr(sorted(statements)).replace(name, ""), verdicts

    def _index_alone(self):
        post = self.team.lore.client.post
        push = Push(Checkout.open(self.team.origin.path), repo=self.alone, commit=self.head, post=post, report=len)
        push.run(head="move", deep=True, marks=[])

    def _commit(self, work, edit):
        (file,) = work.path.glob("*.py")
        text, number = file.read_text(), len(work.git("rev-list", "--all", "--reflog").split())
        files = {
            "rule": {"AGENTS.md": agents("Never log a card number.", f"Always retry {number} times.")},
            "move": {file.name: None, f"{file.stem}_.py": text},
            "change": {file.name: text.replace("amount + fee", "amount + fee + 1")},
        }
        work.commit(files[edit], f"Work {uuid.uuid4()}")

    def _has(self, tip, commit):
        return commit in self.team.origin.git("rev-list", tip).split()

    def _one(self, pick):
        return self.checkouts[pick % len(self.checkouts)]


@pytest.mark.parametrize(("number", "origin"), [(1, nullcontext), (2, origins_out_of_reach)], ids=["folder", "host"])
def test_any_order_of_git_work_equals_the_default_branch_alone(lore, tmp_path, number, origin):
    quick = settings(
        max_examples=3,
        stateful_step_count=12,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with origin():
        run_state_machine_as_test(seed(number)(lambda: GitWork(lore, tmp_path)), settings=quick)
