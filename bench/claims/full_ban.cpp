// The paper's ban on the rotary phase reads only the query and key weights, so a model could evade
// it through their biases, which can carry a phase too. We train the paper's seeds again without
// those biases, with and without the ban. If induction can do without the phase, every banned run
// must still solve the task while its penalty stays near zero.
#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::full_ban {
namespace {

constexpr const char* kRule =
    "The paper's ban on the rotary phase does not read the query and key biases, which can carry a phase. "
    "On the paper's streams, every rope imag run without those biases must reach ce_pred < 0.35 by step 6,000, with its penalty under 0.01.";

constexpr train::Variant kUnbiased{.streams = train::Streams::Paper, .qk_bias = train::QkBias::Off};
const Recipe kFree{Positions::Rope, train::Arm::Free, 0, kUnbiased};
const Recipe kBanned{Positions::Rope, train::Arm::Imag, 0, kUnbiased};
const Arms kArms{kFree, kBanned};

// Returns whether it got there.
bool check_run(const Run& run, Checks& checks, const schema::Condition& learnt) {
  const std::string seed = fmt::format("seed {} ", run.recipe.seed);
  const auto row = first_where(run[learnt.name], [&](double value) { return learnt.holds(value); });
  const double step = row ? run["step"][*row] : run.last_step();
  const bool in_time = row && step <= train::kPaperSteps;
  checks.conclusion_of_run(seed + "reaching " + learnt.describe() + " by step 6000",
                           row || step >= train::kPaperSteps ? in_time : kUndecided, step);
  if (row)
    checks.conclusion_of_run(seed + "with its penalty under 0.01",
                             run[column::kPenalty][*row] < 0.01, run[column::kPenalty][*row]);
  return in_time;
}

constexpr std::array kSolved{Threshold{schema::loss_below(kSolvedLoss, kFineInterval), ""}};

// Returns how many runs learn.
double apply(const Evidence& evidence, Checks& checks, Thresholds learnt) {
  double solved = 0;
  for (const Run& run : evidence.runs(kBanned))
    solved += check_run(run, checks, learnt[0].rule.condition) ? 1 : 0;
  checks.report("runs that learn", solved);
  return solved;
}

// How much of the best prev head's kernel is odd in the offset, at the end of each run.
void report_odd_share(Checks& checks, const std::string& name, const std::vector<Run>& runs) {
  std::vector<double> shares;
  for (const Run& run : runs) {
    if (run.table->has("kernel_odd")) shares.push_back(run["kernel_odd"].back());
  }
  if (!shares.empty())
    checks.report("odd share of the kernel, " + name,
                  stats::mean_interval(stats::summarise(shares)));
}

void judge(const Evidence& evidence, Checks& checks) {
  const std::vector<Run> banned = evidence.runs(kBanned);
  const std::vector<Run> free = evidence.runs(kFree);
  const std::vector<Run> biased = evidence.runs(on_paper_streams(kRopeImag));
  const double solved = apply(evidence, checks, kSolved);
  std::string delay;
  for (const Threshold& at : kThresholds) {
    const auto arms = formations(evidence, checks, kArms, at.rule);
    if (!arms) continue;
    const stats::Interval ratio = ratio_of(arms->of(kBanned), arms->of(kFree)).interval();
    checks.report(std::string("ratio to the free arm") + at.ending, ratio);
    delay += at.is_papers()
                 ? fmt::format(", {:.1f}× later than without the ban", ratio.estimate)
                 : fmt::format(", or {:.1f}× by a stricter test of learning", ratio.estimate);
  }
  report_odd_share(checks, "banned with biases", biased);
  report_odd_share(checks, "banned without biases", banned);
  report_odd_share(checks, "free without biases", free);
  checks.finding(fmt::format("{} of {} runs learn{}", solved, banned.size(), delay));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {run_curves(evidence.runs(kArms, kFirstSeeds), column::kCePred,
                     "Neither arm has query or key biases. "
                     "See whether every banned run's loss still drops, and how much later.")};
}

}  // namespace

Claim claim() {
  return {.id = "full-ban",
          .statement = "Does induction survive a ban on the phase that the biases cannot evade?",
          .rule = kRule,
          .headline = "runs that learn",
          .needs = {Runs{{kBanned, kFree},
                         kFirstSeeds,
                         {.loss = kSolvedLoss},
                         {.interval = kFineInterval}},
                    replays({kRopeImag}, kUntilSharp, {.optional = true})},
          .judge = judge,
          .charts = charts,
          .vary =
              [](const Evidence& evidence, const Checks& blank) {
                return vary_delay(apply, "runs that learn", evidence, blank, kSolved);
              },
          .question = true,
          .bears_on = "formation-delay"};
}

}  // namespace qkspec::bench::claims::full_ban
