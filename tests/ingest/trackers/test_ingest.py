import json
from base64 import b64encode

import pytest

from graph.errors import BadInput
from tests.ingest.trackers.samples import github_event, github_issue
from tests.ingest.trackers.test_tables import ROWS, workbook, written


def test_a_folder_a_workbook_on_stdin_and_a_report_in_one_call(lore, repo, tmp_path):
    repo.commit({"test_a.py": "def test_it(): pass\n"})
    lore.index(repo)
    (tmp_path / "issues").mkdir()
    (tmp_path / "issues" / "7.json").write_text(json.dumps(github_issue()))
    (tmp_path / "issues" / "8.json").write_text('{"number": ')
    (tmp_path / "README.md").write_text("A backup")
    (tmp_path / "r.xml").write_text('<testsuite><testcase classname="test_a" name="test_it"/></testsuite>', "utf-16")
    arguments = {"cwd": repo.path, "stdin": workbook(bugs=ROWS)}
    result = json.loads(lore.cli("ingest", tmp_path, "-", "--json", **arguments).stdout)
    assert (result["read"], result["tickets"]["added"], result["tickets"]["repo"]) == (4, 3, repo.path.name)
    assert [each["path"] for each in result["skipped"]] == [f"{tmp_path}/issues/8.json: line 1"]
    again = lore.cli("ingest", tmp_path, "-", **arguments).stdout
    assert again.startswith(f"revision {result['revision']}: read 4 test cases for") and "3 unchanged" in again


def test_a_bare_mirror_of_a_backup_is_read_from_its_head(lore, repo, scope, tmp_path):
    repo.commit({"issues/7.json": json.dumps(github_issue()), ".github/x.json": "{"})
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "mirror"))
    result = json.loads(lore.cli("ingest", tmp_path / "mirror", "--repo", scope, "--json").stdout)
    assert (result["read"], result["skipped"]) == (1, [])


def test_the_service_reads_files_too(lore, scope):
    files = [
        {"name": "a.xlsx", "base64": b64encode(workbook(bugs=ROWS)).decode()},
        {"name": "b.csv", "text": "id;title;created\n3;Third;01/02/2024"},
        {"name": "c", "base64": "?"},
    ]
    result = lore.ask("ingest", scope, files=files, date_order="dmy")
    assert (result["read"], [each["path"] for each in result["skipped"]]) == (3, ["c"])
    assert lore.ask("ingest", scope, files=[{"name": "a.csv", "text": written()}])["revision"] == result["revision"]
    with pytest.raises(BadInput, match="--date-order"):
        lore.ask("ingest", scope, files=files[1:2])


def test_the_event_of_a_push_does_not_fail_the_job(lore, scope):
    done = lore.cli("ingest", "-", "--repo", scope, stdin=json.dumps(github_event(None, ref="main")).encode())
    assert (done.returncode, "about no issue" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "cannot read absent.csv"),
        (["."], "has no file that ends in"),
        (["-"], "standard input: no row names"),
        (["-", "--format", "trello"], "--format: "),
        (["-", "--timezone", "Mars"], "'Mars' is no time zone"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(lore, tmp_path, arguments, message):
    done = lore.cli("ingest", *arguments, cwd=tmp_path, stdin=b"a,b\n1,2\n")
    assert (done.returncode, done.stdout, message in done.stderr) == (2, "", True)
