"""Code that lies inside other text: Vue and Svelte components, and notebooks."""

import json

import pytest

from ingest.code.parse import outline, parse
from tests.ingest.code.trees import links, parsed

MONEY = {
    "src/money.ts": "export function pence() {}\nexport function pounds() {}",
    "src/PayButton.vue": "<p>{{ 1 }}</p>",
}
TILL = """
    <template>
      <!-- <PayButton/> {{ hidden() }} -->
      <pay-button v-for="(a, i) in rows()" :price="{ a: pounds(a) }" @click="ringUp" />
      <p title="it's £1">{{ pence(1) }}</p>
    </template>
    <script setup lang="ts" generic="T extends Array<1>">
    import { pence, pounds } from "@/money"
    import PayButton from "./PayButton.vue"
    function rows() {}
    function hidden() {}
    function ringUp(n: number) { return pence(n) }
    </script>
    <style>p { color: red }</style>
"""


def test_a_vue_template_calls_its_components_handlers_and_functions():
    tree = MONEY | {"package.json": '{"dependencies": {"vue": "3"}}', "src/Till.vue": TILL}
    assert links(tree) == [
        *("default > src/PayButton.vue::default", "default > ringUp", "default > rows"),
        *("default > src/money.ts::pence", "default > src/money.ts::pounds", "ringUp > src/money.ts::pence"),
    ]
    found = parsed("Till.vue", TILL)
    ranges = {each.qualname: each.ranges for each in found.symbols}
    assert (found.error_lines, ranges["ringUp"], ranges["default"]) == ((), ((11, 11),), ((3, 4),))


def test_the_options_api_and_components_that_are_not_imported():
    text = """
        <template><PayButton @click="pay(); pay()"/></template>
        <script>
        export default defineComponent({ mounted() { this.pay() }, methods: { pay() {} } })
        </script>
    """
    assert links(MONEY | {"src/Old.vue": text}) == [
        *("default > default.methods.pay", "default > src/PayButton.vue::default?"),
        "default.mounted > default.methods.pay",
    ]


def test_a_svelte_template_calls_its_components_handlers_and_functions():
    text = """
        <script lang="ts">
        import { pence, pounds } from "./money"
        import Row from "./Row.svelte"
        function a() {} function b() {} function c() {} function shown() {}
        </script>
        {#each pence() as { id }, i (id)}<Row {id} {...rest} x={{ y: "}" }} on:click={a} use:b/>{/each}
        {#if id}{id}{shown}it's {@html pounds()}{:else if c()}<p class="a {id}">{id}</p>{/if}
    """
    tree = MONEY | {"src/Row.svelte": "<script>export let id</script>", "src/Tip.svelte": text}
    assert [each.removeprefix("default > ") for each in links(tree)] == [
        *("src/Row.svelte::default", "a", "b", "c", "src/money.ts::pence", "src/money.ts::pounds")
    ]
    assert parsed("Tip.svelte", text).error_lines == ()


def notebook(*cells, indent=1, language="python"):
    made = [
        {"cell_type": kind, "outputs": [{"source": ["def no(): 1"]}], "source": text.splitlines(True)}
        for kind, text in cells
    ]
    return json.dumps({"cells": made, "metadata": {"kernelspec": {"language": language}}}, indent=indent)


CELLS = [
    ("markdown", "def prose(): 1"),
    ("code", "%matplotlib inline\nfrom money import pence\nfiles = !ls"),
    ("code", "%%bash\ndef shell(): 1"),
    ("code", 'def total(x):\n    !echo "é"\n    return pence(x)'),
    ("code", "%time total(1)"),
]


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_has_the_lines_of_its_file(indent):
    text = notebook(*CELLS, indent=indent)
    ranges, lines = outline(text, "notebook"), text.split("\n")
    ((first, last),) = ranges["total"]
    assert list(ranges) == ["files", "total"]
    assert "def total(x)" in lines[first - 1] and "return pence(x)" in lines[last - 1]
    assert links({"lab/money.py": "def pence(x): 1", "lab/a.ipynb": text}) == ["> total", "total > lab/money.py::pence"]
    assert parse(text, "notebook").error_lines == ()


def test_a_notebook_of_another_language_has_no_symbols_and_a_broken_one_says_where():
    assert outline(notebook(("code", "x = 1"), language="R"), "notebook") == {}
    assert parse('{\n"cells": [\n<<<<<<<', "notebook").error_lines == (3,)
