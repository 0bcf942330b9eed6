#include "qk/train/tokenizer_files.hpp"

#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <nlohmann/json.hpp>

namespace qkspec::train {
namespace {

using Json = nlohmann::ordered_json;

// SentencePiece never finds a special token in text. A score this low has the same effect.
constexpr double kSpecialScore = -1000;

std::string base64(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, ' ');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

Json normaliser(const Vocabulary::Rules& rules) {
  const auto replace = [](const char* pattern, const char* content) {
    return Json{{"type", "Replace"}, {"pattern", {{"Regex", pattern}}}, {"content", content}};
  };
  Json steps = Json::array({replace(R"([ \t-\r]+)", " ")});
  if (!rules.character_map.empty()) {
    steps.push_back(
        {{"type", "Precompiled"}, {"precompiled_charsmap", base64(rules.character_map)}});
    steps.push_back(replace(" {2,}", " "));
  }
  steps.push_back(replace(R"(\A | \z)", ""));
  return {{"type", "Sequence"}, {"normalizers", steps}};
}

Json first_token_template(const std::string& first, Token id) {
  const auto part = [](const char* kind, const std::string& name) {
    return Json{{kind, {{"id", name}, {"type_id", 0}}}};
  };
  const Json special = part("SpecialToken", first);
  return {{"type", "TemplateProcessing"},
          {"single", Json::array({special, part("Sequence", "A")})},
          {"pair", Json::array({special, part("Sequence", "A"), special, part("Sequence", "B")})},
          {"special_tokens",
           Json::object(
               {{first,
                 {{"id", first}, {"ids", Json::array({id})}, {"tokens", Json::array({first})}}}})}};
}

Json tokenizer(const Vocabulary& vocabulary) {
  const sentencepiece::SentencePieceProcessor& pieces = vocabulary.pieces();
  Json scored = Json::array();
  Json added = Json::array();
  bool has_bytes = false;
  for (int id = 0; id < pieces.GetPieceSize(); ++id) {
    const bool special = pieces.IsControl(id) || pieces.IsUnknown(id);
    const bool in_text = !special && !pieces.IsByte(id) && !pieces.IsUnused(id);
    has_bytes = has_bytes || pieces.IsByte(id);
    scored.push_back(
        Json::array({pieces.IdToPiece(id), in_text ? pieces.GetScore(id) : kSpecialScore}));
    if (!special) continue;
    added.push_back({{"id", id},
                     {"content", pieces.IdToPiece(id)},
                     {"single_word", false},
                     {"lstrip", false},
                     {"rstrip", false},
                     {"normalized", false},
                     {"special", true}});
  }
  const Json spaces{{"type", "Metaspace"},
                    {"replacement", "▁"},
                    {"prepend_scheme", vocabulary.rules().starts_with_space ? "always" : "never"},
                    {"split", false}};
  const Token first = vocabulary.first_token();
  return {
      {"version", "1.0"},
      {"added_tokens", added},
      {"normalizer", normaliser(vocabulary.rules())},
      {"pre_tokenizer", spaces},
      {"post_processor", first_token_template(pieces.IdToPiece(first), first)},
      {"decoder", has_bytes ? Json{{"type", "Sequence"},
                                   {"decoders", Json::array({{{"type", "ByteFallback"}}, spaces})}}
                            : spaces},
      {"model",
       {{"type", "Unigram"},
        {"unk_id", pieces.unk_id()},
        {"vocab", scored},
        {"byte_fallback", has_bytes}}}};
}

}  // namespace

bool has_tokenizer_json(const Vocabulary& vocabulary) {
  return vocabulary.rules().unigram && !vocabulary.rules().space_follows_word;
}

std::vector<FileContent> tokenizer_files(const Path& folder, const Vocabulary& vocabulary,
                                         std::size_t context) {
  const auto [model, description, settings] = kTokenizerFiles;
  if (!has_tokenizer_json(vocabulary)) return {{folder / model, vocabulary.model()}};
  const auto text = [](const Json& json) {
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
  };
  const std::string& first = vocabulary.pieces().IdToPiece(vocabulary.first_token());
  return {{folder / model, vocabulary.model()},
          {folder / description, text(tokenizer(vocabulary))},
          {folder / settings,
           text({{"tokenizer_class", "PreTrainedTokenizerFast"},
                 {"bos_token", first},
                 {"eos_token", first},
                 {"unk_token", vocabulary.pieces().IdToPiece(vocabulary.unknown_token())},
                 {"split_special_tokens", true},
                 {"model_input_names", Json::array({"input_ids", "attention_mask"})},
                 {"model_max_length", context}})}};
}

}  // namespace qkspec::train
