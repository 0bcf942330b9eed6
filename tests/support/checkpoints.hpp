// Small checkpoints and arrays, written by the tests themselves.
#pragma once

#include <map>
#include <vector>

#include "qk/support/outputs.hpp"

namespace qkspec::test {

struct Array {
  std::vector<std::size_t> shape;
  std::vector<float> values;
};
using Arrays = std::map<std::string, Array>;

/// A length, `header` and `data`.
std::string safetensors_file(const std::string& header, const std::string& data);
/// F32, with the data at an odd offset.
std::string to_safetensors(const Arrays& arrays);

std::string npy_file(const std::string& type, bool fortran, const std::string& shape,
                     const std::string& data);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A GPT-2 with seeded random weights and gains.
struct TinyGpt2 {
  TinyGpt2(std::size_t width, std::size_t heads, std::size_t layers, std::size_t vocabulary);
  void save(const Path& folder) const;

  std::string config;
  Arrays arrays;
};

}  // namespace qkspec::test
