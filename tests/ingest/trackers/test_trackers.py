import pytest

from tests.ingest.trackers.samples import only, read, reasons, utc

JIRA_CSV = """Summary,Issue key,Issue id,Issue Type,Status,Status Category,Resolution,Created,Resolved,Labels,Labels,\
Description,Comment,Comment,Outward issue link (Duplicate)
Total is wrong,SHOP-7,10007,Bug,Abgenommen,Done,Duplicate,22/Sep/25 9:26 AM,23/Sep/25 12:05 AM,cart,tax,"h2. Log
{code:python}x[a|b] {{y}}{code}
See [the fix|https://git.example/1], {{total}} !shot.png|width=9!",22/Sep/25 1:00 PM;5b10ac;a; b,Plain,SHOP-2
"""
ZENTAO_CSV = """"Bug编号","所属产品","Bug标题","重现步骤","Bug状态","创建日期","解决方案","解决日期","关闭日期","重复ID"
"12\t","商城(#1)","库存不足","<p>[步骤]下单</p><p>返回 List&lt;Item&gt;</p>","已解决","2024-03-01","已解决(#fixed)",\
"2024-03-04","0000-00-00","0",""
"""


def jira_issue(**fields):
    return {"key": "SHOP-7", "self": "https://jira.example/rest/api/3/issue/1", "fields": {"summary": "x"} | fields}


def node(kind, *content, **attrs):
    return {"type": kind, "content": list(content), "attrs": attrs}


def text(words, *marks):
    return {"type": "text", "text": words, "marks": list(marks)}


def test_jiras_csv_repeats_columns_and_packs_comments():
    unasked = read(JIRA_CSV)
    assert (unasked.deliveries[0].comments, "does not mark restricted comments" in unasked.notes[-1]) == ([], True)
    found = only(JIRA_CSV, timezone="Europe/Berlin", confidential=True)
    assert (found.tracker, found.project, found.key, found.labels) == ("jira", "SHOP", "SHOP-7", ["cart", "tax"])
    assert (found.state, found.resolution, found.links[0].key) == ("closed", "duplicate", "SHOP-2")
    assert (found.created, found.closed) == (utc(2025, 9, 22, 7, 26), utc(2025, 9, 22, 22, 5))
    assert found.body == "## Log\n```\nx[a|b] {{y}}\n```\nSee [the fix](https://git.example/1), `total`"
    assert [(each.created, each.author, each.text) for each in found.comments] == [
        (utc(2025, 9, 22, 11), "5b10ac", "a; b"),
        (None, None, "Plain"),
    ]


def test_adf_keeps_code_links_and_the_text_of_unknown_nodes():
    link = {"type": "link", "attrs": {"href": "https://git.example/1"}}
    document = node(
        "doc",
        node(
            "paragraph",
            node("mention", text="@Ada"),
            text(" see "),
            text("this", link),
            node("hardBreak"),
            text("f", {"type": "code"}),
        ),
        node("codeBlock", text("Traceback:\n  boom")),
        node("orderedList", node("listItem", node("paragraph", text("Pay")))),
        node("novelty", node("paragraph", node("inlineCard", url="https://git.example/2"))),
    )
    assert only({"issues": [jira_issue(description=document)], "nextPageToken": "t"}).body == (
        "@Ada see [this](https://git.example/1)\n`f`\n\n```\nTraceback:\n  boom\n```\n\n1. Pay\n\nhttps://git.example/2"
    )


def test_jiras_state_comes_from_the_category_and_its_reopenings_from_the_changelog():
    issue = jira_issue(status={"name": "Gotowe", "statusCategory": {"key": "done"}}, resolution={"name": "Won't Do"})
    change = {"field": "resolution", "fromString": "Fixed", "toString": None}
    issue["changelog"] = {"histories": [{"created": "2024-03-01T10:00:00.000+0800", "items": [change]}]}
    found = only({"webhookEvent": "jira:issue_updated", "issue": issue})
    assert (found.state, found.resolution, found.url) == ("closed", "declined", "https://jira.example/browse/SHOP-7")
    assert [(each.kind, each.time) for each in found.events] == [("reopened", utc(2024, 3, 1, 2))]


def test_a_search_without_fields_says_how_to_ask():
    assert "fields=*all" in reasons(read({"issues": [{"id": "10001"}], "isLast": True}))[0]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "big5"])
def test_zentaos_csv_in_each_of_its_encodings(encoding):
    traditional = str.maketrans("编号属产标题现骤状态创决关闭复库单", "編號屬產標題現驟狀態創決關閉複庫單")
    spelt = (lambda words: words.translate(traditional)) if encoding == "big5" else str
    found = only(spelt(ZENTAO_CSV).encode(encoding))
    assert (found.tracker, found.key, found.category, found.title) == ("zentao", "12", "Bug", spelt("库存不足"))
    assert (found.state, found.resolution, found.closed, found.links) == ("closed", "fixed", utc(2024, 3, 4), [])
    assert found.body == spelt("[步骤]下单\n返回 List<Item>")


def test_zentaos_api_numbers_bugs_and_stories_apart():
    bug = {"id": 4, "title": "乱码", "steps": "in <module>", "status": "active", "issueKey": "", "type": "codeerror"}
    bug |= {
        "openedBy": {"account": "ada"},
        "openedDate": "2024-03-01T03:00:00Z",
        "activatedDate": "2024-03-05T00:00:00Z",
    }
    story = {"id": 4, "title": "首页", "stage": "wait", "openedDate": "2024-03-01T03:00:00Z"}
    first, second = read({"page": 1, "bugs": [bug, story]}).deliveries
    assert (first.key, first.category, first.author, first.body, second.key) == (
        "4",
        "Bug",
        "ada",
        "in <module>",
        "story-4",
    )
    assert [(each.kind, each.time) for each in first.events] == [("reopened", utc(2024, 3, 5))]


def test_tapds_api_and_its_export_name_the_same_bug():
    bug = {
        "id": "1120003271001000123",
        "workspace_id": "20003271",
        "issue_id": None,
        "title": "乱码",
        "status": "rejected",
    }
    bug |= {"description": '<style>p{}</style><div>见 <a href="https://git.example/1">提交</a></div>'}
    api = only({"status": 1, "data": [{"Bug": bug | {"created": "2024-03-01 08:00:00"}}]}, timezone="Asia/Shanghai")
    export = only("ID,标题,状态,解决方法\n1000123,乱码,已拒绝,\n")
    assert {(each.tracker, each.key, each.resolution) for each in (api, export)} == {("tapd", "1000123", "declined")}
    assert (api.body, api.created) == ("见 提交 (https://git.example/1)", utc(2024, 3, 1))


def test_gitlabs_csv_is_in_utc_whatever_the_option_says():
    table = "Title,MR IID,URL,State,Created At (UTC)\n"
    table += "Fix,4,https://git.example/a/b/-/merge_requests/4,Merged,2024-03-01 10:00:00"
    found = only(table, timezone="Asia/Tokyo")
    assert (found.tracker, found.project, found.kind, found.state) == ("gitlab", "a/b", "pull", "merged")
    assert found.created == utc(2024, 3, 1, 10)
