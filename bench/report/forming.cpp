// Heads through training, from a series of scans or from a run's table.
#include <algorithm>
#include <array>
#include <cmath>

#include "bench/report/charts.hpp"
#include "bench/report/sections.hpp"
#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using Curves = std::vector<std::vector<double>>;

constexpr std::array kFollowed{"prev", "ind", "D_head", "dir_frac", "rope_imag_frac"};

bool any_known(const std::vector<double>& values) {
  return !std::ranges::all_of(values, [](double value) { return std::isnan(value); });
}

void drop_unmeasured(History& history) {
  std::erase_if(history.curves,
                [](const auto& entry) { return std::ranges::none_of(entry.second, any_known); });
  if (!any_known(history.icl_score)) history.icl_score.clear();
}

// The heads from the highest last value down, or else from the one that moved furthest.
std::vector<std::size_t> leaders(const Curves& curves, bool by_movement = false) {
  std::vector<double> scores;
  for (std::vector<double> curve : curves) {
    std::erase_if(curve, [](double value) { return std::isnan(value); });
    scores.push_back(curve.empty() ? kMissing
                     : by_movement ? std::abs(curve.back() - curve[0])
                                   : curve.back());
  }
  std::vector<std::size_t> heads = scan::ranked_by(scores);
  heads.resize(std::min<std::size_t>(heads.size(), 3));
  return heads;
}

// At each step, a quantile of the heads that are not followed.
std::vector<double> of_the_rest(const Curves& curves, const std::vector<std::size_t>& followed,
                                double level) {
  std::vector<double> result;
  for (std::size_t step = 0; step < curves[0].size(); ++step) {
    std::vector<double> rest;
    for (std::size_t head = 0; head < curves.size(); ++head) {
      if (std::ranges::count(followed, head) == 0 && !std::isnan(curves[head][step]))
        rest.push_back(curves[head][step]);
    }
    result.push_back(rest.empty() ? kMissing : stats::quantile(rest, level));
  }
  return result;
}

// Checkpoints whose steps double need a logarithmic axis, which has no place for step 0.
Axis steps_axis(const std::vector<double>& steps) {
  const bool doubling = steps.size() > 3 && steps[1] > 0 && steps.back() > 100 * steps[1] &&
                        steps.back() - steps[steps.size() - 2] > 10 * (steps[2] - steps[1]);
  return {.label = "training step", .logarithmic = doubling, .whole = true};
}

Chart follow(const History& history, const std::string& measure,
             const std::vector<std::size_t>& heads, std::string caption) {
  const Curves& curves = history.curves.at(measure);
  const bool attention = measure == "prev" || measure == "ind";
  Chart chart{capitalised(plain_column(measure)) + " through training", steps_axis(history.steps),
              axis_of(measure)};
  chart.caption = std::move(caption);
  if (chart.x.logarithmic && history.steps[0] == 0)
    chart.caption += " Step 0 has no place on this axis.";
  if (heads.size() < curves.size())
    chart.traces.push_back({attention ? "the highest of the rest" : "the median of the rest",
                            Mark::Band, kGrey, history.steps,
                            of_the_rest(curves, heads, attention ? 1 : 0.5)});
  for (std::size_t i = 0; i < heads.size(); ++i)
    chart.traces.push_back({"head " + history.heads[heads[i]], Mark::Line, nth_style(i),
                            history.steps, curves[heads[i]]});
  return chart;
}

}  // namespace

History history_of(const std::map<double, ScannedModel>& checkpoints) {
  const ScannedModel& last = checkpoints.rbegin()->second;
  History history;
  for (std::size_t row = 0; row < last.heads.rows(); ++row)
    history.heads.push_back(last.head_name(row));
  for (const auto& [step, model] : checkpoints) {
    if (model["layer"] != last["layer"] || model["head"] != last["head"])
      fail("{}: the checkpoints of {} differ in shape; give each model its own name",
           model.heads.source, model.label);
    history.steps.push_back(step);
    history.icl_score.push_back(model.heads.has("icl_score") ? model["icl_score"][0] : kMissing);
    for (const char* measure : kFollowed) {
      Curves& curves = history.curves[measure];
      curves.resize(history.heads.size());
      const std::vector<double> values =
          model.heads.has(measure) ? model[measure] : std::vector(curves.size(), kMissing);
      for (std::size_t row = 0; row < curves.size(); ++row) curves[row].push_back(values[row]);
    }
  }
  drop_unmeasured(history);
  return history;
}

History history_of(const Table& run) {
  History history{run.numbers("step")};
  for (std::size_t layer = 0; run.has(fmt::format("prev_{}_0", layer)); ++layer) {
    for (std::size_t head = 0; run.has(fmt::format("prev_{}_{}", layer, head)); ++head) {
      history.heads.push_back(fmt::format("{}.{}", layer, head));
      for (const char* measure : kFollowed) {
        const std::string column = fmt::format("{}_{}_{}", measure, layer, head);
        history.curves[measure].push_back(run.has(column) ? run.numbers(column)
                                                          : std::vector(run.rows(), kMissing));
      }
    }
  }
  drop_unmeasured(history);
  return history;
}

void mark_induction(Chart& chart) {
  chart.traces.push_back({"induction takes a score under −1", Mark::Level, kGrey, {}, {-1}});
  chart.caption =
      "The score falls as the model comes to predict repeated tokens better than new ones.";
}

Charts forming_charts(const History& history) {
  Charts charts;
  for (const char* measure : {"prev", "ind"}) {
    if (!history.curves.contains(measure)) continue;
    charts.push_back(
        follow(history, measure, leaders(history.curves.at(measure)),
               "The heads that end highest. One has formed once it passes the level line."));
    charts.back().traces.push_back({"", Mark::Level, kGrey, {}, {scan::kLeastAttention}});
  }
  const bool behaviour = history.curves.contains("prev");
  for (const char* measure : {"D_head", "rope_imag_frac", "dir_frac"}) {
    if (!history.curves.contains(measure)) continue;
    charts.push_back(follow(
        history, measure, leaders(history.curves.at(behaviour ? "prev" : measure), !behaviour),
        behaviour
            ? "The heads that end with most attention on the previous token. Higher is more. See whether they leave the rest before that attention rises."
            : "The heads that moved furthest. Higher is more."));
  }
  if (history.icl_score.empty()) return charts;
  charts.push_back({"Learning from the context",
                    steps_axis(history.steps),
                    axis_of("icl_score"),
                    {{"", Mark::Line, kMeasured, history.steps, history.icl_score}}});
  mark_induction(charts.back());
  return charts;
}

}  // namespace qkspec::bench
