"""compare, and the figures of a report."""

import inspect
import json
import math
import subprocess
import sys
from xml.etree import ElementTree

import pandas
import pytest
import qkspec

TINY = {"small": True, "heads": 1, "context": 16, "batch": 2, "eval_every": 2, "steps": 4}


def runs_of(arm, steps):
    """A run for each seed, which forms at its step or is stopped at 2,000."""
    return pandas.DataFrame(
        {
            "positions": "ape",
            "arm": arm,
            "seed": seed,
            "step": step,
            "ce_pred": 3 - (step >= formed),
        }
        for seed, formed in enumerate(steps)
        for step in range(0, min(formed, 2000) + 1, 20)
    )


FREE = runs_of("free", [480, 500, 460, 520, 500, 480, 540, 460])
SYM = runs_of("sym", [1080, 1040, 1100, 1060, 1160, 1000, 1120, 1020])


def test_runs_in_memory_give_scipy_s_figures_and_the_command_s(tmp_path):
    found = qkspec.compare(FREE, SYM, by="penalty")
    sym = found.arms.loc["sym"]
    assert [sym.ratio, sym.low, sym.high, sym.q] == pytest.approx(
        [2.1783972111129812, 2.072304551287473, 2.289921337303729, 0.0078125]
    )
    assert "induction comes 2.2× later" in repr(found) and found._repr_html_().count("<svg") == 2
    assert list(found.figures) == ["formation-steps", "learning-curves"]

    pandas.concat([FREE, SYM]).to_csv(tmp_path / "runs.csv", index=False)
    command = [sys.executable, "-m", "qkspec", "compare", tmp_path, "--by", "penalty", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout) == {
        "baseline": found.baseline,
        "seeds": found.seeds,
        "contrasts": found.contrasts,
    }
    assert qkspec.compare(tmp_path, by="penalty", baseline="sym").arms.answer["free"] == "faster"


def test_a_run_that_never_forms_is_kept():
    found = qkspec.compare([FREE, runs_of("sym", [1000] * 7 + [9000])], by="penalty")
    assert found.contrasts[0]["bound"] == "lower" and found.contrasts[0]["low"] is None
    assert found.steps.formation_step.iloc[-1] == math.inf and len(found.steps) == 16
    stopped = runs_of("free", [500] * 8)
    stopped.attrs = {"runs": [{"command": "qkspec train --steps 1000 --stop-after-formation 0"}]}
    cut = qkspec.compare(stopped, runs_of("sym", [9000] * 8), by="penalty")
    assert cut.contrasts[0]["ratio"] == pytest.approx(2)


def test_varying_an_option_trains_the_arms(tmp_path):
    asked = {"vary": {"rotary": [0.25, 1, 0]}, "seed": range(2), "output": tmp_path / "out", **TINY}
    with pytest.warns(qkspec.QkspecWarning, match="2 seeds are too few"):
        assert qkspec.compare(**asked, dry_run=True).startswith("3 arms on 2 seeds")
        assert not (tmp_path / "out").exists()
        found = qkspec.compare(**asked, baseline=1.0)
    assert list(found.arms.index) == ["1", "0.25", "0"]
    assert set(pandas.read_csv(tmp_path / "out/formation.csv").positions) == {"rope", "none"}
    biases = qkspec.compare(vary={"qk_bias": [True, False]}, **TINY)
    assert list(biases.arms.index) == ["on", "off"] and biases.seeds == 8


@pytest.mark.parametrize(
    "asked, message",
    [
        ({"vary": {"penalty": "sym"}}, "one value"),
        ({"vary": {"penalty": ["free", None]}}, "not one value"),
        ({"vary": {"rate": [1, 2], "heads": [1, 2]}}, "one option"),
        ({"vary": {"weight": [1, 2]}}, "no penalty"),
        ({"vary": {"rate": [1, 2]}, "small": "no"}, "True or False"),
        ({"by": "penalty", "steps": 5}, "trains nothing"),
        ({"by": "penalty"}, "no training run"),
        ({}, "either"),
    ],
)
def test_what_is_no_comparison_is_refused(asked, message):
    with pytest.raises(qkspec.Error, match=message):
        qkspec.compare(**asked)


def test_the_keywords_are_the_command_s_options():
    options = {name.replace("-", "_") for name in qkspec._core.options_of("compare")}
    keywords = {*inspect.signature(qkspec.compare).parameters}
    keywords |= {*inspect.signature(qkspec.train).parameters}
    assert options - keywords == {"json"}
    with pytest.raises(TypeError, match="no keyword 'stepz'"):
        qkspec.compare(vary={"rate": [1, 2]}, stepz=3)


def test_a_report_has_its_figures(tmp_path):
    run = qkspec.train(small=True, steps=1, output=tmp_path / "run.csv")
    assert (run.heads[0], run.context[0], run.batch[0], run.rate[0]) == (2, 128, 16, 0.003)
    figures = qkspec.report(run).figures
    assert figures == qkspec.report(tmp_path / "run.csv").figures
    assert len(figures) == qkspec.report(run).to_html().count("<figure>") > 0
    assert all(ElementTree.fromstring(svg).tag.endswith("svg") for svg in figures.values())
    assert "formation" in qkspec.report(qkspec.reproduce("formation-delay", evidence="own")).figures
