"""Schemathesis on our OpenAPI, against a filled store. LOREBASE_TEST_EXAMPLES=100 makes it a longer search."""

import io
import os
import random
from collections import Counter

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from graph.store.migrate import current_format
from ingest.versions import PARSE_FORMAT
from tests.graph.trust.story import DISCOUNT
from tests.graph.trust.test_backup import STORES

EXAMPLES = int(os.environ.get("LOREBASE_TEST_EXAMPLES", "3"))
schemathesis.serializer.alias("application/gzip", "application/octet-stream")


@pytest.fixture(scope="module")
def filled(new_store):
    with new_store() as lore:
        lore.client.upload("import", io.BytesIO((STORES / f"format-{current_format()}.jsonl.gz").read_bytes()))
        yield lore


def grounded(body, real, chance):
    """Random names end at "not found". Most of them are replaced, to reach the code behind that."""
    if isinstance(body, list):
        return [grounded(each, real, chance) for each in body]
    if not isinstance(body, dict):
        return body
    return {
        name: chance.choice(real[name]) if name in real and chance.random() < 0.7 else grounded(value, real, chance)
        for name, value in body.items()
    }


def test_no_request_gets_a_server_error(filled):
    queue, run = filled.ask("review/list")["items"], filled.ask("run/open", "shop", goal="Try it")["id"]
    ids = [DISCOUNT, "shop:shop/cart.py", "shop#1", "Coupon", *(each["id"] for each in queue)]
    real = {"repo": ["shop", "billing"], "scope": ["shop"], "at": ["v1", None, None], "known_at": [5, None, None]}
    real |= {
        "id": ids,
        "target": [*ids, "before"],
        "source": ids,
        "about": [ids[:1]],
        "run": [run],
        "parse_format": [PARSE_FORMAT],
    }
    schema = schemathesis.openapi.from_dict(httpx.get(f"{filled.url}/openapi.json", trust_env=False).json())
    chance, statuses, failures = random.Random(0), Counter(), {}
    for operation in (each.ok() for each in schema.get_all_operations()):
        modes = [GenerationMode.POSITIVE, *([GenerationMode.NEGATIVE] if operation.body else [])]
        for mode in modes:

            @settings(
                max_examples=EXAMPLES,
                derandomize=True,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(mode))
            def ask(case):
                case.body = grounded(case.body, real, chance)
                reply = case.call(filled.url, headers={"Authorization": f"Bearer {filled.token}"}, timeout=300)
                statuses[reply.status_code] += 1
                if reply.status_code >= 500:
                    failures[case.path, reply.text[:110]] = ascii(case.body)[:1500]

            ask()
    print(dict(statuses))
    assert not failures, "\n".join(f"{key}\n    {body}" for key, body in failures.items())
    assert statuses[200] > statuses.total() / 10 and statuses[422] and not statuses[429]
    assert filled.ask("verify")["faults"] == []
