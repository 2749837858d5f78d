"""The OpenAI-compatible endpoint that the user named. Nothing here has a default address."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from graph.errors import BadInput, NotFound, Unauthorized, Unavailable
from graph.query.excerpts import shortened
from ingest.llm.questions import Question, Unanswered

_SHOWN_MODELS = 8


class Completion(NamedTuple):
    text: str
    is_cut: bool
    # Null where the endpoint does not count.
    tokens_in: int | None
    tokens_out: int | None


class Endpoint:
    def __init__(self, url: str, *, key: str | None, timeout: float) -> None:
        self.url = url.strip().rstrip("/").removesuffix("/chat/completions")
        host = _host_of(self.url)
        if key and not (key.isascii() and key.isprintable()):
            raise BadInput("LOREBASE_LLM_KEY has characters that no key has")
        self._key = key
        self._refused: dict[str, set[str]] = {}
        # Neither a redirect nor, for a local server, a proxy may take the text elsewhere.
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not _is_loopback(host))
        with _without_openai_settings():
            self._client = openai.OpenAI(base_url=self.url, api_key=key or "none", timeout=timeout, http_client=http)

    def check_serves(self, models: Sequence[str]) -> None:
        """Some servers answer under any name, with whichever model they have loaded. Some list nothing."""
        with self._explaining(models[0]):
            try:
                listed = self._client.models.with_raw_response.list().http_response.json()["data"]
                served = [str(name) for each in listed for name in (each["id"], *(each.get("aliases") or ()))]
            except (openai.APIStatusError, ValueError, LookupError, TypeError):
                return
        spellings = {each for name in served for each in (name, name.removesuffix(":latest").removeprefix("models/"))}
        for model in models:
            if served and model not in spellings:
                names = sorted(set(served))
                near = get_close_matches(model, names, _SHOWN_MODELS, 0)
                more = f" and {len(names) - len(near):,} more" if len(names) > len(near) else ""
                raise NotFound(
                    f"{self.url} does not serve the model {model!r}; it lists {', '.join(near)}{more}. "
                    "If it serves names that it does not list, pass --unlisted"
                )

    def complete(self, question: Question, *, max_tokens: int) -> Completion:
        with self._explaining(question.model):
            reply = self._create(question, max_tokens)
        try:
            choice, usage = reply.choices[0], reply.usage
            counts = [getattr(usage, name, None) for name in ("prompt_tokens", "completion_tokens")]
            tokens_in, tokens_out = (each if isinstance(each, int) and each > 0 else None for each in counts)
            text = choice.message.content
            return Completion(
                text if isinstance(text, str) else "", choice.finish_reason == "length", tokens_in, tokens_out
            )
        except (AttributeError, LookupError, TypeError):
            raise self._not_compatible() from None

    def _create(self, question: Question, max_tokens: int) -> Any:
        """Endpoints differ in the options that they take. One that is refused by name is left out from then on."""
        refused = self._refused.setdefault(question.model, set())
        while True:
            options: dict[str, Any] = {
                # Some endpoints ignore the newer name, and would pass the cap. Those that need it refuse the older.
                "max_completion_tokens" if "max_tokens" in refused else "max_tokens": max_tokens,
                "temperature": 0,
                "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": question.schema}},
            }
            options = {name: value for name, value in options.items() if name not in refused}
            try:
                return self._client.chat.completions.create(
                    model=question.model,
                    messages=[
                        {"role": "system", "content": question.instructions},
                        {"role": "user", "content": question.material},
                    ],
                    **options,
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                said = error.message.replace("json_schema", "response_format")
                is_about_length = "context" in said.lower()
                named = {name for name in options if name in said and name != "max_completion_tokens"}
                if is_about_length or not named:
                    raise
                refused |= named

    @contextmanager
    def _explaining(self, model: str) -> Iterator[None]:
        try:
            yield
        except openai.APITimeoutError:
            raise Unavailable(f"{self.url} did not answer in time; raise --timeout") from None
        except openai.APIConnectionError as error:
            raise Unavailable(f"the model's endpoint {self.url} does not answer: {error.__cause__}") from None
        except openai.APIStatusError as error:
            raise self._failure(error, model) from None
        except ValueError:
            raise self._not_compatible() from None

    def _failure(self, error: openai.APIStatusError, model: str) -> Exception:
        message = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = shortened(" ".join((message.replace(self._key, "[key]") if self._key else message).split()), 300)
        status = error.status_code
        if error.code == "model_not_found" or (status == 404 and "model" in said.lower()):
            return NotFound(f"{self.url} does not serve the model {model!r}: {said}")
        if status in (401, 403):
            fault = "refuses the key in LOREBASE_LLM_KEY" if self._key else "needs a key; set LOREBASE_LLM_KEY"
            return Unauthorized(f"{self.url} {fault}: {said}")
        if status in (404, 405):
            return self._not_compatible()
        if status < 400:
            return BadInput(f"{self.url} redirects, which is not followed; name the final address as the endpoint")
        if status in (400, 413, 422):
            return Unanswered(f"the endpoint refused it: {said}")
        return Unavailable(f"{self.url} answered {status}: {said}")

    def _not_compatible(self) -> BadInput:
        return BadInput(f"{self.url} does not answer as an OpenAI-compatible endpoint; such addresses often end in /v1")


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_plain = url.isprintable() and not (parts.username or parts.password or parts.query or " " in url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return parts.hostname
    except ValueError:
        pass
    raise BadInput("an endpoint looks like http://127.0.0.1:8080/v1, and its key goes in LOREBASE_LLM_KEY")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@contextmanager
def _without_openai_settings() -> Iterator[None]:
    """The SDK would send the keys, ids and headers of an OpenAI account to whatever endpoint was named."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
