// What `qkspec compare` shows and saves.
#pragma once

#include "bench/compare/comparison.hpp"
#include "bench/report/document.hpp"

namespace qkspec::bench {

/// The table, a sentence for each arm, and the charts.
Document comparison_document(const ArmComparison& comparison);
Html draw_comparison(const ArmComparison& comparison);
/// What --json prints, as one line.
std::string comparison_json(const ArmComparison& comparison);
/// What --json prints of a dry run, which has no contrast yet.
std::string plan_json(const VariedArms& arms, std::size_t baseline, const TrainingTime& time);

/// A row for each arm, with the baseline first.
Table arms_table(const ArmComparison& comparison);
/// A row for each run. One that never formed has the step inf.
Table steps_table(const ArmComparison& comparison);

/// Fails unless the files of a comparison can be written to `folder`, and replace nobody else's.
void require_room_for_comparison(const Path& folder);
/// Writes comparison.csv with its provenance, comparison.html, and each chart with its points.
void write_comparison(const Path& folder, const ArmComparison& comparison,
                      const std::string& command);

}  // namespace qkspec::bench
