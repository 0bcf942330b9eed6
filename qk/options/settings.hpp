// An option is declared once, in the function `Settings settings_of(Struct&)` beside the struct
// that holds it. Its default is the struct's own. Parsing, help, the command in a table's
// provenance, a table's columns and Python's keywords all go through that list.
#pragma once

#include "qk/options/arguments.hpp"
#include "qk/options/fields.hpp"
#include "qk/table/table.hpp"

namespace qkspec {

/// A table's provenance holds the command that would make it again. This says when an option is
/// written into that command.
enum class Stated {
  IfChanged,  // from its default
  Always,
  Required,  // always; and it has no default, so the user must give it
  Never,     // it changes no result
};

struct Setting {
  std::string name;   // without its dashes: "probe-length"
  std::string value;  // as help shows it; empty for a switch
  /// "{}" stands for the choices. That the option repeats is added, and so is its default, unless
  /// the help has a "(default" of its own.
  std::string help;
  Field field;
  Stated stated = Stated::IfChanged;

  /// As a keyword of Python and a column of a table: "probe_length".
  [[nodiscard]] std::string keyword() const;
};
using Settings = std::vector<Setting>;

Settings operator+(Settings first, const Settings& second);
Setting& named(Settings& settings, std::string_view name);

/// The options of a Command, from which its help, man page and completion are made. `others` are
/// those that no struct holds, such as --output.
std::vector<Option> listed(const Settings& defaults, const std::vector<Option>& others = {});
/// Where `condition` changes an option's default to that in `other`, adds this to its help:
/// "(default: 2; with --text: 3)".
Settings with_other_defaults(Settings defaults, std::string_view condition, const Settings& other);

/// Stores the options that were given, and leaves the other fields as they are.
void read_arguments(const Settings& settings, const Arguments& arguments);
/// Stores Python's keywords, and refuses an unknown one. A switch is on if it is there at all.
void read_keywords(const Settings& settings, const std::map<std::string, Words>& keywords);

/// The name and the word of each option to be stated, in their order. A switch's word is empty.
std::vector<std::pair<std::string, std::string>> stated(const Settings& settings,
                                                        const Settings& defaults);
/// The stated options, quoted for a shell: "--untrained --seed 0".
std::string flags_of(const Settings& settings, const Settings& defaults);

/// A cell for each setting, under its keyword().
Row cells_of(const Settings& settings);
/// Reads them back, with choices in any case. An absent or empty cell leaves its field as it is.
void read_cells(const Settings& settings, const Table& table, std::size_t row);

// The same, for any struct that has a settings_of().

template <class Options>
std::vector<Option> listed(const std::vector<Option>& others = {}) {
  Options defaults{};
  return listed(settings_of(defaults), others);
}

template <class Options>
Options parsed(const Arguments& arguments, Options options = {}) {
  read_arguments(settings_of(options), arguments);
  return options;
}

template <class Options>
std::string flags(Options options, Options defaults = {}) {
  return flags_of(settings_of(options), settings_of(defaults));
}

}  // namespace qkspec
