"""Runs each example, and asserts what its prose says."""

import os
import re

import nbclient
import nbformat
import pytest
import qkspec
from conftest import ROOT


def run(name, claims, folder, steps=None):
    """Returns the pictures that the notebook drew."""
    notebook = nbformat.read(ROOT / "examples" / name, as_version=4)
    for cell in notebook.cells if steps else []:
        cell.source = re.sub(r"STEPS = \d+", f"STEPS = {steps}", cell.source)
        cell.source = re.sub(r"SEEDS = \d+", "SEEDS = 1", cell.source)
    notebook.cells.append(nbformat.v4.new_code_cell(claims))
    nbclient.execute(notebook, cwd=folder, timeout=None)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    return [page for page in pages if "<svg" in page]


@pytest.fixture
def distilgpt2():
    try:
        return qkspec.attention("distilbert/distilgpt2", "A cat sat on the mat")
    except qkspec.Unavailable as error:
        pytest.skip(str(error))


def test_the_most_telling_heads_come_first(distilgpt2):
    assert list(distilgpt2.telling)[:2] == ["2.11", "3.10"]
    assert "the token before" in distilgpt2.telling["2.11"]
    assert distilgpt2.to_html().count("<svg") == 12


def test_finding_induction_heads(distilgpt2, tmp_path):
    claims = """
assert induction.ind.min() > 0.5
second = [i for i, label in enumerate(view.labels) if label == " Mrs"][1]
seen = view.weights[0, second : second + 3].argmax(axis=1)
assert [view.labels[i] for i in seen] == [" D", "allow", "ay"] and seen.max() < second
assert effects.dInd_head[3] > 2 * effects.dInd_head[:3].sum()
assert previous.prev > 0.5 and previous.layer < induction.layer.min()
assert fingerprint["heads"][0] == previous["name"] and fingerprint["rotation"]["side"] == "low"
assert previous.positions == "ape" and abs(d_head - previous.D_head) < 1e-9
assert d_head < previous.D_head_null_mean - 2 * previous.D_head_null_std
"""
    assert len(run("induction.ipynb", claims, tmp_path)) == 2


def test_training_on_text(tmp_path):
    """QKSPEC_FULL=1, which make test-full sets, trains for as long as the notebook does."""
    claims = """
assert len(found.heads) == 8 and best.positions == "rope"
assert run.held_out_loss.iloc[-1] < 0.7 * run.held_out_loss[0]
assert run.prev_best[0] < 0.02 and run.prev_best.iloc[-1] > 3 * run.prev_best[0]
assert abs(best.prev - run.prev_best.iloc[-1]) < 0.03 and abs(d_head - best.D_head) < 1e-9
assert abs(run[f"rope_imag_frac_{best.layer}_{best['head']}"][0] - 0.5) < 0.02
assert task.ce_pred.iloc[-1] < 2.15 < task.ce_pred[0] and task.step.iloc[-1] < 1000
assert 1.5 < slowdown.arms.ratio["sym"] < 3 and Path("formation.svg").read_text().startswith("<svg")
"""
    at_the_end = """
assert best.prev > 0.25 and best.rope_imag_frac > 0.55 and slowdown.arms.answer["sym"] == "slower"
assert np.argmax([np.diagonal(view.weights[0], -back)[1:].mean() for back in range(6)]) == 1
"""
    full = os.environ.get("QKSPEC_FULL") == "1"
    steps = None if full else 400
    assert len(run("training.ipynb", claims + at_the_end * full, tmp_path, steps)) == 4
