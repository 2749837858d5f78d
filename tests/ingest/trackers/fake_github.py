"""GitHub's REST API on loopback, as its documentation describes it, with a clock that only sleeping moves."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.ingest.trackers.samples import github_issue

PAGE_SIZE = 3
WINDOW_SECONDS = 600


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issues, self.timelines, self.pulls, self.review_comments = {}, {}, {}, {}
        self.now = 1_700_000_000
        self.limit, self.used, self.reset = 5000, 0, self.now + WINDOW_SECONDS
        self.setbacks = []  # the status, the headers and the message of the next replies
        self.asked, self.waits, self.refused = [], [], 0
        self.before_reply = lambda path: None

    def put(self, number, second, **fields):
        self.issues[number] = github_issue(number, updated_at=f"2024-03-01T10:00:{second:02}Z", **fields)

    def sleep(self, seconds):
        self.now += int(seconds)
        self.waits += [seconds] * (seconds >= 1)

    def find(self, path, query):
        if path == "/repos/acme/shop/issues":
            assert (query["state"], query["sort"], query["direction"]) == ("all", "updated", "asc")
            changed = (each for each in self.issues.values() if each["updated_at"] > query["since"])
            return sorted(changed, key=lambda each: (each["updated_at"], each["number"]))
        found = re.fullmatch(r"/repos/acme/shop/\w+/(\d+)/?(\w*)", path)
        if not found or int(found[1]) not in self.issues:
            return None
        return {"timeline": self.timelines, "": self.pulls, "comments": self.review_comments}[found[2]].get(
            int(found[1]), []
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github, (_, _, path, query, _) = self.server, urlsplit(self.path)
        query = dict(parse_qsl(query))
        github.asked.append(path)
        github.before_reply(path)
        if github.now >= github.reset:
            github.used, github.reset = 0, github.now + WINDOW_SECONDS
        if self.headers["Authorization"] != "Bearer t0ken":
            return self._reply(401, {}, {"message": "Bad credentials"})
        if "/acme/old/" in path:
            return self._reply(301, {"Location": github.url + self.path.replace("/old/", "/shop/")}, {})
        if github.setbacks:
            status, headers, message = github.setbacks.pop(0)
            return self._reply(status, headers, {"message": message})
        if github.used >= github.limit:
            github.refused += 1
            return self._reply(403, {}, {"message": "API rate limit exceeded"})
        github.used += 1
        found, headers = github.find(path, query), {}
        if found is None:
            return self._reply(404, {}, {"message": "Not Found"})
        if isinstance(found, list):
            start = int(query.get("after", 0))
            if found[start + PAGE_SIZE :]:
                headers["Link"] = f'<{github.url}{path}?{urlencode(query | {"after": start + PAGE_SIZE})}>; rel="next"'
            found = found[start : start + PAGE_SIZE]
        return self._reply(200, headers, found)

    def _reply(self, status, headers, body):
        github, content = self.server, json.dumps(body).encode()
        self.send_response_only(status)
        limits = {"x-ratelimit-remaining": github.limit - github.used, "x-ratelimit-reset": github.reset}
        always = {"Date": self.date_time_string(github.now), "Content-Length": len(content)}
        for name, value in (always | limits | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def serving():
    with GitHub() as github:
        threading.Thread(target=github.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield github
        finally:
            github.shutdown()
