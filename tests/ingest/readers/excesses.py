"""Small files that stand for a great deal of work or memory. As a program, it reads them under caps."""

import json
import resource
import sys

import psutil

from graph.errors import BadInput
from tests.ingest.readers.table import READERS, ingested, workbook_with

_MORE_BYTES = 500_000_000
# Of CPU, for each file. It needs about one, and minutes or gigabytes if its limit is missing.
_SECONDS = 15
_LONG, _DEEP = 200_000, 20_000


def _sheet(rows):
    head = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    return workbook_with({"xl/worksheets/sheet2.xml": f"{head}<sheetData>{rows}</sheetData></worksheet>"})


def _ticket(body):
    return json.dumps({"id": 1, "title": "a", "openedDate": "2024-03-01", "steps": body})


def _chat(role, content):
    return json.dumps([{"role": "user", "content": "Add it."}, {"role": role, "content": content}])


def _steps(step, count=40):
    return "".join(step.format(n=n + 1, last=n) for n in range(count))


def _nest(opening, inner, closing, depth=_DEEP):
    return opening * depth + inner + closing * depth


_LISTS = _nest("[", "", "]")
_ALIASES = "a0: &a0 [x]\n" + _steps("a{n}: &a{n} [*a{last}, *a{last}]\n")
_ENTITIES = '<!DOCTYPE a [<!ENTITY e0 "x">' + _steps('<!ENTITY e{n} "&e{last};&e{last};">') + "]>"
_ADF = '{"key": "A-1", "fields": {"description": ' + _nest('{"type": "a", "content": [', "", "]}", 300) + "}}"
_PADDED = ("|a" * 100 + "|\n" + "|-" * 100 + "|\n" + "a\n" * 100 + "\n") * 200
_MODEL = "select * from {{ ref('a') }} "
_TABLE = "create table a (id int);\n"
_CTES = "with c0 as (select * from a)" + _steps(", c{n} as (select * from c{last} x, c{last} y)")
_RECURSIVE = _nest("with recursive c as (select * from (", "select 1 from a", ") x union select 1) select 1", 25)
_TAGS = _steps("${n}$ ", _DEEP).translate(str.maketrans("0123456789", "abcdefghij"))
_LOOPS = "{% for a in [1, 2] %}" * 40
_FRAGMENT = f'<mapper><sql id="a">{"a " * _DEEP}</sql><select id="b">'
_BROKEN = "error_lines=(1,"

# For each reader: a file's name, its content, and words that the answer must hold.
EXCESSES = {
    ingested: [
        ("nested.json", _LISTS, "nested too deeply"),
        ("adf.json", _ADF, "fields.description"),
        ("tags.json", _ticket("<br>" + "<a " * _DEEP), "<a <a"),
        ("comments.json", _ticket("<br>kept" + "<!--" * _LONG), "body='kept'"),
        ("quotes.csv", "ID,Title,Status\n" + '1,a,"b\n""\n' * 1000, "quote is not closed"),
        ("wide.csv", "ID,Title,Status" + ",Comment" * 5000 + "\n1,a" * _DEEP, "cells at most"),
        ("bomb.xlsx", workbook_with({"xl/styles.xml": f"<a>{'<b/>' * 10_000_000}</a>"}), "unpacks to more"),
        ("far cells.xlsx", _sheet(_steps('<row r="{n}"><c r="XFD{n}"/></row>', 3000)), "unpacks to more"),
        ("entities.xlsx", workbook_with({"xl/workbook.xml": _ENTITIES + "<a>&e40;</a>"}), "no xlsx workbook"),
        ("entities.xml", _ENTITIES + '<testsuite name="&e40;"/>', "EntitiesForbidden"),
        ("nested.xml", _nest("<testsuite>", '<testcase name="deep"/>', "</testsuite>"), "name='deep'"),
        ("spans.json", f'{{"resourceSpans": {_LISTS}}}', "not OTLP"),
        ("AGENTS.md", "Mind `" + " " * _LONG + "it\n~~~\n" + "\n" * _DEEP + "~~~", "too long to show"),
        ("SKILL.md", f"---\ndescription: 'a'\n{_ALIASES}---\nDo it.", "Do it."),
        ("nested.jsonl", f'{{"role": "user", "content": {_LISTS}}}', "no JSON records"),
        (
            "patch.json",
            _chat("assistant", [{"type": "tool_use", "input": "*** Begin *** Add File: " + " " * _LONG + "a"}]),
            "Add it.",
        ),
        ("brackets.sql", "select " + _nest("(", "1", ")", 500), "was not read"),
        ("joins.sql", "select 1 from a" + " join a" * 40, "nested too deeply"),
        ("types.sql", "select " + _nest("array[", "1", "]", 30), "nested too deeply"),
        ("doubling.sql", _CTES + " select id from c40", "name='a'"),
        ("recursive.sql", _RECURSIVE, "too many"),
        ("sources.sql", "select 1 from a" + ", a" * 1000 + " where x = y", "too many"),
        ("blank.sql", _TABLE + "\n" * _LONG + "x", "name='a'"),
        ("escapes.sql", _TABLE + "`a` '" + "\\'" * _LONG, "name='a'"),
        ("dollars.sql", _TABLE + _TAGS, "name='a'"),
        ("banner.yml", "models:\n" + "#" * 80 + "\n  a: b", "no dbt models"),
        ("text.yml", f"a: &a {'a ' * _LONG}\nmodels:\n" + "- {name: a, description: *a}\n" * 2000, "aliases"),
        ("nested.yml", "models: " + _nest("[", "", "]", 100), "nested too deeply"),
        ("loops.sql", _MODEL + _LOOPS + "{% set b = '" + "b" * _LONG + "' %}", "loops make it too long"),
        ("ifs.sql", _MODEL + "{% if a %}" * 2000, "nested too deeply"),
    ],
    READERS["documents"].read: [
        ("nested.md", "# Kept\n" + ">" * _DEEP + " a\n\n" + "- " * _DEEP + "a", "title='Kept'"),
        ("padded.md", _PADDED + "# Last", "anchor='last'"),
        ("padded.rst", "= " * _DEEP + "\n" + "a\n" * _DEEP + "\nLast\n====", "anchor='last'"),
        ("link.md", "# Kept\n[a](" + " " * _LONG + "b", "title='Kept'"),
        ("adr/0001-a.md", f"# A\n\nStatus: {'被' * _LONG}{' ' * _LONG}b\n\n## Decision\n\nUse it.", "Use it."),
    ],
    READERS["MyBatis"].read: [("aMapper.xml", _FRAGMENT + '<include refid="a"/>\n' * _DEEP, "its includes past")],
    READERS["code"].read: [
        ("compose.yaml", "services:\n" + _ALIASES, _BROKEN),
        ("pom.xml", _ENTITIES + "<project>&e40;</project>", _BROKEN),
        ("Cargo.toml", "a = " + _LISTS, _BROKEN),
        ("package.json", '"' + '\\"' * _LONG, _BROKEN),
        ("Dockerfile", "ENV " + "a" * _LONG, "is_image=True"),
        ("joins.py", f'def f(): db.execute("select 1 from a{" join a" * 40}")', "name='f'"),
        ("address.py", 'import requests\ndef f(): requests.get("' + "{a}" * 40 + 'x")', "name='f'"),
        ("brackets.go", "func f" + "(" * _LONG, _BROKEN),
        ("calls.py", "a = " + _nest("f(", "", ")"), _BROKEN),
        ("chain.ts", "a" + ".b( )" * _DEEP, _BROKEN),
    ],
    READERS["code facts"].read: [
        (
            "guards.ts",
            "function f(a) {\nif (a < 0) throw new Error('too low');\n" + _nest("if (a) {\n", "", "}\n", 3000) + "}",
            "too low",
        )
    ],
    READERS["diffs"].read: [
        ("a.diff", f"diff --git {'a ' * _LONG}\n--- a{' ' * _LONG}b\n+++ b\n@@ -1 +1,999999999 @@\n", "cut off")
    ],
    READERS["bug reports"].read: [
        ("report", "\n".join(each * _DEEP for each in ("at a.", " ", "#0 a<", "E ", "<!--")), "'prose'")
    ],
    READERS["secrets"].read: [("told", "password is " * 1000 + "://a:" * _DEEP + "eyJ" * _DEEP, "REDACTED")],
    READERS["proposals"].read: [
        ("aliased.yaml", _ALIASES, "aliases are not supported"),
        ("nested.yaml", "- " * 2000 + "a", "not valid"),
    ],
    READERS["eval cases"].read: [("cases.json", _LISTS, "not valid JSON")],
    READERS["clients' settings"].read: [("config.toml", "a = " + _LISTS, "not valid TOML")],
}


def _cap(kind, most):
    resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def main():
    """Names each file before it is read, so that the last name is that of the one which met a cap."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS does not enforce it.
        _cap(resource.RLIMIT_AS, psutil.Process().memory_info().vms + _MORE_BYTES)
    for read, files in EXCESSES.items():
        for name, content, expected in files:
            print(name, flush=True)
            _cap(resource.RLIMIT_CPU, int(resource.getrusage(resource.RUSAGE_SELF).ru_utime) + _SECONDS)
            try:
                answer = repr(read(name, content.encode() if isinstance(content, str) else content))
            except BadInput as refusal:
                answer = str(refusal)
            assert expected in answer, answer[:500]
    print("all were answered")


if __name__ == "__main__":
    main()
