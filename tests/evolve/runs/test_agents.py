"""A run through the MCP tools alone."""

from tests.api.mcp.agents import over_http, over_stdio
from tests.evolve.runs.tasks import BRANCH, GREEN, TEST, causes, show, use


def test_an_agent_opens_fills_and_closes_a_run_with_feedback(lore, till):
    with over_http(f"{lore.url}/mcp?repo={till.name}", token=lore.token) as agent:
        run = agent.ask("feedback", run="new", text="Cap the discount", acceptance=[TEST], outcome="")["id"]
        agent.ask("recall", text="apply_discount", run=run)
        agent.ask("feedback", run=run, uses=[use(till.rule)])
        evidence = {"run": run, "reports": [GREEN[0]["text"]], "commit": BRANCH}
        assert "give outcome too" in str(agent.refusal("feedback", **evidence))
        assert f"{run} succeeded" in agent.ask("feedback", outcome="done", text="Capped.", **evidence)["text"]
        agent.ask("feedback", run=run, failure={"cause": "environment", "reason": "The first try had no disk."})
        assert agent.ask("feedback", run=run, text="The rule helped.", verdict="helpful")["state"] == "pending"
    told = show(lore, run)
    assert (told["repo"], told["summary"], told["acceptance"][0]["state"]) == (till.name, "Capped.", "passed")
    assert [each["id"] for each in (*told["reads"][0]["items"], *told["uses"])] == [till.rule] * 2
    assert causes(told) == [("environment", [], "agent")]


def test_over_stdio_a_report_may_be_a_path_and_next_calls_stay_in_the_run(lore, till, tmp_path):
    (report := tmp_path / "report.xml").write_text(GREEN[0]["text"])
    with over_stdio(lore.url, till.path) as agent:
        run = agent.ask("feedback", run="new", text="Cap the discount", acceptance=[TEST])["id"]
        assert {each["arguments"]["run"] for each in agent.ask("resolve", id="apply_discount", run=run)["next"]} == {
            run
        }
        assert (
            "none.xml"
            in agent.refusal("feedback", run=run, outcome="done", reports=["none.xml"], commit=BRANCH)["text"]
        )
        closed = agent.ask("feedback", run=run, outcome="done", reports=[str(report)], commit=BRANCH)
    assert closed["result"] == "succeeded"
