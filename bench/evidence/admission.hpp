// Whether a table is fit to be evidence: it must be whole, of the right shape, fine enough, and no
// copy of another. A damaged table is an error. One that only falls short has a flaw: it is left
// out with that reason, and replaces nothing.
#pragma once

#include "bench/evidence/measurements.hpp"
#include "bench/plan/needs.hpp"

namespace qkspec::bench {

/// Why a table may not be used, as a clause that can follow "since". Nothing if it may.
using Flaw = std::optional<std::string>;

/// A scan must have all of its model's heads. One that has the name of a model of the experiment
/// must also have its shape, family and positions.
Flaw flaw_in_scan(const ScannedModel& model);
/// Only an ablation of every head can say where the largest effect falls.
Flaw flaw_in_sweep(const Table& effects, const ScannedModel& model);
/// Each induction head that the paper names must have all of the heads in earlier layers.
Flaw flaw_in_composition(const Table& composition, const ScannedModel& model);
/// A series must span Pythia's training, and around its onset be as close as the paper's.
Flaw flaw_in_series(const HeadHistory& series);
/// The first two checkpoints up to the onset between which the paper has another.
std::optional<std::pair<double, double>> early_gap(const HeadHistory& series);

/// Formation is known only to lie between two evaluations, so a run must have all on the grid. A
/// run on text must also go as far as the experiment does.
Flaw flaw_in_run(const Run& run, const RunReading& reading);
/// A run that stops before the rule has read all that it needs may not replace one that goes on.
Flaw flaw_as_replacement(const Run& run, const Run& replaced, const RunReading& reading);
/// A text and its vocabulary are known by their digests.
Flaw flaw_in_text(const Recipe& given, const Recipe& wanted);
/// Just the evaluations that the experiment on text makes, so that more of them change nothing.
Run on_text_grid(Run run);
/// The author's denser run must be all of a Pythia-160m's, and as close as ours until formation.
Flaw flaw_in_denser_run(const Run& run);
/// Fails if a run lacks a loss, or some of its evenly spaced evaluations.
void require_sound(const Run& run);

/// The loss that shows induction, by step.
using LossCurve = std::map<double, double>;
/// Empty if the table lacks those columns, which is an error only once a claim asks for the run.
LossCurve loss_curve(const Table& run);
/// Whether two runs, or two scans, hold the same measurements but for rounding and thinning.
bool are_copies(const LossCurve& run, const LossCurve& other);
bool are_copies(const Table& heads, const Table& other_heads);

/// Says which measure of a table was rounded far enough to change ranks and onsets, if one was.
std::optional<std::string> rounding_of(const Table& table);
/// A table may not replace the one of which it is only a rounded copy.
Flaw rounded_copy(const Table& table, const Table& original);

}  // namespace qkspec::bench
