"""Runs the scripts of action.yml and of the GitLab snippet as a runner would, in shallow clones."""

import json
import os
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from pydantic import SecretStr

from graph.model.sources import Pack
from ingest.index import uploads
from tests.graph.query.check.conftest import LIMITS, build_billing
from tests.ingest.trackers.samples import github_event, github_issue
from tests.ingest.trackers.stored import stored
from tests.service import LAUNCHER, running_service

ACTION = yaml.safe_load((LAUNCHER.parent / "action.yml").read_text())["runs"]["steps"]
GITLAB = yaml.safe_load((LAUNCHER.parent / "examples/ci/gitlab.yml").read_text())["lorebase"]
HOSTILE = '$(touch pwned) `touch pwned`"; touch pwned #\n::error::forged'
BAD = LIMITS.replace("int(each)", "float(each)").replace("/ 100", "/ 1000")


class Runner:
    def __init__(self, lore, repo, folder):
        self.repo, self.folder, self.env = repo, folder, {"LOREBASE_URL": lore.url}
        # In place of the installation, which would download every dependency.
        (tool := folder / "lorebase/bin/lorebase").parent.mkdir(parents=True)
        tool.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", str(LAUNCHER)])} "$@"\n')
        tool.chmod(0o755)

    def run(self, script, commit, **env):
        self.work = self.folder / f"work{len(list(self.folder.iterdir()))}"
        self.repo.git("init", "-q", str(self.work))
        for step in (f"remote add origin {self.repo.path.as_uri()}", f"fetch -q --depth=1 origin {commit}"):
            self.git(*step.split())
        self.git("checkout", "-q", commit)
        ours = {name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "GITLAB_", "CI_"))}
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        done = subprocess.run(shell, cwd=self.work, env=ours | self.env | env, capture_output=True, text=True)
        assert not list(self.folder.rglob("pwned"))
        return done

    def git(self, *arguments):
        return self.repo.git("-C", str(self.work), *arguments)

    def github(self, name, commit, event, ref="refs/heads/main"):
        event["repository"] = {"full_name": "acme/shop", "default_branch": "main"}
        files = {"GITHUB_EVENT_PATH": json.dumps(event), "GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": ""}
        for file, text in files.items():
            (self.folder / file).write_text(text)
        return self.run(
            ACTION[1]["run"],
            commit,
            **{file: str(self.folder / file) for file in files},
            GITHUB_ACTIONS="true",
            GITHUB_EVENT_NAME=name,
            GITHUB_SHA=commit,
            GITHUB_REF=ref,
            GITHUB_REPOSITORY="acme/shop",
            RUNNER_TEMP=str(self.folder),
            NAME=self.repo.name,
        )

    def pull(self, commit, base, head, name="pull_request"):
        ends = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": HOSTILE}}
        pull = github_issue(8, title=HOSTILE, html_url="https://github.com/acme/shop/pull/8", **ends)
        done = self.github(name, commit, github_event("opened", pull_request=pull))
        outputs = dict(line.split("=", 1) for line in (self.folder / "GITHUB_OUTPUT").read_text().splitlines())
        assert outputs, done
        return done, json.loads(Path(outputs["json"]).read_text())


def branch(repo, files):
    repo.git("checkout", "-q", "--detach")
    repo.commit({"notes.txt": "a\n"})
    head = repo.commit(files, HOSTILE)
    repo.git("checkout", "-q", "main")
    return head


def test_no_expression_is_pasted_into_a_script_and_nothing_is_installed_by_name(lore, billing, tmp_path):
    assert not [step for step in ACTION if "${{" in step["run"]]
    done = Runner(lore, billing, tmp_path).run(GITLAB["before_script"][0], billing.fee, LOREBASE_SOURCE="lorebase")
    assert (done.returncode, "git+ URL or a path" in done.stdout) == (2, True)


def test_a_push_sends_only_what_is_new_and_never_takes_the_head_back(lore, repo, tmp_path, monkeypatch):
    runner = Runner(lore, build_billing(repo), tmp_path)
    for number in range(22):
        first = repo.commit({}, f"Change {number}")
    assert runner.github("push", first, {}).returncode == 0
    assert lore.neighbours(repo, "limits.py::Bill.fee", "CAUSED_AT", "in") == [f"{repo.name}@fix-{repo.fee[:12]}"]

    sent = []
    blobs, commits = uploads.add_blobs, uploads.add_commits
    monkeypatch.setattr(uploads, "add_blobs", lambda *given: sent.extend(given[-1].blobs) or blobs(*given))
    monkeypatch.setattr(uploads, "add_commits", lambda store, it: sent.extend(it.commits) or commits(store, it))
    new = [repo.commit({"new.py": "def new():\n    pass\n"}), repo.commit({})]
    assert runner.github("push", new[1], {}).returncode == 0
    assert {each.sha for each in sent} == {repo.git("rev-parse", "HEAD:new.py"), *new}
    assert "new" in Pack.decode(sent[0].pack).outline and runner.git("rev-parse", "--is-shallow-repository") == "true"

    assert runner.github("push", first, {}).returncode == 0
    assert runner.github("push", branch(repo, {"x.py": ""}), {}, ref="refs/heads/topic").returncode == 0
    (status,) = lore.ask("status", repo)["repos"]
    assert (status["commit"], status["history_gaps"]) == (new[1], [])


def test_a_pull_request_is_ingested_and_checked_with_or_without_a_test_merge(lore, repo, tmp_path):
    runner = Runner(lore, build_billing(repo), tmp_path)
    head = branch(repo, {"limits.py": BAD})
    base = repo.commit({"other.py": "x = 1\n"})
    lore.index(repo)
    block = lore.claim(repo, HOSTILE, about=[f"{repo.name}:limits.py::parse_limits"], blocking=True)
    repo.git("checkout", "-q", "--detach")
    repo.git("merge", "-q", "--no-ff", head)
    merge = repo.git("rev-parse", "HEAD")

    for name, checked_out, against in (("pull_request", merge, base), ("pull_request_target", base, repo.fee)):
        done, answer = runner.pull(checked_out, base, head, name)
        assert (done.returncode, answer["commit"], answer["constraints"][0]["id"]) == (1, against, block)
        assert [each["path"] for each in answer["files"]] == ["limits.py", "notes.txt"]
        assert [each["commit"] for each in answer["undone"]] == [repo.fee]
    first, *_, last = done.stdout.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::" and not done.stderr
    assert "blocked by 1 claim" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
    assert stored(lore, f"{repo.name}#8").title.startswith("$(touch pwned)")
    assert lore.ask("status", repo)["repos"][0]["commit"] == base


def test_a_token_that_may_only_read_still_checks(lore, settings, repo, tmp_path):
    lore.index(build_billing(repo))
    base = repo.commit({"other.py": "x = 1\n"})
    head = branch(repo, {"limits.py": BAD})
    with running_service(settings.model_copy(update={"admin_token": SecretStr("admin")})) as team:
        runner = Runner(team, repo, tmp_path)
        try:
            runner.env["LOREBASE_TOKEN"] = team.using("admin").ask("token/create", name="ci", roles=["reader"])["token"]
            done, answer = runner.pull(head, base, head)
            assert (done.returncode, answer["commit"], len(answer["undone"])) == (0, repo.fee, 1)
            assert "the head stands in" in done.stdout and "the event was not ingested" in done.stdout
            assert runner.github("issues", base, github_event("opened", issue=github_issue())).returncode == 2
        finally:
            team.cypher("MATCH (token:Token) DELETE token")


@pytest.fixture
def gitlab():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = self.server.replies.get(self.path) if self.headers["JOB-TOKEN"] == "job" else None
            self.send_response(404 if reply is None else 200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_gitlab_checks_a_merge_request_and_then_indexes_its_merge(lore, repo, gitlab, tmp_path):
    repo.commit({}, f"Begin {repo.path.name}")  # With the history of another test, it would be that test's repo.
    runner = Runner(lore, build_billing(repo), tmp_path)
    head = branch(repo, {"limits.py": BAD})
    request = {"iid": 3, "title": HOSTILE, "web_url": "https://git.example/acme/shop/-/merge_requests/3", "sha": head}
    runner.env |= {"GITLAB_CI": "true", "CI_PROJECT_NAME": repo.name, "CI_PROJECT_ID": "5", "CI_JOB_TOKEN": "job"}
    runner.env |= {"CI_API_V4_URL": f"http://127.0.0.1:{gitlab.server_port}/api/v4", "CI_DEFAULT_BRANCH": "main"}
    runner.env |= {"tools": str(tmp_path / "lorebase"), "CI_COMMIT_SHA": head, "no_proxy": "127.0.0.1"}
    variables = {"IID": "3", "PROJECT_ID": "5", "DIFF_BASE_SHA": repo.fee, "TARGET_BRANCH_SHA": "", "TITLE": HOSTILE}
    done = runner.run(*GITLAB["script"], head, **{f"CI_MERGE_REQUEST_{name}": x for name, x in variables.items()})
    assert (done.returncode, "answered 404; set GITLAB_TOKEN" in done.stdout) == (0, True)
    assert "Undoes a past fix" in (runner.work / GITLAB["artifacts"]["paths"][0] / "check.md").read_text()

    repo.git("merge", "-q", "--ff-only", head)
    gitlab.replies[f"/api/v4/projects/5/repository/commits/{head}/merge_requests"] = [request | {"state": "merged"}]
    assert runner.run(*GITLAB["script"], head, CI_COMMIT_BRANCH="main").returncode == 0
    assert lore.ask("status", repo)["repos"][0]["commit"] == head
    assert stored(lore, f"{repo.name}!3").state == "merged"
