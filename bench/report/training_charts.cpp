#include <algorithm>

#include <cmath>
#include "bench/report/charts.hpp"
#include "qk/support/contains.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

// The names of the arms, in the order in which they come. Streams and the text are left out
// if all share them.
class ArmNames {
 public:
  template <class Item>
  ArmNames(const std::vector<Item>& items, Recipe Item::*recipe) {
    for (const Item& item : items) {
      mixed_ |= (item.*recipe).variant.streams != (items[0].*recipe).variant.streams;
      several_texts_ |= (item.*recipe).text != (items[0].*recipe).text;
    }
    for (const Item& item : items) {
      if (index(item.*recipe) == names.size()) names.push_back(name(item.*recipe));
    }
  }
  [[nodiscard]] std::size_t index(const Recipe& recipe) const {
    return std::ranges::find(names, name(recipe)) - names.begin();
  }

  Labels names;

 private:
  [[nodiscard]] std::string name(Recipe recipe) const {
    if (!mixed_) recipe.variant.streams = train::Streams::Own;
    return plain_name(recipe) + (several_texts_ && recipe.text ? ", on " + recipe.text->name : "");
  }
  bool mixed_ = false;
  bool several_texts_ = false;
};

// Step 0 has no place on a logarithmic axis; Pythia's step 1 has the same weights.
Axis checkpoint_steps() { return {"training step", true}; }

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

Chart checkpoint_curves(const HeadHistory& series) {
  Chart chart{"The eventual previous-token head of " + series.model,
              checkpoint_steps(),
              {.label = "share, or rank (1 is the most)", .covers = {0, 1}}};
  for (const auto& [name, measure] :
       {std::pair{"attention on the previous token", std::string(column::kPrev)},
        {"rank by rotary phase", column::percentile(column::kRopeImagFrac)},
        {"rank by rotation", column::percentile(column::kDHead)}})
    chart.traces.push_back(
        {name, Mark::Line, nth_style(chart.traces.size()), series["step"], series[measure]});
  chart.caption =
      "The solid line is the head's attention on the previous token. "
      "The others say how rotational it is, beside the model's other heads. "
      "See whether they rise with the solid line or before it.";
  return chart;
}

Chart median_curves(const std::vector<HeadHistory>& all) {
  Chart chart{"The median head through training", checkpoint_steps(), {"median rotation (D_head)"}};
  for (const HeadHistory& series : all) {
    chart.traces.push_back({series.model, Mark::Line, nth_style(&series - all.data()),
                            series["step"], series[column::median(column::kDHead)]});
    if (const auto onset = series.behaviour_onset())
      chart.traces.push_back(
          {"a previous-token head forms", Mark::Rule, kGrey, {series["step"][*onset]}});
  }
  chart.caption =
      "A falling line means that the typical head is losing its rotation. "
      "See how much of the fall comes after a previous-token head has formed.";
  return chart;
}

Chart formation_by_arm(const Formations& formations) {
  const ArmNames arms(formations, &Formation::arm);
  Chart chart{"When induction forms, a point a seed",
              {.label = "training step", .covers = {0}},
              {"", false, arms.names}};
  Trace means{"mean", Mark::Ticks, kInk};
  Trace unformed{"not formed by then", Mark::Points, kGrey};
  for (const Formation& formation : formations) {
    const std::size_t arm = arms.index(formation.arm);
    const std::vector<Formation::Point>& own = formation.runs;
    Trace formed{"", Mark::Points, style_of(formation.arm)};
    formed.pattern = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      const double spread =
          0.6 * ((static_cast<double>(i) + 0.5) / static_cast<double>(own.size()) - 0.5);
      (own[i].formed ? formed : unformed).add(own[i].step, static_cast<double>(arm) + spread);
    }
    if (formed.x.size() == own.size()) means.add(stats::mean(formed.x), static_cast<double>(arm));
    chart.traces.push_back(formed);
  }
  if (!unformed.x.empty()) chart.traces.push_back(unformed);
  chart.traces.push_back(means);
  chart.caption =
      "Further right is slower learning. "
      "Compare each constraint with the unconstrained runs that have the same positions.";
  return chart;
}

Chart formation_by_arm(const std::vector<Run>& runs, const schema::FormationRule& rule) {
  Chart chart = formation_by_arm(formations_of(runs, rule));
  if (rule.condition.level != schema::kFormationLoss)
    chart.title = fmt::format("When {} falls under {}", column::meaning(rule.condition.name),
                              rule.condition.level);
  return chart;
}

Chart run_curves(const std::vector<Run>& runs, const std::string& column, std::string caption,
                 const std::vector<Run>& authors, bool whole) {
  const ArmNames arms(runs, &Run::recipe);
  double end = 0;
  for (const Run& run : runs) {
    const auto settled = !whole && !run.recipe.text ? run.settled_row() : std::nullopt;
    end = std::max(end, settled ? run["step"][*settled] : run.last_step());
  }
  Chart chart{
      capitalised(column::meaning(column)) + ", a line a run", {"training step"}, axis_of(column)};
  const auto draw = [&](const Run& run, Trace trace) {
    for (std::size_t row = 0; row < run.table->rows() && run["step"][row] <= end; ++row)
      trace.add(run["step"][row], run[column][row]);
    chart.traces.push_back(std::move(trace));
  };
  for (const Run& run : authors) draw(run, {"the author's runs", Mark::Band, kGrey});
  for (const Run& run : runs)
    draw(run, {.name = arms.names[arms.index(run.recipe)],
               .style = style_of(run.recipe),
               .pattern = arms.index(run.recipe)});
  if (column == column::kIndBest && !runs.empty() && runs[0].recipe.text)
    chart.traces.push_back(
        {"an induction head", Mark::Level, kGrey, {}, {schema::kHasInductionHead.level}});
  chart.caption =
      std::move(caption) +
      (authors.empty()
           ? ""
           : " A replayed run should lie on the author's, which is the grey band under it.");
  return chart;
}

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
