import json

import numpy as np
import pytest

from evolve.eval.arms import ARM_WEIGHTS_FILE, ARMS, PRODUCT, order_of
from evolve.eval.cases import Gold, read_cases
from evolve.eval.metrics import measure, outcome
from evolve.eval.saved import Listing, Saved
from evolve.learn.fitting import fit, refit_files
from graph.errors import BadInput
from graph.model.tuning import Tuning
from graph.query.locate.learned import adjusted
from graph.query.locate.scoring import LAYER_OF, Layer, Table, Tables, default_weights, score

CASE = {"id": "a", "repo": "acme/post", "base_commit": "0" * 40, "title": "Café closes", "gold_files": ["a.py"]}


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [([1], [100, 100, 100, 1]), ([2, 6], [0, 0, 100, 0.5]), ([1, None], [0, 0, 0, 1]), ([None], [0, 0, 0, 0])],
)
def test_a_case_counts_only_if_all_its_answers_are_in_the_top_k(ranks, expected):
    assert outcome(ranks) == expected


def test_intervals_of_a_gain_are_paired():
    one = [[1]] * 50 + [[20]] * 50
    measured = measure({"one": one, "same": one, "better": [[1]] * 60 + [[20]] * 40}, against="one")
    assert measured["same"].gains["acc@1"].model_dump() == {"value": 0, "low": 0, "high": 0}
    gain, level = measured["better"].gains["acc@1"], measured["better"].values["acc@1"]
    assert 3 < gain.low < gain.value == 10 < gain.high < 18
    assert level.low < measured["one"].values["acc@1"].high


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["{0}\r\n\r\n{1}\r\n", "[\n{0},\n{1}]"])
def test_a_case_file_however_it_was_saved(tmp_path, encoding, form):
    lines = [json.dumps(CASE | {"id": name}, ensure_ascii=False) for name in ("a", 7)]
    (file := tmp_path / "cases.json").write_bytes(form.format(*lines).encode(encoding))
    assert [(each.id, each.text) for each in read_cases(file).cases] == [("a", "Café closes"), ("7", "Café closes")]


def test_a_bad_case_is_named_and_the_rest_stand(tmp_path):
    bad = [CASE, CASE | {"id": "b", "gold_files": []}, CASE | {"id": "c", "repo": "../x"}]
    (file := tmp_path / "cases.jsonl").write_text("\n".join([*map(json.dumps, [CASE, *bad]), "{cut"]))
    cases, skipped, _ = read_cases(file)
    assert [each.id for each in cases] == ["a"]
    assert [each.path for each in skipped] == [f"cases.jsonl, line {number}" for number in (2, 3, 4, 5)]
    assert "has the id a" in skipped[0].reason and "no answer" in skipped[1].reason
    file.write_bytes(b"PAR1...")
    with pytest.raises(BadInput, match="Parquet"):
        read_cases(file)


def made_case(number, random):
    """A traceback marks the answer, words are noise, and only history brings in the last file."""
    right, names = number % 4, [f"{each}.py" for each in range(5)]
    columns = {"traceback": np.eye(5)[right], "all_words": random.random(5), "similar_fix": np.eye(5)[4]}
    table = Table(columns, np.array([Layer.WORDS] * 4 + [Layer.INCIDENTS]))
    symbols = [f"{each}::f" for each in names]
    gold = Gold([names[right]], [symbols[right]], False)
    listing = Listing(gold=gold, files=names, symbols=symbols, plain_files=[], plain_symbols=[])
    return Saved(str(number), "acme/post", listing, Tables(table, table, np.arange(5)))


def test_fitting_finds_the_signal_and_evidence_never_counts_against():
    random = np.random.default_rng(0)
    cases = [made_case(number, random) for number in range(40)]
    weights = fit(cases[:30], PRODUCT.layers)
    assert weights["evidence"]["traceback"] > 2 and 0 < weights["evidence"]["similar_fix"] < 0.1
    assert all(order_of(each, PRODUCT, weights).files[:1] == each.listing.gold.files for each in cases[30:])


def test_an_arm_sees_neither_the_weights_nor_the_candidates_of_other_layers():
    weights = json.loads(ARM_WEIGHTS_FILE.read_text()) | {PRODUCT.name: default_weights()}
    case = made_case(0, np.random.default_rng(0))
    for arm in ARMS[1:]:
        used = {name for stage in weights[arm.name].values() for name in stage if not name.startswith("its_")}
        assert used and all(LAYER_OF[name] & arm.layers for name in used)
        assert ("4.py" in order_of(case, arm).files) == (Layer.INCIDENTS in arm.layers)


def test_every_signal_has_a_weight():
    assert LAYER_OF.keys() <= {name for stage in default_weights().values() for name in stage}


def test_a_stored_tuning_may_name_a_signal_that_is_gone():
    case, tuning = made_case(1, np.random.default_rng(0)), Tuning(shifts={"changed_with_doc": 3})
    tables, weights, _ = adjusted(case.tables, default_weights(), tuning, case.listing.files, set())
    assert score(tables, weights).file_order == score(case.tables, default_weights()).file_order


def test_a_saved_case_comes_back_whole_and_a_damaged_one_is_replayed(tmp_path):
    case = made_case(1, np.random.default_rng(0))
    case.write(file := tmp_path / "case.npz")
    assert order_of(Saved.read(file, case="1", repo="acme/post"), PRODUCT) == order_of(case, PRODUCT)
    file.write_bytes(file.read_bytes()[:300])
    assert Saved.read(file, case="1", repo="acme/post") is None


def test_refitting_for_files_keeps_the_weights_that_the_cases_say_nothing_of():
    cases = [made_case(number, np.random.default_rng(number)) for number in range(30)]
    start = {"evidence": {}, "files": {"traceback": 0.1, "named_path": 2.0}}
    weights = refit_files(cases, start)
    assert weights["traceback"] > 2 and weights["named_path"] == 2.0
