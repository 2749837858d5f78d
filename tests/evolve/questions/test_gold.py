"""Calibration, the comparison of rows, and the agent's process."""

import shlex
import sys

import pytest

from evolve.eval.questions.agent import Agent, AgentFailed
from evolve.eval.questions.gold import calibrated, query_rows, rows_of, same_rows
from graph.errors import BadInput
from ingest.data.database import QueryFailed
from ingest.data.sources import connect

SOUND = {"question": "How much?", "sql": "with o as (select * from orders) select sum(amount) from o; -- all"}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "orders.csv"
    file.write_text("id,amount\n1,2.5\n2,4.25\n")
    with connect(str(file)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"sql": "select total from orders"}, "its gold SQL fails"),
        ({"sql": "select sum(amount) from orders where id > 9"}, "gives nothing"),
        ({"sql": "select random()"}, "other rows each time"),
        ({"sql": "select * from range(20000)"}, "more than 10,000 rows"),
        (SOUND | {"rows": "6.7"}, "does not give the stated rows"),
        ({"sql": "select 1; select 2"}, "more than one statement"),
        ({"expect": "orders"}, "expect: Extra"),
        ({"refuse": True, "says": "no"}, "only one of"),
        ({"says": "no", "id": 1}, "an earlier question has this id"),
    ],
)
def test_gold_that_the_data_does_not_bear_out_is_named_and_left_out(database, fields, reason):
    (gold,), (skipped,) = calibrated([SOUND | {"rows": "6.75"}, {"question": "What?"} | fields], "gold.yaml", database)
    assert (gold.rows, gold.needs, reason in skipped.reason) == ([(6.75,)], ["orders"], True)


def test_gold_sql_needs_a_database_and_a_file_a_question():
    with pytest.raises(BadInput, match="--data"):
        calibrated([SOUND], "gold.yaml", None)
    with pytest.raises(BadInput, match="no usable question"):
        calibrated(None, "gold.yaml", None)


def test_an_answer_cannot_change_the_data(database, tmp_path):
    for sql in (
        "drop table orders",
        f"copy orders to '{tmp_path}/out.csv'",
        "select 1) a; drop table orders; (select 1",
    ):
        with pytest.raises(QueryFailed):
            query_rows(database, sql)
    assert (query_rows(database, "select count(*), ';' from orders"), list(tmp_path.iterdir())) == ([(2, ";")], [])


@pytest.mark.parametrize(
    ("one", "other", "ordered", "same"),
    [
        ([["a", 0.1 + 0.2], ["b", None]], [["b", None], ["a", "0.3"]], False, True),
        ([[1], [2]], [[2], [1]], True, False),
        ([[1], [1], [2]], [[1], [2], [2]], False, False),
        ([[10_000_000]], [[10_000_001]], False, False),
        ([[3]], [[3.0]], False, True),
        ([["007"]], [[7]], False, False),
        ([[None]], [[0]], False, False),
        ([[1, 2]], [[1]], False, False),
    ],
)
def test_rows_agree_by_value(one, other, ordered, same):
    assert same_rows(rows_of(one), rows_of(other), ordered=ordered, tolerance=1e-6) is same


def answer_of(script, timeout=120):
    agent = Agent(shlex.join([sys.executable, "-IS", "-c", script]), timeout=timeout, database=None)
    return agent.answer("How much?", "", as_sql=True)


def test_an_agent_answers_declines_or_fails(monkeypatch):
    monkeypatch.setenv("LOREBASE_TOKEN", "lore_x")
    assert answer_of(r"print('Here:\n```sql\nselect 1\n```\nDone.')") == "select 1"
    assert answer_of("import os; print(os.environ.get('LOREBASE_TOKEN', 'Unknown.'))") is None
    for script, timeout, cause in (
        ("raise SystemExit('no key')", 120, "1: no key"),
        ("", 120, "nothing"),
        ("import time; time.sleep(600)", 0.1, "--timeout"),
    ):
        with pytest.raises(AgentFailed, match=cause):
            answer_of(script, timeout)
    with pytest.raises(BadInput, match="cannot start"):
        Agent("./no-such-agent", timeout=1, database=None).answer("How much?", "", as_sql=False)
