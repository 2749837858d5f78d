"""Issuing, checking and revoking tokens. Only a token's hash is stored."""

import secrets
from hashlib import sha256

from graph.errors import BadInput, Conflict, NotFound, Unauthorized
from graph.model.access import EVERYTHING, Caller
from graph.model.admin import IssuedToken, ListedToken, TokenInfo, Tokens
from graph.store import models
from graph.store.database import Database, Transaction
from graph.store.ledger import Cause, Ledger
from graph.store.schema import fetch
from graph.store.seals import add_records, tally_records


class TokenStore:
    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database = database
        self._ledger = ledger

    def any(self) -> bool:
        return bool(self._database.latest("tokens.any")[0]["found"])

    def was_issued(self, secret: str) -> bool:
        """Also if it has been revoked."""
        return self._token(secret) is not None

    def caller(self, secret: str) -> Caller:
        token = self._token(secret)
        if token is None or token.revoked:
            raise Unauthorized("this token is unknown or was revoked; set LOREBASE_TOKEN to a valid one")
        repos = None if token.repos is None else frozenset(token.repos)
        return Caller(token.name, token.user or token.name, frozenset(token.roles), repos, token.agent, in_team=True)

    def issue(self, caller: Caller, info: TokenInfo) -> IssuedToken:
        caller.require("admin", _scopes(info.repos))
        if info.agent and {"reviewer", "admin"} & set(info.roles):
            raise BadInput("an agent's token cannot review, so it cannot have the role reviewer or admin")
        secret = "lore_" + secrets.token_urlsafe(32)

        def write(tx: Transaction, revision: int) -> None:
            if any(token.name == info.name and not token.revoked for token in self._visible(caller)):
                raise Conflict(f"a token named {info.name} exists; revoke it first")
            add_records(tx, revision, "Token", [{**info.model_dump(), "hash": _hash(secret), "issued": revision}])

        revision = self._ledger.publish(
            Cause(caller.actor, f"issue token {info.name}", "token", _scopes(info.repos)), write
        )
        return IssuedToken(**info.model_dump(), token=secret, revision=revision)

    def revoke(self, caller: Caller, name: str) -> Tokens:
        caller.require("admin")
        named = [token for token in self._visible(caller) if token.name == name]
        if not named:
            raise NotFound(f"there is no token named {name}; see `lorebase token list`")
        for token in named:
            if not token.revoked:
                self._revoke(caller, token)
        return self.listed(caller)

    def listed(self, caller: Caller) -> Tokens:
        caller.require("admin")
        tokens = [
            ListedToken(**{name: getattr(token, name) for name in TokenInfo.model_fields}, revoked=bool(token.revoked))
            for token in self._visible(caller)
        ]
        return Tokens(revision=self._ledger.revision(), tokens=tokens)

    def _token(self, secret: str) -> models.Token | None:
        return fetch(self._database, models.Token, _hash(secret), on_leader=True)

    def _revoke(self, caller: Caller, token: models.Token) -> None:
        cause = Cause(caller.actor, f"revoke token {token.name}", "token", _scopes(token.repos))

        def write(tx: Transaction, revision: int) -> None:
            if not tx.run("tokens.revoke", hash=token.hash, revision=revision):
                raise Conflict(f"the token {token.name} has just been revoked")
            tally_records(tx, revision, "Token", [{"hash": token.hash, "revoked": revision}])

        self._ledger.publish(cause, write)

    def _visible(self, caller: Caller) -> list[models.Token]:
        tokens = (models.Token.inflate(node) for (node,) in self._database.read("tokens.all"))
        return [token for token in tokens if caller.sees(_scopes(token.repos))]


def _scopes(repos: list[str] | None) -> tuple[str, ...]:
    return (EVERYTHING,) if repos is None else tuple(repos)


def _hash(secret: str) -> str:
    # A token has 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode()).hexdigest()
