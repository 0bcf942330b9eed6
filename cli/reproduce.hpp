// `qkspec reproduce` without its command line.
#pragma once

#include "bench/harness/judge.hpp"
#include "bench/report/pages.hpp"

namespace qkspec::cli {

struct ReproduceOptions {
  std::vector<std::string> claims{};  // all, if there is none
  bench::JudgeOptions judging{};
  bool headline = false;
  std::optional<Path> out{};
  std::optional<Path> write_expected{};
  bool preview = false;
  bool strict = false;
  bool details = false;
};

Settings settings_of(ReproduceOptions& options);

struct Reproduction {
  bench::Results results;
  bench::Exit exit{};
};

/// Judges, and writes the files that `out` and `write_expected` name, if they do. Prints no
/// verdict.
Reproduction reproduce(const ReproduceOptions& options);

}  // namespace qkspec::cli
