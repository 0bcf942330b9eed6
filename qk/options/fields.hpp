// A field of a struct, read from the words that a user types and written back as such words.
// The field may be a T; an optional<T>, which can be left out; or a vector<T>, which can repeat.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace qkspec {

using Words = std::vector<std::string>;

/// Holds a reference to the field, and so must not outlive its struct.
struct Field {
  enum class Kind { Switch, Count, Number, Choice, Text };
  Kind kind;
  /// Stores a word. If it cannot, it fails with a message that starts with `subject`: "--seed".
  std::function<void(const std::string& word, const std::string& subject)> read;
  /// What the field holds: no word if it is unset, or a switch that is off.
  std::function<Words()> words;
  bool repeats = false;
  Words choices{};
};

std::uint64_t parse_count(const std::string& word, const std::string& subject, std::uint64_t least,
                          std::uint64_t most);
double parse_number(const std::string& word, const std::string& subject, double least, double most);

namespace field {

inline constexpr std::uint64_t kMaxSeed = UINT32_MAX;

/// A field that is one word, which parse(word, subject) reads and format(value) writes.
template <class T>
Field custom(T& value, auto parse, auto format, Field::Kind kind = Field::Kind::Text) {
  return {kind,
          [&value, parse](const std::string& word, const std::string& subject) {
            value = parse(word, subject);
          },
          [&value, format] {
            if constexpr (requires { value.has_value(); }) {
              return value ? Words{format(*value)} : Words();
            } else {
              return Words{format(value)};
            }
          }};
}

/// Like custom(), except that a vector is a repeated option, with a word for each element.
template <class T>
Field each(T& value, auto parse, auto format, Field::Kind kind = Field::Kind::Text) {
  return custom(value, parse, format, kind);
}
template <class T>
Field each(std::vector<T>& values, auto parse, auto format, Field::Kind kind = Field::Kind::Text) {
  return {kind,
          [&values, parse](const std::string& word, const std::string& subject) {
            values.emplace_back(parse(word, subject));
          },
          [&values, format] {
            Words words;
            for (const T& value : values) words.push_back(format(value));
            return words;
          },
          true};
}

std::string number_word(double value);
std::string file_name(const std::string& path);

/// An option that takes no value.
Field on_switch(bool& value);

/// A whole number from `least` to `most`.
Field count(auto& value, std::uint64_t least, std::uint64_t most) {
  return each(
      value,
      [=](const std::string& word, const std::string& subject) {
        return parse_count(word, subject, least, most);
      },
      [](std::uint64_t number) { return std::to_string(number); }, Field::Kind::Count);
}

Field seed(auto& value) { return count(value, 0, kMaxSeed); }
/// "N", or "A-B" for at most `most` seeds.
Field seeds(std::uint64_t& first, std::optional<std::uint64_t>& last, std::uint64_t most);

/// A real number from `least` to `most`.
Field number(auto& value, double least, double most) {
  return each(
      value,
      [=](const std::string& word, const std::string& subject) {
        return parse_number(word, subject, least, most);
      },
      number_word, Field::Kind::Number);
}

/// An enumeration, spelled as in `names`, which must outlive the field.
Field choice(auto& value, const auto& names) {
  Field made = each(
      value, [&names](const std::string& word, const std::string&) { return names.parse(word); },
      [&names](auto chosen) { return names.of(chosen); }, Field::Kind::Choice);
  for (const auto& spelling : names.spellings) made.choices.emplace_back(spelling);
  return made;
}

/// A string or a path, as it is given. `choices` only help the shell to complete it.
Field text(auto& value, const Words& choices = {}) {
  Field made = each(
      value, [](const std::string& word, const std::string&) { return word; },
      [](const std::string& word) { return word; });
  made.choices = choices;
  return made;
}

/// A path that is written back without its folders, so that a shared table does not reveal them.
Field file(auto& value) {
  return each(
      value, [](const std::string& word, const std::string&) { return word; }, file_name);
}

/// For "N|FILE": a number is stored in `digits`, and any other word in `other`. If both are set,
/// `other` is the one written back.
Field either(const Field& digits, const Field& other);

}  // namespace field
}  // namespace qkspec
