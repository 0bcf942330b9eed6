// What a claim needs to have measured, and what its rule reads of that. `qkspec measure` does the
// jobs of all claims' needs, and makes a table that several of them ask for once, in a way that
// suits them all. A rule is given the tables that meet its claim's needs, and no others.
#pragma once

#include <optional>
#include <variant>

#include "bench/plan/arms.hpp"
#include "bench/plan/models.hpp"

namespace qkspec::bench {

/// For which of its models a need also wants the author's table, to show beside ours.
enum class AuthorsScans { None, Measured, Unmeasured, All };

/// The measures of every head of these models, which are named by their labels in models.hpp.
struct Scans {
  Labels models;
  Labels columns{};            // that the rule reads; a scan that lacks one is not used
  std::size_t null_draws = 0;  // random matrices to compare each head with
  std::string composition{};   // the heads whose K-composition is wanted: "5.1,5.5"
  AuthorsScans authors = AuthorsScans::None;
};

/// The scan of every model that `counts` and has a previous-token head, a user's models too.
/// `qkspec measure` scans those in `models`.
struct EveryScan {
  Labels models;
  Labels columns;
  bool (*counts)(ModelKind);
};

/// A quick scan of each of these models on a single probe, which is timed beside the weights. It
/// is joined to the model's scan, and may be missing.
struct OneProbe {
  Labels models;
};

/// The measures of random weights that have the model's shape.
struct UntrainedHeads {
  std::string model;
  std::size_t null_draws = 0;
};

/// An ablation of each head in turn. `effect` is the column that it fills, such as "dInd_rope".
struct Sweeps {
  Labels models;
  std::string effect;
  /// A model is read without it too, or with an ablation of only some heads.
  bool optional = false;
};

/// An ablation of one head, which `--part ablations` measures as a quick sample of the sweep.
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

/// What a rule reads of its runs. A run that lacks any of that is left out.
struct RunReading {
  /// It reads an evaluation this often.
  std::size_t interval = schema::kPaperInterval;
  /// At each of them, it reads the measures of every head.
  bool heads = false;
  /// It reads nothing after formation by this rule, so a run may stop there.
  std::optional<schema::FormationRule> until{};
  /// It also reads a run that was trained just now.
  bool live = false;
  /// It only reports on these runs, so they may be missing.
  bool optional = false;
  /// It is about every run, so it can fail on one arm although another has no run at all.
  bool each_run = false;
  /// It shows the author's runs of the same arms beside them.
  bool with_authors = false;
};
/// For a rule that reads only the step of formation, as the paper defines it.
inline constexpr RunReading kReadsFormation{.until = schema::kPaperFormation, .live = true};

/// Training on the paper's task, evaluated every 20 steps.
struct Runs {
  Arms arms;
  Seeds seeds;
  Until until;
  RunReading reading{};
};

/// Training on the Go text, with arms from train::text_recipe. arms.hpp has the seeds and the
/// steps.
struct TextRuns {
  Arms arms;
  bool heads = false;  // the rule reads every head's measures at every evaluation
};

using Need = std::variant<Scans, EveryScan, OneProbe, UntrainedHeads, Sweeps, OneHead, Checkpoints,
                          Runs, TextRuns>;
using Needs = std::vector<Need>;

/// The paper's own runs of these arms, trained again from its random streams.
Runs replays(Arms arms, Until until, const RunReading& reading = {});
bool is_replay(const Need& need);

}  // namespace qkspec::bench
