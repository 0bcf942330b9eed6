// The paper keeps a model symmetric by a penalty that is a ratio, and holds that ratio's
// denominator constant when it takes the gradient. That gradient also shrinks the query and key
// weights, which may slow learning for a reason that has nothing to do with symmetry. So we train
// the same seeds with the penalty's true gradient, and pair each run with the one that has the
// paper's. The paper's five seeds suggested the rule, so it must hold on fifteen new seeds too.
// Four smaller recipes show whether it depends on the paper's shape and learning rate.
#include <algorithm>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::penalty_gradient {
namespace {

constexpr const char* kRule =
    "The paper holds its penalty's denominator constant when it takes the gradient. "
    "Ape sym with the true gradient must form earlier than ape sym: the paired 95% interval of the difference is above 0, whether formation is read at ce_pred < 2.154 or < 0.5. "
    "It must also end with its penalty under 0.01. "
    "Both must hold on the paper's five seeds, and on our seeds 0–14, which were trained after the rule was fixed.";
constexpr const char* kHeadline = "ratio with the true gradient, new seeds";
constexpr Seeds kSmallSeeds{0, 5};

// Three arms that differ only in their penalty and its gradient.
struct Trio {
  Recipe free;
  std::string ending;  // of the names of its checks

  [[nodiscard]] Recipe constant() const {
    Recipe arm = free;
    arm.arm = train::Arm::Sym;
    return arm;
  }
  [[nodiscard]] Recipe exact() const {
    Recipe arm = constant();
    arm.variant.denominator = train::Denominator::Live;
    return arm;
  }
  [[nodiscard]] Arms arms() const { return {free, exact(), constant()}; }
};

const Trio kPapersSeeds{on_paper_streams(kApeFree), ""};
const Trio kNewSeeds{kApeFree, ", new seeds"};

Trio small(std::size_t heads, std::size_t context, std::size_t batch, double rate) {
  return {
      {.variant = {.rate = rate}, .shape = {.heads = heads, .context = context, .batch = batch}},
      fmt::format(", with {} heads, context {}, batch {} and rate {}", heads, context, batch,
                  rate)};
}
const std::array kSmall{small(2, 128, 16, 0.003), small(2, 128, 16, 0.0015),
                        small(2, 256, 8, 0.003), small(4, 128, 16, 0.003)};

// Over the seeds that both arms have.
std::vector<double> differences(const Formation& later, const Formation& earlier) {
  std::vector<double> values;
  for (const Formation::Point& run : later.runs) {
    const auto same = std::ranges::find(earlier.runs, run.seed, &Formation::Point::seed);
    if (same != earlier.runs.end()) values.push_back(run.step - same->step);
  }
  return values;
}

struct Slowdowns {
  Ratio exact;
  Ratio constant;
};

// Returns the slowdowns at each threshold that could be read.
std::vector<Slowdowns> check_earlier(const Evidence& evidence, Checks& checks, const Trio& trio,
                                     Thresholds thresholds) {
  std::vector<Slowdowns> found;
  const auto read = [&](const Formations& arms, const Threshold& threshold) {
    const std::string ending = threshold.ending + trio.ending;
    const Formation exact = arms.of(trio.exact());
    const Formation constant = arms.of(trio.constant());
    const stats::Interval gain =
        stats::mean_interval(stats::summarise(differences(constant, exact)));
    found.push_back({ratio_of(exact, arms.of(trio.free)), ratio_of(constant, arms.of(trio.free))});
    checks.report("steps gained" + ending, gain);
    for (const auto& [whose, ratio] :
         {std::pair{"the true", found.back().exact}, {"the paper's", found.back().constant}})
      checks.report(fmt::format("ratio with {} gradient{}{}", whose, ending,
                                ratio.may_be_larger ? ", a lower bound" : ""),
                    ratio.shown());
    return Reading{unless_overturned(above(gain, 0), exact.unformed() > 0, constant.unformed() > 0),
                   gain.estimate};
  };
  at_each_threshold(evidence, checks, trio.arms(), thresholds,
                    "an earlier formation with the true gradient at 95%" + trio.ending, read);
  return found;
}

// Returns the slowdowns on the new seeds.
std::vector<Slowdowns> apply(const Evidence& evidence, Checks& checks, Thresholds thresholds) {
  std::vector<Slowdowns> found;
  for (const Trio& trio : {kPapersSeeds, kNewSeeds}) {
    found = check_earlier(evidence, checks, trio, thresholds);
    every_run(
        checks, "runs ending with the penalty < 0.01" + trio.ending,
        ended_runs(checks, evidence.runs(trio.exact())),
        [](const Run& run) { return run[column::kPenalty].back(); },
        [](double penalty) { return 0.01 - penalty; });
  }
  return found;
}

// These runs end as soon as they have learnt, which is too soon to judge their last penalty.
void apply_to_small(const Evidence& evidence, Checks& checks, const Trio& trio) {
  if (evidence.runs(trio.arms()).size() < 3 * (kSmallSeeds.last + 1))
    return checks.missing("some runs" + trio.ending);
  check_earlier(evidence, checks, trio, kThresholds);
  for (const auto& [name, arm] : {std::pair{"no penalty", trio.free},
                                  {"the true gradient", trio.exact()},
                                  {"the paper's gradient", trio.constant()}}) {
    std::vector<double> last;
    for (const Run& run : evidence.runs(arm)) {
      if (run.table->has(column::kIndBest)) last.push_back(run[column::kIndBest].back());
    }
    checks.report(fmt::format("last ind_best with {}{}", name, trio.ending), stats::mean(last));
  }
}

void judge(const Evidence& evidence, Checks& checks) {
  checks.meaning(Outcome::Supported, Bearing::Limits);
  checks.meaning(Outcome::Unsupported, Bearing::Open);
  const std::vector<Slowdowns> found = apply(evidence, checks, kThresholds);
  for (const Trio& trio : kSmall) {
    Checks apart = checks.blank();
    apply_to_small(evidence, apart, trio);
    checks.report_all(apart);
  }
  if (found.size() < kThresholds.size()) return;
  checks.finding(fmt::format(
      "on {} new seeds the slowdown is {} with the paper's gradient and {} with the exact one, or {} and {} by a stricter test of learning",
      found[0].exact.slow.count, found[0].constant.words(), found[0].exact.words(),
      found[1].constant.words(), found[1].exact.words()));
  if (checks.decision() == kHolds)
    checks.highlight(fmt::format(
        "Much of the 2.9× comes from the method. The paper's penalty holds its denominator constant "
        "in the gradient; with the exact gradient the slowdown is {}",
        found[0].exact.words()));
  plot_ratio(checks, "the paper's task, exact gradient", found[0].exact);
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  Sensitivities all = vary_delay(apply, kHeadline, evidence, blank);
  Sensitivity& recipes = all.emplace_back(Sensitivity{"the recipe", "the rule", kHeadline});
  for (const Trio& trio : kSmall)
    recipes.choices.push_back(try_rule(
        trio.ending.substr(2), [&](Checks& checks) { apply_to_small(evidence, checks, trio); },
        "ratio with the true gradient" + trio.ending, blank));
  return all;
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {run_curves(
      evidence.runs(kNewSeeds.arms()), column::kCePred,
      "The loss drops when induction forms. "
      "The two symmetric kinds of run differ only in how the penalty's gradient is taken.")};
}

}  // namespace

Claim claim() {
  const RunReading finely{.interval = kFineInterval};
  Needs needs{Runs{kPapersSeeds.arms(), kFirstSeeds, kUntilSharp, finely},
              Runs{kNewSeeds.arms(), kAllSeeds, kUntilSharp, finely}};
  RunReading if_trained = kReadsBothThresholds;
  if_trained.optional = true;
  for (const Trio& trio : kSmall)
    needs.emplace_back(Runs{trio.arms(), kSmallSeeds, {.loss = kSharpLoss}, if_trained});
  return {
      .id = "penalty-gradient",
      .statement = "Does much of the slowdown come from how the paper differentiates its penalty?",
      .rule = kRule,
      .headline = kHeadline,
      .needs = needs,
      .judge = judge,
      .charts = charts,
      .vary = vary,
      .question = true,
      .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::penalty_gradient
