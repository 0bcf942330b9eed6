// Configs of the families, and PyTorch's files. tests/forward reads sound ones of each kind.
#include "qk/checkpoint/architecture.hpp"
#include "qk/checkpoint/torch.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace checkpoint;
using namespace std::string_literals;

Architecture read(const std::string& family, const std::string& entries) {
  return describe(Config(R"({"hidden_size":64,"num_attention_heads":4,"num_key_value_heads":2,)"
                         R"("num_hidden_layers":2,"model_type":")" +
                             family + "\"," + entries + "}",
                         "config.json"))
      .back();
}

TEST_CASE("rotary settings are read in either spelling, and unknown ones are refused by name") {
  const Rotary rotary =
      read("llama", R"("head_dim":4,"rope_theta":500000,"rope_scaling":null)").rotary;
  REQUIRE(rotary.frequencies.size() == 2);
  CHECK_NEAR(rotary.frequencies[1], 0.00141421, 1e-8);
  CHECK(read("gpt_neox", R"("rotary_pct":0.5)").rotary.frequencies.size() == 4);
  CHECK(read("gpt_neox", R"("rope_parameters":{"partial_rotary_factor":0.5})")
            .rotary.frequencies.size() == 4);
  CHECK(read("llama", R"("head_dim":4,"rope_theta":9,"rope_parameters":{"rope_theta":4})")
            .rotary.frequencies[1] == 0.5);
  CHECK_FAILS(read("llama", R"("rope_scaling":{"type":"mrope"})"),
              "the rotary scaling 'mrope' is not supported");
  CHECK_FAILS(read("gpt_neox", R"("rotary_pct":0.2)"), "rotating 3 of a head's 16");
  CHECK_FAILS(read("llama", R"("hidden_act":"mish")"), "the activation 'mish'");
  CHECK_FAILS(read("bert", R"("position_embedding_type":"relative_key")"),
              "'relative_key' is not supported");
  CHECK_FAILS(read("llama", R"("num_key_value_heads":3)"), "3 key heads do not divide 4");
  CHECK_FAILS(read("llama", R"("rms_norm_eps":-1e-6)"), "negative epsilon");
  CHECK_FAILS(read("gemma2", R"("query_pre_attn_scalar":0)"), "query_pre_attn_scalar");
}

TEST_CASE("settings that transformers does not run as they read are refused by name") {
  CHECK_FAILS(read("bloom", R"("slow_but_exact":true,"pretraining_tp":2)"), "slow_but_exact with");
  CHECK(read("bloom", R"("slow_but_exact":true,"pretraining_tp":1)").layers == 2);
  CHECK(read("bloom", R"("slow_but_exact":false,"pretraining_tp":2)").layers == 2);
  for (const std::string family : {"modernbert", "gemma3_text"}) {
    CHECK_FAILS(read(family, R"("rope_scaling":{"type":"linear","factor":8})"),
                "type in place of rope_type");
    CHECK(
        read(family, R"("rope_scaling":{"rope_type":"linear","factor":8})").rotary.frequencies[0] ==
        0.125);
  }
}

TEST_CASE("null switches off what absence leaves on") {
  CHECK(read("mistral", R"("x":0)").windows == std::vector<std::size_t>{4096, 4096});
  CHECK(read("mistral", R"("sliding_window":null)").windows == std::vector<std::size_t>{0, 0});
  CHECK(read("qwen2", R"("use_sliding_window":true,"max_window_layers":0)").windows[0] == 4096);
  const Architecture gemma =
      read("gemma2", R"("final_logit_softcapping":null,"eos_token_id":[7,8])");
  CHECK((gemma.score_cap == 50 && gemma.logit_cap == 0 && gemma.first_tokens[0] == 7));
  CHECK(read("llama", R"("bos_token_id":0,"eos_token_id":2)").first_tokens[0] == 0);
}

TEST_CASE("a null is never taken for a default that means something else") {
  const Architecture modern =
      read("modernbert", R"("global_rope_theta":500,"local_rope_theta":null)");
  CHECK(modern.rotary_of(1).frequencies == rotary_frequencies(500, 16));
  CHECK(read("gpt2", R"("scale_attn_weights":null,"n_inner":null)").score_scale == 1);
  CHECK(read("qwen2", R"("max_window_layers":null,"sliding_window":null,"head_dim":null)")
            .head_width == 16);
  CHECK(read("llama", R"("rope_theta":null,"rope_parameters":{"rope_theta":500})")
            .rotary.frequencies == rotary_frequencies(500, 16));
  for (const auto& [family, key] : {std::pair<std::string, std::string>{"llama", "rope_theta"},
                                    {"llama", "rms_norm_eps"},
                                    {"llama", "is_causal"},
                                    {"modernbert", "global_rope_theta"},
                                    {"modernbert", "local_attention"},
                                    {"gemma3_text", "rope_local_base_freq"},
                                    {"gemma3_text", "sliding_window"},
                                    {"gemma2", "query_pre_attn_scalar"},
                                    {"gpt_neox", "rotary_pct"},
                                    {"phi", "partial_rotary_factor"},
                                    {"gptj", "rotary_dim"},
                                    {"gpt_neo", "window_size"},
                                    {"granite", "attention_multiplier"},
                                    {"roberta", "pad_token_id"},
                                    {"bert", "position_embedding_type"}}) {
    CHECK_THROWS_WITH(read(family, '"' + key + R"(":null)"),
                      QKSPEC_CONTAINS(key) && QKSPEC_CONTAINS("null"));
  }
  CHECK_FAILS(read("llama", R"("rope_parameters":{"rope_theta":null})"),
              "'rope_parameters.rope_theta' is null");
}

TEST_CASE("heads share keys in runs, and ALiBi's slopes go past a power of two") {
  const Architecture a = read("llama", R"("x":0)");
  CHECK(std::vector{a.key_head_of(0), a.key_head_of(1), a.key_head_of(2), a.key_head_of(3)} ==
        std::vector<std::size_t>{0, 0, 1, 1});
  std::size_t head = 0;
  for (const double inverse : {4, 16, 64, 256, 2, 8}) CHECK(alibi_slope(head++, 6) == 1 / inverse);
}

std::string fixture(const std::string& name) {
  return read_file(source_path("tests/fixtures/models/" + name));
}

// Reads every element, so that a sanitizer sees any that lies outside the file.
std::size_t parse(const std::string& bytes) {
  Inflated inflated;
  const Tensors tensors = parse_torch(bytes, "w.bin", inflated);
  for (const auto& [name, t] : tensors) {
    if (!t.type() || t.shape.size() != 2 || t.shape[0] > 999 || t.shape[1] > 999) continue;
    std::vector<double> values(t.shape[0] * t.shape[1]);
    View{t.data, *t.type(), t.shape[0], t.shape[1], t.strides[0], t.strides[1]}.read(values.data());
  }
  return tensors.size();
}

TEST_CASE("a pickle is only ever data") {
  const std::string legacy = fixture("opt/pytorch_model.bin");
  const auto changed = [&](const std::string& from, const std::string& to) {
    return parse(std::string(legacy).replace(legacy.find(from), from.size(), to));
  };
  CHECK_FAILS(changed("torch._utils\n_rebuild_tensor_v2", "numpy\nasarray"),
              "w.bin: refers to the Python object numpy.asarray");
  CHECK_FAILS(changed("ctorch._utils", "\x81"), "the pickle opcode 0x81");
  CHECK_FAILS(changed("K\x13K\x10\x86", "K\x14K\x10\x86"), "reaches past its storage");
  CHECK_FAILS(changed("little_endianq\x02\x88"s, "little_endianq\x02\x89"s), "big-endian");
  CHECK_FAILS(parse("<html>"), "is not a file that torch.save wrote");
}

TEST_CASE("cut or damaged torch files are refused by name, or read within bounds") {
  const std::string sound =
      fixture(GENERATE("opt/pytorch_model.bin", "llama/part0.bin", "llama/part1.bin"));
  CHECK(parse(sound) > 10);
  stats::Random random(sound.size());
  for (int trial = 0; trial < 300; ++trial) {
    CHECK_FAILS(parse(sound.substr(0, random.below(sound.size()))), "w.bin: ");
    std::string damaged = sound;
    damaged[random.below(sound.size())] = static_cast<char>(random.bits());
    try {
      parse(damaged);
    } catch (const std::exception& error) {
      CHECK_HAS(error.what(), "w.bin: ");
    }
  }
}

}  // namespace
}  // namespace qkspec::test
