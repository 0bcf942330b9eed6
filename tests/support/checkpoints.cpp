#include "tests/support/checkpoints.hpp"

#include <fmt/ranges.h>

#include "stats/random.hpp"

namespace qkspec::test {

std::string safetensors_file(const std::string& header, const std::string& data) {
  return bytes_of<std::uint64_t>({header.size()}) + header + data;
}

std::string to_safetensors(const Arrays& arrays) {
  std::string header = R"({"__metadata__":{"format":"pt"})";
  std::string data;
  for (const auto& [name, array] : arrays) {
    header += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})", name,
                          fmt::join(array.shape, ","), data.size(),
                          data.size() + 4 * array.values.size());
    data += bytes_of(array.values);
  }
  return safetensors_file(header + (header.size() % 2 == 0 ? "}" : "} "), data);
}

std::string npy_file(const std::string& type, bool fortran, const std::string& shape,
                     const std::string& data) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                  fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\x01\x00", 8) +
         bytes_of<std::uint16_t>({static_cast<std::uint16_t>(header.size())}) + header + data;
}

TinyGpt2::TinyGpt2(std::size_t width, std::size_t heads, std::size_t layers, std::size_t vocabulary)
    : config(fmt::format(
          R"({{"model_type":"gpt2","n_embd":{},"n_head":{},"n_layer":{},"bos_token_id":3}})", width,
          heads, layers)) {
  stats::Random random(width);
  const auto add = [&](const std::string& name, const std::vector<std::size_t>& shape) {
    Array& array =
        arrays[name] = {shape, std::vector<float>(shape[0] * (shape.size() > 1 ? shape[1] : 1))};
    for (float& value : array.values) value = static_cast<float>(0.3 + random.normal());
  };
  add("wte.weight", {vocabulary, width});
  add("ln_f.weight", {width});
  for (std::size_t layer = 0; layer < layers; ++layer) {
    add(fmt::format("h.{}.ln_1.weight", layer), {width});
    add(fmt::format("h.{}.attn.c_attn.weight", layer), {width, 3 * width});
    add(fmt::format("h.{}.attn.c_attn.bias", layer), {3 * width});
    add(fmt::format("h.{}.attn.c_proj.weight", layer), {width, width});
  }
  add("wpe.weight", {129, width});
  for (std::size_t layer = 0; layer < layers; ++layer) {
    add(fmt::format("h.{}.ln_2.weight", layer), {width});
    add(fmt::format("h.{}.mlp.c_fc.weight", layer), {width, 4 * width});
    add(fmt::format("h.{}.mlp.c_proj.weight", layer), {4 * width, width});
  }
  // The biases that were not drawn are zero.
  for (const auto& [name, array] : Arrays(arrays)) {
    if (name.starts_with('w') || !name.ends_with(".weight")) continue;
    const std::size_t outputs = array.shape.back();
    arrays.try_emplace(name.substr(0, name.rfind('.')) + ".bias",
                       Array{{outputs}, std::vector<float>(outputs)});
  }
}

void TinyGpt2::save(const Path& folder) const {
  write_file(folder / "config.json", config);
  write_file(folder / "model.safetensors", to_safetensors(arrays));
}

}  // namespace qkspec::test
