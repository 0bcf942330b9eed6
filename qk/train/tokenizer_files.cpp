#include "qk/train/tokenizer_files.hpp"

#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "qk/support/error.hpp"
#include "qk/table/encoding.hpp"

namespace qkspec::train {
namespace {

using Json = nlohmann::ordered_json;

// SentencePiece never finds a special token in text. A score this low has the same effect,
// as long as each of its characters has a token.
constexpr double kSpecialScore = -1000;

std::string base64(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, ' ');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

bool is_in_text(const sentencepiece::SentencePieceProcessor& pieces, int id) {
  return !pieces.IsControl(id) && !pieces.IsUnknown(id) && !pieces.IsByte(id) &&
         !pieces.IsUnused(id);
}

std::string as_regex(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::ispunct(static_cast<unsigned char>(c)) != 0) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

// Where text spells a special token, this matches its first character that has no token. Such a
// character scores lower than any token, so tokenizers would take the special one instead.
std::string gaps_in_special_tokens(const sentencepiece::SentencePieceProcessor& pieces) {
  std::string pattern;
  for (int id = 0; id < pieces.GetPieceSize(); ++id) {
    const std::string& name = pieces.IdToPiece(id);
    for (std::size_t at = 0, end = 1; !is_in_text(pieces, id) && at < name.size(); at = end++) {
      while (end < name.size() && (static_cast<unsigned char>(name[end]) & 0xC0U) == 0x80) ++end;
      const std::string character = name.substr(at, end - at);
      if (is_in_text(pieces, pieces.PieceToId(character))) continue;
      pattern +=
          fmt::format("{}(?<={}){}(?={})", pattern.empty() ? "" : "|", as_regex(name.substr(0, at)),
                      as_regex(character), as_regex(name.substr(end)));
      break;
    }
  }
  return pattern;
}

Json replacement(const std::string& pattern, const std::string& content) {
  return {{"type", "Replace"}, {"pattern", {{"Regex", pattern}}}, {"content", content}};
}

Json normaliser_steps(const Vocabulary::Rules& rules) {
  Json steps = Json::array({replacement(R"([ \t-\r]+)", " ")});
  if (!rules.character_map.empty()) {
    // tokenizers maps a letter with several accents wrongly, and Hangul's letters not at all. So a
    // zero byte holds the characters apart while they are mapped, and NFC then joins them.
    steps.push_back(replacement(R"((?<=.)(?=[^\x00-\x7F]))", std::string(1, '\0')));
    steps.push_back(
        {{"type", "Precompiled"}, {"precompiled_charsmap", base64(rules.character_map)}});
    steps.push_back(replacement(R"(\x00)", ""));
    steps.push_back({{"type", "NFC"}});
    steps.push_back(replacement(" {2,}", " "));
  }
  steps.push_back(replacement(R"(\A | \z)", ""));
  if (rules.starts_with_space) steps.push_back({{"type", "Prepend"}, {"prepend", "▁"}});
  return steps;
}

Json marked_spaces(bool prepended) {
  return {{"type", "Metaspace"},
          {"replacement", "▁"},
          {"prepend_scheme", prepended ? "always" : "never"},
          {"split", false}};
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
    const bool in_text = is_in_text(pieces, id);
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
  Json normalisers = normaliser_steps(vocabulary.rules());
  Json splitters = Json::array({marked_spaces(false)});
  // A character without a token is cut out to be spelt in bytes, or else becomes a tab, which has
  // no token either.
  if (const std::string gaps = gaps_in_special_tokens(pieces); !gaps.empty() && has_bytes) {
    splitters.push_back({{"type", "Split"},
                         {"pattern", {{"Regex", gaps}}},
                         {"behavior", "Isolated"},
                         {"invert", false}});
  } else if (!gaps.empty()) {
    normalisers.push_back(replacement(gaps, "\t"));
  }
  const Json spaces = marked_spaces(vocabulary.rules().starts_with_space);
  const Token first = vocabulary.first_token();
  return {
      {"version", "1.0"},
      {"added_tokens", added},
      {"normalizer", {{"type", "Sequence"}, {"normalizers", normalisers}}},
      {"pre_tokenizer", {{"type", "Sequence"}, {"pretokenizers", splitters}}},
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

// NFC also puts accents in order, and adds one to a letter that has some. SentencePiece does
// neither.
void require_same_tokens(const Vocabulary& vocabulary, const TextFiles& files) {
  constexpr std::size_t kLongest = 65'536;
  if (vocabulary.rules().character_map.empty()) return;
  for (const std::string_view text : files.texts) {
    for_each_passage(text, kLongest, [&](std::string&& passage) {
      const std::string joined = composed(passage);
      if (joined != passage && vocabulary.encode(joined, true) != vocabulary.encode(passage, true))
        fail(
            "{}: has accents that the saved tokenizer would split in another way than this vocabulary does; "
            "convert the text to Unicode's form NFC, as uconv -x nfc does, or give --vocabulary a size",
            files.paths_named);
    });
  }
}

std::vector<FileContent> tokenizer_files(const Path& folder, const Vocabulary& vocabulary,
                                         std::size_t context) {
  const auto [model, description, settings] = kTokenizerFiles;
  const auto text = [](const Json& json) {
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
  };
  // If no class is named, transformers makes an empty tokenizer of the model's family.
  if (!vocabulary.rules().has_tokenizer_json)
    return {{folder / model, vocabulary.model()},
            {folder / settings, text({{"tokenizer_class", "PreTrainedTokenizerFast"}})}};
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
