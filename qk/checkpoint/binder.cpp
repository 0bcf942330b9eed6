#include "qk/checkpoint/binder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "qk/checkpoint/family_signs.hpp"
#include "qk/checkpoint/harmless.hpp"

namespace qkspec::checkpoint {

using std::size_t;

Binder::Binder(const std::string& model, const Architecture& architecture, const Tensors& tensors)
    : model_(model), a_(architecture), tensors_(tensors) {
  const std::string landmark = fmt::format(".{}.0.{}.", a_.names.layer, a_.names.out);
  std::vector<std::string> found;
  for (const auto& [name, tensor] : tensors) {
    const size_t at = ('.' + name).find(landmark);
    if (at != std::string::npos && std::ranges::count(found, name.substr(0, at)) == 0)
      found.push_back(name.substr(0, at));
  }
  has_layers_ = !found.empty();
  std::string prefix = found.empty() ? "" : std::ranges::min(found, {}, &std::string::size);
  if (!std::ranges::all_of(found,
                           [&](const std::string& other) { return other.ends_with(prefix); }))
    fail("{}: holds several models, under {}; save the one that you mean with save_pretrained",
         model, fmt::join(found, " and "));
  for (prefixes_.push_back(prefix); !prefix.empty(); prefixes_.push_back(prefix)) {
    prefix.pop_back();
    prefix.erase(prefix.rfind('.') + 1);
  }
}

const Tensor* Binder::find(const std::string& module, const char* suffix) {
  for (size_t first = 0, end = 0; first < module.size(); first = end + 1) {
    end = std::min(module.find('|', first), module.size());
    for (const std::string& prefix : prefixes_) {
      const auto found = tensors_.find(prefix + module.substr(first, end - first) + suffix);
      if (found == tensors_.end()) continue;
      found_.insert(found->first);
      return &found->second;
    }
  }
  return nullptr;
}

size_t Binder::inputs_of(const std::string& module) {
  const Tensor* tensor = find(module, ".weight");
  if (tensor == nullptr || !tensor->type() || tensor->shape.size() != 2) return 0;
  return tensor->shape[a_.stored_transposed ? 0 : 1];
}

// What the module holds in place of its weight tells what was done to it.
void Binder::refuse_missing(const std::string& module, const char* suffix) const {
  for (const auto& [name, tensor] : tensors_) {
    const size_t at = ('.' + name).find('.' + module + '.');
    const std::string held = at == std::string::npos ? "" : name.substr(at + module.size() + 1);
    if (matches_any(held,
                    "qweight qzeros *packed* weight_scale* weight._* W_q scale* zero_point codes"))
      fail(
          "{}: is quantised (it has the tensor '{}'), which is not supported; use the model from before it was quantised",
          model_, name);
    if (matches_any(held, "weight_orig weight_mask"))
      fail(
          "{}: is pruned by a mask (it has the tensor '{}'); call torch.nn.utils.prune.remove on each pruned module, and save it again",
          model_, name);
    if (matches_any(held, "parametrizations.* weight_[gv]"))
      fail(
          "{}: computes a weight from parts (it has the tensor '{}'); call remove_parametrizations on each such module, and save it again",
          model_, name);
  }
  const std::string family = family_by_modules(tensors_);
  const bool foreign = !family.empty() && !same_family(family, a_.family) && !has_layers_;
  fail("{}: has no tensor '{}{}'{}; check that config.json belongs to these weights", model_,
       module, suffix,
       foreign ? fmt::format(", and its tensors have the names of {} where model_type says {}",
                             family, a_.family)
               : "");
}

// A length of 0 in `shape` stands for any.
View Binder::view(const std::string& module, const char* suffix, std::vector<size_t> shape) {
  const Tensor* tensor = find(module, suffix);
  const std::string name = module.substr(0, module.find('|')) + suffix;
  if (module.empty() || lenient) return {};
  if (tensor == nullptr) refuse_missing(module.substr(0, module.find('|')), suffix);
  const auto type = tensor->type();
  if (!type) {
    fail(
        "{}: tensor '{}' has the type {}, and quantised weights are not supported; "
        "use F32, F16 or BF16 weights",
        tensor->file, name, tensor->type_name);
  }
  if (shape[0] == 0 && !tensor->shape.empty()) shape[0] = std::max<size_t>(tensor->shape[0], 1);
  if (tensor->shape != shape) {
    fail(
        "{}: tensor '{}' has the shape [{}] where the config implies [{}]; "
        "check that config.json belongs to these weights",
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

View Binder::table(const std::string& module, size_t width) {
  return view(module, ".weight", {0, width});
}

View Binder::bias(const std::string& module, size_t size) {
  if (find(module, ".bias") != nullptr) return view(module, ".bias", {size});
  if (!module.empty() && !lenient) absent_biases_.insert(module.substr(0, module.find('|')));
  return {};
}

Linear Binder::linear(const std::string& module, size_t outputs, size_t inputs, bool biased) {
  return {a_.stored_transposed ? view(module, ".weight", {inputs, outputs}).transposed()
                               : view(module, ".weight", {outputs, inputs}),
          biased ? bias(module, outputs) : View{}};
}

Norm Binder::norm(const std::string& module, size_t size, bool biased) {
  if (module.empty()) return {};
  Norm result{std::vector<double>(size, 1), std::vector<double>(size)};
  if (a_.norm == NormKind::LayerWithoutParameters) return result;
  view(module, ".weight", {size}).read(result.gain.data());
  if (biased && a_.biases.norms) bias(module, size).read(result.bias.data());
  for (double& gain : result.gain) gain += a_.norm == NormKind::RmsAroundOne ? 1 : 0;
  return result;
}

std::vector<std::string> Binder::unread(bool inside) const {
  std::vector<std::string> names;
  for (const auto& [name, tensor] : tensors_) {
    if (found_.contains(name) || is_harmless_tensor(name) || matches_any(name, a_.names.unread))
      continue;
    const bool within =
        name.starts_with(prefixes_[0]) && !is_task_head(name.substr(prefixes_[0].size()));
    if (inside == (within || matches_any(name, "*lm_head.* *embed_out.*"))) names.push_back(name);
  }
  return names;
}

}  // namespace qkspec::checkpoint
