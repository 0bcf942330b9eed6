// Solvers that run in a process of their own, so that a crash or a hang costs only one row: NumPy,
// PyTorch, and the user's files.
#pragma once

#include "bench/speed/contenders.hpp"

namespace qkspec::bench {

/// `library` is numpy or torch. That Python must have NumPy. If it lacks PyTorch, this says so and
/// returns nothing.
std::optional<Contender> python_library(const std::string& library, const PeerOptions& options);
/// A Python file or a shared library. Fails if it is neither, or offers no solver.
Contender users_solver(const Path& file, const PeerOptions& options);

/// bench-eigen runs itself with this word, a shared library and a number of threads.
inline constexpr std::string_view kServeLibrary = "--serve-library";
/// Answers requests on standard input as peers/eig_peer.py does, until there are no more.
[[noreturn]] void serve_library(const std::string& file, std::size_t threads);

}  // namespace qkspec::bench
