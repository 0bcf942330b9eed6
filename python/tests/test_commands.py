import contextlib
import io
import signal

import numpy as np
import pytest
import qkspec


def test_a_scan_is_a_table_with_its_provenance(model, tmp_path):
    heads = qkspec.scan(model, sequences=2, probe_length=4, output=tmp_path / "heads.csv")
    assert list(heads["head"]) == [0, 1, 2, 3] * 2
    assert set(heads.model) == {"my modèl"}
    assert "--probe-length 4" in heads.attrs["command"]
    assert (tmp_path / "heads.kernels.csv").exists()
    assert qkspec.scan(model, sequences=2, probe_length=4).equals(heads)
    probes = np.array([[1, 5, 6, 5, 6]])
    assert not qkspec.scan(model, tokens=probes).prev.equals(heads.prev)


def test_errors_and_warnings_are_python_s(model):
    with pytest.raises(qkspec.Error, match="neither a folder nor a hub name"):
        qkspec.scan("./no such folder")
    with pytest.raises(TypeError, match="3.1"):
        qkspec.ablate(model, "head", heads=[3.10])
    with pytest.warns(qkspec.QkspecWarning, match="--sequences is not used") as caught:
        qkspec.scan(model, weights_only=True, sequences=3)
    assert caught[0].filename == __file__


def test_a_corpus_is_text_or_ids(model):
    def effect(corpus):
        table = qkspec.ablate(
            model, "head", heads=[(0, 1), "0.1+1.2"], loss="corpus", corpus=corpus
        )
        assert list(table.heads) == ["0.1", "0.1+1.2"]
        return list(table.dCE_head)

    expected = effect([[1, 2, 3], [4, 1, 5, 6]])
    assert effect("the cat sat\n\non the mat é") == expected
    assert effect(["the cat sat", "on the mat é"]) == expected
    with pytest.raises(qkspec.Error, match="corpus.txt: cannot be read"):
        effect("corpus.txt")


def test_training_a_range_of_seeds():
    runs = qkspec.train("rope", "free", seed=range(2), steps=1, eval_every=1, qk_bias=False)
    assert list(runs.seed) == [0, 0, 1, 1]
    assert set(runs.qk_bias) == {"off"}
    assert len(runs.attrs["runs"]) == 2


class ImpatientUser(io.StringIO):
    """Presses Ctrl-C on being told how much time is left."""

    def write(self, text):
        if "left" in text:
            signal.raise_signal(signal.SIGINT)
        return super().write(text)


@pytest.mark.parametrize("job", ["train", "scan"])
def test_ctrl_c_stops_the_work_after_it_has_shown_progress(job, model, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    table = tmp_path / "table.csv"
    with contextlib.redirect_stderr(ImpatientUser()), pytest.raises(KeyboardInterrupt):
        if job == "train":
            qkspec.train("ape", "free", steps=600, threads=2, output=table)
        else:
            qkspec.scan(model, sequences=30_000, probe_length=100, threads=2, output=table)
    assert not table.exists()
    assert len(qkspec.scan(model, weights_only=True)) == 8


def test_the_claims_are_judged_on_the_record_inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    verdicts = qkspec.reproduce("clustering", evidence="own")
    assert list(verdicts.claim) == ["clustering"]
    assert verdicts.outcome[0] != "not-run"
    assert len(verdicts.attrs["summary"]) == 1
    assert not list(tmp_path.iterdir())


# The values are counted by hand, or are those of R.
def test_the_statistics_take_arrays():
    stats = qkspec.stats
    x, y = np.array([19, 22, 16, 29, 24]), [20, 11, 17, 12]
    assert stats.mann_whitney(x, y, "greater")["p"] == pytest.approx(7 / 126)
    assert stats.permutation_test([0.1, 0.2, 0.3], [0.3, 0.2, 0.1], "greater")["p"] == 0.7
    assert stats.spearman([1, 2, 3], [10, 20, 30])["p"] == pytest.approx(1 / 3)
    assert stats.pearson([1, 2, 3, 4], [1, 3, 2, 4])["statistic"] == pytest.approx(0.8)
    assert stats.adjust([0.01, np.nan, 0.04, 0.03]) == pytest.approx(
        [0.03, np.nan, 0.04, 0.04], nan_ok=True
    )
    with pytest.warns(qkspec.QkspecWarning, match="left out 1 of 5 rows"):
        assert stats.bootstrap([1, 2, 3, 4, 9], clusters=["a", "a", "NA", "NA", None])["n"] == 4
    with pytest.raises(qkspec.Error, match="lengths"):
        stats.spearman(x, y)
