// A command's options, declared as data. Boost.Program_options stays behind this header.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "qk/support/files.hpp"

namespace qkspec {

struct Option {
  std::string name;   // "output,o" also gives -o
  std::string value;  // as help shows it; empty for a switch
  std::string help;
  bool repeats = false;
  std::vector<std::string> choices{};  // for the shell to complete
};

/// Gives `option` the values that the shell offers to complete it with.
Option one_of(const auto& choices, Option option) {
  for (const auto& choice : choices) option.choices.emplace_back(choice);
  return option;
}

/// The options that every command has.
std::vector<Option> common_options();

class Arguments {
 public:
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> values;

  [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::string required(const std::string& name) const;
  /// A whole number from `least` to `most`.
  [[nodiscard]] std::optional<std::uint64_t> count(const std::string& name, std::uint64_t least,
                                                   std::uint64_t most) const;
  /// A real number from `least` to `most`.
  [[nodiscard]] std::optional<double> number(const std::string& name, double least,
                                             double most) const;
  [[nodiscard]] std::uint64_t seed() const { return count("seed", 0, UINT32_MAX).value_or(0); }
  /// --seed N, or --seed A-B with at most `most` seeds: the first, and the last if it is a range.
  [[nodiscard]] std::pair<std::uint64_t, std::optional<std::uint64_t>> seed_range(
      std::uint64_t most) const;
  [[nodiscard]] std::optional<Path> output() const;
};

struct Command {
  std::string name;  // as it is typed: "qkspec train"
  std::string summary;
  std::string operands;  // as help shows them
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  std::vector<Option> options;
  std::vector<std::string> examples;  // the words after the name
  std::function<int(const Arguments&)> run;
};

/// "qkspec eig FILE.npy [options]".
std::string usage(const Command& command);
/// What --version prints.
std::string version_line();

/// Parses, applies the common options, and runs the command. Returns the exit status.
int run_command(const Command& command, const std::vector<std::string>& words);

/// Writes to standard output, and fails if it cannot.
void print(std::string_view text);

}  // namespace qkspec
