#include "qk/train/export.hpp"

#include "qk/support/error.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::train {
namespace {

constexpr const char* kFamily = "qkspec_toy";

class SafetensorsWriter {
 public:
  void matrix(const std::string& name, kernels::ConstPanels values, std::size_t first_row,
              std::size_t rows) {
    const std::size_t start = data_.size();
    for (std::size_t row = first_row; row < first_row + rows; ++row) {
      for (std::size_t panel = 0; panel < values.count; ++panel)
        append(values.row(panel, row), kHeadWidth);
    }
    describe(name, fmt::format("{},{}", rows, values.columns()), start);
  }

  void vector(const std::string& name, const float* values, std::size_t size) {
    const std::size_t start = data_.size();
    append(values, size);
    describe(name, std::to_string(size), start);
  }

  void norm(const std::string& name, const NormedLinear& map) {
    vector(name + ".weight", map.norm_gain, kWidth);
    vector(name + ".bias", map.norm_bias, kWidth);
  }

  // As PyTorch stores it: [output, input].
  void linear(const std::string& name, const Linear& map) {
    Matrix transposed(map.weight.columns(), kWidth);
    transpose(transposed.view(), map.weight);
    matrix(name + ".weight", transposed, 0, map.weight.columns());
    vector(name + ".bias", map.bias, map.weight.columns());
  }

  [[nodiscard]] std::string bytes() const {
    const std::string header = header_ + '}' + std::string(7 - header_.size() % 8, ' ');
    const std::uint64_t size = header.size();
    return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data_;
  }

 private:
  void append(const float* values, std::size_t count) {
    data_.append(reinterpret_cast<const char*>(values), count * sizeof(float));
  }

  void describe(const std::string& name, const std::string& shape, std::size_t start) {
    header_ += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})", name,
                           shape, start, data_.size());
  }

  std::string header_ = R"({"__metadata__":{"format":"pt"})";
  std::string data_;
};

}  // namespace

Paths exported_files(const Path& folder) {
  const Path config = folder / "config.json";
  if (std::filesystem::exists(config) ? read_file(config).find(kFamily) == std::string::npos
                                      : std::filesystem::exists(folder / "model.safetensors"))
    fail("{}: holds another kind of model; give --save a new folder", folder.string());
  return {config, folder / "model.safetensors"};
}

void export_model(const Path& folder, const Parameters& parameters) {
  SafetensorsWriter file;
  file.matrix("tokens.weight", parameters.embedding, 0, kSymbols);
  if (parameters.positions == Positions::Ape)
    file.matrix("positions.weight", parameters.embedding, kSymbols, kLength);
  for (std::size_t l = 0; l < kLayers; ++l) {
    file.norm(fmt::format("layers.{}.norm", l), parameters.layers[l].qkv);
    file.linear(fmt::format("layers.{}.qkv", l), parameters.layers[l].qkv.linear);
    file.linear(fmt::format("layers.{}.out", l), parameters.layers[l].out);
  }
  file.norm("norm", parameters.unembedding);
  file.linear("lm_head", parameters.unembedding.linear);
  write_files(
      {{folder / "model.safetensors", file.bytes()},
       {folder / "config.json",
        fmt::format(
            R"({{"model_type": "{}", "positions": "{}", "hidden_size": {}, "num_attention_heads": {}, )"
            R"("num_hidden_layers": {}, "rope_theta": {}, "bos_token_id": 0}})"
            "\n",
            kFamily, kPositions.of(parameters.positions), kWidth, kHeads, kLayers, kRotaryBase)}});
}

}  // namespace qkspec::train
