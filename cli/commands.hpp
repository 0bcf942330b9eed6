#pragma once

#include "qk/eig/eig.hpp"
#include "qk/options/arguments.hpp"
#include "qk/table/table.hpp"

namespace qkspec::cli {

/// --solver, for the commands that take it.
Option solver_option();
eig::Solver chosen_solver(const Arguments& arguments);

/// What scan and ablate share. Their summary goes to standard output unless the table does.
Option revision_option();
Option tokens_option();
Option probe_length_option();
std::optional<std::size_t> chosen_probe_length(const Arguments& arguments);
void show_heads(const Arguments& arguments, const Table& table, const std::string& summary);

Command reproduce_command();
Command measure_command();
Command scan_command();
Command ablate_command();
Command train_command();
Command eig_command();
Command stats_command();
Command report_command();

std::vector<Command> all_commands();
/// Runs the command that the words after "qkspec" name, and returns its exit status.
int dispatch(const std::vector<std::string>& words);
/// What qkspec --help prints.
std::string overview();

}  // namespace qkspec::cli
