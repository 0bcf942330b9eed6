// The paper's Discussion offers its readers one use: under RoPE, a head's phase or its rotation
// flags the heads that route by position, with no forward pass. It gives no threshold. We take
// those heads to be a model's top five by attention on the previous token, and ask whether either
// measure ranks them above the rest. Passing that test is not the same as finding them, so we also
// count how many of the five are in each measure's own top five, and set beside the weights the
// cheapest alternative, which is to run one random sequence through the model.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/adjust.hpp"
#include "stats/describe.hpp"
#include "stats/mann_whitney.hpp"

namespace qkspec::bench::claims::head_triage {
namespace {

constexpr const char* kRule =
    "Discussion. "
    "In each decoder-only RoPE model, rope_imag_frac or D_head must rank the top five heads by prev above the rest, by a one-sided Mann–Whitney test at q < 0.05 over the two. "
    "It fails where neither does and one is reversed at that level. "
    "The rule was written after a look at the data.";
constexpr const char* kLeastArea =
    "the least area under the ROC curve, by a model's better measure";

using stats::Alternative;
using std::size_t;

constexpr size_t kTop = 5;

// A way to look for the previous-token heads.
struct Finder {
  const char* measure;
  const char* words;
  double sign = 1;  // −1 if the heads are looked for among the lowest values

  [[nodiscard]] bool is_in(const ScannedModel& model) const {
    return schema::is_measured(model.heads, measure);
  }
};
constexpr Finder kPhase{column::kRopeImagFrac, "the phase"};
constexpr Finder kRotation{column::kDHead, "the rotation"};
constexpr Finder kProbe{column::kPrevOnOneProbe, "one probe"};
constexpr std::array kPapers{kPhase, kRotation};
constexpr std::array kFinders{kPhase, kRotation,
                              Finder{column::kFreqCentroid, "the phase's frequency"},
                              Finder{column::kSpectralRadius, "a small size", -1}, kProbe};

bool has_rope(ModelKind kind) { return kind.decoder_only && kind.positions == Positions::Rope; }

// A finder's values for the top heads by `prev`, and for the rest.
struct Split {
  std::vector<double> top;
  std::vector<double> rest;

  Split(const ScannedModel& model, const Finder& finder, size_t k) {
    const std::vector<double>& values = schema::complete_column(model.heads, finder.measure);
    for (const size_t row : model.ranked_by(column::kPrev))
      (top.size() < k ? top : rest).push_back(finder.sign * values[row]);
  }
  [[nodiscard]] double area() const { return (1 + stats::rank_biserial(top, rest)) / 2; }
  // How many of the top heads are among the finder's own top heads. A tie counts against it.
  [[nodiscard]] double found() const {
    std::vector<double> all = top;
    all.insert(all.end(), rest.begin(), rest.end());
    const double first_out = all[schema::ranked_by(all).at(top.size())];
    return static_cast<double>(std::ranges::count_if(top, [&](double x) { return x > first_out; }));
  }
};

double least_q(const ScannedModel& model, size_t k, Alternative way) {
  std::vector<double> p;
  for (const Finder& finder : kPapers) {
    const Split split(model, finder, k);
    p.push_back(stats::mann_whitney(split.top, split.rest, way).p);
  }
  return stats::minimum(stats::adjust(p).q);
}

// Returns the names of the models, by how the rule fares in them.
std::map<Decision, Labels> apply(const Evidence& evidence, Checks& checks, size_t k) {
  std::map<Decision, Labels> names;
  std::vector<double> areas;
  for (const ScannedModel& model : evidence.models) {
    if (model.heads.rows() <= k) continue;
    const double q = least_q(model, k, Alternative::Greater);
    const double opposite = q < kLevel ? 1 : least_q(model, k, Alternative::Less);
    names[checks.conclusion(model.label + " top heads ranked above the rest, q < 0.05",
                            significant(q, opposite), q)]
        .push_back(model.short_name());
    areas.push_back(std::max(Split(model, kPhase, k).area(), Split(model, kRotation, k).area()));
  }
  checks.report(kLeastArea, stats::minimum(areas));
  return names;
}

// The finders are compared on the same models, which are those with a probe if there are any.
Models compared(Models models) {
  const auto lacks_probe = [](const ScannedModel& model) { return !kProbe.is_in(model); };
  if (!std::ranges::all_of(models, lacks_probe)) std::erase_if(models, lacks_probe);
  return models;
}

double mean_found(const Models& models, const Finder& finder, size_t k) {
  std::vector<double> counts;
  for (const ScannedModel& model : models) {
    if (finder.is_in(model) && model.heads.rows() > k)
      counts.push_back(Split(model, finder, k).found());
  }
  return stats::mean(counts);
}

// Whether the paper's two measures each find under half of the heads, and a probe over half.
Choice rarely_found(const std::string& label, const Models& models, size_t k) {
  const double half = static_cast<double>(k) / 2;
  return {label, mean_found(models, kPhase, k) < half && mean_found(models, kRotation, k) < half &&
                     mean_found(models, kProbe, k) > half};
}

// That sentence reaches the first screen on the same terms as the answer to one of our questions.
bool is_rarely_found(const Models& models) {
  Sensitivity ks;
  for (size_t k = 1; k <= 10; ++k) ks.choices.push_back(rarely_found("", models, k));
  Sensitivity families{.omits = true};
  for (const ScannedModel& left_out : models) {
    Models rest = models;
    std::erase_if(rest, [&](const ScannedModel& model) { return model.family == left_out.family; });
    families.choices.push_back(rarely_found("", rest, kTop));
  }
  return ks.choices[kTop - 1].holds == kHolds && ks.bears_out(kHolds) && families.bears_out(kHolds);
}

void report_finders(Checks& checks, const Models& all, const Models& models) {
  for (const Finder& finder : kFinders) {
    for (const ScannedModel& model : all) {
      if (!finder.is_in(model)) continue;
      const Split split(model, finder, kTop);
      checks.report(fmt::format("{} area by {}", model.label, finder.measure), split.area());
      checks.report(fmt::format("{} heads found by {}", model.label, finder.measure),
                    split.found());
    }
    for (size_t k = 1; k <= 10 && finder.is_in(models[0]); ++k)
      checks.report(fmt::format("mean heads found by {}, of {}", finder.measure, k),
                    mean_found(models, finder, k));
  }
}

// Returns a clause for the finding, if the models were timed.
std::string report_costs(Checks& checks, const Models& models) {
  double weights = 0;
  double probe = 0;
  for (const ScannedModel& model : models) {
    if (!model.one_probe) continue;
    checks.report(model.label + " seconds for the weights", model.one_probe->weights_seconds);
    checks.report(model.label + " seconds for one probe", model.one_probe->probe_seconds);
    checks.note("timed on " + model.one_probe->cpu);
    weights += model.one_probe->weights_seconds;
    probe += model.one_probe->probe_seconds;
  }
  if (weights == 0) return "";
  checks.report("seconds for the weights", weights);
  checks.report("seconds for one probe", probe);
  return fmt::format("; in all, the weights take {:.1f} s and the probes {:.1f} s", weights, probe);
}

void judge(const Evidence& evidence, Checks& checks) {
  std::map<Decision, Labels> names = apply(evidence, checks, kTop);
  const Models models = compared(evidence.models);
  report_finders(checks, evidence.models, models);
  const auto found = [&](const Finder& finder) { return mean_found(models, finder, kTop); };
  const std::string reversed =
      names[kFails].empty() ? "" : fmt::format("{}", fmt::join(names[kFails], " and "));
  const std::string costs = report_costs(checks, models);
  checks.finding(fmt::format(
      "the weights rank the top five heads above the rest in {} of {} models{}; "
      "of those five, the phase finds {:.1f} on average and the rotation {:.1f}{}{}",
      names[kHolds].size(), evidence.models.size(),
      reversed.empty()
          ? ""
          : ", but in " + reversed + " neither measure does and one points the wrong way",
      found(kPhase), found(kRotation),
      std::isnan(found(kProbe)) ? "" : fmt::format(", where one probe finds {:.1f}", found(kProbe)),
      costs));
  if (is_rarely_found(models))
    checks.highlight(fmt::format(
        "The weights rarely find these heads. Of a RoPE model's top five, the paper's two measures pick "
        "out {:.1f} at best on average, and one random sequence through the model {:.1f}",
        std::max(found(kPhase), found(kRotation)), found(kProbe)));
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  return vary_top_heads([](const Evidence& on, Checks& checks, size_t k) { apply(on, checks, k); },
                        kLeastArea, evidence, blank);
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Chart found{"How many of the top five previous-token heads each way finds",
              {.label = "heads found, of five", .covers = {0, kTop}, .whole = true},
              {""}};
  Chart areas{"How well each way ranks those five above the rest",
              {.label = "area under the ROC curve (0.5 is chance)", .covers = {0, 1}},
              {""},
              {{"", Mark::Rule, kGrey, {0.5}}}};
  const Models models = compared(evidence.models);
  for (const Finder& finder : kFinders) {
    if (!finder.is_in(models[0])) continue;
    const auto row = static_cast<double>(found.y.categories.size());
    found.y.categories.emplace_back(finder.words);
    for (size_t i = 0; i < models.size(); ++i) {
      if (!finder.is_in(models[i])) continue;
      const Split split(models[i], finder, kTop);
      const double y =
          row + 0.6 * ((static_cast<double>(i) + 0.5) / static_cast<double>(models.size()) - 0.5);
      Trace point{.name = models[i].short_name(), .mark = Mark::Points, .y = {y}, .pattern = i};
      point.x = {split.found()};
      found.traces.push_back(point);
      point.x = {split.area()};
      areas.traces.push_back(point);
    }
  }
  areas.y.categories = found.y.categories;
  found.file = "head-triage";
  found.caption =
      "Each mark is a model. The first two rows are the paper's measures, and a probe is one random sequence run through the model.";
  areas.caption =
      "Left of the upright line, a measure points away from the previous-token heads. A measure can lie far to the right here, and still find few of the five.";
  return {found, areas};
}

}  // namespace

Claim claim() {
  const Labels columns{column::kPrev, column::kDHead, column::kRopeImagFrac};
  Labels ours = language_models();
  std::erase_if(ours, [](auto& label) { return find_model(label)->positions != Positions::Rope; });
  return {
      .id = "head-triage",
      .statement = "Under RoPE, the weights alone flag the heads that attend by position.",
      .rule = kRule,
      .headline = kLeastArea,
      .needs = {Scans{rope_models(), columns}, EveryScan{ours, columns, has_rope}, OneProbe{ours}},
      .judge = judge,
      .charts = charts,
      .vary = vary};
}

}  // namespace qkspec::bench::claims::head_triage
