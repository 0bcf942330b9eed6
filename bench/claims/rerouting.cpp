#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"
#include "bench/harness/seeds.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§10. Every run must end with ce_pred < 0.35, and so have formed; in every constrained run "
    "the penalty must end under 0.01.";

double final_loss(const Run& run) { return run.table.numbers("ce_pred").back(); }
double final_penalty(const Run& run) { return run.table.numbers("penalty").back(); }

void judge(const Inputs& inputs, Checks& checks) {
  for (const std::string& arm : grid_arms()) {
    const std::vector<Run>& runs = inputs.arms.at(arm);
    every_run(checks, arm + " runs ending with ce_pred < 0.35", runs, final_loss,
              [](double loss) { return 0.35 - loss; });
    if (arm.ends_with("free")) continue;
    every_run(checks, arm + " runs ending with the penalty < 0.01", runs, final_penalty,
              [](double penalty) { return 0.01 - penalty; });
  }
  const std::vector<Run>& banned = inputs.arms.at("rope imag");
  final_figure(checks, inputs, "final Im share", banned, final_penalty);
  final_figure(checks, inputs, "rope_imag_frac", banned,
               [](const Run& run) { return run.of_best_prev_head("rope_imag_frac"); });
  final_figure(checks, inputs, "kernel peak", banned, &Run::best_prev_kernel_peak);
}

Figures figures(const Inputs& inputs) {
  return {run_curves(inputs, {"rope free", "rope sym", "rope imag"}, "ce_pred")};
}

}  // namespace

Claim rerouting() {
  return {.id = "rerouting",
          .statement = "No ban blocks induction: every constrained model finds another way.",
          .rule = kRule,
          .headline = "rope_imag_frac",
          .needs = {.arms = grid_arms()},
          .remedy = kNeedsGrid,
          .judge = judge,
          .figures = figures};
}

}  // namespace qkspec::bench::claims
