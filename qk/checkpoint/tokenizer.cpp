#include "qk/checkpoint/tokenizer.hpp"

#include <algorithm>
#include <sstream>

#include "qk/checkpoint/json.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/error.hpp"
#include "qk/support/json_text.hpp"

namespace qkspec::checkpoint {
namespace {

using TokenId = std::optional<std::size_t>;

// The vocabulary, which is nearly all of tokenizer.json, is not kept.
Json without_vocabulary(const Path& path) {
  const auto keep = [](int depth, Json::parse_event_t event, const Json& value) {
    return depth != 1 || event != Json::parse_event_t::key || value != "model";
  };
  return Json::parse(plain_json(read_file(path), path.string()), keep);
}

TokenId prepended_by(const Json& processor) {
  if (processor.contains("cls")) return processor["cls"].at(1).get<std::size_t>();
  if (processor.contains("single") && processor["single"].at(0).contains("SpecialToken")) {
    const auto name = processor["single"][0]["SpecialToken"].at("id").get<std::string>();
    return processor.at("special_tokens").at(name).at("ids").at(0).get<std::size_t>();
  }
  if (!processor.contains("processors")) return std::nullopt;
  TokenId first;
  for (const Json& step : processor["processors"]) {
    if (const TokenId token = prepended_by(step)) first = token;
  }
  return first;
}

// A config that was made for a new tokenizer often keeps its family's default, such as 50256.
bool config_fits_tokenizer(const Architecture& a, const Json& special) {
  return special.empty() || std::any_of(special.begin(), special.end(), [&](const Json& token) {
           return contains(a.first_tokens, token.at("id").get<std::size_t>());
         });
}

// The token that tokenizer_config.json names for the start of a text. A decoder's texts follow the
// end of the one before, so its last token serves too.
TokenId named_by_settings(const Source& source, const Json& special) {
  const bool encoder = source.architecture.stack == Stack::Encoder;
  std::string name = encoder ? "[CLS]" : "";
  if (const auto path = source.try_locate("tokenizer_config.json")) {
    const Config settings(read_file(*path), path->string());
    const std::string key = encoder ? settings.first_of({"cls_token.content", "cls_token"})
                                    : settings.first_of({"bos_token.content", "bos_token",
                                                         "eos_token.content", "eos_token"});
    if (settings.has(key)) name = settings.text(key);
    const Json added = without_vocabulary(*path).value("added_tokens_decoder", Json::object());
    for (const auto& [id, token] : added.items()) {
      if (token.value("content", "") == name) return Json::parse(id).get<std::size_t>();
    }
  }
  if (name.empty()) return std::nullopt;
  for (const Json& token : special) {
    if (token.value("content", "") == name) return token.at("id").get<std::size_t>();
  }
  const auto path = source.try_locate("vocab.txt");
  std::istringstream lines(path ? read_file(*path) : "");
  std::size_t id = 0;
  for (std::string line; std::getline(lines, line); ++id) {
    if (line == name || line == name + '\r') return id;
  }
  return std::nullopt;
}

}  // namespace

TokenId tokenizer_first_token(const Source& source) {
  try {
    const auto path = source.try_locate("tokenizer.json");
    const Json tokenizer = path ? without_vocabulary(*path) : Json::object();
    if (const TokenId first = prepended_by(tokenizer.value("post_processor", Json()))) return first;
    const Json special = tokenizer.value("added_tokens", Json::array());
    const Architecture& a = source.architecture;
    if (a.first_tokens.empty() || (a.stack == Stack::Encoder && !path))
      return named_by_settings(source, special);
    if (config_fits_tokenizer(a, special)) return std::nullopt;
    if (const TokenId named = named_by_settings(source, special)) return named;
    fail(
        "{}: its config starts a text with token {}, which is not one of its tokenizer's special tokens; "
        "mend bos_token_id, or give --first-token",
        source.name, a.first_tokens[0]);
  } catch (const Json::exception&) {
    fail("{}: its tokenizer's files are damaged; save them again, or give --first-token",
         source.name);
  }
}

}  // namespace qkspec::checkpoint
