// Reads the step of a training run from the name of a checkpoint.
#include <algorithm>
#include <cctype>

#include "qk/checkpoint/harmless.hpp"
#include "qk/scan/series.hpp"
#include "qk/support/lower_case.hpp"

namespace qkspec::scan {
namespace {

constexpr std::size_t kMostStepDigits = 15;

// A run of letters or of digits.
struct NamePart {
  std::string text;
  std::size_t start = 0;

  [[nodiscard]] bool is_number() const { return std::isdigit(text[0]) != 0; }
  [[nodiscard]] std::size_t end() const { return start + text.size(); }
};

std::vector<NamePart> parts_of(const std::string& name) {
  std::vector<NamePart> parts;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto c = static_cast<unsigned char>(name[at]);
    if (std::isalnum(c) == 0) continue;
    if (parts.empty() || parts.back().end() < at || parts.back().is_number() != (c <= '9'))
      parts.push_back({"", at});
    parts.back().text += name[at];
  }
  return parts;
}

// Not the 50 of "50k", the 1 of "1.5k", "1,000" or "1epoch", nor the year of a date.
bool is_plain_number(const std::string& name, const NamePart& part) {
  return part.is_number() && part.text.size() <= kMostStepDigits &&
         !checkpoint::matches_any(
             name.substr(part.end()),
             "[kmb] [kmb][!a-z]* [.,][0-9]* e[0-9]* _[0-9][0-9][0-9] epoch epoch[!0-9]*") &&
         !checkpoint::matches_any(name.substr(part.start), "20[0-9][0-9]-[01][0-9]-[0-3][0-9]*");
}

}  // namespace

std::optional<NamedStep> named_step(std::string_view revision) {
  const std::string name = lower_case(std::string(revision));
  const std::vector<NamePart> parts = parts_of(name);
  struct Form {
    const char* words;
    bool word_first;
  };
  for (const auto [words, word_first] : {Form{"*step *steps", true},
                                         {"iter iters iteration update updates", true},
                                         {"step steps", false},
                                         {"checkpoint ckpt", true}}) {
    std::vector<NamedStep> steps;
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
      const NamePart& number = parts[word_first ? i + 1 : i];
      if (!checkpoint::matches_any(parts[word_first ? i : i + 1].text, words) ||
          !number.is_number())
        continue;
      if (parts[i].text == "steps" && i > 0 &&
          checkpoint::matches_any(parts[i - 1].text, "warmup max"))
        continue;
      if (!is_plain_number(name, number)) return std::nullopt;
      steps.push_back({std::stod(number.text), name.substr(0, parts[i].start)});
    }
    if (steps.size() > 1) return std::nullopt;
    if (steps.size() == 1) return steps[0];
  }
  return std::nullopt;
}

std::optional<double> training_step(std::string_view revision) {
  if (const auto named = named_step(revision)) return named->step;
  const bool bare = !revision.empty() && revision.size() <= kMostStepDigits &&
                    revision.find_first_not_of("0123456789") == std::string_view::npos;
  return bare ? std::optional(std::stod(std::string(revision))) : std::nullopt;
}

}  // namespace qkspec::scan
