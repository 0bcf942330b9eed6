// What a claim needs to have measured. `qkspec measure` does the jobs of all claims' needs, and a
// table that several of them ask for is made once, in a way that serves them all.
#pragma once

#include <optional>
#include <variant>

#include "bench/plan/arms.hpp"
#include "bench/plan/models.hpp"

namespace qkspec::bench {

/// The measures of every head of these models, which are named by their labels in models.hpp.
struct Scans {
  Labels models;
  std::size_t null_draws = 0;  // random matrices to compare each head with
  std::string composition{};   // the heads whose K-composition is wanted: "5.1,5.5"
};

/// The same measures of random weights that have the model's shape.
struct UntrainedHeads {
  std::string model;
  std::size_t null_draws = 0;
};

/// An ablation of each head in turn. `effect` is the column that it fills, such as "dInd_rope".
struct Sweeps {
  Labels models;
  std::string effect;
};

/// The same for one head, which `--part ablations` measures as a quick sample of the sweep.
struct OneHead {
  std::string model;
  std::string effect;
  std::string head;
};

/// Scans of these models through their training.
struct Checkpoints {
  Labels models;
};

/// A run may end early once it has met each condition that is given. With none it takes all 6,000
/// steps.
struct Until {
  std::optional<std::size_t> steps_after_formation{};
  std::optional<double> loss{};  // ce_pred is under this
};

/// Training on the paper's task, evaluated every 20 steps.
struct Runs {
  Arms arms;
  Seeds seeds;
  Until until;
};

/// Training on the Go text, with arms from train::text_recipe. arms.hpp has the seeds and the
/// steps.
struct TextRuns {
  Arms arms;
};

using Need = std::variant<Scans, UntrainedHeads, Sweeps, OneHead, Checkpoints, Runs, TextRuns>;
using Needs = std::vector<Need>;

/// The paper's own runs of these arms, trained again from its random streams.
Runs replays(Arms arms, Until until);
bool is_replay(const Need& need);
/// Whether some need trains this arm.
bool trains(const Needs& needs, const Recipe& arm);

}  // namespace qkspec::bench
