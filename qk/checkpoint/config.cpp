#include "qk/checkpoint/config.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "qk/checkpoint/json.hpp"
#include "qk/support/json_text.hpp"

namespace qkspec::checkpoint {
namespace {

constexpr double kMaxSize = 1 << 24;

}  // namespace

Json parse_object(std::string_view text, const std::string& source) {
  Json json = Json::parse(plain_json(text, source, NotFinite::Text), nullptr, false);
  if (!json.is_object())
    fail("{}: does not hold a valid JSON object; mend it, or download it again", source);
  return json;
}

Config::Config(std::string_view text, std::string source)
    : source_(std::move(source)), json_(std::make_shared<Json>(parse_object(text, source_))) {}

const Json* Config::find(const std::string& key) const {
  read_.insert(key);
  return peek(key);
}

const Json* Config::peek(const std::string& key) const {
  return is_null(key) ? nullptr : stored(key);
}

const Json* Config::stored(const std::string& key) const {
  const Json* at = json_.get();
  for (std::size_t first = 0; first < key.size();) {
    const std::size_t dot = std::min(key.find('.', first), key.size());
    const std::string part = key.substr(first, dot - first);
    auto next = at->find(part);
    if (at->is_array() && std::isdigit(part[0]) != 0 && std::stoul(part) < at->size())
      next = at->begin() + std::stol(part);
    if (next == at->end()) return nullptr;
    at = &*next;
    first = dot + 1;
  }
  return at;
}

bool Config::is_null(const std::string& key) const {
  const Json* value = stored(key);
  return value != nullptr && value->is_null();
}

std::string Config::first_of(const std::vector<std::string>& keys) const {
  std::string first =
      *std::find_if(keys.begin(), keys.end() - 1, [&](const auto& key) { return has(key); });
  for (const std::string& key : keys) {
    if (!has(first) && is_null(key)) first = key;
    if (has(key) && *peek(key) == *peek(first)) read_.insert(key);
  }
  return first;
}

std::size_t Config::entries(const std::string& key) const {
  const Json* value = peek(key);
  return value != nullptr && value->is_structured() ? value->size() : 0;
}

Config Config::section(const std::string& key) const {
  const Json* value = find(key);
  if (value == nullptr || !value->is_object()) bad(key, "an object");
  return {value->dump(), source_};
}

void Config::pass_over(const std::vector<std::string>& keys) const {
  read_.insert(keys.begin(), keys.end());
}

std::vector<std::pair<std::string, std::string>> Config::unread() const {
  std::vector<std::pair<std::string, std::string>> found;
  const std::function<void(const Json&, const std::string&)> list = [&](const Json& object,
                                                                        const std::string& prefix) {
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
      const std::string key = prefix + name;
      if (value.empty() || read_.contains(key)) continue;  // null is empty too
      const auto inside = read_.lower_bound(key + '.');
      if (inside == read_.end() || !inside->starts_with(key + '.')) {
        found.emplace_back(key, value.dump());
      } else if (value.is_object()) {
        list(value, key + '.');
      }
    }
  };
  list(*json_, "");
  return found;
}

void Config::bad(const std::string& key, const char* expected) const {
  fail("{}: '{}' is {}; set it to {}", source_, key,
       has(key)       ? "not valid"
       : is_null(key) ? "null"
                      : "missing",
       expected);
}

std::size_t Config::size(const std::string& key, std::optional<std::size_t> otherwise) const {
  const Json* value = find(key);
  if (value == nullptr && otherwise && (!is_null(key) || otherwise == 0U || otherwise == SIZE_MAX))
    return *otherwise;
  const double number = value != nullptr && value->is_number() ? value->get<double>() : 0;
  if (number < 1 || number > kMaxSize || number != std::floor(number))
    bad(key, "a whole number from 1 to 16777216");
  return static_cast<std::size_t>(number);
}

std::size_t Config::index(const std::string& key, std::optional<std::size_t> otherwise) const {
  return has(key) && number(key) == 0 ? 0 : size(key, otherwise);
}

double Config::number(const std::string& key, std::optional<double> otherwise) const {
  const Json* value = find(key);
  if (value == nullptr && otherwise && (!is_null(key) || otherwise == 0)) return *otherwise;
  if (value == nullptr || !value->is_number()) bad(key, "a number");
  return value->get<double>();
}

bool Config::flag(const std::string& key, bool otherwise) const {
  const Json* value = find(key);
  if (value == nullptr) return otherwise && !is_null(key);
  if (!value->is_boolean()) bad(key, "true or false");
  return value->get<bool>();
}

std::string Config::text(const std::string& key,
                         const std::optional<std::string>& otherwise) const {
  const Json* value = find(key);
  if (value == nullptr && otherwise) return *otherwise;
  if (value == nullptr || !value->is_string()) bad(key, "a string");
  return value->get<std::string>();
}

std::vector<std::string> Config::texts(const std::string& key) const {
  const Json* value = find(key);
  if (value == nullptr || !value->is_array()) bad(key, "a list of strings");
  std::vector<std::string> list(value->size());
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = text(fmt::format("{}.{}", key, i));
  return list;
}

}  // namespace qkspec::checkpoint
