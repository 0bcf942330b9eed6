// Finds a checkpoint's tensors by module name, checks their shapes, and remembers which it found.
#pragma once

#include "qk/checkpoint/model.hpp"

namespace qkspec::checkpoint {

class Binder {
 public:
  /// The tensors may lie under any prefix, such as "transformer." or "module.model.".
  Binder(const std::string& model, const Architecture& architecture, const Tensors& tensors);

  /// Whether a part that is absent gives an empty view, and not an error.
  bool lenient = false;

  [[nodiscard]] bool has(const std::string& module) { return find(module, ".weight") != nullptr; }
  /// How many inputs a stored matrix takes; 0 if there is no such matrix.
  [[nodiscard]] std::size_t inputs_of(const std::string& module);
  /// A module's weight, with any number of rows. Each of these is empty if `module` is.
  View table(const std::string& module, std::size_t width);
  Linear linear(const std::string& module, std::size_t outputs, std::size_t inputs, bool biased);
  Norm norm(const std::string& module, std::size_t size, bool biased = true);
  View bias(const std::string& module, std::size_t size);

  /// The tensors that were never asked for: those `inside` the transformer or its head for the next
  /// token, which could change a result, or else the others, such as a classifier's.
  [[nodiscard]] std::vector<std::string> unread(bool inside) const;
  /// The modules that should have a bias, and were saved without one.
  [[nodiscard]] std::vector<std::string> absent_biases() const {
    return {absent_biases_.begin(), absent_biases_.end()};
  }

 private:
  const Tensor* find(const std::string& module, const char* suffix);
  [[noreturn]] void refuse_missing(const std::string& module, const char* suffix) const;
  View view(const std::string& module, const char* suffix, std::vector<std::size_t> shape);

  const std::string& model_;
  const Architecture& a_;
  const Tensors& tensors_;
  std::vector<std::string> prefixes_;  // that of the layers, and then each shorter one
  bool has_layers_ = false;            // under the names that this family gives them
  std::set<std::string> found_;
  std::set<std::string> absent_biases_;
};

}  // namespace qkspec::checkpoint
