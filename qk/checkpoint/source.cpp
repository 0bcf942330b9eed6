#include "qk/checkpoint/source.hpp"

#include <fmt/ranges.h>

#include "qk/checkpoint/folders.hpp"
#include "qk/checkpoint/harmless.hpp"
#include "qk/checkpoint/json.hpp"
#include "qk/hub/hub.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxIndexBytes = std::size_t{20} << 20;

// As in a snapshot that was copied out of the hub's cache without its blobs.
void refuse_broken_link(const Path& path) {
  if (fs::is_symlink(path) && !fs::exists(path))
    fail("{}: is a link to {}, which does not exist; mend the link", path.string(),
         fs::read_symlink(path).string());
}

std::string digest_of(const std::string& name, const Tensor& tensor) {
  const auto type = tensor.type();
  if (!type || extent(tensor.shape, 1) == 0) return "";
  std::size_t last = 0;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis)
    last += (tensor.shape[axis] - 1) * tensor.strides[axis];
  return fmt::format("{} {} {} {}\n", name, tensor.type_name, fmt::join(tensor.strides, ","),
                     fast_digest({tensor.data, (last + 1) * size_of(*type)}));
}

}  // namespace

Source::Source(ModelInMemory model)
    : name(std::move(model.name)),
      revision(std::move(model.revision)),
      verified(model.verified),
      config_(std::move(model.config)) {
  for (auto& [tensor_name, tensor] : model.tensors) {
    if (tensor.file.empty()) tensor.file = name;
    if (tensor.strides.empty()) tensor.strides = dense_strides(tensor.shape);
    if (tensor.strides.size() != tensor.shape.size() ||
        (tensor.type() && tensor.data == nullptr && extent(tensor.shape, 1) != 0))
      fail("{}: tensor '{}' has no values in memory; load all of the model on the CPU", name,
           tensor_name);
  }
  borrowed_ = std::make_shared<const Tensors>(std::move(model.tensors));
  if (std::error_code ignored; fs::is_directory(model.origin, ignored)) {
    folder = model.origin;
  } else if (hub::is_repository_name(model.origin)) {
    repository_ = std::make_shared<hub::Repository>(hub::full_name(model.origin), "main");
  }
  read_config({config_, name + "'s config"});
}

Source::Source(const std::string& model, const std::string& wanted_revision, bool temporary)
    : revision(wanted_revision.empty() ? "main" : wanted_revision),
      weight_names_{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                    "pytorch_model.bin.index.json"} {
  refuse_broken_link(model);
  if (fs::is_directory(model)) {
    name = (fs::absolute(model) / "").lexically_normal().parent_path().filename();
    top_ = model;
    folder = top_ / wanted_revision;
    if (!fs::is_directory(folder) && revision == "main") folder = model;
    if (!fs::is_directory(folder))
      fail("{}: has no subfolder for the revision {}; check --revision", model, revision);
    refuse_broken_link(folder / "config.json");
  } else if (fs::exists(model)) {
    fail("{}: is a file; name the folder that holds config.json and the weights", model);
  } else if (hub::is_repository_name(model)) {
    name = hub::full_name(model);
    repository_ = std::make_shared<hub::Repository>(name, revision);
  } else {
    fail("{}: is neither a folder nor a hub name such as openai-community/gpt2; check the path",
         model);
  }
  const Path config_path = find_config(model);
  folder = config_path.parent_path();
  config_ = read_file(config_path, kMaxConfigBytes);
  read_config({config_, config_path.string()});
  if (!repository_) return;
  version_ = repository_->commit();
  repository_->temporary = temporary;
}

std::optional<Path> Source::locate(const std::string& file) const {
  if (repository_) return repository_->fetch(module_ / file);
  const bool shared = matches_any(file, "tokenizer* vocab.txt");
  for (const Path& place : {folder, shared ? top_ : Path()}) {
    if (!place.empty() && fs::exists(place / file)) return place / file;
  }
  return std::nullopt;
}

std::optional<Path> Source::try_locate(const std::string& file) const {
  // A model in memory may be scanned at every step of its training, and the hub is not asked each
  // time: a decoder whose config names its first token can do without the tokenizer.
  const bool can_do_without =
      architecture.stack == Stack::Decoder && !architecture.first_tokens.empty();
  if (borrowed_ && repository_) {
    auto path = repository_->in_cache(file);
    if (path || can_do_without) return path;
  }
  try {
    return locate(file);
  } catch (const hub::NotCached&) {
    if (repository_->was_cut_off()) throw;
    if (file == "tokenizer.json" && can_do_without)
      warn(
          name +
          ": its tokenizer.json could not be fetched, so its config gives the first token, as for a model without a tokenizer");
    return std::nullopt;
  }
}

// A cache that snapshot_download filled does not say which names the hub lacks, so each is tried.
WeightFiles Source::weight_files() const {
  std::exception_ptr uncached;
  for (const std::string& file : weight_names_) {
    std::optional<Path> path;
    try {
      path = locate(file);
    } catch (const hub::NotCached&) {
      if (!uncached) uncached = std::current_exception();
    }
    if (path)
      return file.ends_with(".index.json") ? read_index(*path) : WeightFiles{{{file, *path}}};
  }
  if (uncached) std::rethrow_exception(uncached);
  for (const std::string& file : weight_names_) refuse_broken_link(folder / file);
  if (try_locate("adapter_config.json"))
    fail("{}: holds only an adapter, and not a whole model; {}", name, kMerge);
  if (const auto shards = names_in(folder, "*-of-*.safetensors *-of-*.bin"); !shards.empty())
    fail("{}: has shards such as {}, but no index of them; copy the .index.json too", name,
         shards[0]);
  if (const auto others = names_in(
          folder, "[!.]*.safetensors *model*.bin *.pt *.pth *.ckpt *.h5 *.msgpack *.gguf *.onnx");
      !others.empty())
    fail(
        "{}: has no model.safetensors or pytorch_model.bin, but only {}; "
        "rename the file if it is in one of those two formats, or else save the model with save_pretrained",
        name, some_of(others, 4));
  fail(
      "{}: has no model.safetensors or pytorch_model.bin, whole or in shards; "
      "save the model with save_pretrained",
      name);
}

WeightFiles Source::read_index(const Path& index) const {
  const Json json = parse_object(read_file(index, kMaxIndexBytes), index.string());
  const auto map = json.find("weight_map");
  if (map == json.end() || !map->is_object())
    fail("{}: has no weight_map; download it again", index.string());
  WeightFiles weights{{}, index};
  for (const auto& [tensor, value] : map->get_ref<const Json::object_t&>()) {
    const std::string& shard = weights.shard_of[tensor] =
        value.is_string() ? value.get<std::string>() : "";
    if (weights.files.contains(shard)) continue;
    if (!hub::is_contained(shard)) {
      fail("{}: the shard '{}' is not a file inside the model's folder; mend the index",
           index.string(), shard);
    }
    const auto path = locate(shard);
    if (!path) fail("{}: names the shard {}, which is missing; download it", index.string(), shard);
    weights.files[shard] = *path;
  }
  return weights;
}

const std::string& Source::version() const {
  if (!version_.empty()) return version_;
  if (borrowed_) {
    std::string content = config_;
    for (const auto& [tensor_name, tensor] : *borrowed_) content += digest_of(tensor_name, tensor);
    return version_ = sha256(content);
  }
  const WeightFiles weights = weight_files();
  std::string content = weights.index.empty() ? config_ : config_ + read_file(weights.index);
  for (const auto& [file, path] : weights.files) content += fast_digest(MappedFile(path).bytes());
  return version_ = sha256(content);
}

std::vector<Path> Source::inputs() const {
  if (borrowed_) return {};
  std::vector<Path> paths{folder / "config.json"};
  for (const std::string& file : weight_names_) paths.push_back(folder / file);
  if (repository_) return paths;
  for (const auto& [file, path] : weight_files().files) paths.push_back(path);
  return paths;
}

// transformers would apply it, so the weights alone are not the model that the user knows.
void Source::refuse_adapter() const {
  const std::string settings = "adapter_config.json";
  std::vector<std::string> files = names_in(folder, settings + " adapter_model.*");
  // A cached commit needs no network, and this look must not change that.
  if (files.empty() && repository_ &&
      (repository_->has_asked() ? try_locate(settings) : repository_->in_cache(module_ / settings)))
    files = {settings};
  if (files.empty()) return;
  if (!repository_) static_cast<void>(weight_files());  // which says so if the adapter is alone
  fail(
      "{}: has an adapter beside its weights ({}), which qkspec does not apply; {}, "
      "or to measure the base model copy the other files to a folder of their own",
      name, fmt::join(files, ", "), kMerge);
}

std::vector<std::string> Source::unread_files() const {
  if (borrowed_) return {};
  refuse_adapter();
  if (repository_) return {};
  const WeightFiles weights = weight_files();
  std::vector<std::string> others = names_in(folder, "[!.]*.safetensors [!.]*.bin");
  std::erase_if(others, [&](const std::string& file) {
    return weights.files.contains(file) ||
           matches_any(file, "training_args* optimizer* scheduler*");
  });
  if (others.empty()) return {};
  return {fmt::format(
      "its weights are read from {}, and not from {}",
      weights.index.empty() ? weights.files.begin()->first : weights.index.filename().string(),
      fmt::join(others, ", "))};
}

void Source::release() const {
  if (repository_ && !borrowed_) repository_->release();
}

}  // namespace qkspec::checkpoint
