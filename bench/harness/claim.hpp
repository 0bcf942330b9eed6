// A claim declares the tables that it needs, and is a pure function from them to checks.
#pragma once

#include "bench/harness/checks.hpp"
#include "bench/harness/inputs.hpp"

namespace qkspec::bench {

/// The author's evidence must have all of this. Own evidence is judged on the models and series
/// that it has, and the verdict names the rest.
struct Needs {
  std::vector<std::string> models{};
  std::vector<std::string> columns{};      // of each model
  std::vector<std::string> any_effects{};  // for whichever heads have them
  bool author_twins = false;               // the author's table of each model, too
  bool other_models = false;               // also those that the paper does not name
  bool composition = false;                // which the author's tables do not have
  bool pooled = false;  // for sensitivity, the author's models too if they are there
  bool untrained = false;
  std::vector<std::string> series{};
  std::vector<std::string> arms{};
  bool formation = false;            // reads the runs' formation steps, which live runs replace
  double interval = kPaperInterval;  // on which formation is read
};

/// Remedies that several claims share.
inline constexpr const char* kNeedsGrid = "the training grid (make replicate PARTS=runs)";
inline constexpr const char* kNeedsControls = "the control runs (make replicate PARTS=controls)";
inline constexpr const char* kNeedsBehaviour = "scans of the models (make replicate PARTS=scans)";
inline constexpr const char* kNeedsSweep =
    "an ablation of every head (make replicate PARTS=sweeps)";
inline constexpr const char* kNeedsSeries =
    "scans of Pythia's checkpoints (make replicate MODELS=paper PARTS=series)";

struct Claim {
  std::string id;
  std::string statement;
  std::string rule;
  std::string headline;  // the check that the table shows
  Needs needs;
  /// What would give own evidence, to follow "it needs ".
  std::string remedy;
  void (*judge)(const Inputs&, Checks&) = nullptr;
  /// Tests the paper's printed numbers against each other; the four headline claims have one.
  void (*judge_printed)(Checks&) = nullptr;
  /// Why these inputs cannot be judged even though they meet the needs; empty if they can.
  std::string (*objection)(const Inputs&) = nullptr;
  Figures (*figures)(const Inputs&) = nullptr;
  /// Tries the rule under other reasonable choices, each on a copy of the blank checks.
  std::vector<Sensitivity> (*vary)(const Inputs&, const Checks&) = nullptr;
  /// One of our own questions, which is judged on own evidence and never counted with the claims.
  bool question = false;
};

}  // namespace qkspec::bench
