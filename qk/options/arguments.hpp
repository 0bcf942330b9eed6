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

/// The options that every command has.
std::vector<Option> common_options();

/// The words of a command line. Read its options with parsed<Struct>(), from settings.hpp.
class Arguments {
 public:
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> values;

  [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  /// The file that --output names; nothing for standard output.
  [[nodiscard]] std::optional<Path> output() const;
};

struct Command {
  std::string name;  // as it is typed: "qkspec train"
  /// One line for the list of commands. More may follow a blank line, and a line "  name  meaning"
  /// is then a row of a list.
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
