#pragma once

#include "qk/options/settings.hpp"

namespace qkspec::cli {

/// Prints the table unless it went to a file; the summary goes where the table does not.
void show_heads(const Arguments& arguments, const Table& table,
                std::string (*summarise)(const Table&));

Command reproduce_command();
Command measure_command();
Command check_command();
Command scan_command();
Command ablate_command();
Command train_command();
Command compare_command();
Command eig_command();
Command stats_command();
Command report_command();

std::vector<Command> all_commands();
/// Runs the command that the words after "qkspec" name, and returns its exit status.
int dispatch(const std::vector<std::string>& words);
/// What qkspec --help prints.
std::string overview();

}  // namespace qkspec::cli
