#include "bench/report/comparison_page.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include <fmt/ranges.h>
#include "bench/report/charts.hpp"
#include "bench/report/figures.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

constexpr const char* kStepsFigure = "formation-steps";
constexpr const char* kCurvesFigure = "learning-curves";

std::string arm_label(const ArmComparison& comparison, const std::string& value) {
  return comparison.option + ' ' + value;
}

int places_for(double ratio) {
  const double gap = std::abs(ratio - 1);
  if (ratio >= 1.5) return ratio >= 10 ? 0 : 1;
  return ratio < 0.1 || (gap > 1e-9 && gap < 0.01) ? 3 : 2;
}

std::string interval_words(const stats::Interval& ratio) {
  if (std::isnan(ratio.low)) return "none";
  return fmt::format("{0:.{2}f}× to {1:.{2}f}×", ratio.low, ratio.high,
                     std::max(places_for(ratio.low), places_for(ratio.high)));
}

// A bound is rounded so that it stays true.
std::string factor(double ratio, std::optional<RatioBound> bound = {}) {
  const int places = places_for(ratio);
  const double unit = std::pow(10, places);
  if (bound == RatioBound::Lower) ratio = std::floor(ratio * unit + 1e-9) / unit;
  if (bound == RatioBound::Upper) ratio = std::ceil(ratio * unit - 1e-9) / unit;
  const char* lead = !bound ? "" : bound == RatioBound::Lower ? "at least " : "at most ";
  return fmt::format("{}{:.{}f}×", lead, ratio, places);
}

// With a digit more where rounding could seem to cross the level.
std::string shown_p(double p) {
  return fmt::format("{:.{}g}", p, std::abs(p - kComparisonLevel) < 0.005 ? 3 : 2);
}

TextTable arm_rows(const ArmComparison& comparison) {
  TextTable table;
  table.add({comparison.option, "learnt induction", "at step",
             "against " + comparison.arms[0].value, "95% interval", "corrected p"});
  for (std::size_t i = 0; i < comparison.arms.size(); ++i) {
    const Formation& formation = comparison.arms[i].formation;
    Labels cells{comparison.arms[i].value,
                 fmt::format("{} of {}", formation.runs.size() - formation.unformed(),
                             formation.runs.size()),
                 typical_step_words(formation)};
    if (i > 0) {
      const Contrast& contrast = comparison.contrasts[i - 1];
      const stats::Interval& ratio = contrast.ratio;
      cells.insert(cells.end(),
                   {std::isnan(ratio.estimate) ? "unknown" : factor(ratio.estimate, contrast.bound),
                    interval_words(ratio), shown_p(contrast.q)});
    }
    table.add(cells);
  }
  return table;
}

// Such as "2.2× later" or "at least 3.9× sooner".
std::string how_much(const Contrast& contrast) {
  const bool later = contrast.answer == Direction::Slower;
  const std::string way = later ? "later" : "sooner";
  const double times = later ? contrast.ratio.estimate : 1 / contrast.ratio.estimate;
  if (!(times > 1)) return way + ", by an unknown factor";
  if (!contrast.bound) return factor(times) + ' ' + way;
  return later == (contrast.bound == RatioBound::Lower)
             ? factor(times, RatioBound::Lower) + ' ' + way
             : way + ", by " + factor(times, RatioBound::Upper);
}

std::string what_would_decide(const ArmComparison& comparison, const Contrast& contrast) {
  if (std::ranges::count(contrast.logs, 0) == std::ssize(contrast.logs)) {
    if (!contrast.seeds_cut.empty())
      return "No seed tells the two apart before its runs were stopped, so raise --steps rather than add seeds.";
    return "The two formed at the same evaluation on every seed, so lower --eval-every rather than add seeds.";
  }
  const auto seeds = seeds_to_decide(contrast, comparison.contrasts.size());
  if (!seeds)
    return fmt::format("A gap as small as this one looks would take more than {} seeds to decide.",
                       with_commas(kMostSeedsAdvised));
  return fmt::format("If the gap is as it looks, about {} new seeds would decide it.", *seeds);
}

std::string answer_sentence(const ArmComparison& comparison, const Contrast& contrast) {
  const std::string arm = arm_label(comparison, contrast.value);
  const std::string baseline = arm_label(comparison, comparison.arms[0].value);
  if (contrast.answer == Direction::Undecided)
    return fmt::format(
        "It is undecided whether induction comes sooner or later with {} than with {}. {}", arm,
        baseline, what_would_decide(comparison, contrast));
  const bool plain = comparison.contrasts.size() == 1;
  return fmt::format("With {}, induction comes {}.",
                     plain ? arm : arm + " in place of " + comparison.arms[0].value,
                     how_much(contrast));
}

// Such as "step 6,000", or "seed 3 at step 400".
std::string cut_steps(const Contrast& contrast, std::size_t all_seeds) {
  Labels cuts;
  for (const auto& [step, seeds] : contrast.seeds_cut)
    cuts.push_back(
        (seeds.size() == all_seeds
             ? ""
             : fmt::format("seed{} {} at ", seeds.size() > 1 ? "s" : "", fmt::join(seeds, ", "))) +
        "step " + with_commas(step));
  return fmt::format("{}", fmt::join(cuts, "; "));
}

// What a reader must know so as not to take the table for more than it is.
Labels cautions(const ArmComparison& comparison) {
  constexpr double kCoarse = 0.2;  // of the step at which an arm forms
  Labels notes;
  double earliest = HUGE_VAL;
  for (const ComparedArm& arm : comparison.arms) {
    if (arm.formation.unformed() == 0) earliest = std::min(earliest, arm.formation.typical_step());
  }
  for (const Contrast& contrast : comparison.contrasts) {
    const std::string arm = arm_label(comparison, contrast.value);
    std::size_t pairs_cut = 0;
    for (const auto& [step, seeds] : contrast.seeds_cut) pairs_cut += seeds.size();
    if (pairs_cut > 0)
      notes.push_back(fmt::format(
          "For {}, {} of the {} pairs {} cut off at the earlier of the two runs' limits on steps ({}){}",
          arm, pairs_cut, comparison.seeds(), pairs_cut == 1 ? "was" : "were",
          cut_steps(contrast, comparison.seeds()),
          !contrast.bound ? ". That affects only the p, since every run formed."
          : contrast.bound == RatioBound::Both
              ? ". That cuts runs of both arms, so there is a p but no ratio. Train those seeds for more --steps."
              : ", so the ratio is a bound. No run was dropped."));
    if (!contrast.exact)
      notes.push_back(fmt::format("For {}, the p is from random sign flips, and not exact.", arm));
  }
  if (comparison.interval > kCoarse * earliest)
    notes.push_back(fmt::format(
        "The runs were evaluated only every {} steps, so a ratio may be off by more than its interval says. A lower --eval-every would sharpen it.",
        comparison.interval));
  if (comparison.option == "batch" || comparison.option == "context")
    notes.emplace_back(
        "The ratio is of steps, and a step holds more tokens in one arm than in another.");
  if (comparison.option == "vocabulary" && !comparison.runs[0].recipe.text)
    notes.emplace_back("Each arm has its own level for formation, half way from chance to solved.");
  return notes;
}

Charts comparison_charts(const ArmComparison& comparison) {
  Formations formations;
  ArmLooks looks;
  for (const ComparedArm& arm : comparison.arms) {
    formations.push_back(arm.formation);
    looks.push_back({arm.formation.arm, arm_label(comparison, arm.value), arm_style(looks.size())});
  }
  const Run& any = comparison.runs[0];
  Charts charts{formation_of_arms(formations, looks),
                curves_of_arms(comparison.runs, looks, schema::induction_column(*any.table),
                               "It drops when induction forms.")};
  charts[0].file = kStepsFigure;
  charts[1].file = kCurvesFigure;
  return charts;
}

std::string json_line(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace

Document comparison_document(const ArmComparison& comparison) {
  Document document{arm_rows(comparison)};
  for (const Contrast& contrast : comparison.contrasts)
    document += {Paragraph{answer_sentence(comparison, contrast), Paragraph::Role::Answer}};
  return document += {List{cautions(comparison)}, Figures{comparison_charts(comparison)}};
}

Html draw_comparison(const ArmComparison& comparison) {
  return to_html("qkspec: induction by " + comparison.option, comparison_document(comparison));
}

// JSON writes NaN as null.
std::string comparison_json(const ArmComparison& comparison) {
  using Ordered = nlohmann::ordered_json;
  Ordered contrasts = Ordered::array();
  for (const Contrast& contrast : comparison.contrasts)
    contrasts.push_back(
        {{"value", contrast.value},
         {"ratio", contrast.ratio.estimate},
         {"low", contrast.ratio.low},
         {"high", contrast.ratio.high},
         {"bound", contrast.bound ? Ordered(kRatioBounds.of(*contrast.bound)) : Ordered()},
         {"p", contrast.p},
         {"q", contrast.q},
         {"answer", kDirections.of(contrast.answer)}});
  return json_line({{"baseline", comparison.arms[0].value},
                    {"seeds", comparison.seeds()},
                    {"contrasts", contrasts}});
}

std::string plan_json(const VariedArms& arms, std::size_t baseline, const TrainingTime& time) {
  return json_line({{"baseline", arms.values.at(baseline)},
                    {"seeds", arms.seeds()},
                    {"contrasts", nlohmann::ordered_json::array()},
                    {"least_seeds", least_seeds(arms.values.size() - 1)},
                    {"seconds", std::round(time.likely)}});
}

Table arms_table(const ArmComparison& comparison) {
  Table table;
  for (std::size_t i = 0; i < comparison.arms.size(); ++i) {
    const Formation& formation = comparison.arms[i].formation;
    const bool baseline = i == 0;
    const Contrast contrast = baseline ? Contrast{.value = "", .p = kMissing, .q = kMissing}
                                       : comparison.contrasts[i - 1];
    const auto seeds = contrast.answer == Direction::Undecided
                           ? seeds_to_decide(contrast, comparison.contrasts.size())
                           : std::nullopt;
    table.append({{"option", comparison.option},
                  {"value", comparison.arms[i].value},
                  {"seeds", static_cast<double>(comparison.seeds())},
                  {"formed", static_cast<double>(comparison.seeds() - formation.unformed())},
                  {"step", formation.unformed() == 0 ? formation.typical_step() : kMissing},
                  {"ratio", contrast.ratio.estimate},
                  {"low", contrast.ratio.low},
                  {"high", contrast.ratio.high},
                  {"bound", contrast.bound ? kRatioBounds.of(*contrast.bound) : ""},
                  {"p", contrast.p},
                  {"q", contrast.q},
                  {"answer", baseline ? "baseline" : kDirections.of(contrast.answer)},
                  {"seeds_needed", seeds ? static_cast<double>(*seeds) : kMissing}});
  }
  return table;
}

Table steps_table(const ArmComparison& comparison) {
  Table table;
  auto run = comparison.runs.begin();
  for (const ComparedArm& arm : comparison.arms) {
    for (const auto& [seed, step, formed] : arm.formation.runs)
      table.append({{"value", arm.value},
                    {"seed", static_cast<double>(seed)},
                    {"formation_step", formed ? step : HUGE_VAL},
                    {"last_step", (run++)->last_step()}});
  }
  return table;
}

void require_room_for_comparison(const Path& folder) {
  Paths outputs = table_paths(folder / "comparison.csv", "qkspec compare");
  outputs.push_back(folder / "comparison.html");
  for (const Path& path : outputs) {
    if (std::filesystem::exists(path) && !std::filesystem::exists(outputs.at(1)))
      fail("{}: would be replaced by the comparison; move it, or choose another -o", path.string());
  }
  for (const char* name : {kStepsFigure, kCurvesFigure})
    std::ranges::copy(figure_paths(folder, name), std::back_inserter(outputs));
  require_writable(outputs, {});
}

void write_comparison(const Path& folder, const ArmComparison& comparison,
                      const std::string& command) {
  const Html html = draw_comparison(comparison);
  std::vector<FileContent> files =
      table_files(folder / "comparison.csv", arms_table(comparison), {{"command", command}});
  files.push_back({folder / "comparison.html", html.page});
  write_files(files);
  write_figures(folder, html.figures);
}

}  // namespace qkspec::bench
