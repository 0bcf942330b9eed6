"""Models in memory, against the same models in folders. These tests need PyTorch."""

import copy

import numpy as np
import pytest
import qkspec
from conftest import FIXTURES
from pandas.testing import assert_frame_equal

torch = pytest.importorskip("torch", reason="models in memory are tested by make test-full")
transformers = pytest.importorskip("transformers")
peft = pytest.importorskip("peft")

pytestmark = pytest.mark.filterwarnings("ignore::qkspec.QkspecWarning")
SHORT = {"sequences": 2, "probe_length": 4}
IDS = [1, 5, 6, 2, 5]


def load(family="mistral"):
    folder = FIXTURES / family
    kinds = {
        "bart": transformers.AutoModelForSeq2SeqLM,
        "bert": transformers.AutoModelForMaskedLM,
    }
    kind = kinds.get("bert" if "bert" in family else family, transformers.AutoModelForCausalLM)
    return kind.from_pretrained(folder, dtype=torch.float32)


def measures(model):
    return qkspec.scan(model, **SHORT).drop(columns="model")


def attention_of(model):
    model.eval().set_attn_implementation("eager")
    with torch.no_grad():
        return torch.cat(model(torch.tensor([IDS]), output_attentions=True).attentions).flatten(
            0, 1
        )


# transformers cannot open these two fixtures' files. Others of their families serve.
FAMILIES = {path.parent.name for path in FIXTURES.glob("*/config.json")} - {"llama", "opt"}


@pytest.mark.parametrize("family", sorted(FAMILIES))
def test_every_family_is_measured_as_its_folder_is(family):
    model = load(family)
    stack = "decoder" if family == "bart" else None
    live, saved = (qkspec.inspect(one, null=0, **SHORT) for one in (model, FIXTURES / family))
    assert_frame_equal(live.heads, saved.heads, rtol=1e-5, atol=1e-6)
    assert np.allclose(live.operator("1.1", stack=stack), saved.operator("1.1", stack=stack))


def test_a_mixture_of_experts_whose_tensors_are_renamed_on_saving(tmp_path):
    config = transformers.MixtralConfig(
        vocab_size=19,
        hidden_size=32,
        intermediate_size=8,
        num_hidden_layers=2,
        num_attention_heads=8,
    )
    model = transformers.MixtralForCausalLM(config)
    model.save_pretrained(tmp_path)
    assert measures(model).equals(measures(tmp_path))


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16", "float8_e4m3fn"])
def test_any_float_type(dtype):
    model = load().to(getattr(torch, dtype))
    assert_frame_equal(measures(model), measures(copy.deepcopy(model).float()), atol=1e-6)


class Holder(torch.nn.Module):
    def __init__(self, *models):
        super().__init__()
        self.models = torch.nn.ModuleList(models)


def test_wrappers_are_seen_through():
    from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper

    model, layered = load(), load()
    layers = layered.model.layers
    layers[0], layers[1] = torch.compile(layers[0]), checkpoint_wrapper(layers[1])
    for wrapped in (torch.compile(model), torch.nn.DataParallel(model), Holder(model), layered):
        assert measures(wrapped).equals(measures(model))
    with pytest.raises(TypeError, match="holds 2 models"):
        qkspec.scan(Holder(model, layered))
    with pytest.raises(TypeError, match="state_dict"):
        qkspec.scan(model.state_dict())
    assert set(qkspec.scan([model, layered], **SHORT).model) == {"mistral (1)", "mistral (2)"}
    with pytest.raises(qkspec.Error, match="sharded or offloaded"):
        qkspec.scan(model.to("meta"))


def adapted(family="mistral", **settings):
    torch.manual_seed(0)
    model = peft.get_peft_model(load(family), peft.LoraConfig(r=2, **settings))
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.2 * weight.requires_grad * torch.randn_like(weight)
    return model


@pytest.mark.parametrize("make", [load, lambda: adapted(target_modules="all-linear")])
def test_the_model_is_left_as_it_was(make):
    def state():
        tensors = [one for p in model.parameters() for one in (p, p.grad) if one is not None]
        return (
            [one.tolist() for one in tensors],
            [(name, one.training) for name, one in model.named_modules()],
            [one.requires_grad for one in tensors],
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            model.config.to_dict(),
        )

    model = make().train()
    model(torch.tensor([IDS]), labels=torch.tensor([IDS])).loss.backward()
    before = state()
    qkspec.inspect(model, threads=2, **SHORT)
    qkspec.ablate(model, "phase", heads="0.1", **SHORT)
    qkspec.attention(model, IDS)
    qkspec.ScanCallback(**SHORT).record(model, 0)
    assert state() == before


def test_an_operator_is_of_the_model_as_it_was_inspected():
    model = load("gpt2")
    found = qkspec.inspect(model, **SHORT)
    before = found.operator("0.1")
    with torch.no_grad():
        for weight in model.parameters():
            weight *= 2
    assert np.array_equal(found.operator("0.1"), before)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "family, settings",
    [
        ("mistral", {"target_modules": ["q_proj", "k_proj"]}),
        ("mistral", {"target_modules": "all-linear", "use_dora": True}),
        ("mistral", {"target_modules": ["v_proj"], "modules_to_save": ["embed_tokens"]}),
        ("gpt2", {"target_modules": ["c_attn", "wte"]}),
    ],
)
def test_an_adapter_is_merged_in_a_copy(family, settings):
    model = adapted(family, **settings)
    expected = attention_of(model)
    assert (expected - attention_of(load(family))).abs().max() > 0.01
    for given in (model, model.get_base_model(), torch.compile(model)):
        assert np.allclose(qkspec.attention(given, IDS).weights, expected, atol=1e-5)
    with model.disable_adapter():
        assert measures(model).equals(measures(load(family)))
    if family == "mistral":
        model.merge_adapter()
        assert np.allclose(qkspec.attention(model, IDS).weights, expected, atol=1e-5)


def test_an_adapter_that_cannot_be_merged_is_refused():
    for kind in (peft.PrefixTuningConfig, peft.PromptTuningConfig):
        model = peft.get_peft_model(load(), kind(task_type="CAUSAL_LM", num_virtual_tokens=2))
        with pytest.raises(qkspec.Error, match="learned prompt or prefix"):
            qkspec.scan(model)
    model = load()
    model.model.layers[0].self_attn.q_proj.lora_A = torch.nn.Parameter(torch.ones(2, 2))
    with pytest.raises(qkspec.Error, match="lora_A belongs to an adapter"):
        qkspec.scan(model)


def test_text_finds_the_tokenizer_that_the_model_came_with(model):
    load().save_pretrained(model)
    live = transformers.AutoModelForCausalLM.from_pretrained(model)
    assert qkspec.attention(live, "the cat", "0.0").ids == [1, 2]
    live.config._name_or_path = ""
    with pytest.raises(qkspec.Error, match="add tokenizer="):
        qkspec.attention(live, "the cat")
    fast = transformers.PreTrainedTokenizerFast(tokenizer_file=str(model / "tokenizer.json"))
    assert qkspec.attention(live, "the cat sat", "0.0", tokenizer=fast).ids == [1, 2, 3]


def test_an_edit_that_the_config_does_not_describe_is_named(recwarn):
    model = load().half()
    measures(model)
    assert not [one for one in recwarn if "config" in str(one.message)]
    model.model.rotary_emb.inv_freq.zero_()
    with pytest.warns(qkspec.QkspecWarning, match="frequencies of model.rotary_emb"):
        measures(model)
    attention = model.model.layers[0].self_attn
    attention.__class__ = type("NoPositions", (type(attention),), {})
    with pytest.warns(qkspec.QkspecWarning, match="is a NoPositions"):
        measures(model)
