// Invented own evidence on which every claim's conclusion holds, and a way to judge it.
#pragma once

#include <map>

#include "bench/harness/claim.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {

/// By file name, without ".csv".
using Tables = std::map<std::string, Table>;

/// Models "gpt2", "pythia-410m", "rope-1", "rope-2", "ape-1" … "ape-3"; "untrained";
/// "effects-gpt2", "effects-pythia" and "composition"; checkpoints "step0" …; and runs "ape free 0"
/// ….
Tables synthetic_tables();

/// A run that forms at `formed`, has its last loss `sharpening` steps later, and is evaluated every
/// 100 steps until `last`. After "ape sym", an arm may have columns such as "streams=paper".
Table synthetic_run(const std::string& arm, std::size_t seed, double formed, double last = 6000,
                    double sharpening = 100);
inline std::vector<double> around(double step) { return {step, step, step, step, step + 100}; }
/// Replaces an arm's runs by one for each step. Five steps are repeated to fill the 15 seeds of an
/// arm of our grid.
void set_arm(Tables& tables, const std::string& arm, const std::vector<double>& formed,
             double sharpening = 100, double last = 6000);
inline std::string outcome(const bench::Verdict& verdict) {
  return bench::kOutcomes.of(verdict.outcome);
}

/// A model of another name, whose heads are close to these without being copies.
Table lookalike(Table heads, const std::string& name);
/// With each evaluation of each run repeated until the next, for the rules that read a finer grid.
Tables every_20_steps(Tables tables);

/// Replaces each value of a column by change(value, row).
void edit(Table& table, const std::string& column,
          const std::function<double(double, std::size_t)>& change);
void fill(Table& table, const std::string& column, double value);
void negate(Table& table, const std::string& column);
Table without(const Table& table, const std::string& column);

/// Points QKSPEC_DATA at a folder with the paper's figures, no record and nothing expected.
struct Workbench {
  Workbench();
  /// Writes the tables to a new folder, and returns it.
  Path save(const Tables& tables);
  bench::Verdict judge(const std::string& claim, const Tables& own, const Tables& live = {});

  Scratch scratch;
  ScopedVariable data;
  int folders = 0;
};

/// In this process, with these options of `qkspec reproduce`.
std::vector<bench::Verdict> judge(const std::map<std::string, std::vector<std::string>>& options);
const bench::Check& check_named(const bench::Verdict& verdict, std::string_view name);

}  // namespace qkspec::test
