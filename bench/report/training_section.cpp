#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "bench/report/charts.hpp"
#include "bench/report/sections.hpp"
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kMostOpen = 2;  // runs whose heads are shown without a click

std::string shown_name(const Recipe& recipe) {
  return fmt::format("{}, seed {}{}", plain_name(recipe), recipe.seed,
                     recipe.text ? " on " + recipe.text->name : "");
}

Charts curves_of(const std::vector<Run>& runs, const ArmLooks& looks) {
  Charts charts;
  for (const auto& [column, caption] :
       {std::pair{column::kCePred, "It drops when induction forms."},
        {column::kLoss, "Lower is better."},
        {column::kHeldOutLoss,
         "Lower is better. If it rises while the training loss falls, the model is memorising."},
        {column::kIclScore, ""},
        {column::kPrevBest, "The highest attention of any head on the previous token."},
        {column::kIndBest,
         "The highest attention of any head on what followed the same token earlier."},
        {column::kPenalty, "Near 0, the penalty has removed the pattern."}}) {
    const std::string name = column;
    std::vector<Run> having = runs;
    std::erase_if(having, [&](const Run& run) {
      return !schema::is_measured(*run.table, name) ||
             (name == column::kPenalty && !has_penalty(run.recipe.arm));
    });
    if (!having.empty()) charts.push_back(curves_of_arms(having, looks, name, caption));
  }
  return charts;
}

// Two texts may both be called train.txt, and one may be read with two vocabularies.
void tell_texts_apart(std::vector<Run>& runs, Formations& arms) {
  std::map<std::string, std::set<std::string>> digests;
  for (const Formation& formation : arms) {
    if (const auto& text = formation.arm.text)
      digests[text->name].insert(text->digest + text->vocabulary_digest);
  }
  const auto rename = [&](std::optional<train::Text>& text) {
    if (text && digests[text->name].size() > 1)
      text->name +=
          fmt::format(" ({:.4}, vocabulary {:.4})", text->digest, text->vocabulary_digest);
  };
  for (Run& run : runs) rename(run.recipe.text);
  for (Formation& formation : arms) rename(formation.arm.text);
}

// A formation.csv repeats the runs beside it, and may list others.
void add_listed_runs(Formations& arms, const Table& listed, bool on_text) {
  for (std::size_t row = 0; row < listed.rows(); ++row) {
    const Recipe recipe = train::recipe_of(listed, row);
    if (recipe.text.has_value() != on_text ||
        contains(arms.of(with_seed(recipe, 0)).runs, recipe.seed, &Formation::Point::seed))
      continue;
    const bool formed = std::isfinite(listed.numbers("formation_step")[row]);
    arms.add(recipe, listed.numbers(formed ? "formation_step" : "last_step")[row], formed);
  }
}

// Runs on text, or else on the paper's task. Their steps are not comparable.
Document runs_section(const std::vector<KeyedTable>& parts, bool on_text) {
  std::vector<Run> runs;
  for (const KeyedTable& part : parts) {
    if (part.kind == TableKind::Run && schema::is_on_text(*part.table) == on_text)
      runs.push_back(to_run(part));
  }
  Formations arms = formations_of(runs);
  for (const KeyedTable& part : parts) {
    if (part.kind == TableKind::Formation) add_listed_runs(arms, *part.table, on_text);
  }
  if (arms.empty()) return {};
  tell_texts_apart(runs, arms);
  std::ranges::stable_sort(arms, {}, [](const Formation& one) { return arm_name(one.arm); });
  const ArmLooks looks = contrasting_looks(arms);
  std::erase_if(arms, [](const Formation& one) { return !train::loss_shows_induction(one.arm); });
  TextTable table;
  table.add({"run", "induction forms at step"});
  for (Formation& formation : arms) {
    std::ranges::stable_sort(formation.runs, {}, &Formation::Point::seed);
    for (const auto& [seed, step, formed] : formation.runs)
      table.add({shown_name(with_seed(formation.arm, seed)),
                 fmt::format("{}{}", formed ? "" : "not by ", step)});
  }
  Charts charts = curves_of(runs, looks);
  if (table.rows.size() > 2) charts.insert(charts.begin(), formation_of_arms(arms, looks));
  Document body{Heading{2, on_text ? "Training on text" : "Training on the paper's task"},
                Figures{charts}};
  if (!arms.empty()) body += {table};
  for (const Run& run : runs) {
    if (!on_text && runs.size() > kMostOpen) break;
    const std::string& arm =
        std::ranges::find(looks, with_seed(run.recipe, 0), &ArmLook::arm)->name;
    const std::string heading =
        "The heads of " +
        (arm.empty() ? shown_name(run.recipe)
                     : fmt::format("the run {}{}, seed {}", arm.starts_with("on ") ? "" : "with ",
                                   arm, run.recipe.seed));
    const Figures heads{forming_charts(head_histories(*run.table))};
    if (heads.charts.empty()) continue;
    body += runs.size() > kMostOpen ? Document{Fold{heading, {heads}}}
                                    : Document{Heading{3, heading}, heads};
  }
  return body;
}

}  // namespace

Document training_section(const std::vector<KeyedTable>& parts) {
  Document both = runs_section(parts, true);
  return both += runs_section(parts, false);
}

}  // namespace qkspec::bench
