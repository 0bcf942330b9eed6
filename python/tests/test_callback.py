"""ScanCallback, with a Trainer and in a plain loop. These tests need PyTorch."""

import json
import subprocess
import sys
import types

import pytest
import qkspec
from pandas.testing import assert_frame_equal
from test_memory import IDS, SHORT, adapted, load, torch, transformers


def steps(watch):
    return list(watch.heads.step.unique())


def train(folder, callbacks, resume=None, model=None, **more):
    model = model or load("gpt2")
    settings = {"max_steps": 7, "save_steps": 4, "learning_rate": 0.01, **more}
    arguments = transformers.TrainingArguments(folder, use_cpu=True, disable_tqdm=True, **settings)
    data = [{"input_ids": IDS, "labels": IDS}] * 16
    trainer = transformers.Trainer(
        model, arguments, train_dataset=data, eval_dataset=data, callbacks=callbacks
    )
    trainer.train(resume)
    return model


def moved(by, seed=0):
    """The usual model after a little training, or with a large `by` an unrelated one."""
    model = load()
    torch.manual_seed(seed)
    for weight in model.parameters():
        weight.data += by * torch.randn_like(weight)
    return model


def test_a_trainer_is_followed_and_not_disturbed(tmp_path):
    watch = qkspec.ScanCallback(every=3, **SHORT)
    model = train(tmp_path / "watched", [watch])
    assert steps(watch) == [0, 3, 6, 7]
    last = watch.heads[watch.heads.step == 7]
    assert list(last.D_head) == list(qkspec.scan(model, **SHORT).D_head)
    unwatched = train(tmp_path / "unwatched", [])
    assert all(map(torch.equal, model.parameters(), unwatched.parameters()))
    assert "step" in qkspec.report(watch.heads).to_html()

    whole, checkpoint = watch.heads, str(tmp_path / "watched/checkpoint-4")
    for again in (qkspec.ScanCallback(every=3, **SHORT), watch):
        train(tmp_path / "resumed", [again], checkpoint)
        assert_frame_equal(again.heads, whole, atol=1e-5)


def test_a_plain_loop_resumes_from_its_file(tmp_path):
    model, path = load(), tmp_path / "watched.csv"
    watch = qkspec.ScanCallback(every=2, output=path, **SHORT)
    for step in [0, 1, 2, 3, 4, 9]:
        watch.record(model, step)
    assert steps(watch) == [0, 2, 4, 9]
    again = qkspec.ScanCallback(output=path, **SHORT)
    assert_frame_equal(again.heads, watch.heads)
    again.record(model, 4)
    again.record(model, 1)
    assert steps(again) == [0, 1, 2, 4]
    with pytest.raises(qkspec.Error, match="another family or shape"):
        qkspec.ScanCallback(output=path, **SHORT).record(load("gpt2"), 50)
    path.write_text("my,notes\n1,2\n")
    with pytest.raises(qkspec.Error, match="not written by a ScanCallback"):
        qkspec.ScanCallback(output=path)


def test_an_output_belongs_to_one_run(tmp_path):
    path = tmp_path / "heads.csv"

    def callback():
        return qkspec.ScanCallback(output=path, quick=True, probe_length=4)

    first, rival = callback(), callback()
    for step in (0, 10, 20):
        first.record(moved(0.001 * step), step)
    saved = path.read_bytes()
    with pytest.raises(qkspec.Error, match="another callback has written it"):
        rival.record(load(), 30)
    for model, step in [
        (load(), 0),
        (load(), 1),
        (moved(0.01, 1), 10),
        (moved(9), 20),
        (moved(9), 30),
    ]:
        with pytest.raises(qkspec.Error, match="choose another output"):
            callback().record(model, step)
    with pytest.raises(qkspec.Error, match="started from other weights"):
        first.record(moved(9), 0)
    claim = f"from qkspec._history import History; History({str(path)!r}).claim()"
    other = subprocess.run([sys.executable, "-c", claim], capture_output=True, text=True)
    assert "another run is writing it" in other.stderr
    assert path.read_bytes() == saved

    resumed = callback()
    resumed.record(moved(0.01), 10)
    resumed.record(moved(0.03), 30)
    assert steps(callback()) == [0, 10, 30]
    del first, resumed
    subprocess.run([sys.executable, "-c", claim], check=True)


def test_a_run_resumes_from_a_state_and_a_table_without_owners_or_widths(tmp_path):
    path, checkpoint = tmp_path / "heads.csv", tmp_path / "checkpoint-4"
    watch = qkspec.ScanCallback(every=3, output=path, **SHORT)
    train(tmp_path, [watch])
    rows = watch.heads.drop(columns=["width", "head_width"])
    rows.to_csv(path, index=False)
    (tmp_path / "heads.csv.json").unlink()
    state = json.loads((checkpoint / "trainer_state.json").read_text())
    entries = state["stateful_callbacks"]
    del entries[watch._state_key]
    entries["qkspec"] = {at: json.dumps(rows[rows.step == at].to_dict("list")) for at in (0, 3)}
    (checkpoint / "trainer_state.json").write_text(json.dumps(state))
    for output in (None, path):
        again = qkspec.ScanCallback(every=3, output=output, **SHORT)
        train(tmp_path / "resumed", [again], str(checkpoint))
        assert_frame_equal(again.heads[rows.columns], rows, atol=1e-5)
        assert "through training" in qkspec.report(again).to_html()


def test_two_callbacks_each_keep_their_own_rows(tmp_path):
    def pair(**output):
        return [
            qkspec.ScanCallback(1, weights_only=True, **output),
            qkspec.ScanCallback(2, **SHORT),
        ]

    path = tmp_path / "heads.csv"
    whole = pair(output=path)
    train(tmp_path / "run", whole)
    with pytest.raises(qkspec.Error, match="does not resume"):
        train(tmp_path / "other", pair(output=path))
    resumed = pair(output=path)
    train(tmp_path / "run", resumed[::-1], str(tmp_path / "run/checkpoint-4"))
    for one, again in zip(whole, resumed, strict=True):
        assert_frame_equal(again.heads, one.heads, atol=1e-5)
    shared = [
        qkspec.ScanCallback(every, output=tmp_path / "shared.csv", **SHORT) for every in (1, 2)
    ]
    with pytest.raises(qkspec.Error, match="an output of its own"):
        train(tmp_path / "other", shared)


@pytest.mark.parametrize(
    "evaluated, saved",
    [("steps", "steps"), ("epoch", "epoch"), ("steps", "best"), ("epoch", "best")],
)
def test_a_run_that_stops_early_is_scanned_at_its_end(tmp_path, evaluated, saved):
    class Last(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, model, **kwargs):
            self.step, self.heads = state.global_step, qkspec.scan(model, weights_only=True)

    watch, last = qkspec.ScanCallback(weights_only=True), Last()
    strategies = {
        "eval_strategy": evaluated,
        "eval_steps": 2,
        "save_strategy": saved,
        "save_steps": 2,
    }
    best = {
        "load_best_model_at_end": True,
        "metric_for_best_model": "loss",
        "greater_is_better": True,
    }
    train(tmp_path, [watch, last, transformers.EarlyStoppingCallback(1)], **strategies, **best)
    assert steps(watch)[-1] == last.step < 7
    assert list(watch.heads[watch.heads.step == last.step].D_head) == list(last.heads.D_head)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_that_is_refused_does_not_end_a_trainer_s_run(tmp_path):
    model = adapted(target_modules=["q_proj"], lora_bias=True)
    with pytest.warns(qkspec.QkspecWarning, match="step 7 is not recorded"):
        train(tmp_path, [qkspec.ScanCallback(**SHORT)], model=model)


def test_a_model_that_diverges_does_not_end_the_run():
    model, watch = load(), qkspec.ScanCallback(weights_only=True)
    watch.record(model, 0)
    model.model.layers[0].self_attn.q_proj.weight.data[0, 0] = torch.nan
    with pytest.warns(qkspec.QkspecWarning, match="step 5 is not recorded"):
        watch.record(model, 5)
    assert steps(watch) == [0]


def test_only_the_main_process_records(monkeypatch):
    watch = qkspec.ScanCallback(every=1, **SHORT)
    state = transformers.TrainerState(is_world_process_zero=False, max_steps=1)
    for event in (watch.on_train_begin, watch.on_step_end):
        event(types.SimpleNamespace(), state, transformers.TrainerControl(), model=load())
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
    watch.record(load(), 0)
    assert watch.heads.empty
