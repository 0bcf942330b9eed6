// The first token of a probe, what a config contradicts, and messages that name their cause.
#include "qk/checkpoint/harmless.hpp"
#include "qk/scan/series.hpp"
#include "qk/table/csv.hpp"
#include "tests/scan/saved_model.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/torch_writer.hpp"

namespace qkspec::test {
namespace {

struct Opened : SavedModel {
  using SavedModel::SavedModel;

  [[nodiscard]] checkpoint::Model open() const {
    save(folder);
    return {{folder, ""}, checkpoint::Parts::All};
  }
  [[nodiscard]] std::string unread() const {
    std::string text;
    for (const std::string& sentence : open().unread) text += sentence;
    return text;
  }
  [[nodiscard]] forward::Token first_token(std::optional<std::size_t> given = {}) const {
    return scan::probe_sequences(open(), scan::TokenFile(std::nullopt), 1, 1, 2, given)[0][0];
  }

  Scratch scratch;
  Path folder = scratch / "m";
};

TEST_CASE("a probe starts with the tokenizer's own first token") {
  Opened model(GENERATE("bert", "distilbert"));
  model.set(R"("pad_token_id":0,"bos_token_id":0,"cls_token_id":null)");
  const Warnings warnings;
  const std::string templated =
      R"({"single":[{"SpecialToken":{"id":"[CLS]"}},{"Sequence":{}}],"special_tokens":{"[CLS]":{"ids":[3]}}})";
  const auto [file, text] = GENERATE_COPY(table<std::string, std::string>(
      {{"tokenizer.json", R"({"model":{"vocab":{}},"post_processor":)" + templated + '}'},
       {"tokenizer.json", R"({"post_processor":{"processors":[{},)" + templated + "]}}"},
       {"tokenizer.json", R"({"post_processor":{"cls":["<s>",3]}})"},
       {"vocab.txt", "[PAD]\r\n\r\n[UNK]\r\n[CLS]\r\n"},
       {"tokenizer_config.json",
        R"({"cls_token":{"content":"<s>"},"added_tokens_decoder":{"3":{"content":"<s>"}}})"}}));
  write_file(model.folder / file, text);
  CHECK(model.first_token() == 3);
  CHECK(warnings.text.empty());
}

TEST_CASE("a decoder whose config names no first token gets the one in its tokenizer's settings") {
  Opened phi("phi");
  const Warnings warnings;
  const std::string settings = GENERATE(
      R"({"bos_token":"<e>"})", R"({"bos_token":null,"eos_token":{"content":"<e>"}})",
      R"({"bos_token":"<b>","eos_token":"<u>","added_tokens_decoder":{"5":{"content":"<b>"}}})");
  write_file(phi.folder / "tokenizer_config.json", settings);
  write_file(phi.folder / "tokenizer.json",
             R"({"added_tokens":[{"id":1,"content":"<u>"},{"id":5,"content":"<e>"}]})");
  CHECK(phi.first_token() == 1);
  phi.set(R"("bos_token_id":null,"eos_token_id":null)");
  CHECK(phi.first_token() == 5);
  CHECK(warnings.text.empty());
}

TEST_CASE("without a usable tokenizer, the config decides or the model is refused") {
  const Warnings warnings;
  Opened llama("llama");
  write_file(llama.folder / "tokenizer.json", R"({"post_processor":null})");
  CHECK((llama.first_token() == 1 && warnings.text.empty()));
  write_file(llama.folder / "tokenizer.json", R"({"added_tokens":[{"id":0},{"id":1}]})");
  CHECK((llama.first_token() == 1 && warnings.text.empty()));
  write_file(llama.folder / "tokenizer.json", R"({"added_tokens":[{"id":0}]})");
  CHECK_FAILS(llama.first_token(), "token 1, which is not one of its tokenizer's special tokens");
  write_file(llama.folder / "tokenizer.json", R"({"added_tokens":[{"id":7,"content":"<s>"}]})");
  write_file(llama.folder / "tokenizer_config.json", R"({"bos_token":"<s>"})");
  CHECK(llama.first_token() == 7);
  write_file(llama.folder / "tokenizer.json", R"({"post_processor":{"cls":["<s>",4]}})");
  CHECK(llama.first_token() == 4);
  write_file(llama.folder / "tokenizer.json", R"({"post_processor":{"cls":["<s>",400]}})");
  CHECK_FAILS(llama.first_token(), "starts a text with token 400");
  write_file(llama.folder / "tokenizer.json", R"({"post_proc)");
  CHECK_FAILS(llama.first_token(), "tokenizer's files are damaged");
  CHECK(llama.first_token(6) == 6);
  Opened bert("bert");
  bert.set(R"("pad_token_id":0,"bos_token_id":0,"cls_token_id":null)");
  CHECK_FAILS(bert.first_token(), "give its id as --first-token N");
  CHECK((bert.first_token(0) == 0 && warnings.text.empty()));
}

TEST_CASE("a model_type that the rest of the checkpoint contradicts is refused") {
  Opened model("bert");
  model.set(R"("model_type":"roberta","pad_token_id":1,"architectures":["XLMRobertaModel"])");
  CHECK(model.unread().empty());
  model.prefix("bert.");
  CHECK(model.unread().empty());
  model.set(R"("architectures":null)");
  CHECK_FAILS(model.open(), "by the prefix of its tensors it is bert");
  model.set(R"("architectures":["BertForMaskedLM"])");
  CHECK_FAILS(model.open(), R"(set model_type to "bert")");
  Opened llama("mistral");
  llama.set(R"("architectures":["GemmaForCausalLM"])");
  CHECK_FAILS(llama.open(), "by its config's architectures it is gemma");
  llama.set(R"("architectures":null)");
  llama.arrays = SavedModel("gpt2").arrays;
  CHECK_FAILS(llama.open(), "its tensors have the names of gpt2");
}

TEST_CASE("a file that is a broken link is called one") {
  const Opened model("llama");
  const Path file = model.folder / GENERATE("config.json", "model.safetensors");
  model.save(model.folder);
  std::filesystem::remove(file);
  std::filesystem::create_symlink("../../blobs/gone", file);
  CHECK_FAILS(checkpoint::Source(model.folder, "").weight_files(), "is a link to ../../blobs/gone");
}

TEST_CASE("a setting, a date or an epoch in a folder's name is no step") {
  for (const char* name : {"warmup_steps_500", "checkpoint-2024-11-20", "ckpt-1epoch"})
    CHECK(!scan::training_step(name));
  for (const char* name :
       {"max_steps_900-step-300", "no_warmup_step300", "step300epoch1", "checkpoint-300-12-29"})
    CHECK(scan::training_step(name) == 300);
}

TEST_CASE("a missing model_type is suggested") {
  for (const std::string family :
       {"bart", "bert",    "bloom",    "distilbert", "falcon", "gemma2",     "gemma3_text",
        "gpt2", "gpt_neo", "gpt_neox", "gptj",       "llama",  "modernbert", "mpt",
        "olmo", "olmo2",   "opt",      "phi",        "phi3",   "qwen3",      "starcoder2"}) {
    Opened model(family);
    model.set(R"("model_type":null)");
    CHECK_FAILS(model.open(), R"(add "model_type": ")" + family + '"');
  }
  Opened model("mistral");
  model.set(R"("model_type":null,"architectures":["MistralForCausalLM"])");
  CHECK_FAILS(model.open(), R"(add "model_type": "mistral")");
}

TEST_CASE("a compressed model is called quantised or pruned") {
  Opened model("bert");
  const std::string module = "encoder.layer.1.attention.output.dense";
  const auto stored_as = [&](const char* name) {
    model.rename(
        [&](const std::string& old) { return old == module + ".weight" ? module + name : old; });
    return model.open();
  };
  SECTION("packed") { CHECK_FAILS(stored_as(".qweight"), "is quantised"); }
  SECTION("masked") { CHECK_FAILS(stored_as(".weight_orig"), "is pruned by a mask"); }
  SECTION("with a head cut out") {
    model.arrays[module + ".weight"] = {{16, 8}, std::vector<float>(128)};
    CHECK_FAILS(
        model.open(),
        "layer 1 holds 1 heads of width 8 where its config says 2, so it seems to have been pruned");
  }
  SECTION("by PyTorch") {
    std::string file = to_torch(model.arrays, TorchFormat::Legacy);
    write_file(model.folder / "config.json", model.config);
    write_file(model.folder / "pytorch_model.bin",
               file.replace(file.find("FloatStorage"), 5, "QInt8"));
    CHECK_FAILS(checkpoint::Model({model.folder, ""}, checkpoint::Parts::Heads),
                "holds quantised weights");
  }
}

TEST_CASE("settings that change nothing give no warning") {
  const auto [family, entries] = GENERATE(table<std::string, std::string>(
      {{"modernbert",
        R"("position_embedding_type":"sans_pos","is_causal":false,"causal_mask":false)"},
       {"distilbert", R"("is_causal":false,"sbert_ce_default_activation_function":"Identity")"},
       {"mpt",
        R"("attn_config":{"model_type":"","torchscript":false,"num_beams":1,"alibi":true})"}}));
  Opened model(family);
  model.set(entries);
  CHECK(model.unread().empty());
  model.set(family == "mpt" ? R"("causal_mask":false)" : R"("causal_mask":true)");
  CHECK_HAS(model.unread(), "causal_mask");
}

TEST_CASE("any name with one plain step is a step") {
  for (const char* name :
       {"step30", "checkpoint-30", "checkpoint-30-epoch-2", "global_step30", "step30-tokens4B",
        "stage1-step30-tokens5B", "iter_0000030", "ckpt_30", "epoch=2-step=30", "Step_30",
        "30steps", "checkpoint-2-step-30", "000030"}) {
    CAPTURE(name);
    CHECK(scan::training_step(name) == 30);
  }
  for (const char* name :
       {"", "main", "checkpoint-final", "checkpoint-epoch-2", "step-50K-105b", "step1.5k",
        "step10-step20", "v2", "1234567890123456789012345678901234567890"}) {
    CAPTURE(name);
    CHECK(!scan::training_step(name));
  }
}

TEST_CASE("each model in a run's folder is scanned or named") {
  const Scratch scratch;
  for (const char* folder :
       {"run/checkpoint-30-epoch-2", "run/checkpoint-4", "run/checkpoint-final", "run/export/best",
        "all/a-step1", "all/b-step2", "other/x"})
    TinyGpt2(2, 1, 1, 9).save(scratch / folder);
  const Warnings warnings;
  const auto run = scan::find_checkpoints({scratch / "run"}, {});
  CHECK((run.size() == 2 && run[1].revision == "checkpoint-30-epoch-2"));
  CHECK_HAS(warnings.text, "are left out: checkpoint-final, export/best;");
  const auto apart = scan::find_checkpoints({scratch / "all/a-step1", scratch / "all/b-step2"}, {});
  CHECK((apart[0].name == "a-step1" && apart[1].name == "b-step2"));
  CHECK_FAILS(scan::find_checkpoints({scratch / "other"}, {}), "these subfolders hold models: x;");
  std::filesystem::rename(scratch / "other/x/model.safetensors",
                          scratch / "other/x/model.fp16.safetensors");
  CHECK_FAILS(checkpoint::Source(scratch / "other/x", "").weight_files(),
              "but only model.fp16.safetensors");
}

TEST_CASE("one cause gives one message") {
  const Warnings warnings;
  for (const std::size_t lines : {1, 2, 40, 500}) {
    std::string prose;
    for (std::size_t line = 0; line < lines; ++line) prose += "It was the best of times,\n\n";
    CHECK_FAILS(scan::parse_tokens(prose, "t"), "t: is text");
    if (lines > 1) CHECK_FAILS(scan::parse_tokens(prose + "17\n", "t"), "python -m qkspec tokens");
  }
  CHECK(warnings.text.empty());
  Opened model("gpt2");
  for (auto& [name, array] : model.arrays) {
    if (checkpoint::matches_any(name, "*c_attn*")) std::ranges::fill(array.values, 0.0F);
  }
  model.save(model.folder);
  scan::run_scan({.models = {model.folder}, .weights_only = true}, std::nullopt);
  CHECK(std::ranges::count(warnings.text, '\n') == 1);
  CHECK_HAS(warnings.text, "each have a zero operator");
}

}  // namespace
}  // namespace qkspec::test
