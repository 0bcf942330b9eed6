// Heads through training, from a series of scans or from a run's table.
#include <algorithm>
#include <array>
#include <cmath>

#include "bench/report/charts.hpp"
#include "bench/report/sections.hpp"
#include "qk/support/contains.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using Heads = std::vector<HeadHistory>;

// The three heads that end highest, or else that moved furthest.
std::vector<std::size_t> leaders(const Heads& heads, const char* measure,
                                 bool by_movement = false) {
  std::vector<double> scores;
  for (const HeadHistory& head : heads) {
    std::vector<double> curve = head[measure];
    std::erase_if(curve, [](double value) { return std::isnan(value); });
    scores.push_back(curve.empty() ? kMissing
                     : by_movement ? std::abs(curve.back() - curve[0])
                                   : curve.back());
  }
  std::vector<std::size_t> order = schema::ranked_by(scores);
  order.resize(std::min<std::size_t>(order.size(), 3));
  return order;
}

// At each step, a quantile of the heads that are not followed.
std::vector<double> of_the_rest(const Heads& heads, const char* measure,
                                const std::vector<std::size_t>& followed, double level) {
  std::vector<std::vector<double>> by_step(heads[0].table.rows());
  for (std::size_t head = 0; head < heads.size(); ++head) {
    const std::vector<double>& curve = heads[head][measure];
    for (std::size_t step = 0; !contains(followed, head) && step < curve.size(); ++step) {
      if (!std::isnan(curve[step])) by_step[step].push_back(curve[step]);
    }
  }
  std::vector<double> result(by_step.size());
  std::ranges::transform(by_step, result.begin(),
                         [=](const auto& rest) { return stats::quantile(rest, level); });
  return result;
}

// Checkpoints whose steps double need a logarithmic axis, which has no place for step 0.
Axis steps_axis(const std::vector<double>& steps) {
  const bool doubling = steps.size() > 3 && steps[1] > 0 && steps.back() > 100 * steps[1] &&
                        steps.back() - steps[steps.size() - 2] > 10 * (steps[2] - steps[1]);
  return {.label = "training step", .logarithmic = doubling, .whole = true};
}

Chart follow(const Heads& heads, const char* measure, const std::vector<std::size_t>& followed,
             std::string caption) {
  const std::vector<double>& steps = heads[0]["step"];
  const bool attention = contains(Labels{column::kPrev, column::kInd}, measure);
  Chart chart{capitalised(column::meaning(measure)) + " through training", steps_axis(steps),
              axis_of(measure)};
  chart.caption = std::move(caption);
  if (chart.x.logarithmic && steps[0] == 0) chart.caption += " Step 0 has no place on this axis.";
  if (followed.size() < heads.size())
    chart.traces.push_back({attention ? "the highest of the rest" : "the median of the rest",
                            Mark::Band, kGrey, steps,
                            of_the_rest(heads, measure, followed, attention ? 1 : 0.5)});
  for (std::size_t i = 0; i < followed.size(); ++i) {
    const HeadHistory& head = heads[followed[i]];
    chart.traces.push_back({"head " + head.head, Mark::Line, nth_style(i), steps, head[measure]});
  }
  return chart;
}

}  // namespace

void mark_induction(Chart& chart) {
  chart.traces.push_back({"induction takes a score under −1", Mark::Level, kGrey, {}, {-1}});
  chart.caption =
      "The score falls as the model comes to predict repeated tokens better than new ones.";
}

Charts forming_charts(const Heads& heads) {
  if (heads.empty()) return {};
  const Table& any = heads[0].table;
  Charts charts;
  for (const char* measure : {column::kPrev, column::kInd}) {
    if (!any.has(measure)) continue;
    charts.push_back(
        follow(heads, measure, leaders(heads, measure),
               "The heads that end highest. One has formed once it passes the level line."));
    charts.back().traces.push_back({"", Mark::Level, kGrey, {}, {schema::kLeastAttention}});
  }
  const bool behaviour = any.has(column::kPrev);
  for (const char* measure : {column::kDHead, column::kRopeImagFrac, column::kDirFrac}) {
    if (!any.has(measure)) continue;
    charts.push_back(follow(
        heads, measure, leaders(heads, behaviour ? column::kPrev : measure, !behaviour),
        behaviour
            ? "The heads that end with most attention on the previous token. Higher is more. See whether they leave the rest before that attention rises."
            : "The heads that moved furthest. Higher is more."));
  }
  if (!any.has(column::kIclScore)) return charts;
  charts.push_back(
      {"Learning from the context",
       steps_axis(any.numbers("step")),
       axis_of(column::kIclScore),
       {{"", Mark::Line, kMeasured, any.numbers("step"), any.numbers(column::kIclScore)}}});
  mark_induction(charts.back());
  return charts;
}

}  // namespace qkspec::bench
