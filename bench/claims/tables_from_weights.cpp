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
  if (!ours.heads.has(column)) {
    checks.conclusion(name + ", were it measured", kUndecided, 0);
    return;
  }
  double worst = 0;
  std::size_t compared = 0;
  for (std::size_t row = 0; row < ours.heads.rows(); ++row) {
    if (sequences && ours[column + "_sequences"][row] != *sequences) continue;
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

void judge(Evidence& evidence, Checks& checks) {
  double worst = 0;
  for (const ScannedModel& ours :
       evidence.models(seven_models(), {{"D_head", "prev"}, {"dInd_rope", "dICL_sym"}})) {
    const auto authors = evidence.authors_model(ours.label);
    if (!authors) return evidence.cannot_serve("It needs the author's tables as well as ours.");
    const ScannedModel& theirs = *authors;
    if (ours["layer"] != theirs["layer"] || ours["head"] != theirs["head"]) {
      checks.conclusion(ours.label + " with the author's heads", kFails,
                        static_cast<double>(ours.heads.rows()));
      continue;
    }
    for (const char* column :
         {"dir_frac", "D_head", "imag_mass", "henrici", "spectral_radius", "rank",
          "content_pos_frac", "self_match", "copying", "rope_imag_frac", "freq_centroid",
          "hi_freq_dir", "prev", "dup", "ind"})
      compare(checks, ours, theirs, column, {}, worst);
    compare(checks, ours, theirs, "dInd_rope", 200, worst);
    compare(checks, ours, theirs, "dICL_sym", 300, worst);
  }
  checks.report("largest difference", worst);
  checks.finding(fmt::format(
      "our scans are within {:.{}f} of the author's tables", worst,
      worst > 0 ? std::clamp(1 - static_cast<int>(std::floor(std::log10(worst))), 0, 12) : 0));
}

}  // namespace

Claim claim() {
  return {.id = "tables-from-weights",
          .statement = "Do the author's tables follow from the public weights?",
          .rule = kRule,
          .headline = "largest difference",
          .needs = {Scans{seven_models()}, Sweeps{rope_models(), "dInd_rope"},
                    Sweeps{{"gpt2"}, "dICL_sym"}},
          .judge = judge,
          .question = true,
          .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::tables_from_weights
