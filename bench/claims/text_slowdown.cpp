#include <fmt/ranges.h>

#include <cmath>

#include "bench/claims/shared/text_rules.hpp"
#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::text_slowdown {
namespace {

constexpr const char* kRule =
    "The ratios of mean formation steps on text, ape sym over ape free and rope imag over rope free, must both have 95% intervals above 1. "
    "A constrained run that never forms makes its ratio a lower bound, which is shown without an interval; a free one leaves it undecided. "
    "An arm in which most runs never form limits the paper, which says that no ban blocks induction, though 12,000 steps cannot show a block. "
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

using Formed = std::optional<double> (*)(const Table&);

std::optional<double> by_both(const Table& run) { return train::formation_step(run); }
std::optional<double> by_score(const Table& run) {
  const auto row = first_where(run.numbers("icl_score"),
                               [](double score) { return score <= train::kFormationIclScore; });
  return row ? std::optional(run.numbers("step")[*row]) : std::nullopt;
}
std::optional<double> by_head(const Table& run) {
  const auto row =
      first_where(run.numbers("ind_best"), [](double ind) { return ind >= train::kFormationInd; });
  return row ? std::optional(run.numbers("step")[*row]) : std::nullopt;
}

Formation formation_of(const RunSet& runs, const Recipe& arm, Formed formed = by_both) {
  Formation formation{arm};
  for (const Run& run : runs.of(arm)) {
    const auto step = formed(*run.table);
    formation.steps.push_back(step.value_or(run.last_step()));
    formation.unformed += step ? 0 : 1;
  }
  return formation;
}

struct Ratio {
  Formation slow;
  Formation free;

  [[nodiscard]] bool measured() const { return !slow.steps.empty() && !free.steps.empty(); }
  [[nodiscard]] bool known() const { return measured() && free.unformed == 0; }
  [[nodiscard]] bool is_bound() const { return slow.unformed > 0; }
  [[nodiscard]] stats::Interval interval() const {
    return stats::ratio_interval(slow.summary(), free.summary());
  }
  [[nodiscard]] stats::Interval shown() const {
    if (known() && !is_bound()) return interval();
    return {interval().estimate, kMissing, kMissing, ""};
  }
  // Most of its runs never form, though most of the free ones do.
  [[nodiscard]] bool is_blocked() const {
    return 2 * slow.unformed > slow.steps.size() && 2 * free.unformed < free.steps.size();
  }
  [[nodiscard]] std::string words() const {
    if (!known()) return "by an unknown factor";
    return fmt::format(
        "{}{:.1f}×", is_bound() ? "at least " : "",
        is_bound() ? std::floor(10 * interval().estimate) / 10 : interval().estimate);
  }
};

Ratio ratio_of(const RunSet& runs, const Recipe& arm, Formed formed = by_both) {
  const Recipe& free = arm.positions == Positions::Rope ? kTextRopeFree : kTextApeFree;
  return {formation_of(runs, arm, formed), formation_of(runs, free, formed)};
}

void check_delay(Checks& checks, const std::string& name, const Ratio& ratio, bool whole) {
  if (!ratio.measured()) return;
  const Decision later =
      unless_overturned(above(ratio.interval(), 1), ratio.free.unformed > 0, ratio.is_bound());
  checks.conclusion(name, whole && ratio.known() ? later : kUndecided, ratio.shown());
  if (ratio.known() && ratio.is_bound())
    checks.note(fmt::format("the ratio of {} is a lower bound", arm_name(ratio.slow.arm)));
}

void report_arm(Checks& checks, const RunSet& runs, const Recipe& arm) {
  std::vector<double> losses;
  std::vector<double> ends;  // which differ between the arms, so that their losses do too
  for (const Run& run : runs.of(arm)) {
    losses.push_back(run["held_out_loss"].back());
    ends.push_back(run.last_step());
  }
  if (losses.empty()) return;
  const std::string name = arm_name(arm);
  for (const auto& [formed, by] : std::vector<std::pair<Formed, std::string>>{
           {by_both, ""}, {by_score, ", by icl_score alone"}, {by_head, ", by ind_best alone"}}) {
    const Ratio ratio = ratio_of(runs, arm, formed);
    const std::string bound = ratio.is_bound() ? ", a lower bound" : "";
    checks.report(fmt::format("{} runs that form{}", name, by),
                  static_cast<double>(losses.size() - ratio.slow.unformed));
    checks.report(fmt::format("{} mean formation step{}{}", name, by, bound),
                  ratio.slow.summary().mean);
    if (has_penalty(arm.arm) && ratio.known())
      checks.report(fmt::format("{} ratio{}{}", name, by, bound), ratio.shown());
  }
  checks.report(name + " last held-out loss", stats::mean(losses));
  checks.report(name + " mean step of that loss", stats::mean(ends));
}

void judge(Evidence& evidence, Checks& checks) {
  const RunSet runs = evidence.text_runs(kArms);
  if (evidence.lacking()) return;
  const bool whole = check_all_trained(checks, runs);
  const Ratio sym = ratio_of(runs, kSym);
  const Ratio imag = ratio_of(runs, kImag);
  const Ratio exact = ratio_of(runs, kExact);
  check_delay(checks, kMain, sym, whole);
  check_delay(checks, "rope imag over rope free above 1 at 95%", imag, whole);

  for (const Recipe& arm : kArms) report_arm(checks, runs, arm);
  if (!whole) return text_finding(checks, runs, "");
  std::string found = fmt::format(
      "symmetry slows induction {} ({} with the exact gradient), and a ban on the phase {}",
      sym.words(), exact.words(), imag.words());
  std::string blocked;
  for (const auto& [ratio, name] : {std::pair{&sym, "symmetry"},
                                    {&exact, "the exact gradient"},
                                    {&imag, "the ban on the phase"}}) {
    if (!ratio->is_bound()) continue;
    const Formation& slow = ratio->slow;
    const bool headless = formation_of(runs, slow.arm, by_head).unformed == slow.unformed;
    const std::string count =
        fmt::format("under {}, {} of {} runs have no induction{} by step 12,000{}", name,
                    slow.unformed, slow.steps.size(), headless ? " head" : "",
                    ratio->is_blocked() ? ", which is too short to show a block" : "");
    found += "; " + count;
    const std::size_t copying = slow.unformed - formation_of(runs, slow.arm, by_score).unformed;
    if (headless && copying > 0)
      found += fmt::format(" ({} of them start to copy without such a head)", copying);
    if (blocked.empty() && ratio->is_blocked()) blocked = count;
  }
  if (const std::size_t unformed = sym.free.unformed + imag.free.unformed)
    found += fmt::format("; {} of the unconstrained runs never formed it", unformed);
  text_finding(checks, runs, found);
  Labels limits;
  if (checks.decision() == kFails) limits.emplace_back("a constraint brings induction sooner");
  if (!blocked.empty()) {
    limits.push_back(fmt::format("{}; the exact gradient slows it {}", blocked, exact.words()));
    checks.meaning(Outcome::Supported, Bearing::Limits);
    checks.meaning(Outcome::Inconclusive, Bearing::Limits);
  }
  if (!limits.empty())
    checks.cell(fmt::format("In small models on real text, {}", fmt::join(limits, "; ")));
  for (const auto& [ratio, row] :
       {std::pair{&sym, "on real text"}, {&exact, "on text, exact gradient"}}) {
    const stats::Interval shown = ratio->shown();
    if (ratio->known())
      checks.plot({row, shown.estimate, shown.low, shown.high,
                   ratio->is_bound() ? Glyph::LowerBound : Glyph::Estimate});
  }
}

Charts charts(Evidence& evidence, const Paper& /*paper*/) {
  const std::vector<Run> runs = evidence.text_runs(kArms).all;
  std::vector<FormationPoint> points(runs.size());
  std::ranges::transform(runs, points.begin(), [](const Run& run) {
    const auto step = by_both(*run.table);
    return FormationPoint{run.recipe, step.value_or(run.last_step()), step.has_value()};
  });
  Chart steps = formation_by_arm(points);
  steps.file = "text-slowdown";
  return {
      steps,
      run_curves(
          runs, "ind_best",
          "Induction needs a head that reaches 0.25. See how much later each constrained run gets one, if it ever does."),
      run_curves(runs, "icl_score",
                 "Lower is more learning from the context. Induction needs this to reach −1."),
      run_curves(
          runs, "held_out_loss",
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
          .question = true,
          .bears_on = "symmetry-slowdown"};
}

}  // namespace qkspec::bench::claims::text_slowdown
