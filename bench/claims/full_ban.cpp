#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "qk/train/run.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::full_ban {
namespace {

constexpr const char* kRule =
    "The paper's ban on the rotary phase does not read the query and key biases, which can carry a phase. "
    "On the paper's streams, every rope imag run without those biases must reach ce_pred < 0.35 by step 6,000, with its penalty under 0.01.";

constexpr std::array kArms{kRopeFreeUnbiased, kRopeImagUnbiased};

// Returns whether it got there.
bool check_run(const Run& run, Checks& checks) {
  const std::string seed = fmt::format("seed {} ", run.recipe.seed);
  const auto row = first_where(run["ce_pred"], [](double loss) { return loss < kSolvedLoss; });
  const double step = row ? run["step"][*row] : run.last_step();
  const bool in_time = row && step <= train::kPaperSteps;
  checks.conclusion(seed + "reaching ce_pred < 0.35 by step 6000",
                    row || step >= train::kPaperSteps ? in_time : Decision(), step);
  if (row)
    checks.conclusion(seed + "with its penalty under 0.01", run["penalty"][*row] < 0.01,
                      run["penalty"][*row]);
  return in_time;
}

// Of the best prev head, at the end of each run.
void report_odd_share(Checks& checks, const std::string& name, const std::vector<Run>& runs) {
  std::vector<double> shares;
  for (const Run& run : runs) {
    if (run.table->has("kernel_odd")) shares.push_back(run["kernel_odd"].back());
  }
  if (!shares.empty())
    checks.report("odd share of the kernel, " + name,
                  stats::mean_interval(stats::summarise(shares)));
}

void judge(Evidence& evidence, Checks& checks) {
  const std::vector<Run> banned = evidence.runs(kRopeImagUnbiased, kFirstSeeds);
  const std::vector<Run> free = evidence.runs(kRopeFreeUnbiased, kFirstSeeds);
  const std::vector<Run> biased = evidence.runs_if_any(on_paper_streams(kRopeImag), kFirstSeeds);
  if (evidence.lacking()) return;
  double solved = 0;
  for (const Run& run : banned) solved += check_run(run, checks) ? 1 : 0;
  checks.report("runs that learn", solved);
  std::string delay;
  for (const auto& [rule, at] : kThresholds) {
    const Formations arms = evidence.formation(kArms, rule, kFirstSeeds);
    if (!arms.all_ranked()) continue;
    const stats::Interval ratio = stats::ratio_interval(arms[1].summary(), arms[0].summary());
    checks.report(std::string("ratio to the free arm") + at, ratio);
    delay += fmt::format(
        fmt::runtime(delay.empty() ? ", {:.1f}× later than free" : " ({:.1f}× at loss 0.5)"),
        ratio.estimate);
  }
  report_odd_share(checks, "banned with biases", biased);
  report_odd_share(checks, "banned without biases", banned);
  report_odd_share(checks, "free without biases", free);
  checks.finding(fmt::format("{} of {} runs learn{}", solved, banned.size(), delay));
}

Charts charts(Evidence& evidence, const Paper& /*paper*/) {
  return {run_curves(evidence.runs(kArms, kFirstSeeds), "ce_pred",
                     "Neither arm has query or key biases. "
                     "See whether every banned run's loss still drops, and how much later.")};
}

}  // namespace

Claim claim() {
  return {.id = "full-ban",
          .statement = "Does induction survive a ban on the phase that the biases cannot evade?",
          .rule = kRule,
          .headline = "runs that learn",
          .judge = judge,
          .charts = charts,
          .question = true,
          .bears_on = "formation-delay"};
}

}  // namespace qkspec::bench::claims::full_ban
