// The paper (§10) says that at its small scale no ban blocks induction. So every run must end
// having solved the task, and every constrained run must end with its penalty near zero, which
// shows that it found another way and did not just pay the penalty. A run has ended at step 6,000,
// or once it has solved the task, 500 steps after formation.
#include <algorithm>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::rerouting {
namespace {

constexpr const char* kRule =
    "§10. Every run must end with ce_pred < 0.35, and so have formed; "
    "in every constrained run the penalty must end under 0.01.";

double final_loss(const Run& run) { return run[column::kCePred].back(); }
double final_penalty(const Run& run) { return run[column::kPenalty].back(); }

void judge(const Evidence& evidence, Checks& checks) {
  std::size_t ended = 0;
  std::size_t solved = 0;
  for (const Recipe& arm : kGrid) {
    const std::vector<Run> runs = ended_runs(checks, evidence.runs(arm), kSolvedLoss);
    ended += runs.size();
    solved +=
        std::ranges::count_if(runs, [](const Run& run) { return final_loss(run) < kSolvedLoss; });
    every_run(checks, arm_name(arm) + " runs ending with ce_pred < 0.35", runs, final_loss,
              [](double loss) { return kSolvedLoss - loss; });
    if (!has_penalty(arm.arm)) continue;
    every_run(checks, arm_name(arm) + " runs ending with the penalty < 0.01", runs, final_penalty,
              [](double penalty) { return 0.01 - penalty; });
  }
  const std::vector<Run> banned = ended_runs(checks, evidence.runs(kRopeImag));
  final_figure(checks, "final Im share", banned, final_penalty);
  final_figure(checks, "rope_imag_frac", banned,
               [](const Run& run) { return run.of_best_prev_head(column::kRopeImagFrac); });
  final_figure(checks, "kernel peak", banned, &Run::best_prev_kernel_peak);
  checks.finding(fmt::format("{} of {} runs end with a loss under 0.35", solved, ended));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  const std::vector<Run> runs = evidence.runs(std::array{kRopeFree, kRopeSym, kRopeImag});
  return {run_curves(
      runs, column::kCePred,
      "The loss drops when induction forms. These are the runs under RoPE. See whether it drops in each, however late.",
      evidence.originals_of(runs))};
}

}  // namespace

Claim claim() {
  return {.id = "rerouting",
          .statement = "No ban blocks induction: every constrained model finds another way.",
          .rule = kRule,
          .headline = "rope_imag_frac",
          .needs = {Runs{kGrid, kAllSeeds, {kSettlingSteps, kSolvedLoss}, {.each_run = true}},
                    replays(kGrid, kUntilSharp, {.with_authors = true})},
          .judge = judge,
          .charts = charts};
}

}  // namespace qkspec::bench::claims::rerouting
