"""A delivery as it may be stored: without erased text, and of bounded size."""

from collections.abc import Sequence
from urllib.parse import quote

from pydantic import ValidationError

from graph.errors import BadInput
from graph.redaction import secret_spans
from graph.store.erasures import Erasure, each_text, scrubbed, secrets_in, strings_in
from graph.wire.tickets import Delivery

MAX_CHARS = 100_000
_MOST_NAME_CHARS = 1200
CUT_MARK = "\n[cut]"


def cleaned(delivery: Delivery, erasures: Sequence[Erasure]) -> Delivery:
    if len(quote(delivery.key + (delivery.project or ""), errors="replace")) > _MOST_NAME_CHARS:
        raise BadInput("its key and project are too long for an id")
    if not delivery.key.strip():
        raise BadInput("its key is blank")
    result = _rewritten(delivery, erasures) if erasures or not _is_storable(delivery) else delivery
    if result.key != delivery.key or secret_spans(delivery.key):
        raise BadInput("its key holds a secret or erased text")
    return result


def was_cut(delivery: Delivery) -> bool:
    return any(text.endswith(CUT_MARK) for text in [delivery.body or "", *(each.text for each in delivery.comments)])


def _is_storable(delivery: Delivery) -> bool:
    try:
        return len(delivery.model_dump_json()) <= MAX_CHARS
    except ValueError:  # half of a character
        return False


def _rewritten(delivery: Delivery, erasures: Sequence[Erasure]) -> Delivery:
    values = each_text(delivery.model_dump(exclude_defaults=True), _mended)
    for secret in {secret for text in strings_in(values) for secret in secrets_in(text, erasures)}:
        values = scrubbed(values, secret)
    try:
        return Delivery.model_validate(each_text(values, _cut))
    except ValidationError:
        raise BadInput("erased text is part of its structure") from None


def _mended(text: str) -> str:
    """JSON can spell half of a character, which no store takes."""
    return text.encode(errors="replace").decode()


def _cut(text: str) -> str:
    return text if len(text) <= MAX_CHARS else text[:MAX_CHARS] + CUT_MARK
