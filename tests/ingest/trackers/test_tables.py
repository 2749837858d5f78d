import csv
import io

import pytest
from openpyxl import Workbook

from tests.ingest.trackers.samples import only, read, reasons, utc

ROWS = [
    ["ID", "Title", "Description", "Status", "Created", "Fix commit"],
    ["1", "Café, crème; thé", 'Line one\nsays "no", twice, at least, or so', "Fixed", "2024-03-15 14:30", "abc1234"],
    ["2", "Second", "", "In Progress", "2024-03-02 09:00", ""],
]


def written(rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def dated(*values, **options):
    return read(written([["id", "title", "created"], *([n, "x", each] for n, each in enumerate(values, 1))]), **options)


def test_a_teams_own_table():
    first, second = read(written()).deliveries
    assert (first.tracker, first.key, first.title, first.body) == ("table", "1", *ROWS[1][1:3])
    assert (first.resolution, first.created, first.commits) == ("fixed", utc(2024, 3, 15, 14, 30), ["abc1234"])
    assert (second.state, second.body, second.labels) == ("open", "", None)


@pytest.mark.parametrize(
    "content",
    [
        ("sep=;\r\n" + written(delimiter=";")).encode("cp1252"),
        written(delimiter="\t").encode("utf-16"),
        written(delimiter="|", quoting=csv.QUOTE_ALL, lineterminator="\r"),
        written([["Bugs, as of March"], [], ROWS[0], [""] * 6, ROWS[1], [], ROWS[0], ROWS[2]]).encode("utf-8-sig"),
        written([["", *(f" {name.upper()} " for name in ROWS[0])], *(["", *row] for row in ROWS[1:])]),
        written([row[::-1] for row in ROWS]),
        written().replace("2024-03-15 14:30", "15/03/2024 14:30").replace("2024-03-02", "02/03/2024"),
        written().replace("2024-03-15 14:30", "3/15/24 2:30 PM").replace("2024-03-02", "3/2/24"),
        workbook(
            bugs=[
                ["Report"],
                [],
                ROWS[0],
                [1.0, *ROWS[1][1:4], utc(2024, 3, 15, 14, 30).replace(tzinfo=None), "abc1234"],
                ROWS[2],
            ]
        ),
        [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]],
    ],
    ids=["semicolons", "tabs", "bars", "title", "case", "order", "dmy", "mdy", "xlsx", "json"],
)
def test_however_it_was_saved_it_reads_the_same(content):
    assert read(content) == read(written())


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-05T22:30:00+08:00",
        "2024-03-05 09:30:00 -0500",
        "2024/3/5 14:30",
        "5.3.2024 14:30",
        "05/Mar/24 2:30 PM",
        "05/mars/24 2:30\u202fp. m.",
        "05/三月/24 2:30 下午",
        "2024年3月5日 下午2:30",
        "Tue, 05 Mar 2024 14:30:00 GMT",
        "March 5th, 2024 at 2:30pm",
        "20240305T143000Z",
        "45356.604166667",
        "1709649000000",
    ],
)
def test_spellings_of_one_moment(spelling):
    assert [each.created for each in dated(spelling).deliveries] == [utc(2024, 3, 5, 14, 30)]


def test_an_ambiguous_date_is_refused_until_the_order_is_given():
    assert reasons(dated("01/02/2024")) == [
        "line 2: created: '01/02/2024' may be 2024-01-02 or 2024-02-01; pass --date-order dmy, mdy or ymd"
    ]
    assert dated("01/02/2024", date_order="dmy").deliveries[0].created == utc(2024, 2, 1)
    assert "no date in the order mdy" in reasons(dated("13/02/2024", date_order="mdy"))[0]
    assert [each.key for each in dated("13/02/2024", "02/13/2024", "01/02/2024").deliveries] == ["1", "2"]
    assert dated("03.04.2024", "03.15.2024").deliveries[0].created == utc(2024, 3, 4)
    assert "2015-03-24 or 2024-03-15" in reasons(read("编号,标题,创建时间\n1,乱码,24/03/15"))[0]


@pytest.mark.parametrize(
    "value", ["2024-02-30", "yesterday", "2024-03-05 25:00", "2024-03-05 14:30 XYZ", "03:04.6", "3/5"]
)
def test_what_is_no_date_is_named(value):
    assert f"{value!r} is no date" in reasons(dated(value))[0]


def test_bad_rows_are_named_and_the_rest_lands():
    rows = ["1,Good,open", "2,Too, many,open", ",No id,open", '4,"Unclosed,open', '5,"Fine",open', "1.12E+18,Long,open"]
    result = read("\n".join(["id,title,status", *rows, "1,Another,open", "9,,open", "#DIV/0!,8"]))
    assert [each.title for each in result.deliveries] == ["Good", "Fine"]
    causes = {3: "4 cells", 4: "no id", 5: "quote", 7: "rounded", 8: "at line 2", 9: "title", 10: "'#DIV/0!' is no id"}
    said = {int(each.path.split()[-1]): each.reason for each in result.skipped}
    assert said.keys() == causes.keys() and all(causes[line] in said[line] for line in causes)


def test_a_cause_and_a_fix_are_dated_with_the_ending_and_not_part_of_the_report():
    table = "序号,问题描述,实际结果,状态,解决时间,原因分析,解决方案\n"
    table += "3,下单失败,报错,验收通过,2024-03-05,没有加锁,加上行锁\n"
    found = only(table)
    assert (found.title, found.body, found.state) == ("下单失败", "下单失败\n\nActual:\n报错", "closed")
    assert [(each.created, each.text) for each in found.comments] == [
        (utc(2024, 3, 5), "Root cause: 没有加锁"),
        (utc(2024, 3, 5), "Resolution: 加上行锁"),
    ]


@pytest.mark.parametrize("spelling", ["#1001", '="1001"', "1,001", "1001.0", "1.001E+03", "１００１"])
def test_spellings_of_one_id(spelling):
    assert only(written([["Bug ID", "Title"], [spelling, "x"]])).key == "1001"


def test_pasted_text_reads_as_typed_text():
    assert only("Bug ID,Title\n1,\x1b[31mCafe\u0301\x1b[0m\xa0down").title == "Caf\xe9 down"


def test_what_was_assumed_is_said():
    result = read("Summary,Status,Created\nx,With Ada,2024-03-05\n")
    assert result.deliveries[0].state is None
    assert [word in note for word, note in zip(["UTC", "no ids", "'With Ada'"], result.notes, strict=True)] == [
        True
    ] * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,title,artist\n1,Blue,Joni\n", "no row names the columns"),
        (b" \n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "binary"),
        (b"\xd0\xcf\x11\xe0" + bytes(500), "save it as plain .xlsx"),
        (workbook(bugs=ROWS)[:900], "no xlsx workbook"),
        (workbook(), "empty"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_a_file_of_no_tickets_is_named(content, cause):
    result = read(content)
    assert (result.deliveries, result.faults, cause in reasons(result)[0]) == ([], 1, True)


def test_a_workbooks_other_sheets_and_rounded_ids_are_named():
    result = read(workbook(chart=[["Month", "Count"]], bugs=[*ROWS, [1120003271001000123, "Long"]]))
    assert len(result.deliveries) == 2
    assert [each.path for each in result.skipped] == ["f: sheet chart", "f: sheet bugs, row 4"]


def test_endless_broken_quoting_is_given_up():
    result = read("id,title,status\n1,Good,open\n" + 'x","y\n' * 50_000)
    assert (len(result.deliveries), "the rest was not read" in reasons(result)[0]) == (1, True)


def test_a_cell_may_hold_a_whole_log():
    assert len(only("id,title,description\n1,x," + "log " * 100_000).body) == 399_999
