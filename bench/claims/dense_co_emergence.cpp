// Pythia's checkpoints are too far apart to show whether a head's phase comes before induction.
// The author's later run, and our small language models, are evaluated far more often. In each we
// take the head that ends as the best previous-token head, find the step from which its phase
// stays in the model's top tenth, and divide that by the step at which induction forms. The
// paper's checkpoints double, so it allows any ratio over a half.
#include <algorithm>
#include <cmath>

#include "bench/claims/shared/training_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::dense_co_emergence {
namespace {

constexpr const char* kRule =
    "The eventual previous-token head has the highest prev at the last evaluation. "
    "The signature's onset is the evaluation from which its rope_imag_frac percentile stays at 0.9 or more until formation; step 0 counts as the first evaluation after it, and no onset as formation. "
    "Pythia's checkpoints double, so the paper's \"simultaneous\" allows an onset after half the steps to formation. "
    "The answer is yes if onset/formation is over 0.5, and no if it is under: by the 95% interval on logs for our five rope free runs on text, and by the value for the author's one run. "
    "A run that never forms is named, and left out. "
    "The rule was written after a pilot and a look at the author's run, and before our runs.";
constexpr const char* kWaits = "onset/formation over 0.5";

struct Onset {
  // The evaluation from which its percentile stays at 0.9 or more until formation. Step 0 counts
  // as the first evaluation after it, and no such evaluation as formation.
  double by_rank = kMissing;
  // The first with half of its change from step 0 to formation.
  double half_way = kMissing;
  // Whether it stands out at formation. If not, `by_rank` is no onset that was seen.
  bool stands_out = false;
};

// When a run's eventual previous-token head shows each thing, in steps.
struct Onsets {
  double formation = kMissing;
  Onset phase;
  Onset prev;
  Onset d_head;
  // The first step at which its `prev` reaches 0.5, if it ever does.
  double attends = kMissing;
};

Onset onset_of(const HeadHistory& head, const char* measure, std::size_t formed, double half_way) {
  return {onset_by_rank(head, measure, formed), half_way,
          head[column::percentile(measure)][formed] >= kStandsOut};
}

// Nothing if induction does not form after step 0.
std::optional<Onsets> onsets_of(const Run& run) {
  const auto formation = schema::formation_step(*run.table);
  const auto formed = first_where(run["step"], [&](double step) { return step == formation; });
  if (!formation || !formed || *formed == 0) return std::nullopt;
  const HeadHistory head = eventual_prev_head(head_histories(*run.table));
  const auto attends = head.behaviour_onset();
  return Onsets{
      .formation = *formation,
      .phase = onset_of(head, column::kRopeImagFrac, *formed,
                        half_risen(head, column::kRopeImagFrac, *formed)),
      .prev = onset_of(head, column::kPrev, *formed, half_risen(head, column::kPrev, *formed)),
      .d_head =
          onset_of(head, column::kDHead, *formed, half_changed(head, column::kDHead, *formed)),
      .attends = attends ? run["step"][*attends] : kMissing};
}

using All = std::vector<Onsets>;
using Step = double (*)(const Onsets&);

double formation(const Onsets& at) { return at.formation; }
double attends(const Onsets& at) { return at.attends; }
double phase_onset(const Onsets& at) { return at.phase.by_rank; }
double phase_half(const Onsets& at) { return at.phase.half_way; }
double prev_onset(const Onsets& at) { return at.prev.by_rank; }
double prev_half(const Onsets& at) { return at.prev.half_way; }
double d_head_onset(const Onsets& at) { return at.d_head.by_rank; }
double d_head_half(const Onsets& at) { return at.d_head.half_way; }

// These two are over the runs that have such steps.
double median(const All& all, Step step) {
  std::vector<double> steps;
  for (const Onsets& run : all) {
    if (!std::isnan(step(run))) steps.push_back(step(run));
  }
  return stats::median(steps);
}

stats::Interval ratio(const All& all, Step step, Step to) {
  std::vector<double> logs;
  for (const Onsets& run : all) {
    if (step(run) > 0 && to(run) > 0) logs.push_back(std::log(step(run) / to(run)));
  }
  if (logs.empty()) return {kMissing, kMissing, kMissing, ""};
  // Summed logs would put a ratio of exactly one half a rounding error to either side of it.
  const auto from_log = [](double x) { return std::round(std::exp(x) * 1e12) / 1e12; };
  const stats::Interval mean = stats::mean_interval(stats::summarise(logs));
  return {from_log(mean.estimate), from_log(mean.low), from_log(mean.high), mean.method};
}

std::size_t without_onset(const All& all, Onset Onsets::*measure) {
  return std::ranges::count_if(all, [&](const Onsets& run) { return !(run.*measure).stands_out; });
}

void report_steps(Checks& checks, const All& all) {
  for (const auto& [name, step] :
       std::vector<std::pair<std::string, Step>>{{"formation", formation},
                                                 {"signature onset", phase_onset},
                                                 {"prev reaching 0.5", attends},
                                                 {"prev onset by rank", prev_onset},
                                                 {"half of the rise in rope_imag_frac", phase_half},
                                                 {"half of the rise in prev", prev_half},
                                                 {"D_head onset by rank", d_head_onset},
                                                 {"half of the change in D_head", d_head_half}})
    checks.report(name, median(all, step));
  checks.report("onset/prev reaching 0.5", ratio(all, phase_onset, attends));
  checks.report("D_head onset/formation", ratio(all, d_head_onset, formation));
  checks.report("D_head onset/prev reaching 0.5", ratio(all, d_head_onset, attends));
  const auto never =
      std::ranges::count_if(all, [](const Onsets& run) { return std::isnan(run.attends); });
  if (never > 0)
    checks.note(fmt::format("prev never reaches 0.5 in {} of {} runs", never, all.size()));
  for (const auto& [name, measure] : {std::pair{column::kRopeImagFrac, &Onsets::phase},
                                      {column::kPrev, &Onsets::prev},
                                      {column::kDHead, &Onsets::d_head}}) {
    if (const std::size_t count = without_onset(all, measure))
      checks.note(fmt::format(
          "in {} of {} runs the head does not stand out by {} at formation, which then counts as its onset",
          count, all.size(), name));
  }
}

// Like beside like: by rank, and by half of the rise.
const char* against_attention(const All& all) {
  const bool by_rank = median(all, phase_onset) < median(all, prev_onset);
  const bool by_rise = median(all, phase_half) < median(all, prev_half);
  if (by_rank != by_rise) return "leads the head's own attention by one measure of two";
  return by_rank ? "leads the head's own attention" : "does not lead the head's own attention";
}

std::string both_halves(const All& all) {
  const auto at = [&](Step step) {
    return std::isnan(median(all, step)) ? "never" : fmt::format("{:.0f}", median(all, step));
  };
  const auto stands_out = [&](Onset Onsets::*measure, Step onset) {
    return 2 * without_onset(all, measure) > all.size() ? "does not stand out before induction"
                                                        : "stands out from step " + at(onset);
  };
  return fmt::format(
      "the head's phase {}, and induction forms at {}{}; "
      "the phase {}: attention {}, and half of the rise comes at step {} for attention and {} for the phase",
      stands_out(&Onsets::phase, phase_onset), at(formation), all.size() > 1 ? " (medians)" : "",
      against_attention(all), stands_out(&Onsets::prev, prev_onset), at(prev_half), at(phase_half));
}

constexpr Timing kUsual{.by_rank = true, .against_induction = true};

// Returns the onsets of the runs that form.
All apply(const Evidence& evidence, Checks& checks, const Timing& timing) {
  const bool ours = checks.on_own_evidence();
  All all;
  for (const Run& run : evidence.all_runs) {
    if (const auto onsets = onsets_of(run)) {
      all.push_back(*onsets);
    } else {
      checks.left_out((ours ? run_name(run.recipe) : "the author's denser run") +
                      ", in which induction never forms");
    }
  }
  const bool phase = timing.signature == std::string_view(column::kRopeImagFrac);
  const Step signature =
      timing.by_rank ? (phase ? phase_onset : d_head_onset) : (phase ? phase_half : d_head_half);
  const stats::Interval onset =
      ratio(all, signature, timing.against_induction ? formation : attends);
  if (std::isnan(onset.estimate)) {
    checks.conclusion(std::string(kWaits) + ", with no run that forms", kUndecided, 0);
  } else {
    const stats::Interval value{onset.estimate, onset.estimate, onset.estimate, ""};
    checks.conclusion(kWaits, above(ours ? onset : value, 0.5), onset);
  }
  return all;
}

void judge(const Evidence& evidence, Checks& checks) {
  const All all = apply(evidence, checks, kUsual);
  if (all.empty()) return checks.finding("induction forms in no run");
  report_steps(checks, all);
  if (checks.on_own_evidence()) {
    const auto early = std::ranges::count_if(
        all, [](const Onsets& at) { return 2 * phase_onset(at) < at.formation; });
    checks.report("runs with onset/formation under 0.5", static_cast<double>(early));
    checks.finding(
        fmt::format("{}the phase stands out before half way to induction in {} of {} runs; {}",
                    kOnOneText, early, all.size(), both_halves(all)));
  } else {
    checks.note("the author has a second seed, which we could not obtain");
    checks.finding("in the author's later run of a model of 160 million parameters, " +
                   both_halves(all));
  }
  if (checks.decision() == kFails)
    checks.highlight(fmt::format(
        "With checkpoints close together, a head's phase stands out before induction forms (step {:.0f} against {:.0f})",
        median(all, phase_onset), median(all, formation)));
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  Sensitivities all = vary_timing(apply, kUsual, kWaits, evidence, blank);
  if (blank.on_own_evidence())
    all.push_back(
        omit_each_seed([](const Evidence& on, Checks& checks) { apply(on, checks, kUsual); },
                       kWaits, evidence, blank));
  return all;
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Chart chart{"The eventual previous-token head, until after induction forms",
              {.label = "training step, as a share of the steps to induction", .covers = {0, 1.5}},
              {.label = "attention, or rank among the heads (0 to 1)", .covers = {0, 1}}};
  for (const Run& run : evidence.all_runs) {
    const auto onsets = onsets_of(run);
    if (!onsets) continue;
    const HeadHistory head = eventual_prev_head(head_histories(*run.table));
    const auto draw = [&](Trace trace, const std::vector<double>& values) {
      for (std::size_t row = 0; row < values.size() && run["step"][row] <= 1.5 * onsets->formation;
           ++row)
        trace.add(run["step"][row] / onsets->formation, values[row]);
      chart.traces.push_back(std::move(trace));
    };
    draw({.name = "its attention on the previous token", .style = nth_style(0), .pattern = 0},
         head[column::kPrev]);
    draw({.name = "its rank by that attention", .style = nth_style(1), .pattern = 2},
         head[column::percentile(column::kPrev)]);
    draw({.name = "its rank by rotary phase", .style = nth_style(2), .pattern = 1},
         head[column::percentile(column::kRopeImagFrac)]);
  }
  if (chart.traces.empty()) return {};
  chart.traces.push_back({"induction forms", Mark::Rule, kInk, {1}});
  chart.traces.push_back({"the earliest that the paper allows", Mark::Rule, kGrey, {0.5}});
  chart.traces.push_back({"", Mark::Level, kGrey, {}, {kStandsOut}});
  chart.caption =
      "Above the level line, the head stands out from the others. "
      "See whether its phase does so before half way to induction, and whether its attention is any later.";
  return {chart};
}

}  // namespace

Claim claim() {
  return {.id = "dense-co-emergence",
          .statement = "With checkpoints close together, does the phase still wait for induction?",
          .rule = kRule,
          .headline = kWaits,
          .needs = {TextRuns{.arms = {kTextRopeFree}, .heads = true}},
          .judge = judge,
          .charts = charts,
          .vary = vary,
          .question = true,
          .also_on_authors_tables = true,
          .bears_on = "co-emergence"};
}

}  // namespace qkspec::bench::claims::dense_co_emergence
