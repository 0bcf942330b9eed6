// Writes the man page and the bash completion from the declarations that the parser uses.
#pragma once

#include <span>

#include "qk/options/arguments.hpp"

namespace qkspec {

/// The sections COMMANDS and OPTIONS of a man page, in roff.
std::string man_sections(std::span<const Command> commands);

/// A script that completes the commands, their options and the options' values.
std::string bash_completion(std::span<const Command> commands);

}  // namespace qkspec
