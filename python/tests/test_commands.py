import contextlib
import inspect
import io
import itertools
import json
import os
import random
import signal
import string
import threading
import time
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas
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
    with pytest.raises(qkspec.Error, match="untrained is 0; give True or False"):
        qkspec.scan(model, weights_only=True, untrained=0)
    assert set(qkspec.scan(model, weights_only=np.True_, untrained=np.False_).revision) == {"main"}
    with pytest.warns(qkspec.QkspecWarning, match="--sequences is not used") as caught:
        qkspec.scan(model, weights_only=True, sequences=3)
    assert caught[0].filename == __file__


def test_a_corpus_is_ids_and_corpus_text_is_text(model):
    def effect(corpus=None, **text):
        table = qkspec.ablate(
            model, "head", heads=[(0, 1), "0.1+1.2"], loss="corpus", corpus=corpus, **text
        )
        assert list(table.heads) == ["0.1", "0.1+1.2"]
        return list(table.dCE_head)

    expected = effect([[1, 2, 3], [4, 1, 5, 6]])
    assert effect(corpus_text="the cat sat\n\non the mat é") == expected
    assert effect(corpus_text=iter(["the cat sat", "on the mat é"])) == expected
    assert effect(corpus_text="the cat\nsat\n\non the\nmat é", paragraphs=True) == expected
    for no_ids in ("the cat\nsat", ["the cat"], "data/my corpus.txt", Path("ids.txt"), "a " * 999):
        with pytest.raises(qkspec.Error, match="pass text as corpus_text="):
            effect(no_ids)
    with pytest.raises(TypeError, match="not its file"):
        effect(corpus_text=Path("book.txt"))
    with pytest.raises(qkspec.Error, match="keep one"):
        effect([[1, 2]], corpus_text="the cat")


# What a function lacks of its command's options, and what it has beyond them.
ONLY_THE_COMMAND = {"reproduce": {"preview", "details"}}
ONLY_PYTHON = {"ablate": {"corpus_text", "paragraphs", "tokenizer"}}


@pytest.mark.parametrize(
    "function, command",
    [(name, name) for name in ("scan", "ablate", "train", "reproduce")] + [("inspect", "scan")],
)
def test_the_keywords_are_the_command_s_options(function, command):
    options = {name.replace("-", "_") for name in qkspec._core.options_of(command)}
    keywords = set(inspect.signature(getattr(qkspec, function)).parameters) - {"model", "threads"}
    assert options - keywords <= ONLY_THE_COMMAND.get(function, set())
    assert keywords - options == ONLY_PYTHON.get(function, set())


def test_a_table_is_what_pandas_reads_from_its_file(model, tmp_path):
    heads = qkspec.scan(model, sequences=2, probe_length=4, output=tmp_path / "heads.csv")
    saved = pandas.read_csv(tmp_path / "heads.csv")
    pandas.testing.assert_frame_equal(heads, saved, rtol=1e-12)
    assert heads.attrs == json.loads((tmp_path / "heads.csv.json").read_text())


def test_what_is_no_model_is_not_taken_for_names():
    with pytest.raises(TypeError, match="pass the model that it came from"):
        qkspec.scan({"wte.weight": np.zeros((2, 2))})
    for wrong in (None, 3, np.zeros(2), b"gpt2", [[]]):
        with pytest.raises(TypeError, match="pass a hub name, a folder, or a transformers model"):
            qkspec.scan(wrong)


def test_training_a_range_of_seeds():
    runs = qkspec.train("rope", "free", seed=range(2), steps=1, eval_every=1, qk_bias=False)
    assert list(runs.seed) == [0, 0, 1, 1]
    assert set(runs.qk_bias) == {"off"}
    assert ["--seed 1" in run["command"] for run in runs.attrs["runs"]] == [False, True]


def test_training_on_text(tmp_path):
    book, folder = tmp_path / "my book.txt", tmp_path / "model"
    draw = random.Random(0)
    words = [
        "".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 7))) for _ in range(300)
    ]
    lines = (" ".join(draw.choices(words, k=12)) + ".\n" for _ in range(500))
    book.write_text("".join(lines), encoding="utf-8")
    shape = {"layers": 1, "heads": 2, "context": 129, "batch": 2, "vocabulary": 200}
    run = qkspec.train(text=book, steps=2, save=folder, save_every=1, **shape)
    assert list(run.step) == [0, 2]
    assert (run.arm[0], run.layers[0], run.heads[0]) == ("free", 1, 2)
    assert "--text 'my book.txt'" in run.attrs["command"]
    assert "<svg" in qkspec.report(run).to_html()
    assert "<svg" in qkspec.inspect(folder, sequences=1).to_html()
    assert qkspec.attention(folder, "the model").weights.shape[0] == 2
    assert qkspec.inspect(folder, revision="checkpoint-1", sequences=1).operator("0.1")[
        0
    ].shape == (64, 32)
    with pytest.raises(qkspec.Error, match="not the path of a file"):
        qkspec.train("rope", text=book.read_text(encoding="utf-8"))
    with pytest.raises(qkspec.Error, match="no book.txt"):
        qkspec.train("rope", text="no book.txt")
    with pytest.raises(qkspec.Error, match="penalty is required"):
        qkspec.train("rope")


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


@pytest.mark.parametrize("hub", ["silent", "busy"])
def test_ctrl_c_is_heard_while_the_hub_is_awaited(hub, monkeypatch, tmp_path):
    pressed, over = [], threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if hub == "busy":
                self.send_response(429)
                self.send_header("Retry-After", "200")
                self.end_headers()
            if not pressed:
                time.sleep(0.3)
                pressed.append(time.monotonic())
                os.kill(os.getpid(), signal.SIGINT)
            over.wait()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        try:
            with warnings.catch_warnings(), pytest.raises(KeyboardInterrupt):
                warnings.simplefilter("ignore", qkspec.QkspecWarning)
                qkspec.scan("some/model")
        finally:
            heard = time.monotonic()
            over.set()
            server.shutdown()
    assert heard - pressed[0] < 5  # the waits are of 10 and 200 seconds


def test_the_claims_are_judged_on_the_record_inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    verdicts = qkspec.reproduce("clustering", evidence="own")
    assert list(verdicts.claim) == ["clustering"]
    assert verdicts.outcome[0] != "not-run"
    assert len(verdicts.attrs["summary"]) == 1
    assert verdicts.attrs["context"]["cpu"]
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


def test_paired_tests_against_every_sign_flip():
    random = np.random.default_rng(0)
    signs = np.array(list(itertools.product([-1, 1], repeat=8)))
    for _ in range(10):
        x, y = random.integers(0, 5, (2, 8))  # with ties and zeros
        gaps = x - y
        ranks = pandas.Series(np.abs(gaps)).where(gaps != 0).rank().fillna(0).to_numpy()
        flips = qkspec.stats.permutation_test(x, y, "greater", paired=True)
        assert flips["p"] == pytest.approx(np.mean(signs @ gaps >= gaps.sum()))
        signed = qkspec.stats.wilcoxon(x, y, "greater")
        assert signed["p"] == pytest.approx(np.mean(signs @ ranks >= np.sign(gaps) @ ranks))
    with pytest.warns(qkspec.QkspecWarning, match="left out"):
        assert qkspec.stats.wilcoxon([2, 4, 7, 1], [1, 2, 3, np.nan], "greater")["p"] == 1 / 8
    with pytest.raises(qkspec.Error, match="lengths"):
        qkspec.stats.wilcoxon([1, 2, 3], [1, 2])


def test_an_unexpected_verdict_warns_and_a_missing_one_fails(tmp_path):
    path = tmp_path / "expected.csv"
    outcome = qkspec.reproduce("clustering", evidence="own", write_expected=path).outcome[0]
    other = "contradicted" if outcome == "reproduced" else "reproduced"
    path.write_text(path.read_text().replace(outcome, other))
    with pytest.warns(qkspec.QkspecWarning, match=f"where {other} is expected"):
        qkspec.reproduce("clustering", evidence="own", expected=path)
    with pytest.raises(qkspec.Error, match="strict fails"):
        qkspec.reproduce("clustering", evidence="own", no_record=True, strict=True)


def test_every_kind_of_missing_value_is_left_out():
    after = [5.1, 6.3, -999, 7.2, 5.9, 6.8, -999, 7.7, 6.1, 6.6]
    before = [4.0, 5.1, 5.0, 5.9, 4.5, 5.3, 5.5, 6.1, 4.4, 4.8]
    gaps = [None if value == -999 else value for value in after]
    for values in (np.ma.masked_equal(after, -999), gaps, pandas.Series(gaps, dtype="Float64")):
        with pytest.warns(qkspec.QkspecWarning, match="left out"):
            assert qkspec.stats.wilcoxon(values, before)["p"] == 2 / 2**8
    spans = np.array([1, 2, "NaT", 6], "timedelta64[s]")
    times = pandas.Series(np.datetime64(0, "s") + spans).dt.tz_localize("UTC")
    for values in (spans, pandas.Series(spans), times):
        with pytest.warns(qkspec.QkspecWarning, match="left out 1 of 4"):
            assert qkspec.stats.bootstrap(values)["statistic"] == 3
    halves = np.array([500, 1500], "timedelta64[ms]")
    assert qkspec.stats.permutation_test(spans[:2], halves)["statistic"] == 500


def test_values_that_a_float_cannot_tell_apart_are_refused():
    with pytest.raises(qkspec.Error, match="subtract the smallest"):
        qkspec.stats.mann_whitney([2**60, 2**60 + 1], [2**60 + 2])
    with pytest.raises(qkspec.Error, match="complex"):
        qkspec.stats.bootstrap([1j, 2j])
