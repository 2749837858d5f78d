"""What a CI job is about, from the variables of GitHub Actions or GitLab CI, and from GitLab's API."""

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from graph.errors import BadInput, Unavailable
from ingest.git.objects import SHA

_GITHUB_PULLS = ("pull_request", "pull_request_target")
_GITHUB_TICKETS = ("issues", "issue_comment", "pull_request_review", "pull_request_review_comment")

_SECONDS = 30


@dataclass(frozen=True)
class Change:
    base: str
    head: str
    _: KW_ONLY
    is_named: bool = False  # The user chose the base, in place of the pull request's target.


@dataclass(frozen=True)
class Job:
    repo: str
    change: Change | None = None  # to check
    commit: str | None = None  # to index
    branch: str | None = None  # that `commit` was pushed to
    before: str | None = None  # where that branch was until then
    pushed_at: float | None = None
    default_branch: str | None = None
    event_file: Path | None = None
    event_url: str | None = None  # GitLab gives a job no event, so its merge requests are asked for


def job_of(env: Mapping[str, str]) -> Job:
    try:
        if env.get("GITHUB_ACTIONS"):
            return _github(env)
        if env.get("GITLAB_CI"):
            return _gitlab(env)
    except (KeyError, TypeError) as error:
        raise BadInput(f"the job's variables or its event lack {error}") from error
    raise BadInput("this is no job of GitHub Actions or GitLab CI; elsewhere, run `index`, `ingest` and `check`")


def _github(env: Mapping[str, str]) -> Job:
    repo, name, file = (
        env["GITHUB_REPOSITORY"].rpartition("/")[2],
        env["GITHUB_EVENT_NAME"],
        Path(env["GITHUB_EVENT_PATH"]),
    )
    event = _event(file)
    repository = event.get("repository") or {}
    default = repository.get("default_branch")
    if name in _GITHUB_PULLS and event["pull_request"]["state"] == "open":
        change = Change(*(_sha(event["pull_request"][end]["sha"]) for end in ("base", "head")))
        return Job(repo, change=change, default_branch=default, event_file=file)
    if name in _GITHUB_PULLS + _GITHUB_TICKETS:
        return Job(repo, event_file=file)
    if name == "merge_group":
        change = Change(*(_sha(event["merge_group"][end]) for end in ("base_sha", "head_sha")))
        return Job(repo, change=change, default_branch=default)
    ref = env["GITHUB_REF"]
    branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
    return Job(
        repo,
        commit=None if event.get("deleted") else _sha(env["GITHUB_SHA"]),
        branch=branch,
        before=event.get("before"),
        pushed_at=_time(repository.get("pushed_at")) if name == "push" else None,
        default_branch=branch if name == "schedule" else default,
    )


def _gitlab(env: Mapping[str, str]) -> Job:
    repo, commit = env["CI_PROJECT_NAME"], _sha(env["CI_COMMIT_SHA"])
    projects = f"{env['CI_API_V4_URL']}/projects"
    if number := env.get("CI_MERGE_REQUEST_IID"):
        # Only a pipeline for merged results has the last two, and there the job's commit is the merge.
        base = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env["CI_MERGE_REQUEST_DIFF_BASE_SHA"]
        head = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or commit
        url = f"{projects}/{env['CI_MERGE_REQUEST_PROJECT_ID']}/merge_requests/{number}"
        return Job(
            repo, change=Change(_sha(base), _sha(head)), default_branch=env.get("CI_DEFAULT_BRANCH"), event_url=url
        )
    return Job(
        repo,
        commit=commit,
        branch=env.get("CI_COMMIT_BRANCH"),
        before=env.get("CI_COMMIT_BEFORE_SHA"),
        pushed_at=_time(env.get("CI_PIPELINE_CREATED_AT")),
        default_branch=env["CI_DEFAULT_BRANCH"],
        event_url=f"{projects}/{env['CI_PROJECT_ID']}/repository/commits/{commit}/merge_requests",
    )


def _event(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read the event in {file}: {error}") from error


def _time(value: object) -> float | None:
    """GitHub's push event has seconds, and GitLab an ISO time."""
    if isinstance(value, int):
        return value
    try:
        return datetime.fromisoformat(str(value)).timestamp()
    except ValueError:
        return None


def _sha(text: object) -> str:
    """Checks that it is a commit hash, since it becomes an argument of git."""
    if not (isinstance(text, str) and SHA.fullmatch(text)):
        raise BadInput(f"the job names {str(text)[:80]!r} where a commit's hash belongs")
    return text


def merge_requests(url: str, env: Mapping[str, str]) -> bytes:
    token = env.get("GITLAB_TOKEN", "").strip()
    headers = {"PRIVATE-TOKEN": token} if token else {"JOB-TOKEN": env.get("CI_JOB_TOKEN", "")}
    try:
        reply = httpx.get(url, headers=headers, timeout=_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"{url} does not answer: {type(error).__name__}") from error
    if reply.status_code != 200:
        remedy = "set GITLAB_TOKEN to a token with the scope read_api"
        raise Unavailable(f"{url} answered {reply.status_code}" + (f"; {remedy}" if reply.is_client_error else ""))
    return reply.content
