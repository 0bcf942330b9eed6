#include <algorithm>
#include <set>

#include <cmath>
#include "bench/compare/comparison.hpp"
#include "bench/report/charts.hpp"
#include "qk/support/contains.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

std::size_t place_of(const ArmLooks& looks, const Recipe& run) {
  return std::ranges::find(looks, with_seed(run, 0), &ArmLook::arm) - looks.begin();
}

// The claims' arms have the same names and colours in every chart. They are listed in the order in
// which they come, and their streams and text are left out if all share them.
template <class Item>
ArmLooks usual_looks(const std::vector<Item>& items, Recipe Item::*recipe) {
  bool mixed = false;
  bool several_texts = false;
  for (const Item& item : items) {
    mixed |= (item.*recipe).variant.streams != (items[0].*recipe).variant.streams;
    several_texts |= (item.*recipe).text != (items[0].*recipe).text;
  }
  ArmLooks looks;
  for (const Item& item : items) {
    const Recipe arm = with_seed(item.*recipe, 0);
    if (place_of(looks, arm) < looks.size()) continue;
    looks.push_back({arm,
                     plain_name(mixed ? arm : on_own_streams(arm)) +
                         (several_texts && arm.text ? ", on " + arm.text->name : ""),
                     style_of(arm)});
  }
  return looks;
}

// The options in which some two of the arms differ. No positions at all is also RoPE that rotates
// nothing, so that difference is named only once.
Labels differing_options(const Arms& arms) {
  std::set<std::string> among_all;
  std::set<std::string> among_positioned;
  for (auto one = arms.begin(); one != arms.end(); ++one) {
    for (auto other = arms.begin(); other != one; ++other) {
      const Labels names = train::differences(*one, *other);
      among_all.insert(names.begin(), names.end());
      if (one->positions != Positions::None && other->positions != Positions::None)
        among_positioned.insert(names.begin(), names.end());
    }
  }
  const char* doubled = among_positioned.contains("rotary") ? "positions" : "rotary";
  if (!among_positioned.contains(doubled)) among_all.erase(doubled);
  Labels options = train::arm_options();
  std::erase_if(options, [&](const std::string& option) { return !among_all.contains(option); });
  return options;
}

// A row for each arm, with a point for each run. One that never formed is put at its last step.
Chart formation_rows(const Formations& formations, const ArmLooks& looks) {
  Chart chart{
      "When induction forms, a point a seed", {.label = "training step", .covers = {0}}, {""}};
  for (const ArmLook& look : looks) chart.y.categories.push_back(look.name);
  Trace unformed{"not formed by then", Mark::Points, kGrey};
  for (const Formation& formation : formations) {
    const std::size_t arm = place_of(looks, formation.arm);
    const std::vector<Formation::Point>& own = formation.runs;
    Trace formed{"", Mark::Points, looks.at(arm).style};
    formed.pattern = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      const double spread =
          0.6 * ((static_cast<double>(i) + 0.5) / static_cast<double>(own.size()) - 0.5);
      (own[i].formed ? formed : unformed).add(own[i].step, static_cast<double>(arm) + spread);
    }
    chart.traces.push_back(formed);
  }
  if (!unformed.x.empty()) chart.traces.push_back(unformed);
  return chart;
}

// A line for each run, as far as the step `end`, over the author's.
Chart run_lines(const std::vector<Run>& runs, const ArmLooks& looks, const std::string& column,
                const std::vector<Run>& authors = {}, double end = HUGE_VAL) {
  Chart chart{
      capitalised(column::meaning(column)) + ", a line a run", {"training step"}, axis_of(column)};
  const auto draw = [&](const Run& run, Trace trace) {
    for (std::size_t row = 0; row < run.table->rows() && run["step"][row] <= end; ++row)
      trace.add(run["step"][row], run[column][row]);
    chart.traces.push_back(std::move(trace));
  };
  for (const Run& run : authors) draw(run, {"the author's runs", Mark::Band, kGrey});
  for (const Run& run : runs) {
    const std::size_t arm = place_of(looks, run.recipe);
    draw(run, {.name = looks.at(arm).name, .style = looks[arm].style, .pattern = arm});
  }
  if (column == column::kIndBest && !runs.empty() && runs[0].recipe.text)
    chart.traces.push_back(
        {"an induction head", Mark::Level, kGrey, {}, {schema::kHasInductionHead.level}});
  return chart;
}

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
  const ArmLooks looks = usual_looks(formations, &Formation::arm);
  Chart chart = formation_rows(formations, looks);
  Trace means{"mean", Mark::Ticks, kInk};
  for (const Formation& formation : formations) {
    if (formation.unformed() == 0)
      means.add(stats::mean(formation.steps()),
                static_cast<double>(place_of(looks, formation.arm)));
  }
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
                 const std::vector<Run>& authors) {
  double end = 0;
  for (const Run& run : runs) {
    const auto settled = run.recipe.text ? std::nullopt : run.settled_row();
    end = std::max(end, settled ? run["step"][*settled] : run.last_step());
  }
  Chart chart = run_lines(runs, usual_looks(runs, &Run::recipe), column, authors, end);
  chart.caption =
      std::move(caption) +
      (authors.empty()
           ? ""
           : " A replayed run should lie on the author's, which is the grey band under it.");
  return chart;
}

ArmLooks contrasting_looks(const Formations& formations) {
  Arms arms;
  ArmLooks looks;
  for (const Formation& formation : formations) {
    arms.push_back(formation.arm);
    looks.push_back({formation.arm, "", arm_style(looks.size())});
  }
  // Where many options differ, an arm is known by those that it changes, or its name would not fit.
  const Labels options = differing_options(arms);
  for (const std::string& option : options) {
    const auto values = shown_values(arms, option);
    const bool may_omit = options.size() > 3 && option != "positions" && option != "penalty";
    for (std::size_t i = 0; i < looks.size(); ++i) {
      Recipe usual = train::defaults_for(arms[i]);
      usual.positions = arms[i].positions;
      usual.arm = arms[i].arm;
      if (!values[i] || (may_omit && values[i] == train::value_of(usual, option))) continue;
      looks[i].name += fmt::format("{}{} {}", looks[i].name.empty() ? "" : ", ",
                                   option == "text" ? "on" : option, *values[i]);
    }
  }
  for (ArmLook& look : looks) {
    if (look.name.empty() && looks.size() > 1) look.name = "the defaults";
  }
  return looks;
}

Style arm_style(std::size_t n) {
  constexpr std::array kApart{kMeasured,     kAgainst,   kWithRope,      kKeptSymmetric,
                              kWithLearned,  kWithAlibi, kMeasuredLight, kWithoutPhase,
                              kMeasuredDark, kFall,      kControl};
  return kApart[n % kApart.size()];
}

std::string typical_step_words(const Formation& formation) {
  const double step = formation.typical_step();
  return formation.unformed() == 0 ? with_commas(step)
                                   : "over " + with_commas(std::floor(step + 1e-6));
}

Chart formation_of_arms(const Formations& formations, const ArmLooks& looks) {
  Chart chart = formation_rows(formations, looks);
  chart.row_height = 40;
  Trace typical{"geometric mean", Mark::Ticks, kInk};
  for (const Formation& formation : formations) {
    const std::size_t arm = place_of(looks, formation.arm);
    const auto row = static_cast<double>(arm);
    const double end = stats::maximum(formation.steps());
    if (formation.unformed() == 0) typical.add(formation.typical_step(), row);
    chart.traces.push_back(
        {(formation.unformed() == 0 ? "mean " : "mean is ") + typical_step_words(formation),
         Mark::Words,
         looks[arm].style,
         {end},
         {row}});
    chart.x.covers.push_back((formation.unformed() == 0 ? 1.4 : 1.8) * end);  // room for the words
  }
  if (!typical.x.empty()) chart.traces.push_back(typical);
  chart.caption =
      "Further right is slower learning. The number is the geometric mean of a row's steps.";
  return chart;
}

Chart curves_of_arms(const std::vector<Run>& runs, const ArmLooks& looks, const std::string& column,
                     std::string caption) {
  Chart chart = run_lines(runs, looks, column);
  chart.caption = std::move(caption);
  if (column == column::kIclScore) mark_induction(chart);
  Trace formed{"induction has formed", Mark::Rings, kInk};
  for (const Run& run : runs) {
    if (!train::loss_shows_induction(run.recipe)) continue;
    const auto step = schema::formation_step(*run.table);
    const auto row = first_where(run["step"], [&](double at) { return at == step; });
    if (row && column == schema::induction_column(*run.table)) formed.add(*step, run[column][*row]);
  }
  if (!formed.x.empty()) chart.traces.push_back(formed);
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
