"""`POST /webhooks/{github|gitlab}/{repo}`.

A signature stands in for a token, and 200 means that the event is stored.
"""

import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from secrets import token_hex
from typing import Literal
from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import TypeAdapter

from api.http.limits import WEBHOOKS
from api.service import Service
from graph.errors import BadInput, Forbidden, Unauthorized
from graph.model.access import Caller
from graph.model.base import ScopeName
from graph.model.files import SentFile
from graph.model.govern import Ingested, IngestRequest
from graph.model.settings import Settings

_SIGNING_PREFIX = "whsec_"
_CLOCK_TOLERANCE_SECONDS = 300


def webhook_routes(service: Service, secrets: dict[str, str]) -> APIRouter:
    router = APIRouter()

    @router.post(WEBHOOKS + "{forge}/{repo}", summary="Stores the issue or pull request of a signed delivery.")
    async def webhook(forge: Literal["github", "gitlab"], repo: ScopeName, request: Request) -> Ingested:
        if not secrets:
            raise Forbidden("this service takes no webhooks until LOREBASE_WEBHOOK_SECRET is set")
        body = await request.body()
        # A repo without a secret is refused as a wrong signature is, so that nobody learns which repos there are.
        _CHECKS[forge](secrets.get(repo) or secrets.get(_ANY_REPO) or token_hex(), request.headers, body)
        return await run_in_threadpool(_store, service, forge, repo, body)

    return router


def webhook_secrets(settings: Settings) -> dict[str, str]:
    """The configured webhook secrets, by repo."""
    try:
        listed = settings.webhook_secrets.get_secret_value() if settings.webhook_secrets else "{}"
        secrets = TypeAdapter(dict[ScopeName, str]).validate_json(listed)
        if settings.webhook_secret:
            secrets[_ANY_REPO] = settings.webhook_secret.get_secret_value()
        if all(map(_signing_key, secrets.values())):
            return secrets
    except ValueError:
        pass
    raise BadInput(
        'LOREBASE_WEBHOOK_SECRETS must be JSON such as {"shop": "a secret"}. There and in LOREBASE_WEBHOOK_SECRET, '
        "a secret is not empty, and one that starts with whsec_ goes on in base64"
    )


def check_github(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    _require(headers, "X-Hub-Signature-256", expected.encode())


def check_gitlab(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """A signing token signs as Standard Webhooks lays down. Any other secret is GitLab's older, plain token."""
    if not secret.startswith(_SIGNING_PREFIX):
        return _require(headers, "X-Gitlab-Token", secret.encode())
    sent = headers.get("webhook-timestamp", "")
    signed = f"{headers.get('webhook-id', '')}.{sent}.".encode() + body
    expected = b"v1," + b64encode(hmac.digest(_signing_key(secret), signed, "sha256"))
    _require(headers, "webhook-signature", expected, several=True)
    if not (sent.isdecimal() and len(sent) < 20 and abs(int(sent) - time.time()) <= _CLOCK_TOLERANCE_SECONDS):
        raise Unauthorized("webhook-timestamp is more than five minutes from this service's clock")
    return None


def _signing_key(secret: str) -> bytes:
    """Raises ValueError if it starts as a signing token and is none."""
    if not secret.startswith(_SIGNING_PREFIX):
        return secret.encode()
    return b64decode(secret.removeprefix(_SIGNING_PREFIX), validate=True)


def _require(headers: Mapping[str, str], name: str, expected: bytes, *, several: bool = False) -> None:
    """Checks a header against its expected value, in constant time."""
    given = headers.get(name, "").encode("latin-1")
    if not given:
        raise Unauthorized(f"the delivery has no {name}; give the webhook the secret that this service has")
    if not any(hmac.compare_digest(each, expected) for each in (given.split() if several else [given])):
        raise Unauthorized(f"{name} does not match the secret that this service has for that repo")


_CHECKS = {"github": check_github, "gitlab": check_gitlab}
_ANY_REPO = ""


def _store(service: Service, forge: Literal["github", "gitlab"], repo: str, body: bytes) -> Ingested:
    text = body.decode(errors="replace")
    if text.startswith("payload="):  # GitHub's default content type is a form.
        text = parse_qs(text).get("payload", [""])[0]
    actor = f"{forge} webhook"
    caller = Caller(actor, actor, roles=frozenset({"ingester"}), repos=frozenset({repo}), in_team=True)
    return service.ingest(
        caller, IngestRequest(repo=repo, format=forge, files=[SentFile(name="the payload", text=text)])
    )
