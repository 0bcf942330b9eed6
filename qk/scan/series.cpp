#include "qk/scan/series.hpp"

#include <algorithm>

#include "qk/support/progress.hpp"
#include "qk/table/cells.hpp"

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

bool is_step_folder(const Path& folder) {
  return fs::is_directory(folder) && training_step(whole_path(folder).filename().string());
}

// A Trainer also leaves the final model at the top, which then comes last.
std::vector<std::string> revisions_in(const Path& folder) {
  std::vector<std::string> revisions;
  if (!fs::is_directory(folder)) return {""};
  for (const Path& path : std::set<Path>(fs::directory_iterator(folder), {})) {
    if (!is_step_folder(path)) continue;
    if (fs::exists(path / "config.json") || fs::exists(path / "adapter_config.json")) {
      revisions.push_back(path.filename());
    } else {
      warn(path.string() + ": has no config.json, and is left out of the series");
    }
  }
  const auto holds = [&](const char* name) {
    return fs::exists(folder / name) || fs::exists(with_suffix(folder / name, ".index.json"));
  };
  if (revisions.empty() || holds("model.safetensors") || holds("pytorch_model.bin"))
    revisions.emplace_back();
  return revisions;
}

std::vector<NamedModel> group_into_series(const std::vector<std::string>& models) {
  const bool several = std::ranges::count_if(models, is_step_folder) > 1;
  std::vector<NamedModel> named;
  for (const std::string& model : models) {
    if (!several || !is_step_folder(model)) {
      named.push_back({model, revisions_in(model)});
      continue;
    }
    const std::string run = whole_path(model).parent_path();
    if (std::ranges::count(named, run, &NamedModel::model) == 0) named.push_back({run, {}});
    std::ranges::find(named, run, &NamedModel::model)
        ->revisions.push_back(whole_path(model).filename());
  }
  for (NamedModel& one : named) {
    std::ranges::stable_sort(one.revisions, {}, [](const std::string& revision) {
      return training_step(revision).value_or(1e300);
    });
  }
  return named;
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

std::optional<double> training_step(std::string_view revision) {
  for (const std::string_view word : {"step", "checkpoint"}) {
    if (!revision.starts_with(word)) continue;
    revision.remove_prefix(word.size());
    if (revision.starts_with('-') || revision.starts_with('_')) revision.remove_prefix(1);
    if (revision.find_first_not_of("0123456789") == std::string_view::npos)
      return parse_number(revision, '.');
  }
  return std::nullopt;
}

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
