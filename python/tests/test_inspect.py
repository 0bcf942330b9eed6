import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas
import pytest
import qkspec
from conftest import FIXTURES, ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*not from expected.safetensors")
SHORT = {"sequences": 2, "probe_length": 4}


@pytest.fixture
def found(model):
    return qkspec.inspect(model, **SHORT)


def test_an_inspection_has_all_of_a_scan_s_tables(model, found):
    assert found.heads.equals(qkspec.scan(model, null=20, **SHORT))
    assert {"re", "im", "null_re", "null_im"} <= set(found.eigenvalues)
    assert len(found.kernels.groupby(["layer", "head"])) == 8
    assert len(found.composition) == 4 * 4
    assert qkspec.inspect(model, weights_only=True).kernels.empty


def test_check_gives_the_commands_answer(model, tmp_path):
    def printed(*words):
        command = [sys.executable, "-m", "qkspec", "check", model, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    found = qkspec.check(model, output=tmp_path / "page.html")
    assert found.answers == [json.loads(printed("--json"))]
    assert found["positions"] == "rope" and len(found["heads"]) == 5
    assert f"{found}\n" == printed()
    assert "have the fingerprint?" in (tmp_path / "page.html").read_text()
    with pytest.raises(qkspec.Error, match="2 answers"):
        qkspec.check([model, FIXTURES / "gpt2"])["heads"]


@pytest.mark.parametrize("family", ["llama", "gpt2", "bert"])
def test_the_operator_has_the_tables_spectrum(family):
    found = qkspec.inspect(FIXTURES / family, weights_only=True)
    for (layer, head), rows in found.eigenvalues.groupby(["layer", "head"]):
        wq, wk = found.operator((layer, head))
        assert wq.dtype == wk.dtype == np.float64
        assert wq.shape == wk.shape and wq.shape[1] == len(rows)
        m = wq @ wk.T
        gaps = np.abs((rows.re + 1j * rows.im).to_numpy()[:, None] - np.linalg.eigvals(m))
        assert gaps.min(axis=1).max() < 1e-9
        row = found.heads.set_index(["layer", "head"]).loc[layer, head]
        assert np.linalg.norm(m - m.T) / 2 / np.linalg.norm(m) == pytest.approx(row.dir_frac)


def test_operators_that_cannot_be_given(model, found, tmp_path):
    with pytest.raises(qkspec.Error, match="has no head 4.11"):
        found.operator("4.11")
    with pytest.raises(TypeError, match="1.1"):
        found.operator(1.10)
    with pytest.raises(qkspec.Error, match="own weights"):
        qkspec.inspect(model, untrained=True).operator("0.0")
    both = qkspec.inspect(FIXTURES / "bart", weights_only=True)
    with pytest.raises(qkspec.Error, match="two stacks"):
        both.operator("0.0")
    assert not np.array_equal(*(both.operator("0.0", stack=one) for one in ("encoder", "decoder")))
    assert np.array_equal(pickle.loads(pickle.dumps(found)).operator("0.0"), found.operator("0.0"))
    shutil.rmtree(model)
    shutil.copytree(FIXTURES / "gpt2", model)
    with pytest.raises(qkspec.Error, match="has changed since"):
        found.operator("0.0")


def test_every_kind_of_table_is_drawn(model, found, tmp_path):
    effects = qkspec.ablate(model, "head", loss="induction", **SHORT)
    run = qkspec.train("ape", "free", steps=1, eval_every=1)
    verdicts = qkspec.reproduce("clustering", evidence="own")
    assert "<svg" in found._repr_html_()
    for table in (found, found.heads, found.heads.convert_dtypes(), effects, run, verdicts):
        drawn = qkspec.report(table)
        assert "<svg" in drawn.to_html()
        assert "<html" not in drawn._repr_html_() and "<script" not in drawn.to_html()
    drawn.save(tmp_path / "new" / "report.html")
    assert (tmp_path / "new" / "report.html").read_text(encoding="utf-8") == drawn.to_html()


def test_a_table_in_memory_is_judged_as_its_file_is(found, tmp_path):
    def judged(tables):
        own = {"evidence": "own", "own_tables": tables, "no_record": True}
        return qkspec.reproduce("head-taxonomy", **own)[["outcome", "reason"]].values.tolist()

    heads = pandas.read_csv(ROOT / "data/record/heads/gpt2.csv")
    (tmp_path / "own").mkdir()
    shutil.copy(ROOT / "data/record/heads/gpt2.csv", tmp_path / "own")
    assert judged(heads) == judged([heads, found]) == judged(tmp_path / "own")
    assert judged(heads.assign(prev=-heads.prev)) != judged(heads)
    with pytest.raises(TypeError, match="own_tables has a dict"):
        judged({"layer": [0]})


def test_a_report_does_not_replace_its_table(model, tmp_path):
    table = tmp_path / "heads.csv"
    qkspec.scan(model, output=table, **SHORT)
    with pytest.raises(qkspec.Error, match="own input"):
        qkspec.report(table).save(table)


def test_what_cannot_be_drawn(found):
    for wrong in ((), (3,), ({"layer": [0]},)):
        with pytest.raises(TypeError, match="pass what scan"):
            qkspec.report(*wrong)
    with pytest.raises(qkspec.Error, match="table 2 has no rows"):
        qkspec.report(found, qkspec.ScanCallback())
    with pytest.raises(qkspec.Error, match="table 1"):
        qkspec.report(found.heads[["D_head"]])
