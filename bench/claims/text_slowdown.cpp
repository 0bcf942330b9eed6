// The paper's bans are tried only on a made-up task. We apply two of them to small language models
// on one real text, and divide the mean steps to induction by those of the free runs. A run is
// stopped at step 12,000, so an arm with runs that never form gives only a lower bound. The
// paper's gradient may be the cause, so the ratio with the exact gradient is always given too.
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::text_slowdown {
namespace {

constexpr const char* kRule =
    "The ratios of mean formation steps on text, ape sym over ape free and rope imag over rope free, must both have 95% intervals above 1. "
    "A constrained run that never forms makes its ratio a lower bound, which is shown without an interval; a free one leaves it undecided. "
    "An arm in which most runs never form limits nothing, since the paper speaks of toy scale, and 12,000 steps cannot show a block. "
    "All 25 runs, of seeds 10–14, are needed, since the ratio with the exact gradient is always given too. "
    "The rule was written after a pilot, and before these runs.";
constexpr const char* kMain = "ape sym over ape free above 1 at 95%";

const Recipe kSym = train::text_recipe(Positions::Ape, train::Arm::Sym);
const Recipe kImag = train::text_recipe(Positions::Rope, train::Arm::Imag);
const Recipe kExact = [] {
  Recipe arm = kSym;
  arm.variant.denominator = train::Denominator::Live;
  return arm;
}();
const Arms kArms{kTextApeFree, kSym, kExact, kTextRopeFree, kImag};

using schema::FormationRule;
using schema::kTextFormation;
constexpr FormationRule kByScore{schema::kLearnsFromContext};
constexpr FormationRule kByHead{schema::kHasInductionHead};

// A constrained arm, and the free one that has its positions.
struct Contrast {
  Formation slow;
  Formation free;

  [[nodiscard]] Ratio ratio() const { return ratio_of(slow, free); }
  [[nodiscard]] bool measured() const { return !slow.runs.empty() && !free.runs.empty(); }
  [[nodiscard]] bool known() const { return measured() && free.unformed() == 0; }
  [[nodiscard]] bool is_bound() const { return slow.unformed() > 0; }
  // Most of its runs never form, though most of the free ones do.
  [[nodiscard]] bool is_blocked() const {
    return 2 * slow.unformed() > slow.runs.size() && 2 * free.unformed() < free.runs.size();
  }
};

Contrast contrast_of(const Evidence& evidence, const Recipe& arm,
                     const FormationRule& rule = kTextFormation) {
  const Formations arms = formations_of(evidence.all_runs, rule);
  return {arms.of(arm), arms.of(arm.positions == Positions::Rope ? kTextRopeFree : kTextApeFree)};
}

void check_delay(Checks& checks, const std::string& name, const Contrast& contrast) {
  if (!contrast.measured()) return;
  const Ratio ratio = contrast.ratio();
  const Decision later =
      unless_overturned(above(ratio.interval(), 1), ratio.may_be_smaller, ratio.may_be_larger);
  checks.conclusion(name, contrast.known() ? later : kUndecided, ratio.shown());
  if (contrast.known() && contrast.is_bound())
    checks.note(fmt::format("the ratio of {} is a lower bound", arm_name(contrast.slow.arm)));
}

void report_arm(Checks& checks, const Evidence& evidence, const Recipe& arm) {
  std::vector<double> losses;
  std::vector<double> ends;  // which differ between the arms, so that their losses do too
  for (const Run& run : evidence.runs(arm)) {
    losses.push_back(run[column::kHeldOutLoss].back());
    ends.push_back(run.last_step());
  }
  if (losses.empty()) return;
  const std::string name = arm_name(arm);
  for (const auto& [formed, by] :
       std::vector<std::pair<FormationRule, std::string>>{{kTextFormation, ""},
                                                          {kByScore, ", by icl_score alone"},
                                                          {kByHead, ", by ind_best alone"}}) {
    const Contrast contrast = contrast_of(evidence, arm, formed);
    const std::string bound = contrast.is_bound() ? ", a lower bound" : "";
    checks.report(fmt::format("{} runs that form{}", name, by),
                  static_cast<double>(losses.size() - contrast.slow.unformed()));
    checks.report(fmt::format("{} mean formation step{}{}", name, by, bound),
                  contrast.slow.summary().mean);
    if (has_penalty(arm.arm) && contrast.known())
      checks.report(fmt::format("{} ratio{}{}", name, by, bound), contrast.ratio().shown());
  }
  checks.report(name + " last held-out loss", stats::mean(losses));
  checks.report(name + " mean step of that loss", stats::mean(ends));
}

void apply(const Evidence& evidence, Checks& checks, const FormationRule& rule = kTextFormation) {
  check_delay(checks, kMain, contrast_of(evidence, kSym, rule));
  check_delay(checks, "rope imag over rope free above 1 at 95%",
              contrast_of(evidence, kImag, rule));
}

void judge(const Evidence& evidence, Checks& checks) {
  const Contrast sym = contrast_of(evidence, kSym);
  const Contrast imag = contrast_of(evidence, kImag);
  const Contrast exact = contrast_of(evidence, kExact);
  apply(evidence, checks);

  for (const Recipe& arm : kArms) report_arm(checks, evidence, arm);
  std::string found = fmt::format(
      "symmetry slows induction {} ({} with the exact gradient), and a ban on the phase {}",
      sym.ratio().words(), exact.ratio().words(), imag.ratio().words());
  for (const auto& [contrast, name] : {std::pair{&sym, "symmetry"},
                                       {&exact, "the exact gradient"},
                                       {&imag, "the ban on the phase"}}) {
    if (!contrast->is_bound()) continue;
    const Formation& slow = contrast->slow;
    const bool headless =
        contrast_of(evidence, slow.arm, kByHead).slow.unformed() == slow.unformed();
    const std::string count =
        fmt::format("under {}, {} of {} runs have no induction{} by step 12,000{}", name,
                    slow.unformed(), slow.runs.size(), headless ? " head" : "",
                    contrast->is_blocked() ? ", which is too short to show a block" : "");
    found += "; " + count;
    const std::size_t copying =
        slow.unformed() - contrast_of(evidence, slow.arm, kByScore).slow.unformed();
    if (headless && copying > 0)
      found += fmt::format(" ({} of them start to copy without such a head)", copying);
  }
  if (const std::size_t unformed = sym.free.unformed() + imag.free.unformed())
    found += fmt::format("; {} of the unconstrained runs never formed it", unformed);
  checks.finding(kOnOneText + found);
  if (checks.decision() == kFails)
    checks.highlight(
        "In small models on real text, one of the paper's constraints brings induction sooner");
  plot_ratio(checks, "real text, the paper's gradient", sym.ratio());
  plot_ratio(checks, "real text, exact gradient", exact.ratio());
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  Sensitivity definitions{"the definition of formation", "the rule", "ape sym over ape free"};
  for (const FormationRule& rule : {kTextFormation, kByScore, kByHead})
    definitions.choices.push_back(try_rule(
        rule.condition.describe() + (rule.also ? " and " + rule.also->describe() : ""),
        [&](Checks& checks) { apply(evidence, checks, rule); }, kMain, blank));
  const auto usual = [](const Evidence& on, Checks& checks) { apply(on, checks); };
  return {definitions, omit_each_seed(usual, kMain, evidence, blank)};
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  const std::vector<Run>& runs = evidence.all_runs;
  Chart steps = formation_by_arm(formations_of(runs));
  steps.file = "text-slowdown";
  return {
      steps,
      run_curves(
          runs, column::kIndBest,
          "Induction needs a head that reaches 0.25. See how much later each constrained run gets one, if it ever does."),
      run_curves(runs, column::kIclScore,
                 "Lower is more learning from the context. Induction needs this to reach −1."),
      run_curves(
          runs, column::kHeldOutLoss,
          "Lower is better. See what each constraint costs on text that was not trained on.")};
}

}  // namespace

Claim claim() {
  return {.id = "text-slowdown",
          .statement = "Do the paper's constraints delay induction on real text too?",
          .rule = kRule,
          .headline = kMain,
          .needs = {TextRuns{kArms}},
          .judge = judge,
          .charts = charts,
          .vary = vary,
          .question = true,
          .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::text_slowdown
