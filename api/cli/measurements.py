"""`ingest` of a database, and `reconcile`. Queries run in this process, and the service gets only the figures."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from api.checkout.place import checkout_marks
from api.client import Client
from graph.errors import BadInput
from graph.model.data import Amount, Difference, Reconciliation
from graph.model.govern import Ingested
from graph.model.schemas import DataPlan, SchemaUpload
from graph.progress import announce
from graph.query.statement_text import statement_text
from graph.text.terminal import printable
from ingest.data.schemas.live import reconciliation, survey
from ingest.data.sources import connect


def ingest_data(locations: Sequence[str], *, repo: str | None) -> Ingested:
    with connect(*locations) as database:
        plan = _plan(repo)
        announce(f"measuring {database.source}")
        upload, skipped = survey(database, locations, plan)
    result = _store(upload, plan)
    result.skipped += skipped
    return result


def asked_reconciliation(
    amounts: tuple[str, str], by: Sequence[str], filters: tuple[str | None, str | None], tolerance: float, share: float
) -> Reconciliation:
    grains = [each.split("=", 1) for each in by]
    sides = []
    try:
        for side, (amount, where) in enumerate(zip(amounts, filters, strict=True)):
            if not (parts := re.fullmatch(r"([^:()]+):(.+)", amount) or re.fullmatch(r"([^()]+)\.(.+)", amount)):
                raise BadInput(f"write {amount!r} as TABLE.COLUMN, or as TABLE:SQL such as orders:count(*)")
            grain = [each[-side].strip() for each in grains]
            sides.append(Amount(table=parts[1], value=parts[2], grain=grain, where=where))
        return Reconciliation(summary=sides[0], detail=sides[1], tolerance=tolerance, relative_tolerance=share)
    except ValidationError as error:
        raise BadInput(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from error


def reconcile_data(locations: Sequence[str], asked: Reconciliation, *, repo: str | None, as_json: bool) -> bool:
    """The groups that differ most are printed and not sent, since they are row values."""
    with connect(*locations) as database:
        plan = _plan(repo)
        upload = reconciliation(database, locations, plan, asked)
    assert upload.measured
    result, worst = _store(upload, plan), upload.measured.reconciliations[0].figures.worst
    claim = result.changes[0].after
    assert claim
    if as_json:
        answer = {
            "revision": result.revision,
            "id": claim.id,
            "grade": claim.grade,
            "passed": claim.grade == "verified",
        }
        print(json.dumps(answer | claim.card | {"worst": [each.model_dump() for each in worst]}, ensure_ascii=False))
    else:
        print(printable("\n".join([f"revision {result.revision}", statement_text(claim), *map(_difference, worst)])))
    return claim.grade == "verified"


def _difference(group: Difference) -> str:
    summary, detail = ("nothing" if each is None else f"{each:,.10g}" for each in (group.summary, group.detail))
    return f"{', '.join(map(str, group.grain)) or 'in all'}: the summary has {summary}, the detail {detail}"


def _plan(repo: str | None) -> DataPlan:
    reply = Client.connect().post("ingest/data/plan", {"repo": repo, "checkout": checkout_marks(Path())})
    return DataPlan.model_validate_json(reply)


def _store(upload: SchemaUpload, plan: DataPlan) -> Ingested:
    body = upload.model_dump(mode="json", exclude_defaults=True) | {"repo": plan.repo}
    return Ingested.model_validate_json(Client.connect().post("ingest/data", body))
