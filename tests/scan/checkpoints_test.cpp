// Checkpoints as people have them: all that they hold is used, or named.
#include <fmt/ranges.h>

#include <cmath>

#include "qk/scan/ablate.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/scan.hpp"
#include "qk/table/csv.hpp"
#include "stats/describe.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/expected.hpp"

namespace qkspec::test {
namespace {

struct Tiny : TinyGpt2 {
  Tiny() : TinyGpt2(8, 2, 2, 20) {}

  void set(const std::string& entries) { config.insert(config.size() - 1, ',' + entries); }
  void prefix(const std::string& text) {
    Arrays renamed;
    for (const auto& [name, array] : arrays) renamed[text + name] = array;
    arrays = renamed;
  }
  [[nodiscard]] Outcome scanned() const {
    save(folder);
    return run({"qkspec", "scan", folder, "--sequences", "2"});
  }

  Scratch scratch;
  Path folder = scratch / "tiny";
};

Table scan_of(const Path& folder) {
  return scan::run_scan({.models = {folder}, .sequences = 2}, std::nullopt).heads;
}

TEST_CASE_METHOD(Tiny, "a tensor is found under any wrapper's prefix, and junk goes in silence") {
  const Outcome plain = scanned();
  arrays["h.0.attn.bias"] = arrays["h.0.attn.rotary_emb.inv_freq"] = {{1}, {1}};
  set(R"("resid_pdrop":0.1,"architectures":["GPT2LMHeadModel"],"pruned_heads":{})");
  prefix(
      GENERATE("_orig_mod.transformer.", "module.transformer.", "base_model.model.transformer."));
  const Outcome wrapped = scanned();
  CHECK(wrapped.out == plain.out);
  CHECK(wrapped.err.find("warning") == std::string::npos);
}

TEST_CASE("weights are found inside a training script's dictionary") {
  const Scratch scratch;
  write_file(scratch / "gpt2/config.json", read_file(tiny_model("gpt2") / "config.json"));
  write_file(scratch / "gpt2/pytorch_model.bin",
             read_file(source_path("tests/fixtures/nested.bin")));
  const scan::ScanOptions options{.models = {scratch / "gpt2"}, .weights_only = true};
  CHECK(to_csv(run_scan(options, std::nullopt).heads) ==
        to_csv(scan::run_scan({.models = {tiny_model("gpt2")}, .weights_only = true}, std::nullopt)
                   .heads));
}

TEST_CASE_METHOD(Tiny, "the stored head decides, and not the flag") {
  const Outcome tied = scanned();
  Array& head = arrays["lm_head.weight"] = arrays["wte.weight"];
  SECTION("alone, it is the embedding too") {
    arrays.erase("wte.weight");
    CHECK(scanned().out == tied.out);
  }
  SECTION("beside another embedding, it is not tied") {
    std::ranges::fill(head.values, 0.0F);
    CHECK_NEAR(parse_csv(scanned().out, "").numbers("induction_loss")[0], std::log(20), 1e-6);
  }
  SECTION("without one, only its columns are missing") {
    arrays.erase("lm_head.weight");
    set(R"("tie_word_embeddings":false)");
    const Outcome bare = scanned();
    CHECK_HAS(bare.err, "has no head that predicts the next token");
    const Table heads = parse_csv(bare.out, "");
    CHECK(heads.numbers("prev") == parse_csv(tied.out, "").numbers("prev"));
    CHECK((std::isnan(heads.numbers("induction_loss")[0]) &&
           std::isnan(heads.numbers("copying")[0])));
    CHECK_HAS(run({"qkspec", "ablate", folder, "--remove", "head"}).err, "and so no loss");
  }
}

TEST_CASE_METHOD(Tiny, "what lies beside the model is named") {
  const Outcome plain = scanned();
  if (GENERATE(false, true)) prefix("transformer.");
  arrays["score.weight"] = arrays["v_head.summary.weight"] = {{1}, {1}};
  set(R"("use_new_trick":false,"num_attention_heads":2)");
  write_file(folder / "pytorch_model.bin", "");
  write_file(folder / "training_args.bin", "");
  const Outcome result = scanned();
  CHECK(result.out == plain.out);
  for (const char* words :
       {"are not used: score.weight, v_head.summary.weight", "plain gpt2 model: use_new_trick",
        "from model.safetensors, and not from pytorch_model.bin\n"})
    CHECK_HAS(result.err, words);
}

TEST_CASE_METHOD(Tiny, "a checkpoint that is more than its config describes is refused") {
  const auto refuses = [&](const std::string& words) {
    const Outcome result = scanned();
    CHECK(result.status == 2);
    CHECK_HAS(result.err, words);
    CHECK(run({"qkspec", "scan", folder, "--weights-only"}).status == 2);
  };
  SECTION("by a tensor") {
    const std::string name = GENERATE("h.0.attn.c_attn.lora_A.weight", "h.2.ln_1.weight",
                                      "embedding_norm.weight", "lm_head.bias");
    arrays[name] = {{1}, {1}};
    refuses("that its config describes: " + name);
  }
  SECTION("by an adapter") {
    write_file(folder / GENERATE("adapter_model.safetensors", "adapter_config.json"), "{}");
    refuses("has an adapter beside its weights");
  }
  SECTION("by code of its own") {
    set(R"("auto_map":{"AutoModel":"x.Y"})");
    refuses("names code of its own, x.Y");
  }
  SECTION("by a setting that a copy of its family's code may read") {
    set(R"("auto_map":{"AutoModelForCausalLM":"modeling_gpt2.GPT2LMHeadModel"})");
    CHECK(scanned().status == 0);
    set(R"("use_new_trick":true)");
    refuses("which may read use_new_trick");
  }
}

TEST_CASE("a stored bias that the config switches off is refused") {
  const Scratch scratch;
  std::filesystem::copy(tiny_model("llama"), scratch.path);
  std::string config = read_file(scratch / "config.json");
  write_file(scratch / "config.json",
             config.insert(config.rfind('}'), R"(,"attention_bias":false)"));
  CHECK_FAILS(checkpoint::Model({scratch.path, ""}, checkpoint::Parts::All), "q_proj.bias");
}

TEST_CASE_METHOD(Tiny, "--first-token starts probes and samples, and is recorded") {
  save(folder);
  const Path table = scratch / "t.csv";
  const bool ablates = GENERATE(false, true);
  const auto measured = [&](const std::vector<std::string>& more) {
    std::vector<std::string> words{
        "qkspec", ablates ? "ablate" : "scan", folder, "--sequences", "2", "-o", table};
    if (ablates) words.insert(words.end(), {"--remove", "head", "--heads", "0.0"});
    words.insert(words.end(), more.begin(), more.end());
    const Outcome result = run(words);
    return result.status == 0 ? read_file(table) : result.err;
  };
  const std::string usual = measured({});
  const std::string given = measured({"--first-token", "0"});
  CHECK(given != usual);
  CHECK_HAS(read_file(scratch / "t.csv.json"), "--first-token 0");
  CHECK_HAS(measured({"--first-token", "20"}), "has no token 20");
  set(R"("bos_token_id":0)");
  save(folder);
  CHECK(measured({}) == given);
}

TEST_CASE("folders of models that differ in shape are no series") {
  const Scratch scratch;
  TinyGpt2(4, 1, 1, 9).save(scratch / "all/1");
  TinyGpt2(6, 1, 1, 9).save(scratch / "all/2");
  const Table heads =
      scan::run_scan({.models = {scratch / "all"}, .weights_only = true}, std::nullopt).heads;
  CHECK((heads.text("model", 0) == "1" && heads.text("model", 1) == "2"));
  CHECK(heads.text("revision", 1) == "main");
  CHECK(heads.numbers("width") == std::vector<double>{4, 6});
  for (const char* name : {"run/a-step1", "run/b-step1"}) TinyGpt2(4, 1, 1, 9).save(scratch / name);
  CHECK_FAILS(scan_of(scratch / "run"), "have the same step");
}

TEST_CASE_METHOD(Tiny, "a refusal names its true cause") {
  SECTION("pruning") {
    set(R"("pruned_heads":{"0":[1]})");
    CHECK_HAS(scanned().err, "pruned_heads is not supported");
  }
  SECTION("an adapter alone") {
    write_file(folder / "adapter_config.json", "{}");
    CHECK_HAS(run({"qkspec", "scan", folder}).err, "holds only an adapter");
  }
  SECTION("two models in one file") {
    Tiny other;
    other.prefix("ema.");
    prefix("model.");
    arrays.merge(other.arrays);
    CHECK_HAS(scanned().err, "holds several models, under ema. and model.");
  }
}

TEST_CASE_METHOD(Tiny, "probes start with a usable token, and fit the context") {
  const Outcome usual = scanned();
  set(R"("bos_token_id":50256,"eos_token_id":null,"pad_token_id":3)");
  CHECK(scanned().out == usual.out);
  set(R"("pad_token_id":null)");
  CHECK_HAS(scanned().err, "start with token 0");
  const Outcome rotary = run({"qkspec", "scan", tiny_model("modernbert")});
  CHECK_HAS(rotary.err, "has only 16 positions, so its probes repeat 7 tokens");
  CHECK(rotary.out == run({"qkspec", "scan", tiny_model("modernbert"), "--probe-length", "7"}).out);
  CHECK_HAS(run({"qkspec", "scan", folder, "--probe-length", "65"}).err, "lower --probe-length");
}

TEST_CASE("a decoder with a language's vocabulary gets no guessed first token") {
  const Scratch scratch;
  const auto scanned = [&](std::size_t vocabulary, const std::vector<std::string>& more = {}) {
    TinyGpt2 model(4, 1, 1, vocabulary);
    model.config.insert(model.config.size() - 1, R"(,"bos_token_id":null)");
    model.save(scratch / "m");
    std::vector<std::string> words{"qkspec", "scan", scratch / "m", "--sequences", "2"};
    words.insert(words.end(), more.begin(), more.end());
    return run(words);
  };
  CHECK(scanned(4096).status == 0);
  const Outcome refused = scanned(4097);
  CHECK(refused.status == 2);
  CHECK_HAS(refused.err, "give its id as --first-token N");
  CHECK(scanned(4097, {"--first-token", "7"}).status == 0);
}

TEST_CASE("two stacks are measured apart, and only an encoder looks ahead") {
  const Table heads = scan_of(tiny_model("bart"));
  REQUIRE(heads.rows() == 4 + 6);
  CHECK((heads.text("stack", 3) == "encoder" && heads.text("stack", 4) == "decoder"));
  CHECK((heads.numbers("causal")[3] == 0 && heads.numbers("causal")[4] == 1));
  CHECK((heads.numbers("next")[3] > 0 && heads.numbers("next")[4] == 0));
  CHECK((std::isnan(heads.numbers("copying")[3]) && heads.numbers("induction_loss")[4] > 0));
  CHECK(stats::sum(std::span(heads.numbers("D_head_percentile")).first(4)) == 2.5);
  CHECK(
      parse_csv(run({"qkspec", "scan", tiny_model("bart"), "--stack", "decoder"}).out, "").rows() ==
      6);
  CHECK_HAS(run({"qkspec", "scan", tiny_model("bert"), "--stack", "decoder"}).err,
            "has only an encoder");
}

TEST_CASE("an encoder's next follows its definition, and M takes the norm before the layer") {
  const Scratch scratch;
  const Expected expected(tiny_model("bert") / "expected.safetensors");
  write_file(scratch / "probe", fmt::format("{}", fmt::join(expected.tokens, " ")));
  const Table heads =
      scan::run_scan({.models = {tiny_model("bert")}, .tokens = scratch / "probe"}, std::nullopt)
          .heads;
  double next = 0;
  for (std::size_t p = 6; p < 10; ++p) next += expected["attention"](33 + p, p + 1) / 4;
  CHECK_NEAR(heads.numbers("next")[3], next, 1e-6);

  for (const auto& [family, layer, norm] : {std::tuple{"bert", 0, "embeddings.LayerNorm.weight"},
                                            {"bert", 1, "encoder.layer.0.output.LayerNorm.weight"},
                                            {"modernbert", 0, "embeddings.norm.weight"}}) {
    const checkpoint::Source source(tiny_model(family), "");
    const checkpoint::Archive archive(source);
    std::vector<double> gain(16);
    checkpoint::View{archive.tensors.at(norm).data, checkpoint::Type::F32, 1, 16, 0, 1}.read(
        gain.data());
    CHECK(checkpoint::Model(source, checkpoint::Parts::Heads).norm_before(layer).gain == gain);
  }
}

TEST_CASE("of a mixture of experts, the weights are measured") {
  const auto [dense, sparse] =
      GENERATE(std::pair{"mistral", "mixtral"}, std::pair{"qwen3", "qwen3_moe"});
  const Scratch scratch;
  std::filesystem::copy(tiny_model(dense), scratch.path);
  std::string config = read_file(scratch / "config.json");
  write_file(scratch / "config.json",
             config.insert(config.rfind('}'), fmt::format(R"(,"model_type":"{}")", sparse)));
  const Outcome result = run({"qkspec", "scan", scratch.path});
  CHECK_HAS(result.err, "only its weights are measured");
  CHECK(parse_csv(result.out, "").numbers("D_head") ==
        scan_of(tiny_model(dense)).numbers("D_head"));
}

TEST_CASE("a training run is a series in the order of its steps, apart from any other run") {
  const Scratch scratch;
  for (const char* folder :
       {"a/out/checkpoint-1000", "a/out/checkpoint-500", "a/out", "b/out/checkpoint-500"})
    TinyGpt2(2, 1, 1, 9).save(scratch / folder);
  const auto labels = [&](std::vector<std::string> words) {
    for (std::string& word : words) word = scratch / word;
    const Table heads = scan::run_scan({.models = words, .weights_only = true}, std::nullopt).heads;
    std::string text;
    for (std::size_t row = 0; row < heads.rows(); ++row)
      text += heads.text("model", row) + '@' + heads.text("revision", row) + ' ';
    return text;
  };
  CHECK(labels({"a/out"}) == "out@checkpoint-500 out@checkpoint-1000 out@main ");
  CHECK(labels({"a/out/checkpoint-1000", "b/out/checkpoint-500", "a/out/checkpoint-500"}) ==
        "a/out@checkpoint-500 a/out@checkpoint-1000 b/out@checkpoint-500 ");
  CHECK(labels({"a/out/checkpoint-500"}) == "checkpoint-500@main ");
}

TEST_CASE_METHOD(Tiny,
                 "removing heads together is as zeroing their outputs, with a standard error") {
  save(folder);
  const auto ablate = [&](const std::string& tokens) {
    write_file(scratch / "tokens", tokens);
    return scan::run_ablation({.models = {folder},
                               .removal = forward::Removal::Head,
                               .heads = scan::parse_groups("1.0+0.1,1.1", ""),
                               .loss = scan::Loss::Induction,
                               .tokens = scratch / "tokens"},
                              std::nullopt)
        .table;
  };
  const double first = ablate("1 5 6 7 5 6 7").numbers("dInd_head")[0];
  const double second = ablate("1 9 2 4 9 2 4").numbers("dInd_head")[0];
  const Table both = ablate("1 5 6 7 5 6 7\n1 9 2 4 9 2 4");
  CHECK((both.text("heads", 0) == "1.0+0.1" && std::isnan(both.numbers("layer")[0]) &&
         both.numbers("head")[1] == 1));
  CHECK_NEAR(both.numbers("dInd_head_se")[0], std::abs(first - second) / 2, 1e-6);
  std::fill_n(&arrays["h.1.attn.c_proj.weight"].values[0], 32, 0.0F);
  std::fill_n(&arrays["h.0.attn.c_proj.weight"].values[32], 32, 0.0F);
  save(folder);
  CHECK_NEAR(ablate("1 5 6 7 5 6 7\n1 9 2 4 9 2 4").numbers("baseline")[0],
             both.numbers("baseline")[0] + both.numbers("dInd_head")[0], 1e-5);
  CHECK(std::abs(both.numbers("dInd_head")[0]) > 1e-3);
}

TEST_CASE("token files give the same sequences however they were saved") {
  const scan::Sequences expected{{1, 5, 6}, {1, 9, 3}, {1, 11, 12}};
  for (
      const char* text :
      {"\"V1\" \"V2\" \"V3\"\n\"1\" 1 5 6\n\"2\" 1 9 3\n\"3\" 1 11 12\n",
       "id,0,1,2\n0,1,5,6\n1,1,9,3\n2,1,11,12\n", "[[1, 5, 6], [1, 9, 3], [1, 11, 12]]",
       "[[ 1  5\n  6]\n [ 1  9  3]\n [ 1 11 12]]",
       "1.00e+00 5.0e+00 6e0\n1.0 9.00 3\n1 1.1e+01 1.2e+01\n",
       "{\"input_ids\":[1,5,6]}\n{\"input_ids\":[1,9,3]}\n{\"input_ids\":[1,11,12]}\n",
       R"({"input_ids":[[1,5,6,0],[1,9,3,0],[0,1,11,12]],"attention_mask":[[1,1,1,0],[1,1,1,0],[0,1,1,1]]})"}) {
    CAPTURE(text);
    CHECK(scan::parse_tokens(text, "t") == expected);
  }
  CHECK_FAILS(scan::parse_tokens("row,a,b\n0,5,6\n1,9,3\n2,4,4\n", "t"),
              "first column counts the rows");
  CHECK_FAILS(scan::parse_tokens("1 5 2.000 3\n", "t"), "not a token id");
  CHECK_FAILS(scan::parse_tokens("The cat sat on the mat.\n", "t"), "python -m qkspec tokens");
}

}  // namespace
}  // namespace qkspec::test
