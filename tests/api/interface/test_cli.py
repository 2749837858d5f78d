import json
import os
import subprocess
import sys

import pytest

from api.local.ports import LOOPBACK, listen
from tests.service import LAUNCHER


def test_index_prints_json_alone_on_stdout(lore, repo):
    commit = repo.commit({"a.py": "def f(): pass\n", "b.bin": b"\0\1\2" * 50})
    done = lore.cli("index", repo.path, "--wait", "--json")
    result = json.loads(done.stdout)
    assert (result["repo"], result["commit"], result["vectors_pending"]) == (repo.path.name, commit, False)
    assert result["skipped"] == [{"path": "b.bin", "reason": "binary"}]
    assert json.loads(lore.cli("status", "--json").stdout)["revision"] == result["revision"]
    assert "Reading files" in done.stderr
    assert "already indexed" in lore.cli("index", repo.path).stdout


def test_reads_default_to_the_checkouts_repo_under_whatever_name(lore, repo, shop, tmp_path):
    repo.commit({"sub/a.py": "def f(): pass\n"})
    name = f"项目 {repo.path.name}"
    lore.cli("index", repo.path, "--name", name)
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    for folder in (repo.path / "sub", tmp_path / "linked"):
        assert list(json.loads(lore.cli("browse", "f", "--json", cwd=folder).stdout)["commits"]) == [name]
    assert shop.name in json.loads(lore.cli("browse", "f", "--json", cwd=tmp_path).stdout)["commits"]
    assert lore.cli("resolve", f"{shop.name}:shop/cart.py", cwd=repo.path).returncode == 0


def test_a_checkout_keeps_the_name_that_it_was_given(lore, repo):
    repo.commit({"a.py": ""})
    lore.cli("index", repo.path, "--name", name := f"named-{repo.path.name}")
    repo.commit({"b.py": ""})
    assert json.loads(lore.cli("index", repo.path, "--json").stdout)["repo"] == name


def test_at_takes_what_only_the_checkout_can_name(lore, repo):
    first = repo.commit({"a.py": "def f(): pass\n"})
    lore.index(repo)
    repo.commit({"a.py": ""})
    lore.index(repo)
    assert json.loads(lore.cli("resolve", "f", "--at", "HEAD~1", "--json", cwd=repo.path).stdout)["commit"] == first


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_report_on_standard_input_reads_the_same_however_it_was_saved(lore, shop, encoding):
    report = "库存不足时订单没有被拒绝\n预留库存的数量不对\n"
    saved = report.replace("\n", "\r\n").encode(encoding)
    done = lore.cli("locate", "-", "--repo", shop.name, stdin=saved, PYTHONIOENCODING="ascii")
    assert done.stdout == lore.text("locate", shop, text=report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["resolve", "nothing::here"], "no nothing::here in"),
        (["locate", " "], "the text is empty"),
        (["locate", "x", "--limit", "0"], "limit:"),
        (["browse", "x", "--at", "0123abc"], "--rev 0123abc"),
        (["browse", "x", "--repo", "absent"], "no repo named 'absent'"),
        (["traverse", "Cart", "--direction", "up"], "direction"),
        (["index", "no/such/folder"], "no/such/folder"),
        (["index", ".", "--rev", "v99"], "v99"),
        (["index", ".", "--name", "a:b"], "cannot name a repo"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(lore, shop, arguments, message):
    done = lore.cli(*arguments, cwd=shop.path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr


def test_a_service_that_is_away_exits_3(lore):
    with listen(LOOPBACK, 0) as ours:
        url = f"http://{LOOPBACK}:{ours.getsockname()[1]}"
    done = lore.cli("locate", "x", LOREBASE_URL=url)
    assert (done.returncode, done.stdout, "does not answer" in done.stderr) == (3, "", True)


def test_status_starts_nothing(lore, tmp_path):
    done = lore.cli("status", "--json", LOREBASE_URL="", LOREBASE_HOME=str(tmp_path / "home"))
    assert (done.returncode, json.loads(done.stdout)["running"]) == (3, False)
    assert not (tmp_path / "home").exists()


def test_a_read_imports_no_heavy_library(lore, shop):
    command = [sys.executable, "-P", "-X", "importtime", LAUNCHER, "browse", "cart", "--repo", shop.name]
    done = subprocess.run(
        command, env={**os.environ, "LOREBASE_URL": lore.url}, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pydantic", "neo4j", "rich", "httpx", "numpy", "psutil"}
