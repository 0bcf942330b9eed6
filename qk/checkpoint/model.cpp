#include "qk/checkpoint/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "qk/checkpoint/binder.hpp"
#include "qk/checkpoint/family_signs.hpp"
#include "qk/checkpoint/folders.hpp"

namespace qkspec::checkpoint {
namespace {

using std::size_t;

Linear rows_of(const Linear& all, size_t first, size_t count) {
  return {all.weight.row_range(first, count), all.bias.column_range(first, count)};
}

class LayerBinder {
 public:
  LayerBinder(Binder& binder, const Model& model, size_t index)
      : binder_(binder), model_(model.name), a_(model.architecture), index_(index) {}

  void bind_attention(Layer& layer) {
    const TensorNames& names = a_.names;
    if (index_ > 0 || a_.first_layer_has_norm) layer.attention_norm = norm(names.attention_norm);
    const size_t k = a_.head_width;
    if (const size_t held = binder_.inputs_of(in_layer(names.out));
        held > 0 && held < a_.heads * k && held % k == 0)
      fail(
          "{}: layer {} holds {} heads of width {} where its config says {}, so it seems to have been pruned, which is not supported; "
          "scan the model from before pruning, or check that config.json belongs to these weights",
          model_, index_, held / k, k, a_.heads);
    const size_t group = a_.heads / a_.key_heads;
    const bool fused = !names.fused_qkv.empty();
    const auto projection = [&](const std::string& name, size_t heads) {
      return fused ? linear(names.fused_qkv, (a_.heads + 2 * a_.key_heads) * k, a_.width,
                            a_.biases.qkv)
                   : linear(name, heads * k, a_.width, a_.biases.qkv);
    };
    const Linear queries = projection(names.query, a_.heads);
    const Linear keys = projection(names.key, a_.key_heads);
    const Linear values = projection(names.value, a_.key_heads);
    for (size_t head = 0; head < a_.heads; ++head)
      layer.queries.push_back(
          rows_of(queries, (head + (a_.fused_by_head ? head / group * 2 : 0)) * k, k));
    for (size_t head = 0; head < a_.key_heads; ++head) {
      const size_t key =
          a_.fused_by_head ? head * (group + 2) + group : head + (fused ? a_.heads : 0);
      const size_t value = key + (a_.fused_by_head ? 1 : fused ? a_.key_heads : 0);
      layer.keys.push_back(rows_of(keys, key * k, k));
      layer.values.push_back(rows_of(values, value * k, k));
    }
    layer.query_norm = head_norm(names.query_norm, a_.heads);
    layer.key_norm = head_norm(names.key_norm, a_.key_heads);
    layer.out = linear(names.out, a_.width, a_.heads * k, a_.biases.out);
    if (a_.norms_follow) layer.mlp_norm = norm(names.mlp_norm);  // the next layer's heads read it
  }

  void bind_rest(Layer& layer) {
    const TensorNames& names = a_.names;
    layer.attention_output_norm = norm(names.attention_output_norm);
    if (!a_.norms_follow) layer.mlp_norm = norm(names.mlp_norm);
    const bool fused = !names.gate.empty() && names.gate == names.up;
    layer.gate = linear(names.gate, a_.mlp_width * (fused ? 2 : 1), a_.width, a_.biases.mlp);
    layer.up = fused ? layer.gate : linear(names.up, a_.mlp_width, a_.width, a_.biases.mlp);
    if (fused && !layer.up.weight.empty()) {
      layer.gate = rows_of(layer.gate, 0, a_.mlp_width);
      layer.up = rows_of(layer.up, a_.mlp_width, a_.mlp_width);
    }
    layer.down = linear(names.down, a_.width, a_.mlp_width, a_.biases.mlp);
    layer.mlp_output_norm = norm(names.mlp_output_norm);
  }

 private:
  [[nodiscard]] std::string in_layer(const std::string& module) const {
    return module.empty() ? "" : fmt::format("{}.{}.{}", a_.names.layer, index_, module);
  }
  Linear linear(const std::string& module, size_t outputs, size_t inputs, bool biased) {
    return binder_.linear(in_layer(module), outputs, inputs, biased);
  }
  Norm norm(const std::string& module) { return binder_.norm(in_layer(module), a_.width); }

  Norm head_norm(const std::string& module, size_t heads) {
    if (module.empty() || a_.head_norms == HeadNorms::Whole)
      return binder_.norm(in_layer(module), heads * a_.head_width);
    const bool apart = a_.head_norms == HeadNorms::PerHead;
    Norm all;
    for (size_t head = 0; head < heads; ++head) {
      const Norm one = binder_.norm(in_layer(apart ? fmt::format("{}.{}", module, head) : module),
                                    a_.head_width, !apart);
      all.gain.insert(all.gain.end(), one.gain.begin(), one.gain.end());
      all.bias.insert(all.bias.end(), one.bias.begin(), one.bias.end());
    }
    return all;
  }

  Binder& binder_;
  const std::string& model_;
  const Architecture& a_;
  size_t index_;
};

// A stored head wins over the config's word that it is tied, as in transformers.
void bind_embeddings(Model& model, Binder& binder) {
  const Architecture& a = model.architecture;
  const std::string& head = a.names.unembedding;
  const bool stored = binder.has(head);
  const std::string& copy = stored ? head : a.names.masked_word_head;
  model.tokens = binder.table(
      a.tied && !binder.has(a.names.tokens) && binder.has(copy) ? copy : a.names.tokens,
      a.embedding_width);
  if (stored || (a.tied && !head.empty())) {
    model.unembedding = {stored ? binder.table(head, a.embedding_width) : model.tokens,
                         a.biases.unembedding ? binder.bias(head, model.tokens.rows) : View{}};
    if (model.unembedding.weight.rows != model.tokens.rows)
      fail(
          "{}: its head has {} rows, and its embeddings {}; "
          "check that config.json belongs to these weights",
          model.name, model.unembedding.weight.rows, model.tokens.rows);
  }
  model.project_in = binder.linear(a.names.project_in, a.width, a.embedding_width, false);
  model.project_out = binder.linear(a.names.project_out, a.embedding_width, a.width, false);
}

void bind_positions(Model& model, Binder& binder) {
  const Architecture& a = model.architecture;
  if (const View types = binder.table(a.names.token_types, a.width); !types.empty())
    model.token_type = types.row_range(0, 1);
  const View table = binder.table(a.names.position_table, a.width);
  if (table.empty()) return;
  if (table.rows <= a.first_position_row)
    fail("{}: its position table has no positions; download the model again", model.name);
  model.position_table = table.row_range(a.first_position_row, table.rows - a.first_position_row);
  if (a.positionless_token) model.no_position = table.row_range(a.first_position_row - 1, 1);
}

// Of model_type, the config's architectures and the tensors' prefix, two that agree outvote the
// third: people keep a RoBERTa in an attribute called bert.
void require_one_family(const Model& model, const Tensors& tensors) {
  const std::string& family = model.architecture.family;
  const std::string& by_class = model.source.class_family;
  const std::string by_prefix = family_by_prefix(tensors);
  const std::string& other = by_class.empty() ? by_prefix : by_class;
  if (other.empty() || same_family(other, family) || same_family(by_prefix, family)) return;
  fail(
      "{0}: its config's model_type is {1}, but by {2} it is {3}; set model_type to \"{3}\", or if it is a {1} model set architectures to its class",
      model.name, family,
      by_class.empty() ? "the prefix of its tensors" : "its config's architectures", other);
}

// Other code than the family's may give any setting a meaning, even under the family's own name.
void require_plain_code(const Model& model) {
  const Architecture& a = model.architecture;
  for (const std::string& code : model.source.custom_classes) {
    const bool named_alike =
        same_family(family_of_class(code.substr(code.rfind('.') + 1)), a.family);
    if (named_alike && a.unread_settings.empty()) continue;
    fail(
        "{0}: its config's auto_map names code of its own, {1}, which qkspec does not run{2}; "
        "pass the loaded model to qkspec.scan in Python, which compares the two, or to measure it as a plain {3} model remove auto_map in a copy of its folder",
        model.name, code, named_alike ? " and which may read " + some_of(a.unread_settings, 6) : "",
        a.family);
  }
}

// Refuses a checkpoint that is not the model of its config, and names what lies beside that model.
void account_for_rest(Model& model, const Binder& binder, Parts parts) {
  const Architecture& a = model.architecture;
  if (const std::vector<std::string> names = binder.unread(true); !names.empty())
    fail(
        "{}: has tensors that are no part of the {} model that its config describes: {}; "
        "merge any adapter into the weights, or mend the config; "
        "to measure it without them, load it with transformers and save it again",
        model.name, a.family, some_of(names, 6));
  // No measure of the weights reads a bias.
  if (const auto names = binder.absent_biases(); !names.empty() && parts == Parts::All)
    fail(
        "{}: these modules have a bias in the {} model that its config describes, but none is stored: {}; "
        "if it was trained without them, load it with transformers, which makes them zero, and save it again",
        model.name, a.family, some_of(names, 6));
  require_plain_code(model);
  if (const std::vector<std::string> names = binder.unread(false); !names.empty())
    model.unread.push_back(fmt::format(
        "these tensors lie outside its transformer, and are not used: {}", some_of(names, 6)));
  if (!a.unread_settings.empty())
    model.unread.push_back(fmt::format(
        "these settings in config.json are not used, and it is run as a plain {} model: {}",
        a.family, some_of(a.unread_settings, 30)));
}

}  // namespace

Model::Model(Source from, Parts parts)
    : source(std::move(from)),
      name(source.name),
      architecture(source.architecture),
      unread(source.unread_files()),
      archive_(source) {
  const Architecture& a = architecture;
  if (a.has_experts && parts == Parts::All)
    fail("{}: is a mixture of experts, which qkspec cannot run; scan its weights instead", name);
  if (!source.verified) require_one_family(*this, archive_.tensors);
  Binder binder(name, a, archive_.tensors);
  bind_embeddings(*this, binder);
  embedding_norm = binder.norm(a.names.embedding_norm, a.width);
  layers.resize(a.layers);
  for (size_t index = 0; index < a.layers; ++index)
    LayerBinder(binder, *this, index).bind_attention(layers[index]);
  final_norm =
      a.norms_follow ? std::exchange(embedding_norm, {}) : binder.norm(a.names.final_norm, a.width);
  for (size_t index = 0; a.norms_follow && index < a.layers; ++index) {
    std::swap(layers[index].attention_norm, final_norm);  // each norm moves one block on
    std::swap(layers[index].mlp_norm, final_norm);
  }
  binder.lenient = parts == Parts::Heads;
  for (size_t index = 0; index < a.layers; ++index)
    LayerBinder(binder, *this, index).bind_rest(layers[index]);
  bind_positions(*this, binder);
  if (!source.verified) account_for_rest(*this, binder, parts);
}

}  // namespace qkspec::checkpoint
