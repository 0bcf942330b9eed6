// The paper's claims are judged on the author's tables, so those tables should follow from the
// public weights. For each of the paper's models that we have scanned, we compare our table with
// the author's, head by head and column by column. Columns that depend on random draws or on the
// paper's text are left out, since we cannot repeat those.
#include <algorithm>
#include <cmath>

#include "bench/harness/claim.hpp"

namespace qkspec::bench::claims::tables_from_weights {
namespace {

constexpr const char* kRule =
    "For each of the paper's models that we measured, every column that needs neither a null nor a corpus must be within 1e-3 of the author's table. "
    "An ablation counts for the heads that were run on as many sequences as the author used.";

constexpr double kTolerance = 1e-3;

void compare(Checks& checks, const ScannedModel& ours, const ScannedModel& theirs,
             const std::string& column, std::optional<double> sequences, double& worst_of_all) {
  if (!theirs.heads.has(column) || (sequences && !ours.heads.has(column))) return;
  const std::string name = fmt::format("{} {} within 0.001", ours.label, column);
  // Only a scan on other probes than the paper's has this column.
  const bool rough = ours.heads.has("probes") &&
                     (column == column::kPrev || column == column::kDup || column == column::kInd);
  if (rough || !schema::is_measured(ours.heads, column)) {
    checks.conclusion(name + ", were it measured in full", kUndecided, 0);
    return;
  }
  double worst = 0;
  std::size_t compared = 0;
  for (std::size_t row = 0; row < ours.heads.rows(); ++row) {
    if (sequences && ours[column::sequences(column)][row] != *sequences) continue;
    const double gap = std::abs(ours[column][row] - theirs[column][row]);
    if (std::isnan(gap) || gap > worst) worst = gap;
    ++compared;
  }
  if (compared == 0)
    return checks.left_out(fmt::format(
        "{} of {}, in which no head has the author's number of sequences", column, ours.label));
  checks.conclusion(name, worst <= kTolerance, worst);
  if (sequences)
    checks.note(
        fmt::format("{} of {} is compared for {} of its heads", column, ours.label, compared));
  if (std::isnan(worst) || worst > worst_of_all) worst_of_all = worst;
}

void judge(const Evidence& evidence, Checks& checks) {
  double worst = 0;
  for (const ScannedModel& ours : evidence.models) {
    const auto authors =
        std::ranges::find(evidence.authors_models, ours.label, &ScannedModel::label);
    if (authors == evidence.authors_models.end())
      return checks.cannot_judge(Lack::Cause::WrongEvidence,
                                 "It needs the author's tables as well as ours.");
    const ScannedModel& theirs = *authors;
    if (ours["layer"] != theirs["layer"] || ours["head"] != theirs["head"]) {
      checks.conclusion(ours.label + " with the author's heads", kFails,
                        static_cast<double>(ours.heads.rows()));
      continue;
    }
    for (const char* column :
         {column::kDirFrac, column::kDHead, column::kImagMass, column::kHenrici,
          column::kSpectralRadius, column::kRank, column::kContentPosFrac, column::kSelfMatch,
          column::kCopying, column::kRopeImagFrac, column::kFreqCentroid, column::kHiFreqDir,
          column::kPrev, column::kDup, column::kInd})
      compare(checks, ours, theirs, column, {}, worst);
    compare(checks, ours, theirs, column::kDIndRope, 200, worst);
    compare(checks, ours, theirs, column::kDIclSym, 300, worst);
  }
  checks.report("largest difference", worst);
  checks.finding(fmt::format(
      "our scans {} {:.{}f}{}",
      checks.decision() == kFails ? "differ from the author's tables by up to" : "are within",
      worst, worst > 0 ? std::clamp(1 - static_cast<int>(std::floor(std::log10(worst))), 0, 12) : 0,
      checks.decision() == kFails ? "" : " of the author's tables"));
}

}  // namespace

Claim claim() {
  return {.id = "tables-from-weights",
          .statement = "Do the author's tables follow from the public weights?",
          .rule = kRule,
          .headline = "largest difference",
          .needs = {Scans{.models = seven_models(),
                          .columns = {column::kDHead, column::kPrev},
                          .authors = AuthorsScans::Measured},
                    Sweeps{.models = rope_models(), .effect = column::kDIndRope, .optional = true},
                    Sweeps{.models = {"gpt2"}, .effect = column::kDIclSym, .optional = true}},
          .judge = judge,
          .question = true,
          .repeats_the_author = true,
          .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::tables_from_weights
