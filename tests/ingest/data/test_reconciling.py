from datetime import date

import pytest

from graph.errors import BadInput
from graph.model.data import Amount, Reconciliation
from graph.model.join_verdicts import judge_reconciliation
from ingest.data.reconciling import reconcile
from ingest.data.sources import connect

TABLES = {
    "sales": {
        "shop": ["a", "a", "b", None, "b"],
        "paid at": [1735689600, 1735775999, 1738368000, 1738368000, 1738368000],
        "金额": [0.1, 0.2, 5.0, 7.0, 100.0],
        "state": ["paid", "paid", "paid", "paid", "void"],
    },
    "totals": {
        "shop": ["a", "b", None, "c"],
        "month": [202501, 202502, 202502, 202502],
        "day": [date(2025, 1, 1), *[date(2025, 2, 1)] * 3],
        "total": [0.3, 5.0, 7.0, 0.0],
        "n": [2, 1, 1, 0],
    },
}


def compare(location, summary=None, detail=None, **settings):
    summary = {"table": "totals", "value": "total", "grain": ["shop", "month"]} | (summary or {})
    detail = {"table": "SALES", "value": "金额", "grain": ["shop", "month(paid at)"], "where": "State = 'paid'"} | (
        detail or {}
    )
    with connect(location) as database:
        return reconcile(database, Reconciliation(summary=Amount(**summary), detail=Amount(**detail), **settings))


def test_a_summary_is_compared_with_its_detail(engine):
    location = engine.make(TABLES)
    for agreeing in (
        compare(location, tolerance=0),
        compare(location, {"value": "n"}, {"value": "count(*)"}),
        compare(location, {"grain": ["day"]}, {"grain": ["day(paid at)"]}),
        compare(location, {"grain": []}, {"grain": []}),
        compare(location, None, {"where": None}, tolerance=100),
        compare(location, None, {"where": None}, relative_tolerance=0.96),
    ):
        assert judge_reconciliation(agreeing).grade == "verified"

    figures = compare(location, None, {"where": "shop is not null"})
    assert (figures.groups, figures.differing, figures.only_in_summary, figures.only_in_detail) == (4, 1, 1, 0)
    assert (figures.summary_total, figures.detail_total, figures.largest_difference) == pytest.approx(
        (12.3, 105.3, 100)
    )
    assert [(each.grain, each.summary, each.detail) for each in figures.worst] == [
        (["b", "2025-02"], 5, 105),
        ([None, "2025-02"], 7, None),
    ]
    assert "2025-02" not in figures.model_dump_json()

    nothing = {"where": "1 = 0", "grain": []}
    assert judge_reconciliation(compare(location, nothing, nothing)).grade == "gap"


@pytest.mark.parametrize(
    ("detail", "cause"),
    [
        ({"table": "sold"}, "no table sold"),
        ({"value": '"amount"'}, "no column amount"),
        ({"value": "state"}, "not plain numbers"),
        ({"value": "sum(("}, "neither a column"),
        ({"where": "1 = 1; drop table sales"}, "one expression"),
        ({"where": "shop in (select shop from totals)"}, "one expression"),
        ({"where": "load_extension('x')"}, "standard functions"),
        ({"grain": ["shop", "day(state)"]}, "does not hold dates"),
    ],
)
def test_a_bad_request_names_its_cause(sqlite, detail, cause):
    with pytest.raises(BadInput, match=cause):
        compare(sqlite.make(TABLES), None, detail)
