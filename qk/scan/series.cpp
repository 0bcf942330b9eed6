#include "qk/scan/series.hpp"

#include <algorithm>

#include "qk/checkpoint/folders.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::scan {
namespace {

namespace fs = std::filesystem;

struct NamedModel {
  std::string model;
  std::vector<std::string> revisions;
};

Path whole_path(const Path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

// What several named folders must share to be steps of one run; nothing if it is not a step.
std::optional<std::string> step_lead(const Path& folder) {
  const auto step = named_step(whole_path(folder).filename().string());
  return step && fs::is_directory(folder) ? std::optional(step->lead) : std::nullopt;
}

void require_distinct_steps(const NamedModel& series) {
  std::map<double, std::string> seen;
  for (const std::string& revision : series.revisions) {
    const auto step = training_step(revision);
    if (step && !seen.emplace(*step, revision).second)
      fail(
          "{}: {} and {} have the same step, so they are not of one run; "
          "name the steps of one run with --revision",
          series.model, seen[*step], revision);
  }
}

// Models of different shapes cannot be steps of one run, whatever their folders are called.
bool is_of_one_shape(const NamedModel& series) {
  std::set<std::tuple<std::string, std::size_t, std::size_t, std::size_t, std::size_t, std::size_t>>
      shapes;
  for (const std::string& revision : series.revisions) {
    const checkpoint::Architecture a = checkpoint::Source(series.model, revision).architecture;
    shapes.emplace(a.family, a.layers, a.heads, a.width, a.head_width, a.key_heads);
  }
  return shapes.size() == 1;
}

// A Trainer also leaves the final model at the top, which then comes last.
std::vector<std::string> revisions_in(const Path& folder) {
  std::vector<std::string> revisions;
  std::vector<std::string> bare;
  for (const std::string& name : checkpoint::names_in(folder)) {
    if (!fs::is_directory(folder / name) || !training_step(name)) continue;
    (checkpoint::describes_model(folder / name) ? revisions : bare).push_back(name);
  }
  // Beside a whole model, a step without weights holds only an optimiser's state.
  if (revisions.empty() && checkpoint::describes_model(folder))
    std::erase_if(bare,
                  [&](const auto& name) { return !checkpoint::holds_weights(folder / name); });
  if (!bare.empty())
    warn(fmt::format("{}: each of these has no config.json, and is left out of the series: {}",
                     folder.string(), checkpoint::some_of(bare, 10)));
  if (revisions.empty() && !checkpoint::describes_model(folder)) return {""};
  std::vector<std::string> others = checkpoint::model_subfolders(folder);
  std::erase_if(others, [&](const auto& name) { return contains(revisions, name); });
  if (!others.empty())
    warn(fmt::format(
        "{}: these subfolders hold models too, and are left out: {}; to measure one, give its name to --revision",
        folder.string(), checkpoint::some_of(others, 10)));
  if (revisions.empty() || checkpoint::holds_weights(folder) || fs::exists(folder / "modules.json"))
    revisions.emplace_back();
  return revisions;
}

std::vector<NamedModel> group_into_series(const std::vector<std::string>& models) {
  std::vector<NamedModel> named;
  for (const std::string& model : models) {
    const auto lead = step_lead(model);
    if (!lead || std::ranges::count(models, lead, step_lead) == 1) {
      named.push_back({model, revisions_in(model)});
      continue;
    }
    const std::string run = whole_path(model).parent_path();
    if (!contains(named, run, &NamedModel::model)) named.push_back({run, {}});
    std::ranges::find(named, run, &NamedModel::model)
        ->revisions.push_back(whole_path(model).filename());
  }
  std::vector<NamedModel> checked;
  for (NamedModel& one : named) {
    std::ranges::stable_sort(one.revisions, {}, [](const std::string& revision) {
      return training_step(revision).value_or(1e300);
    });
    if (one.revisions.size() == 1 || is_of_one_shape(one)) {
      require_distinct_steps(one);
      checked.push_back(one);
      continue;
    }
    for (const std::string& revision : one.revisions)
      checked.push_back({Path(one.model) / revision, {""}});
  }
  return checked;
}

// As much of the end of its path as tells a folder from the others.
std::string distinct_name(const Path& folder, const std::vector<NamedModel>& all) {
  const std::string whole = whole_path(folder);
  std::size_t cut = whole.rfind('/');
  for (const NamedModel& other : all) {
    const std::string path = whole_path(other.model);
    while (cut > 0 && path != whole && fs::is_directory(path) && path.ends_with(whole.substr(cut)))
      cut = whole.rfind('/', cut - 1);
  }
  return whole.substr(cut + 1);
}

}  // namespace

std::vector<checkpoint::Source> find_checkpoints(const std::vector<std::string>& models,
                                                 const std::vector<std::string>& revisions,
                                                 bool discard_downloads) {
  std::vector<NamedModel> named;
  if (revisions.empty()) named = group_into_series(models);
  for (std::size_t i = 0; !revisions.empty() && i < models.size(); ++i)
    named.push_back({models[i], revisions});
  std::vector<checkpoint::Source> sources;
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [model, its_revisions] : named) {
    for (const std::string& revision : its_revisions) {
      checkpoint::Source& source =
          sources.emplace_back(model, revision, discard_downloads || its_revisions.size() > 1);
      if (fs::is_directory(model)) source.name = distinct_name(model, named);
      if (!seen.emplace(source.name, source.revision).second) {
        fail("{}: a second model is named {} at {}; name each once, or rename a folder", model,
             source.name, source.revision);
      }
    }
  }
  return sources;
}

}  // namespace qkspec::scan
