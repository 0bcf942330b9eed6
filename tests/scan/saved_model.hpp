// A fixture's model, taken apart so that a test can save it in its own way.
#pragma once

#include "qk/checkpoint/archive.hpp"
#include "qk/scan/scan.hpp"
#include "qk/support/progress.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/expected.hpp"

namespace qkspec::test {

/// Collects the library's warnings while it exists, one on each line.
struct Warnings : Listener {
  Warnings() { current = this; }
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() override { current = nullptr; }
  void output(std::string_view /*text*/) override {}
  void status(std::string_view /*line*/) override {}
  void poll() override {}
  void warning(std::string_view message) override { text.append(message).append("\n"); }

  std::string text;
};

struct SavedModel {
  explicit SavedModel(const std::string& fixture)
      : config(read_file(tiny_model(fixture) / "config.json")) {
    const checkpoint::Archive archive({tiny_model(fixture), ""});
    for (const auto& [name, t] : archive.tensors) {
      if (!t.type() || t.shape.empty() || t.shape.size() > 2) continue;
      const std::size_t rows = t.shape.size() == 2 ? t.shape[0] : 1;
      Array& array = arrays[name] = {t.shape, std::vector<float>(rows * t.shape.back())};
      checkpoint::View{t.data, *t.type(), rows, t.shape.back(), t.strides[0], t.strides.back()}
          .read(array.values.data());
    }
  }

  /// A later key wins over an earlier one.
  void set(const std::string& entries) { config.insert(config.rfind('}'), ',' + entries); }
  void rename(const std::function<std::string(const std::string&)>& name_for) {
    Arrays renamed;
    for (const auto& [name, array] : arrays) renamed[name_for(name)] = array;
    arrays = renamed;
  }
  void prefix(const std::string& text) {
    rename([&](const std::string& name) { return text + name; });
  }
  void save(const Path& folder) const {
    write_file(folder / "config.json", config);
    write_file(folder / "model.safetensors", to_safetensors(arrays));
  }

  std::string config;
  Arrays arrays;
};

}  // namespace qkspec::test
