#include "qk/checkpoint/source.hpp"

#include <set>

#include "qk/hub/hub.hpp"
#include "qk/support/digest.hpp"

namespace qkspec::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 22;

// The hub still answers to the names that these models had before they had owners.
std::string full_name(const std::string& name) {
  if (name == "distilgpt2") return "distilbert/" + name;
  const bool gpt2 =
      name == "gpt2" || name == "gpt2-medium" || name == "gpt2-large" || name == "gpt2-xl";
  return gpt2 ? "openai-community/" + name : name;
}

std::string folder_version(const Path& folder, std::string config) {
  for (const Path& file : std::set<Path>(fs::directory_iterator(folder), {})) {
    if ((file.extension() != ".safetensors" && file.extension() != ".bin") ||
        !fs::is_regular_file(file))
      continue;
    config += fmt::format(" {} {}", fs::file_size(file),
                          fs::last_write_time(file).time_since_epoch().count());
  }
  return sha256(config);
}

}  // namespace

Source::Source(const std::string& model, const std::string& wanted_revision, bool in_passing)
    : revision(wanted_revision.empty() ? "main" : wanted_revision) {
  if (fs::is_directory(model)) {
    name = (fs::absolute(model) / "").lexically_normal().parent_path().filename();
    folder = Path(model) / wanted_revision;
    if (!fs::is_directory(folder))
      fail("{}: has no subfolder for the revision {}; check --revision", model, revision);
  } else if (fs::exists(model)) {
    fail("{}: is a file; name the folder that holds config.json and the weights", model);
  } else if (hub::is_repository_name(model)) {
    name = full_name(model);
    repository_ = std::make_shared<hub::Repository>(name, revision);
  } else {
    fail("{}: is neither a folder nor a hub name such as openai-community/gpt2; check the path",
         model);
  }
  const auto config_path = locate("config.json");
  if (!config_path)
    fail("{}: has no config.json at {}; check the name, and that it is a transformers model", model,
         revision);
  folder = config_path->parent_path();
  const std::string config = read_file(*config_path, kMaxConfigBytes);
  architecture = describe(Config(config, config_path->string()));
  version = repository_ ? repository_->commit() : folder_version(folder, config);
  if (repository_) repository_->in_passing = in_passing;
}

std::optional<Path> Source::locate(const std::string& file) const {
  if (repository_) return repository_->fetch(file);
  return fs::exists(folder / file) ? std::optional(folder / file) : std::nullopt;
}

void Source::release() const {
  if (repository_) repository_->release();
}

}  // namespace qkspec::checkpoint
