#include "qk/checkpoint/model.hpp"

#include <fmt/format.h>

#include "qk/hub/hub.hpp"
#include "qk/support/digest.hpp"

namespace qkspec::checkpoint {
namespace {

namespace fs = std::filesystem;
using std::size_t;

constexpr size_t kMaxConfigBytes = size_t{1} << 22;

// The hub still answers to the names that these models had before they had owners.
std::string full_name(const std::string& name) {
  if (name == "distilgpt2") return "distilbert/" + name;
  const bool gpt2 =
      name == "gpt2" || name == "gpt2-medium" || name == "gpt2-large" || name == "gpt2-xl";
  return gpt2 ? "openai-community/" + name : name;
}

// Finds tensors by module name, and checks them against the shapes that the config implies.
struct Binder {
  const std::string& model;
  const Architecture& architecture;
  const Tensors& tensors;

  [[nodiscard]] const Tensor* find(const std::string& name) const {
    for (const std::string& spelling : {architecture.names.prefix + name, name}) {
      if (const auto found = tensors.find(spelling); found != tensors.end()) return &found->second;
    }
    return nullptr;
  }

  // A length of 0 in `shape` stands for any.
  [[nodiscard]] View view(const std::string& name, std::vector<size_t> shape) const {
    const Tensor* tensor = find(name);
    if (tensor == nullptr)
      fail("{}: has no tensor '{}'; check that config.json belongs to these weights", model, name);
    const auto type = tensor->type();
    if (!type) {
      fail(
          "{}: tensor '{}' has the type {}, and quantised weights are not supported; use F32, F16 "
          "or BF16 weights",
          tensor->file, name, tensor->type_name);
    }
    if (shape[0] == 0 && !tensor->shape.empty()) shape[0] = std::max<size_t>(tensor->shape[0], 1);
    if (tensor->shape != shape) {
      fail(
          "{}: tensor '{}' has the shape [{}] where the config implies [{}]; check that "
          "config.json belongs to these weights",
          tensor->file, name, fmt::join(tensor->shape, ", "), fmt::join(shape, ", "));
    }
    const bool matrix = shape.size() == 2;
    return {tensor->data,
            *type,
            matrix ? shape[0] : 1,
            shape.back(),
            matrix ? tensor->strides[0] : 0,
            tensor->strides.back()};
  }

  [[nodiscard]] View optional_vector(const std::string& name, size_t size) const {
    return find(name) != nullptr ? view(name, {size}) : View{};
  }

  [[nodiscard]] Linear linear(const std::string& name, size_t outputs, size_t inputs) const {
    return {architecture.stored_transposed ? view(name + ".weight", {inputs, outputs}).transposed()
                                           : view(name + ".weight", {outputs, inputs}),
            optional_vector(name + ".bias", outputs)};
  }

  [[nodiscard]] Norm norm(const std::string& name) const {
    const size_t size = architecture.width;
    Norm result{std::vector<double>(size), std::vector<double>(size)};
    view(name + ".weight", {size}).read(result.gain.data());
    optional_vector(name + ".bias", size).read(result.bias.data());
    return result;
  }
};

Layer bind_layer(const Binder& binder, size_t index) {
  const Architecture& a = binder.architecture;
  const std::string prefix = fmt::format("{}.{}.", a.names.layer, index);
  const size_t all_heads = a.heads * a.head_width;
  Layer layer;
  layer.attention_norm = binder.norm(prefix + a.names.attention_norm);
  const Linear fused = binder.linear(prefix + a.names.fused_qkv, 3 * all_heads, a.width);
  size_t first = 0;
  for (auto* part : {&layer.queries, &layer.keys, &layer.values}) {
    for (size_t head = 0; head < a.heads; ++head, first += a.head_width) {
      part->push_back({fused.weight.row_range(first, a.head_width),
                       fused.bias.column_range(first, a.head_width)});
    }
  }
  layer.out = binder.linear(prefix + a.names.out, a.width, all_heads);
  return layer;
}

}  // namespace

Model::Model(const std::string& source, const std::string& wanted_revision)
    : revision(wanted_revision.empty() ? "main" : wanted_revision) {
  std::optional<hub::Repository> repository;
  Locator locate;
  if (fs::is_directory(source)) {
    if (!wanted_revision.empty())
      fail("{}: is a folder, which has no revisions; drop --revision", source);
    name = (fs::absolute(source) / "").lexically_normal().parent_path().filename();
    locate = [&](const std::string& file) {
      const Path path = Path(source) / file;
      return fs::exists(path) ? std::optional(path) : std::nullopt;
    };
  } else if (fs::exists(source)) {
    fail("{}: is a file; name the folder that holds config.json and the weights", source);
  } else if (hub::is_repository_name(source)) {
    name = full_name(source);
    repository.emplace(name, revision);
    locate = [&](const std::string& file) { return repository->fetch(file); };
  } else {
    fail("{}: is neither a folder nor a hub name such as openai-community/gpt2; check the path",
         source);
  }

  const auto config_path = locate("config.json");
  if (!config_path)
    fail("{}: has no config.json at {}; check the name, and that it is a transformers model",
         source, revision);
  folder = config_path->parent_path();
  std::string config = read_file(*config_path, kMaxConfigBytes);
  architecture = describe(Config(config, config_path->string()));  // before any large download
  archive_.emplace(source, locate);
  for (const Path& file : archive_->files) {
    config += fmt::format(" {} {}", fs::file_size(file),
                          fs::last_write_time(file).time_since_epoch().count());
  }
  version = repository ? repository->commit() : sha256(config);
  bind();
}

void Model::bind() {
  const Architecture& a = architecture;
  const Binder binder{name, a, archive_->tensors};
  tokens = binder.view(a.names.tokens + ".weight", {0, a.width});
  for (size_t index = 0; index < a.layers; ++index) layers.push_back(bind_layer(binder, index));
  final_norm = binder.norm(a.names.final_norm);
  unembedding = {
      a.tied ? tokens : binder.view(a.names.unembedding + ".weight", {tokens.rows, a.width}),
      binder.optional_vector(a.names.unembedding + ".bias", tokens.rows)};
}

}  // namespace qkspec::checkpoint
