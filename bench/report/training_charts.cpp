#include <algorithm>

#include "bench/report/charts.hpp"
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

}  // namespace qkspec::bench
