// What `qkspec train` is asked to do. options.cpp gives each option its name and help.
#pragma once

#include <map>

#include "qk/schema/formation.hpp"
#include "qk/support/files.hpp"
#include "qk/train/recipe.hpp"

namespace qkspec {
class Arguments;
}

namespace qkspec::train {

inline constexpr std::size_t kPaperSteps = 6000;
inline constexpr std::size_t kTextInterval = 50;

struct RunOptions {
  /// If its text has digests already, the files must have them too.
  Recipe recipe{};
  std::size_t steps = kPaperSteps;
  std::size_t eval_every = schema::kPaperInterval;
  /// Ends the run this many steps after the evaluation that first sees formation.
  std::optional<std::size_t> stop_after_formation{};
  /// Ends the run at the first evaluation with a loss under this. With both, the later end holds.
  std::optional<double> stop_at_loss{};
  /// Leaves the per-head columns empty, but on this grid of steps and in the last row.
  std::optional<std::size_t> heads_every{};
  /// A folder for the trained model.
  std::optional<Path> save{};
  std::optional<std::size_t> save_every{};
  std::vector<Path> texts{};
  /// A SentencePiece model. Without one, a vocabulary of the shape's size is learnt from the texts.
  std::optional<Path> vocabulary{};
  /// Makes the recipe's seed the first of a range.
  std::optional<std::uint64_t> last_seed{};
  double seconds_between_saves = 20;
  /// Records that --small chose the defaults. The other fields already hold them.
  bool small = false;
};

/// The defaults that --text brings.
RunOptions text_defaults();

std::vector<Setting> settings_of(RunOptions& options);

/// From a command line, or from Python's keywords. It starts from the defaults of the kind of run
/// that they ask for, and warns of any option that such a run does not use.
RunOptions read_run_options(const Arguments& arguments);
RunOptions read_run_options(const std::map<std::string, std::vector<std::string>>& keywords);
/// The options that were given and that a run does not use, each with the reason.
using UnusedOptions = std::map<std::string, std::string>;
/// Reads a command line without those warnings, for a caller that reads several runs from it.
RunOptions read_run_options(const Arguments& arguments, UnusedOptions& unused);
void warn_of_unused(const UnusedOptions& unused);

/// Fails on options that do not go together, or on a shape that cannot fit in memory.
void validate(const RunOptions& options, std::size_t runs_at_once = 1);
/// The part of that which depends on the size of a vocabulary.
void require_memory(const Recipe& recipe, std::size_t runs_at_once);

/// The arguments of the qkspec command that asks for this run.
std::string arguments_of(const RunOptions& options);

}  // namespace qkspec::train
