// The one place that decides whether a table may serve as evidence: it must be whole, of the right
// shape, fine enough, and no copy of another. A damaged table is an error. One that is only
// inadequate gets an objection: it is left out with that reason, and displaces nothing.
#pragma once

#include <map>

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

/// Why a table may not serve, as a clause that can follow "since". Nothing if it may.
using Objection = std::optional<std::string>;

/// A scan must have all of its model's heads. One that has the name of a model of the experiment
/// must also have its shape, family and positions.
Objection object_to_scan(const ScannedModel& model);
/// Only an ablation of every head can say where the largest effect falls.
Objection object_to_sweep(const Table& effects, const ScannedModel& model);
/// Each induction head that the paper names must have all of the heads in earlier layers.
Objection object_to_composition(const Table& composition, const ScannedModel& model);
/// A series must span Pythia's training, and around its onset be as close as the paper's.
Objection object_to_series(const Series& series);
/// The first two checkpoints up to the onset between which the paper has another.
std::optional<std::pair<double, double>> early_gap(const Series& series);

/// What a rule reads of an arm's runs.
struct RunUse {
  /// It reads an evaluation this often.
  std::size_t interval = train::kPaperInterval;
  /// At each of them, it reads the measures of every head.
  bool heads = false;
  /// It reads nothing after formation by this rule, so a run may stop there.
  std::optional<train::FormationRule> until{};
  Seeds seeds = kAllSeeds;
  /// A run that was trained just now stands in for its twin.
  bool prefer_live = false;
};
/// Formation is known only to lie between two evaluations, so a run must have all on the grid. A
/// run on text must also go as far as the experiment does.
Objection object_to_run(const Run& run, const RunUse& use);
/// A run that stops before the rule has read all that it needs yields to a twin that goes further.
Objection object_to_replacing(const Run& run, const Run& twin, const RunUse& use);
/// A text and its vocabulary are known by their digests.
Objection object_to_text(const Recipe& given, const Recipe& wanted);
/// Just the evaluations that the experiment on text makes, so that more of them change nothing.
Run on_text_grid(Run run);
/// The author's denser run must be all of a Pythia-160m's, and as close as ours until formation.
Objection object_to_denser_run(const Run& run);
/// Fails if a run lacks a loss, or some of its evenly spaced evaluations.
void require_sound(const Run& run);

/// The loss that shows induction, by step.
using LossCurve = std::map<double, double>;
/// Whether two runs, or two scans, hold the same measurements but for rounding and thinning.
bool are_copies(const LossCurve& run, const LossCurve& other);
bool are_copies(const Table& heads, const Table& other_heads);

/// Says which measure of a table was rounded far enough to change ranks and onsets, if one was.
std::optional<std::string> rounding_of(const Table& table);
/// A table yields to the twin of which it is only a rounded copy.
Objection object_to_rounding(const Table& table, const Table& twin);

}  // namespace qkspec::bench
