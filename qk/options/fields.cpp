#include "qk/options/fields.hpp"

#include <cctype>
#include <charconv>
#include <filesystem>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

template <class T>
std::optional<T> number_within(std::string_view word, T least, T most) {
  T number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool valid = error == std::errc() && end == word.data() + word.size();
  return valid && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

}  // namespace

std::uint64_t parse_count(const std::string& word, const std::string& subject, std::uint64_t least,
                          std::uint64_t most) {
  if (const auto number = number_within(word, least, most)) return *number;
  const bool dressed = word.find_first_of(",._e ") != std::string::npos &&
                       std::isdigit(static_cast<unsigned char>(word[0])) != 0;
  fail("{} is '{}'; give a whole number from {} to {}{}", subject, word, least, most,
       dressed ? ", in digits alone" : "");
}

double parse_number(const std::string& word, const std::string& subject, double least,
                    double most) {
  if (const auto number = number_within(word, least, most)) return *number;
  fail("{} is '{}'; give a number from {} to {}{}", subject, word, least, most,
       word.find(',') != std::string::npos ? ", with a decimal point and no comma" : "");
}

namespace field {

std::string number_word(double value) { return fmt::format("{}", value); }

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

Field on_switch(bool& value) {
  return {Field::Kind::Switch, [&value](const std::string&, const std::string&) { value = true; },
          [&value] { return value ? Words{""} : Words(); }};
}

Field seeds(std::uint64_t& first, std::optional<std::uint64_t>& last, std::uint64_t most) {
  const auto read = [&first, &last, most](const std::string& word, const std::string& subject) {
    const std::size_t dash = word.find('-', 1);
    if (dash == std::string::npos) {
      const auto seed = number_within<std::uint64_t>(word, 0, kMaxSeed);
      if (!seed)
        fail("{} is '{}'; give a whole number from 0 to {}, or a range such as 0-4", subject, word,
             kMaxSeed);
      first = *seed;
      last.reset();
      return;
    }
    const auto from = number_within<std::uint64_t>(word.substr(0, dash), 0, kMaxSeed);
    const auto to = number_within<std::uint64_t>(word.substr(dash + 1), 0, kMaxSeed);
    if (!from || !to)
      fail("{} is '{}'; give a range both its ends, such as 0-4, each from 0 to {}", subject, word,
           kMaxSeed);
    if (*to < *from || *to - *from >= most)
      fail("{} is '{}'; give a rising range of at most {} seeds", subject, word, most);
    first = *from;
    last = to;
  };
  return {Field::Kind::Text, read, [&first, &last] {
            return Words{last ? fmt::format("{}-{}", first, *last) : std::to_string(first)};
          }};
}

Field either(const Field& digits, const Field& other) {
  return {Field::Kind::Text,
          [=](const std::string& word, const std::string& subject) {
            const bool numeric = word.find_first_not_of("-0123456789,") == std::string::npos;
            (numeric ? digits : other).read(word, subject);
          },
          [=] { return other.words().empty() ? digits.words() : other.words(); }};
}

}  // namespace field
}  // namespace qkspec
