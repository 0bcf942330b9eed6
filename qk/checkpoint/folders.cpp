#include "qk/checkpoint/folders.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "qk/checkpoint/harmless.hpp"

namespace qkspec::checkpoint {

std::vector<std::string> names_in(const Path& folder, std::string_view patterns) {
  std::vector<std::string> names;
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unlisted)) {
    if (matches_any(entry.path().filename().string(), patterns))
      names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

bool holds_weights(const Path& folder) {
  return !names_in(
              folder,
              "model.safetensors model.safetensors.index.json pytorch_model.bin pytorch_model.bin.index.json")
              .empty();
}

bool describes_model(const Path& folder) {
  return !names_in(folder, "config.json adapter_config.json modules.json").empty();
}

std::vector<std::string> model_subfolders(const Path& folder) {
  const auto is_model = [](const Path& path) {
    return describes_model(path) &&
           (holds_weights(path) || !names_in(path, "adapter_model.* modules.json").empty());
  };
  const bool has_modules = !names_in(folder, "modules.json").empty();
  std::vector<std::string> found;
  for (const std::string& name : names_in(folder)) {
    if (has_modules && matches_any(name, "[0-9]_*")) continue;
    if (is_model(folder / name)) {
      found.push_back(name);
      continue;
    }
    for (const std::string& inner : names_in(folder / name)) {
      if (is_model(folder / name / inner)) found.push_back(Path(name) / inner);
    }
  }
  return found;
}

std::string some_of(const std::vector<std::string>& names, std::size_t most) {
  const std::size_t shown = std::min(names.size(), most);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace qkspec::checkpoint
