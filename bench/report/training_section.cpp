#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "bench/evidence/tables.hpp"
#include "bench/report/charts.hpp"
#include "bench/report/html.hpp"
#include "bench/report/sections.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kMostOpen = 2;  // runs whose heads are shown without a click

std::string shown_name(const Recipe& recipe) {
  return fmt::format("{}, seed {}{}", plain_name(recipe), recipe.seed,
                     recipe.text ? " on " + recipe.text->name : "");
}

Charts curves_of(const std::vector<Run>& runs) {
  Charts charts;
  for (const auto& [column, caption] :
       {std::pair{"ce_pred", "It drops when induction forms."},
        {"loss", "Lower is better."},
        {"held_out_loss",
         "Lower is better. If it rises while the training loss falls, the model is memorising."},
        {"icl_score", ""},
        {"prev_best", "The highest attention of any head on the previous token."},
        {"ind_best", "The highest attention of any head on what followed the same token earlier."},
        {"penalty", "Near 0, the penalty has removed the pattern."}}) {
    const std::string name = column;
    std::vector<Run> having = runs;
    std::erase_if(having, [&](const Run& run) {
      return !is_measured(*run.table, name) || (name == "penalty" && !has_penalty(run.recipe.arm));
    });
    if (having.empty()) continue;
    charts.push_back(run_curves(having, name, caption, {}, true));
    if (name == "icl_score") mark_induction(charts.back());
  }
  return charts;
}

// Two texts may both be called train.txt, and one may be read with two vocabularies.
void tell_texts_apart(std::vector<Run>& runs, std::vector<FormationPoint>& points) {
  std::map<std::string, std::set<std::string>> digests;
  for (const FormationPoint& point : points) {
    if (const auto& text = point.recipe.text)
      digests[text->name].insert(text->digest + text->vocabulary_digest);
  }
  const auto rename = [&](std::optional<train::Text>& text) {
    if (text && digests[text->name].size() > 1)
      text->name +=
          fmt::format(" ({:.4}, vocabulary {:.4})", text->digest, text->vocabulary_digest);
  };
  for (Run& run : runs) rename(run.recipe.text);
  for (FormationPoint& point : points) rename(point.recipe.text);
}

// Runs on text, or else on the paper's task. Their steps are not comparable.
std::string runs_section(const std::vector<KeyedTable>& parts, bool on_text) {
  std::vector<Run> runs;
  std::vector<FormationPoint> points;
  for (const KeyedTable& part : parts) {
    if (part.kind == TableKind::Run && part.table.has("held_out_loss") == on_text) {
      const Run& run = runs.emplace_back(to_run(part));
      const auto step = train::formation_step(*run.table);
      points.push_back({run.recipe, step.value_or(run.last_step()), step.has_value()});
    }
  }
  for (const KeyedTable& part : parts) {
    for (std::size_t row = 0; part.kind == TableKind::Formation && row < part.table.rows(); ++row) {
      const Recipe recipe = train::recipe_of(part.table, row);
      // formation.csv repeats the runs beside it.
      if (recipe.text.has_value() != on_text ||
          std::ranges::count(points, recipe, &FormationPoint::recipe) > 0)
        continue;
      const bool formed = !std::isnan(part.table.numbers("formation_step")[row]);
      points.push_back(
          {recipe, part.table.numbers(formed ? "formation_step" : "last_step")[row], formed});
    }
  }
  if (points.empty()) return "";
  tell_texts_apart(runs, points);
  std::ranges::stable_sort(points, {}, [](const FormationPoint& point) {
    return std::pair(arm_name(point.recipe), point.recipe.seed);
  });
  std::vector<Cells> rows{{"run", "induction forms at step"}};
  for (const FormationPoint& point : points) {
    rows.push_back(
        {shown_name(point.recipe), fmt::format("{}{}", point.formed ? "" : "not by ", point.step)});
  }
  Charts charts = curves_of(runs);
  if (points.size() > 1) charts.insert(charts.begin(), formation_by_arm(points));
  std::string body = element("h2", on_text ? "Training on text" : "Training on the paper's task") +
                     html_charts(charts) + html_table(rows);
  for (const Run& run : runs) {
    if (!on_text && runs.size() > kMostOpen) break;
    const std::string heading = "The heads of " + shown_name(run.recipe);
    const std::string heads = html_charts(forming_charts(history_of(*run.table)));
    if (!heads.empty())
      body += runs.size() > kMostOpen ? folded(heading, heads) : element("h3", heading) + heads;
  }
  return body;
}

}  // namespace

std::string training_section(const std::vector<KeyedTable>& parts) {
  return runs_section(parts, true) + runs_section(parts, false);
}

}  // namespace qkspec::bench
