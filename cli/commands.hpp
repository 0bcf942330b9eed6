#pragma once

#include "qk/eig/eig.hpp"
#include "qk/options/arguments.hpp"

namespace qkspec::cli {

/// --solver, for the commands that take it.
Option solver_option();
eig::Solver chosen_solver(const Arguments& arguments);

Command reproduce_command();
Command scan_command();
Command train_command();
Command eig_command();
Command stats_command();

}  // namespace qkspec::cli
