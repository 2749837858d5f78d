"""The four conditions, time, and ids written two ways."""

import random
from datetime import date, datetime

import pytest

from graph.model.data import JoinFigures, KeyFigures, Thresholds
from graph.model.join_verdicts import judge
from ingest.data.catalog import read_catalog
from ingest.data.search import find_joins
from ingest.data.sources import connect
from tests.ingest.data.databases import cycle, days, grades, ids, join, survey_of

JOIN = "orders.customer_id -> customers.id"


def shop(maker, keys, parents=None, **more):
    return maker.make({"customers": {"id": parents or ids(20)}, "orders": {"customer_id": keys, **more}})


def test_the_figures_are_exact(engine):
    (measured,) = survey_of(shop(engine, [1, 1, 1, 2, 3, 3, 99, 99, None, -1], [1, 2, 3, 4, 4, None])).joins
    assert measured.figures == JoinFigures(
        child=KeyFigures(rows=10, filled=8, distinct=4),
        parent=KeyFigures(rows=6, filled=5, distinct=4),
        matched_rows=6,
        matched_distinct=3,
        commonest_rows=3,
        placeholder_rows=1,
    )


@pytest.mark.parametrize(
    ("keys", "parents", "grade"),
    [
        (cycle(ids(20), 95) + [77] * 5, None, "verified"),
        (cycle(ids(20), 94) + [77] * 6, None, "candidate"),
        (cycle(ids(20), 49) + [77] * 51, None, "refused"),
        ([1] * 96 + [71, 72, 73, 74], None, "candidate"),
        ([0] * 95 + [1, 1, 2, 2], None, "candidate"),
        (cycle(ids(20), 60), [*ids(99), 1], "verified"),
        (cycle(ids(20), 60), ids(20) + ids(3), "candidate"),
        (cycle(ids(20), 60), ids(20) * 3, "refused"),
        (ids(20), None, "candidate"),
        ([1, 1], None, "candidate"),
        ([-1, None], None, "gap"),
    ],
)
def test_each_condition_alone_withholds_verified(sqlite, keys, parents, grade):
    assert grades(shop(sqlite, keys, parents)) == {JOIN: grade}


@pytest.mark.parametrize(("kind", "grade"), [("code", "verified"), ("declared", "verified"), ("proposed", "candidate")])
def test_one_to_one_needs_a_key_or_code(sqlite, kind, grade):
    assert grades(shop(sqlite, ids(20)), [join("orders.customer_id", "customers.id", kind)]) == {JOIN: grade}


def test_the_data_refuses_a_declared_key(sqlite):
    location = shop(sqlite, cycle([70, 71], 20))
    assert grades(location, [join("orders.customer_id", "customers.id", "declared")]) == {JOIN: "refused"}


def test_names_that_a_caller_claims_are_worked_out_again(sqlite):
    location = shop(sqlite, cycle(ids(20), 60), qty=cycle(ids(5), 60))
    assert grades(location, [join("orders.qty", "customers.id", "names")])["orders.qty -> customers.id"] == "candidate"


def test_thresholds_are_settings(sqlite):
    location = shop(sqlite, cycle(ids(20), 90) + [77] * 10, day=days(10, each=10))
    assert grades(location, thresholds=Thresholds(min_overlap=0.8)) == {JOIN: "gap"}
    assert grades(location, thresholds=Thresholds(min_overlap=0.8, min_window_days=10)) == {JOIN: "verified"}


def test_measuring_again_demotes_and_reports_what_is_gone(engine):
    location = shop(engine, cycle(ids(20), 60), other_id=cycle(ids(20), 60))
    earlier = [each.join for each in survey_of(location).joins if str(each.join) == JOIN]
    gone = join("orders.shop_id", "shops.id", "code")
    engine.run("delete from customers where id > 5")
    with connect(location) as database:
        survey = find_joins(database, read_catalog(database).tables, [*earlier, gone])
    assert [judge(each, Thresholds()).grade for each in survey.joins if str(each.join) == JOIN] == ["refused"]
    assert survey.missing == [gone]


@pytest.mark.parametrize(
    "write",
    [
        lambda day: day,
        lambda day: f"{day}T23:59:59Z",
        lambda day: f"{day.year}/{day.month}/{day.day} 8:00",
        lambda day: f"{day.year}年{day.month}月{day.day}日",
        lambda day: f"{day:%d/%m/%Y}",
        lambda day: f"{day:%m/%d/%y}",
        lambda day: f"{day:%d-%b-%Y}",
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: (day - date(1899, 12, 30)).days + 0.75,
        lambda day: int(f"{day:%Y%m%d}"),
        lambda day: (day - date(1970, 1, 1)).days * 86_400,
        lambda day: (day - date(1970, 1, 1)).days * 86_400_000 + 86_399_000,
    ],
)
def test_a_time_is_read_however_it_is_written(engine, write):
    location = shop(engine, cycle(ids(20), 80), order_date=[write(each) for each in days(40, each=2)])
    window = survey_of(location).joins[0].figures.window
    assert (window.first, window.last, window.days) == (date(2025, 1, 1), date(2025, 2, 9), 40)


def test_one_busy_day_cannot_carry_a_month(engine):
    keys = cycle(ids(20), 2000) + [70 + each for each in range(60)]
    (measured,) = survey_of(shop(engine, keys, paid_at=[date(2024, 12, 31)] * 2000 + days(30, each=2))).joins
    verdict = judge(measured, Thresholds())
    assert measured.figures.overlap > 0.95
    assert verdict.grade == "refused"
    assert "agrees for a day and not for longer: 100% on 2024-12-31" in verdict.reasons[0]


def test_a_join_that_stopped_holding_is_refused(sqlite):
    keys = cycle(ids(20), 1940) + [77] * 60
    assert grades(shop(sqlite, keys, day=days(1000, each=2))) == {JOIN: "refused"}


def test_scattered_orphans_do_not_fail_a_window_by_chance(sqlite):
    dice = random.Random(1)
    keys = [77 if dice.random() < 0.03 else dice.randint(1, 20) for _ in range(1500)]
    assert grades(shop(sqlite, keys, day=days(1500, each=1))) == {JOIN: "verified"}


@pytest.mark.parametrize(
    ("times", "grade"),
    [
        ({"created_at": days(27, each=8)}, "gap"),
        ({"created_at": days(28, each=8)}, "verified"),
        ({"dt": [date(1970, 1, 1), *days(1, each=199)]}, "gap"),
        ({"birth_date": days(200, each=1), "created_at": days(1, each=200)}, "gap"),
        ({"updated_at": days(1, each=200)}, "verified"),
        ({"ts": [datetime(2025, 1, 1, each % 24).isoformat() for each in range(200)]}, "gap"),
    ],
)
def test_too_short_a_sample_is_a_gap(sqlite, times, grade):
    rows = len(next(iter(times.values())))
    assert grades(shop(sqlite, cycle(ids(20), rows), **times)) == {JOIN: grade}


@pytest.mark.parametrize(
    ("child", "parent"),
    [
        ("WO-{:04}".format, int),
        (int, "WO-{:04}".format),
        ("{:06}".format, int),
        ("wo{}".format, "WO-{:04}".format),
        (float, "客户{}".format),
        (lambda n: f"WO-{n:04}" if n % 2 else str(n), str),
        (lambda n: f" x{chr(96 + n)} ", lambda n: f"X{chr(64 + n)}"),
    ],
)
def test_one_id_written_two_ways_is_found_and_its_sql_joins_them(engine, child, parent):
    location = shop(engine, [child(each) for each in cycle(ids(20), 60)], [parent(each) for each in ids(20)])
    (measured,) = survey_of(location).joins
    assert judge(measured, Thresholds()).grade == "verified"
    rewrite = measured.figures.rewrite
    with connect(location) as database:
        joined = f"select count(*) from orders join customers on {rewrite.child_sql} = {rewrite.parent_sql}"
        assert database.rows(joined) == [(60,)]


def test_a_spelling_that_starts_after_the_first_rows_is_found(sqlite):
    keys = [str(each) for each in cycle(ids(20), 600)] + [f"C-{each:03}" for each in cycle(ids(20), 600)]
    assert survey_of(shop(sqlite, keys)).joins[0].figures.matched_rows == 1200


def test_different_prefixes_are_different_ids(sqlite):
    location = shop(sqlite, [f"PO-{each:04}" for each in cycle(ids(20), 60)], [f"WO-{each:04}" for each in ids(20)])
    assert grades(location) == {JOIN: "refused"}


def prefixed(prefix):
    return {"order_id": [f"{prefix}-{each:04}" for each in cycle(ids(20), 60)]}


@pytest.mark.parametrize(
    ("parent", "second", "kind", "expected"),
    [
        ("orders", "PO", None, ["candidate", "candidate"]),
        ("orders", "wo", None, ["verified", "verified"]),
        ("orders", "PO", "code", ["candidate", "verified"]),
        ("work_orders", "PO", None, ["verified", "candidate"]),
        ("work_orders", "PO", "code", ["verified", "candidate"]),
    ],
)
def test_two_prefixes_are_not_both_dropped_for_one_parent(sqlite, parent, second, kind, expected):
    location = sqlite.make({parent: {"id": ids(20)}, "jobs": prefixed("WO"), "receipts": prefixed(second)})
    found = grades(location, [join("receipts.order_id", f"{parent}.id", kind)] if kind else [])
    assert [found[f"{each}.order_id -> {parent}.id"] for each in ("jobs", "receipts")] == expected


def test_a_prefix_that_stands_for_another_table_withholds_verified(sqlite):
    location = sqlite.make({"orders": {"id": ids(20)}, "purchase_orders": {"id": ids(20)}, "receipts": prefixed("PO")})
    assert grades(location)["receipts.order_id -> orders.id"] == "candidate"


def test_figures_that_contradict_each_other_are_rejected():
    key = KeyFigures(rows=5, filled=5, distinct=5)
    with pytest.raises(ValueError, match="contradict"):
        JoinFigures(child=key, parent=key, matched_rows=6, matched_distinct=5)


def test_the_lines_of_one_days_orders_are_one_days_sample(sqlite):
    shop(sqlite, cycle(ids(20), 50), id=ids(50), order_date=days(1, each=50))
    location = sqlite.make({"lines": {"order_id": cycle(ids(50), 150)}})
    assert grades(location) == {JOIN: "gap", "lines.order_id -> orders.id": "gap"}
