#pragma once

#include "cli/arguments.hpp"

namespace qkspec::cli {

Command train_command();

}  // namespace qkspec::cli
