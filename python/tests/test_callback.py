"""ScanCallback, with a Trainer and in a plain loop. These tests need PyTorch."""

import types

import pytest
import qkspec
from pandas.testing import assert_frame_equal
from test_memory import IDS, SHORT, load, torch, transformers


def steps(watch):
    return list(watch.heads.step.unique())


def train(folder, callbacks, resume=None):
    model = load("gpt2")
    arguments = transformers.TrainingArguments(
        folder, max_steps=7, save_steps=4, learning_rate=0.01, use_cpu=True, disable_tqdm=True
    )
    data = [{"input_ids": IDS, "labels": IDS}] * 16
    transformers.Trainer(model, arguments, train_dataset=data, callbacks=callbacks).train(resume)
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
    with pytest.warns(qkspec.QkspecWarning, match="later steps are kept"):
        qkspec.ScanCallback(output=path, **SHORT).record(model, 3)
    path.write_text("my,notes\n1,2\n")
    with pytest.raises(qkspec.Error, match="not written by a ScanCallback"):
        qkspec.ScanCallback(output=path)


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
