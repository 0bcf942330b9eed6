#include <algorithm>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::penalty_gradient {
namespace {

constexpr const char* kRule =
    "The paper holds its penalty's denominator constant when it takes the gradient. "
    "On the paper's streams, ape sym with the true gradient must form earlier than ape sym: the paired 95% interval of the difference is above 0, whether formation is read at ce_pred < 2.154 or < 0.5. "
    "It must also end with its penalty under 0.01.";

const Recipe kFree = on_paper_streams(kApeFree);
const Recipe kConstant = on_paper_streams(kApeSym);
const Recipe kExact{Positions::Ape,
                    train::Arm::Sym,
                    0,
                    {.streams = train::Streams::Paper, .denominator = train::Denominator::Live}};
const Arms kArms{kFree, kExact, kConstant};

const Recipe kFreshExact{
    Positions::Ape, train::Arm::Sym, 0, {.denominator = train::Denominator::Live}};

// Four recipes that train in seconds, each with its free, exact and constant arm.
Arms small_arms() {
  struct Small {
    std::size_t heads, context, batch;
    double rate;
  };
  Arms arms;
  for (const Small& small : {Small{2, 128, 16, 0.003}, Small{2, 128, 16, 0.0015},
                             Small{2, 256, 8, 0.003}, Small{4, 128, 16, 0.003}}) {
    for (Recipe arm : {kApeFree, kFreshExact, kApeSym}) {
      arm.shape.heads = small.heads;
      arm.shape.context = small.context;
      arm.shape.batch = small.batch;
      arm.variant.rate = small.rate;
      arms.push_back(arm);
    }
  }
  return arms;
}

// Over the seeds that both arms have.
std::vector<double> differences(const Formation& later, const Formation& earlier) {
  std::vector<double> values;
  for (const Formation::Point& run : later.runs) {
    const auto same = std::ranges::find(earlier.runs, run.seed, &Formation::Point::seed);
    if (same != earlier.runs.end()) values.push_back(run.step - same->step);
  }
  return values;
}

void judge(const Evidence& evidence, Checks& checks) {
  const std::vector<Run> runs = evidence.runs(kExact, kFirstSeeds);
  std::vector<double> ratios;
  checks.meaning(Outcome::Supported, Bearing::Limits);
  checks.meaning(Outcome::Unsupported, Bearing::Open);
  at_both_thresholds(
      evidence, checks, kArms, "an earlier formation with the true gradient at 95%",
      [&](const Formations& arms, const Threshold& threshold) {
        const std::string at = threshold.ending;
        const Formation exact = arms.of(kExact);
        const Formation constant = arms.of(kConstant);
        const stats::Interval gain =
            stats::mean_interval(stats::summarise(differences(constant, exact)));
        checks.report("steps gained" + at, gain);
        for (const auto& [name, arm] : {std::pair{"ratio with the true gradient", &exact},
                                        {"ratio with the paper's gradient", &constant}}) {
          const stats::Interval ratio =
              stats::ratio_interval(arm->summary(), arms.of(kFree).summary());
          checks.report(name + at, ratio);
          ratios.push_back(ratio.estimate);
          if (threshold.is_papers() && arm == &exact && exact.unformed() == 0)
            checks.plot({"with the exact gradient", ratio.estimate, ratio.low, ratio.high});
        }
        return Reading{
            unless_overturned(above(gain, 0), exact.unformed() > 0, constant.unformed() > 0),
            gain.estimate};
      });
  if (ratios.size() < 4) return;
  every_run(
      checks, "runs ending with the penalty < 0.01", ended_runs(checks, runs),
      [](const Run& run) { return run[column::kPenalty].back(); },
      [](double penalty) { return 0.01 - penalty; });
  checks.cell(fmt::format(
      "The paper enforces this with a simplified gradient. With the exact one it is {:.1f}×",
      ratios[0]));
  checks.finding(fmt::format(
      "the exact gradient takes the slowdown from {:.1f}× to {:.1f}×, or from {:.1f}× to {:.1f}× by a stricter test of learning",
      ratios[1], ratios[0], ratios[3], ratios[2]));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {run_curves(
      evidence.runs(kArms, kFirstSeeds), column::kCePred,
      "The loss drops when induction forms. "
      "The two symmetric kinds of run differ only in how the penalty's gradient is taken.")};
}

}  // namespace

Claim claim() {
  return {
      .id = "penalty-gradient",
      .statement = "Does much of the slowdown come from how the paper differentiates its penalty?",
      .rule = kRule,
      .headline = "ratio with the true gradient",
      .needs = {Runs{kArms, kFirstSeeds, kUntilSharp, {.interval = kFineInterval}},
                Runs{{kFreshExact}, kAllSeeds, kUntilSharp, {.optional = true}},
                Runs{small_arms(), {0, 5}, {.loss = kSharpLoss}, {.optional = true}}},
      .judge = judge,
      .charts = charts,
      .question = true,
      .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::penalty_gradient
