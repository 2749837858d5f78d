"""`sync github`: fetches the issues and pull requests that changed, within GitHub's rate limits."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx
from pydantic import AwareDatetime, BaseModel, ValidationError

from graph.addresses import is_loopback
from graph.errors import BadInput, Forbidden, LorebaseError, NotFound, Unauthorized, Unavailable
from graph.model.govern import Ingested
from graph.model.index import Skipped
from graph.model.ticket import Cursor, Delivery
from ingest.sources.batches import StoreTickets, batches, combined
from ingest.tickets.trackers.reading import read_tickets

# The next version, 2026-03-10, leaves `merge_commit_sha` out.
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28", "User-Agent": "lorebase"}
_SECONDS_BETWEEN_REQUESTS = 60 / 900  # The secondary limit on reads.
_ATTEMPTS = 6

_PROJECT = re.compile(r"[\w-]+/(?!\.\.?$)[\w.-]+", re.ASCII)
_TICKETS_PER_STORE = 100
_START = datetime(2000, 1, 1, tzinfo=UTC)


class Page(NamedTuple):
    items: list[dict[str, Any]]
    next: str | None


class GitHubApi:
    """GitHub's REST API, one request at a time and within its rate limits.

    See https://docs.github.com/en/rest/using-the-rest-api/rate-limits-for-the-rest-api
    """

    def __init__(
        self,
        url: str,
        *,
        token: str,
        max_wait: float,
        report: Callable[[str], None],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._base = _checked(url, token)
        self.url = str(self._base).rstrip("/")
        headers = _HEADERS | ({"Authorization": f"Bearer {token}"} if token else {})
        self._http = httpx.Client(headers=headers, timeout=60, trust_env=not is_loopback(self._base.host))
        self._has_token, self._max_wait, self._report, self._sleep = bool(token), max_wait, report, sleep
        self._last_request = 0.0
        self._reset_in: float | None = None

    def close(self) -> None:
        self._http.close()

    def one(self, url: str) -> dict[str, Any]:
        body = _json(self._get(url))
        if not isinstance(body, dict):
            raise Unavailable(f"{url} did not answer as GitHub's API would")
        return body

    def page(self, url: str) -> Page:
        response = self._get(url)
        items = _json(response)
        if not isinstance(items, list) or not all(isinstance(each, dict) for each in items):
            raise Unavailable(f"{url} did not answer as GitHub's API would; check --api-url")
        return Page(items, response.links.get("next", {}).get("url"))

    def all(self, url: str) -> Iterator[dict[str, Any]]:
        following: str | None = url
        while following:
            items, following = self.page(following)
            yield from items

    def _get(self, url: str) -> httpx.Response:
        for attempt in range(_ATTEMPTS):
            try:
                response = self._send(url)
            except httpx.HTTPError as error:
                trouble, pause = f"{self.url} does not answer: {error}", 2.0**attempt
            else:
                if response.is_success:
                    self._reset_in = _until_reset(response)
                    return response
                if response.next_request:  # The repository was renamed, or the issue was moved.
                    url, trouble = str(response.next_request.url), "GitHub redirects without end"
                    continue
                trouble, pause = self._retry_advice(response, attempt)
            if attempt + 1 < _ATTEMPTS:
                self._wait(pause, trouble)
        raise Unavailable(trouble)

    def _send(self, url: str) -> httpx.Response:
        target = httpx.URL(url)
        if (target.scheme, target.netloc) != (self._base.scheme, self._base.netloc):
            raise BadInput(f"{self.url} points to {target.scheme}://{target.netloc.decode()}, which gets no token")
        if self._reset_in is not None:
            self._wait(self._reset_in, self._limit_reached())
            self._reset_in = None
        if (early := self._last_request + _SECONDS_BETWEEN_REQUESTS - time.monotonic()) > 0:
            self._sleep(early)
        self._last_request = time.monotonic()
        return self._http.get(target)

    def _retry_advice(self, response: httpx.Response, attempt: int) -> tuple[str, float]:
        """What went wrong and how long to wait, if another try can help."""
        body, status = _json(response), response.status_code
        message = str(body.get("message", ""))[:300] if isinstance(body, dict) else response.reason_phrase
        if status >= 500:
            return f"GitHub answers {status}", 2.0**attempt
        if status in (403, 429):
            if (asked := response.headers.get("retry-after", "")).isdigit():
                return "GitHub's secondary rate limit is reached", float(asked)
            if (reset := _until_reset(response)) is not None:
                return self._limit_reached(), reset
            if status == 429 or "rate limit" in message.lower() or "abuse" in message.lower():
                return "GitHub's secondary rate limit is reached", 60.0 * 2**attempt
            raise Forbidden(f"GitHub refuses: {message}. The token must be able to read issues and pull requests")
        if status == 401:
            raise Unauthorized(f"GitHub refuses the token in GH_TOKEN or GITHUB_TOKEN: {message}")
        raise (NotFound if status in (404, 410) else BadInput)(f"GitHub answers {status}: {message}")

    def _limit_reached(self) -> str:
        return "GitHub's rate limit is used up" + ("" if self._has_token else " (with GITHUB_TOKEN it is far higher)")

    def _wait(self, seconds: float, reason: str) -> None:
        if seconds > self._max_wait:
            raise Unavailable(f"{reason}, and the wait of {seconds:.0f} s is longer than --max-wait")
        self._report(f"{reason}; waiting {seconds:.0f} s")
        self._sleep(seconds)


def _checked(url: str, token: str) -> httpx.URL:
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        base = httpx.URL()
    if not base.host or base.userinfo or base.scheme not in ("https", "http"):
        raise BadInput("--api-url must look like https://HOST/api/v3")
    if token and base.scheme == "http" and not is_loopback(base.host):
        raise BadInput("--api-url must start with https://, or the token would travel in the clear")
    if not (token.isascii() and token.isprintable()):
        raise BadInput("GH_TOKEN or GITHUB_TOKEN has characters that no token has")
    return base


def _until_reset(response: httpx.Response) -> float | None:
    """By GitHub's clock, since this machine's may be off. None while requests remain."""
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") != "0" or not reset.isdigit():
        return None
    now = time.time()
    with suppress(ValueError):
        now = parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    return max(float(reset) - now, 0) + 1


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


class _Listed(BaseModel, frozen=True):
    number: int
    updated_at: AwareDatetime


class Sync:
    def __init__(
        self,
        api: GitHubApi,
        project: str,
        *,
        store: StoreTickets,
        cursor: Callable[[Cursor], Cursor],
        report: Callable[[str], None],
    ) -> None:
        if not _PROJECT.fullmatch(project):
            raise BadInput(f"name the repository as OWNER/NAME, not as {project[:100]!r}")
        self._api, self._project, self._url = api, project, f"{api.url}/repos/{project}"
        self._store, self._cursor, self._report = store, cursor, report
        self._pending: list[Delivery] = []
        self._reached = _START
        self._results: list[Ingested] = []

    def run(self, *, full: bool = False) -> Ingested:
        # Storing nothing settles the scope, and shows a lack of rights before any of the rate limit is spent.
        self._results.append(first := self._store([]))
        assert first.tickets
        cursor = Cursor(repo=first.tickets.repo, source=self._url.lower())
        self._reached = (None if full else self._cursor(cursor).reached) or _START
        try:
            for listed, issue in self._changed():
                self._pending += self._fetch(listed.number, issue)
                self._reached = max(self._reached, listed.updated_at)
                if len(self._pending) >= _TICKETS_PER_STORE:
                    self._save(cursor)
        except KeyboardInterrupt:
            self._save(cursor)
            raise
        except LorebaseError as error:
            self._save(cursor)
            if not (read := combined(self._results).read):
                raise
            for each in combined(self._results).skipped:
                self._report(f"skipped {each.path}: {each.reason}")
            raise type(error)(f"{error}. {read:,} tickets are stored; run it again to go on from there") from error
        self._save(cursor)
        return combined(self._results)

    def _changed(self) -> Iterator[tuple[_Listed, dict[str, Any]]]:
        """Each ticket that changed, oldest change first.

        A ticket that changes meanwhile moves to the end of the list, which shifts one from the next page into a page
        that was already read. So each page is requested by time, and the `Link` header is followed only where a whole
        page has the same time.
        """
        seen: set[_Listed] = set()
        asked = self._reached
        url: str | None = self._list_url(asked)
        while url:
            items, url = self._list(url)
            for issue in items:
                if (listed := _listed(issue)) not in seen:
                    seen.add(listed)
                    yield listed, issue
            if url and self._reached > asked:
                asked = self._reached
                url = self._list_url(asked)

    def _list_url(self, start: datetime) -> str:
        # A second earlier, since others may have changed later within the same one.
        since = (start - timedelta(seconds=1)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        query = {"state": "all", "sort": "updated", "direction": "asc", "per_page": 100, "since": since}
        return f"{self._url}/issues?{urlencode(query)}"

    def _list(self, url: str) -> Page:
        try:
            return self._api.page(url)
        except NotFound as error:
            raise NotFound(f"{self._project}: {error}. A private repository needs GH_TOKEN or GITHUB_TOKEN") from error

    def _fetch(self, number: int, issue: dict[str, Any]) -> list[Delivery]:
        name, comments = f"{self._project}#{number}", []
        try:
            timeline = list(self._api.all(f"{self._url}/issues/{number}/timeline?per_page=100"))
            if "pull_request" in issue:
                issue = issue | self._api.one(f"{self._url}/pulls/{number}")
            if issue.get("review_comments"):
                comments = list(self._api.all(f"{self._url}/pulls/{number}/comments?per_page=100"))
        except NotFound as error:
            self._results[0].skipped.append(Skipped(path=name, reason=f"it was deleted or moved meanwhile ({error})"))
            return []
        backup = {"issue": issue, "timeline": timeline, "comments": comments}
        read = read_tickets(name, json.dumps(backup).encode(), format="github")
        self._results[0].skipped += read.skipped
        return read.deliveries

    def _save(self, cursor: Cursor) -> None:
        """The cursor moves only after the tickets are committed, so a crash repeats work and loses none."""
        if self._pending:
            self._results += map(self._store, batches(self._pending))
            self._pending = []
            self._cursor(cursor.model_copy(update={"reached": self._reached}))
            self._report(f"Stored {sum(each.read for each in self._results):,}, up to {self._reached:%Y-%m-%d %H:%M}")


def _listed(issue: dict[str, Any]) -> _Listed:
    try:
        return _Listed.model_validate(issue)
    except ValidationError:
        raise Unavailable("the list of issues is not as GitHub's API gives it; check --api-url") from None
