"""`eval --questions` on the example warehouse, with its scripted agent."""

import json
import shlex
import sys
import uuid
from pathlib import Path

from api.cli.eval import ask_questions
from api.cli.measurements import ingest_data
from api.inputs import structured_file
from evolve.eval.questions.trial import ARMS
from examples.warehouse import build as warehouse
from graph.model.recall import Recalled

EXAMPLE = Path(warehouse.__file__).parent


def test_only_whole_bundles_carry_a_metrics_filter(lore, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    repo, database = f"d{uuid.uuid4().hex[:8]}", str(warehouse.build(tmp_path))
    ingest_data([database], repo=repo)
    lore.apply(repo, structured_file(str(EXAMPLE / "metric.yaml")))
    told = {arm: tell(Recalled(**lore.ask("recall", repo, text="良率"))) for arm, tell in ARMS.items()}
    assert [("join on:" in each, "已完工" in each) for each in told.values()] == [
        (False, False),
        (True, False),
        (True, True),
    ]

    gold = structured_file(str(EXAMPLE / "questions.yaml"))
    chosen = [each for each in gold if each["id"] in ("yield", "payroll", "good-from-summary")]
    chosen += [{"id": "half", "question": "良率", "expects": ["合格率", "dwd_b", "停机"]}]
    (file := tmp_path / "gold.jsonl").write_text("\r\n".join(map(json.dumps, chosen)), "utf-16")
    agent, revision = shlex.join([sys.executable, "-IS", str(EXAMPLE / "agent.py")]), lore.ask("status")["revision"]
    ask_questions(str(file), data=[database], agent=agent, repo=repo, max_tokens=None, timeout=None, as_json=True)
    result = json.loads(capsys.readouterr().out)
    assert [
        (each["recall"], each["missing"], [attempt["outcome"] for attempt in each["attempts"].values()])
        for each in result["questions"]
    ] == [
        ("complete", [], ["declined", "wrong", "right"]),
        ("rightly_refused", [], ["right"] * 3),
        ("partial", ["dwd_b", "停机"], []),
    ]
    assert [each["right"]["value"] for each in result["arms"].values()] == [50, 50, 100]
    assert [(each["won"], each["lost"]) for each in result["comparisons"]] == [(0, 0), (1, 0), (1, 0)]
    assert [each["path"] for each in result["skipped"]] == ["question good-from-summary"]
    assert lore.ask("status")["revision"] == result["revision"] == revision
