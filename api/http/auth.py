"""Authenticates a request, and limits the rate of each caller's requests."""

import hmac
from urllib.parse import unquote

from pydantic import SecretStr
from starlette.requests import Request

from api.http.limits import Rate
from graph.errors import BadInput, Unauthorized
from graph.model.access import Caller
from graph.model.settings import Settings
from graph.store.tokens import TokenStore

_MOST_ACTOR_CHARS = 600
# The store keeps the admin token's preferences and proposals under this name.
_ADMIN_USER = "LOREBASE_TOKEN"


def check_credentials(settings: Settings, tokens: TokenStore | None) -> None:
    """Refuses to start a service that would let the wrong caller in, or none. A new store has no `tokens`."""

    def is_issued(secret: SecretStr) -> bool:
        return tokens is not None and tokens.was_issued(secret.get_secret_value().strip())

    if settings.admin_token:
        if is_issued(settings.admin_token):
            raise BadInput("LOREBASE_ADMIN_TOKEN is a token that was issued to a client; give the service its own")
    elif settings.client_token and not is_issued(settings.client_token):
        raise BadInput(
            "LOREBASE_TOKEN is what a client sends, and the service does not take it as its admin token; "
            "set LOREBASE_ADMIN_TOKEN for that, or unset LOREBASE_TOKEN"
        )
    elif not (settings.owner_key or (tokens and tokens.any())):
        raise BadInput(
            f"nobody could use a service on {settings.host}; set LOREBASE_ADMIN_TOKEN, "
            "or first run `lorebase token create NAME --role admin`"
        )


def bearer_token(request: Request) -> str:
    if not (header := request.headers.get("authorization")):
        raise Unauthorized(
            "this service needs a token; set LOREBASE_TOKEN, or send `Authorization: Bearer TOKEN`. "
            "`lorebase token show` prints the one for a service of your own"
        )
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthorized("send the token as `Authorization: Bearer TOKEN`")
    return token.strip()


class Gate:
    def __init__(self, tokens: TokenStore, settings: Settings) -> None:
        check_credentials(settings, tokens)
        self._tokens = tokens
        self._settings = settings
        # Two limiters, so that many unauthenticated addresses cannot evict a valid caller's bucket.
        self._callers, self._strangers = Rate(settings.rate), Rate(settings.rate)

    def admit(self, request: Request) -> Caller:
        """The request's caller. A refused request counts against its address, never against a valid caller there."""
        try:
            token = bearer_token(request)
            caller = self._caller(token, request.headers.get("lorebase-actor", "anonymous"))
        except Unauthorized:
            self.admit_stranger(request, purpose="refused")
            raise
        self._callers.admit(token)
        return caller

    def admit_stranger(self, request: Request, *, purpose: str) -> None:
        self._strangers.admit(f"{purpose} {request.client.host if request.client else ''}")

    def _caller(self, token: str, actor: str) -> Caller:
        """`actor` is the name that the client gives. It counts only for the owner of a local service."""
        if _matches(token, self._settings.owner_key):
            name = unquote(actor[:_MOST_ACTOR_CHARS])
            return Caller(name, name)
        if _matches(token, self._settings.admin_token):
            return Caller("LOREBASE_ADMIN_TOKEN", _ADMIN_USER, in_team=True)
        return self._tokens.caller(token)


def _matches(given: str, secret: SecretStr | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.get_secret_value().strip().encode())
