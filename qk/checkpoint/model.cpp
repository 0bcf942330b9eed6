#include "qk/checkpoint/model.hpp"

#include <fmt/ranges.h>

namespace qkspec::checkpoint {
namespace {

using std::size_t;

// Finds tensors by module name, and checks them against the shapes that the config implies.
struct Binder {
  const std::string& model;
  const Architecture& architecture;
  const Tensors& tensors;
  std::string scope;  // such as "h.3."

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

  [[nodiscard]] Linear linear(const std::string& module, size_t outputs, size_t inputs) const {
    if (module.empty()) return {};
    const std::string name = scope + module;
    return {architecture.stored_transposed ? view(name + ".weight", {inputs, outputs}).transposed()
                                           : view(name + ".weight", {outputs, inputs}),
            optional_vector(name + ".bias", outputs)};
  }

  [[nodiscard]] Norm norm(const std::string& module, size_t size) const {
    if (module.empty()) return {};
    Norm result{std::vector<double>(size, 1), std::vector<double>(size)};
    if (architecture.norm == NormKind::LayerWithoutParameters) return result;
    view(scope + module + ".weight", {size}).read(result.gain.data());
    optional_vector(scope + module + ".bias", size).read(result.bias.data());
    for (double& gain : result.gain) gain += architecture.norm == NormKind::RmsAroundOne ? 1 : 0;
    return result;
  }
};

// `count` heads of `width` rows each, the first at head `first` and the rest `stride` heads apart.
std::vector<Linear> split(const Linear& all, size_t width, size_t count, size_t first = 0,
                          size_t stride = 1) {
  std::vector<Linear> heads(count);
  for (size_t head = 0; head < count; ++head) {
    const size_t row = (first + head * stride) * width;
    heads[head] = {all.weight.row_range(row, width), all.bias.column_range(row, width)};
  }
  return heads;
}

Layer bind_layer(const Binder& binder, Parts parts) {
  const Architecture& a = binder.architecture;
  const TensorNames& names = a.names;
  const size_t k = a.head_width;
  Layer layer;
  layer.attention_norm = binder.norm(names.attention_norm, a.width);
  if (names.fused_qkv.empty()) {
    layer.queries = split(binder.linear(names.query, a.heads * k, a.width), k, a.heads);
    layer.keys = split(binder.linear(names.key, a.key_heads * k, a.width), k, a.key_heads);
    layer.values = split(binder.linear(names.value, a.key_heads * k, a.width), k, a.key_heads);
  } else {
    const Linear fused = binder.linear(names.fused_qkv, 3 * a.heads * k, a.width);
    size_t first = 0;
    for (auto* part : {&layer.queries, &layer.keys, &layer.values}) {
      *part = split(fused, k, a.heads, first, a.fused_by_head ? 3 : 1);
      first += a.fused_by_head ? 1 : a.heads;
    }
  }
  layer.query_norm = binder.norm(names.query_norm, k);
  layer.key_norm = binder.norm(names.key_norm, k);
  layer.out = binder.linear(names.out, a.width, a.heads * k);
  if (parts == Parts::Heads) return layer;
  layer.attention_output_norm = binder.norm(names.attention_output_norm, a.width);
  layer.mlp_norm = binder.norm(names.mlp_norm, a.width);
  layer.gate = binder.linear(names.gate, a.mlp_width, a.width);
  layer.up = binder.linear(names.up, a.mlp_width, a.width);
  layer.down = binder.linear(names.down, a.width, a.mlp_width);
  layer.mlp_output_norm = binder.norm(names.mlp_output_norm, a.width);
  return layer;
}

}  // namespace

Model::Model(const Source& source, Parts parts)
    : name(source.name), architecture(source.architecture), archive_(source) {
  const Architecture& a = architecture;
  const Binder binder{name, a, archive_.tensors, ""};
  tokens = binder.view(a.names.tokens + ".weight", {0, a.width});
  for (size_t index = 0; index < a.layers; ++index) {
    layers.push_back(bind_layer(
        {name, a, archive_.tensors, fmt::format("{}.{}.", a.names.layer, index)}, parts));
  }
  final_norm = binder.norm(a.names.final_norm, a.width);
  unembedding = {
      a.tied ? tokens : binder.view(a.names.unembedding + ".weight", {tokens.rows, a.width}),
      binder.optional_vector(a.names.unembedding + ".bias", tokens.rows)};
  if (parts == Parts::Heads) return;
  embedding_norm = binder.norm(a.names.embedding_norm, a.width);
  if (a.names.position_table.empty()) return;
  const View table = binder.view(a.names.position_table + ".weight", {0, a.width});
  if (table.rows <= a.first_position_row)
    fail("{}: its position table has no positions; download the model again", name);
  position_table = table.row_range(a.first_position_row, table.rows - a.first_position_row);
}

}  // namespace qkspec::checkpoint
