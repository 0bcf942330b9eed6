"""Models in memory, against the same models in folders. These tests need PyTorch."""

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


def load(family="mistral", **options):
    folder = FIXTURES / family
    kinds = {
        "bart": transformers.AutoModelForSeq2SeqLM,
        "bert": transformers.AutoModelForMaskedLM,
    }
    kind = kinds.get("bert" if "bert" in family else family, transformers.AutoModelForCausalLM)
    return kind.from_pretrained(folder, **{"dtype": torch.float32, **options})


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
    widened = load()
    widened.load_state_dict(model.state_dict())
    assert_frame_equal(measures(model), measures(widened), atol=1e-6)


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
    torch.manual_seed(1)
    return as_if_trained(peft.get_peft_model(load(family), peft.LoraConfig(r=2, **settings)))


def as_if_trained(model):
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.2 * weight.requires_grad * torch.randn_like(weight)
    return model


@pytest.mark.parametrize(
    "make", [load, lambda: load("gemma2"), lambda: adapted(target_modules="all-linear")]
)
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
            model.config._attn_implementation,
            [(set(vars(one)), list(one._forward_hooks)) for one in model.modules()],
            [id(one) for one in model.buffers()],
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
        ("gemma", {"target_modules": ["embed_tokens", "q_proj"], "ensure_weight_tying": True}),
        ("gpt2", {"target_modules": ["c_attn"], "trainable_token_indices": [5, 6]}),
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


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_adapter_that_peft_cannot_merge_is_refused_in_our_words():
    model = adapted(target_modules=["q_proj"], lora_bias=True)
    with pytest.raises(qkspec.Error, match="PEFT cannot merge the adapter of .*q_proj"):
        qkspec.scan(model, weights_only=True)
    with model.disable_adapter():
        assert measures(model).equals(measures(load()))


def test_both_of_two_adapters_on_one_layer_count():
    targets = {"target_modules": ["q_proj", "k_proj"], "r": 2}
    model = peft.get_peft_model(load(), peft.LoraConfig(**targets), mixed=True)
    model.add_adapter("second", peft.LoHaConfig(**targets))
    model.set_adapter(["default", "second"])
    expected = attention_of(as_if_trained(model))
    assert np.allclose(qkspec.attention(model, IDS).weights, expected, atol=1e-5)
    found = qkspec.scan(model, weights_only=True).D_head
    assert np.allclose(found, qkspec.scan(model.merge_and_unload(), weights_only=True).D_head)


def test_text_finds_the_tokenizer_that_the_model_came_with(model):
    load().save_pretrained(model)
    live = transformers.AutoModelForCausalLM.from_pretrained(model)
    assert qkspec.attention(live, "the cat", "0.0").ids == [1, 2]
    live.config._name_or_path = ""
    with pytest.raises(qkspec.Error, match="add tokenizer="):
        qkspec.attention(live, "the cat")
    fast = transformers.PreTrainedTokenizerFast(tokenizer_file=str(model / "tokenizer.json"))
    assert qkspec.attention(live, "the cat sat", "0.0", tokenizer=fast).ids == [1, 2, 3]


def test_a_model_that_transformers_runs_against_its_config_is_refused():
    assert len(measures(load("gemma-bidirectional"))) > 0
    with pytest.raises(qkspec.Error, match="attention of layer 0"):  # which is then causal
        measures(load("gemma-bidirectional", attn_implementation="eager"))


def test_a_decoder_without_its_encoder_is_measured():
    whole = measures(load("bart"))
    alone = transformers.BartForCausalLM(load("bart").config)
    assert len(measures(alone)) == (whole["stack"] == "decoder").sum()


@pytest.mark.parametrize("family", sorted(FAMILIES - {"gemma-bidirectional"}))
def test_an_honest_model_is_never_refused(family):
    for options in ({}, {"attn_implementation": "eager"}):
        for dtype in (torch.float32, torch.bfloat16, torch.float16):
            for model in (load(family, dtype=dtype, **options), load(family, **options).to(dtype)):
                assert len(qkspec.scan(model.train(), quick=True, probe_length=4)) > 0


def swap_norm(model):
    norm = torch.nn.LayerNorm(model.config.hidden_size, bias=False)
    norm.weight = model.model.layers[0].input_layernorm.weight
    model.model.layers[0].input_layernorm = norm


def add_bias(model):
    projection = model.model.layers[1].self_attn.q_proj
    projection.bias = torch.nn.Parameter(torch.ones_like(projection.weight[:, 0]))


# Each edit, and whether the measures of weights are still right after it.
EDITS = {
    "norm": (swap_norm, False),
    "bias": (add_bias, False),
    "frequencies": (lambda model: model.model.rotary_emb.inv_freq.mul_(0.9), False),
    "config": (lambda model: model.config.rope_parameters.update(rope_theta=3.0), False),
    "scale": (lambda model: setattr(model.model.layers[1].self_attn, "scaling", 0.1), True),
    "activation": (
        lambda model: setattr(model.model.layers[0].mlp, "act_fn", torch.nn.ReLU()),
        True,
    ),
    "hook": (lambda model: model.lm_head.register_forward_hook(lambda _, __, out: out / 2), True),
}


@pytest.mark.parametrize("family", ["gpt2", "gemma2", "bloom"])
def test_the_last_layer_of_a_model_without_a_head_is_checked_too(family):
    model = load(family).base_model
    qkspec.ablate(model, "head", heads="0.0", loss="induction", **SHORT)
    norm = model.norm if hasattr(model, "norm") else model.ln_f
    norm.register_forward_hook(lambda _, __, out: out / 2)
    with pytest.raises(qkspec.Error, match="the loss differs by"):
        qkspec.ablate(model, "head", heads="0.0", loss="induction", **SHORT)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("edit", EDITS)
def test_a_model_that_is_not_what_its_config_says_is_refused(edit, dtype):
    change, spares_weights = EDITS[edit]
    model = load().to(getattr(torch, dtype))
    before = qkspec.scan(model, weights_only=True)
    change(model)
    for measure in (
        measures,
        lambda one: qkspec.attention(one, IDS),
        lambda one: qkspec.ablate(one, "head"),
    ):
        with pytest.raises(qkspec.Error, match="is not the mistral model .* differs by"):
            measure(model)
    if spares_weights:
        assert qkspec.scan(model, weights_only=True).equals(before)
    else:
        with pytest.raises(qkspec.Error, match="that its config describes"):
            qkspec.scan(model, weights_only=True)


def test_an_edit_that_changes_nothing_is_measured():
    model = load()
    attention = model.model.layers[0].self_attn
    attention.__class__ = type("Mine", (type(attention),), {})
    attention.register_buffer("counts", torch.ones(3))
    model.forward = torch.autocast("cpu", torch.bfloat16)(model.forward)  # as a Trainer leaves it
    assert measures(model).equals(measures(load()))


def test_an_encoder_needs_its_first_token():
    model = load("bert")
    expected = measures(model)
    model.config.cls_token_id = None
    for measure in (measures, lambda one: qkspec.attention(one, IDS)):
        with pytest.raises(qkspec.Error, match="first_token=N"):
            measure(model)
    found = qkspec.scan(model, first_token=1, **SHORT)
    assert found.drop(columns="model").equals(expected)
    assert "--first-token 1" in found.attrs["command"]
    assert qkspec.attention(model, IDS, first_token=0).telling
