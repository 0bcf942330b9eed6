#include <cmath>

#include "qk/checkpoint/model.hpp"
#include "qk/checkpoint/npy.hpp"
#include "qk/checkpoint/safetensors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using namespace checkpoint;
using Values = std::vector<double>;

Values read(const View& view) {
  Values values(view.rows * view.columns);
  view.read(values.data());
  return values;
}

Model open(const Scratch& scratch) { return {{scratch.path, ""}, Parts::Heads}; }

TEST_CASE("narrow floats are read at any offset") {
  const std::string bytes("\0\x80\x3F", 3);
  CHECK(read({&bytes[1], Type::BF16, 1, 1, 1, 1}) == Values{1});
  // Every half, against the definition of the format.
  std::size_t wrong = 0;
  for (int bits = 0; bits < 65536; ++bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                       : std::ldexp(fraction + (exponent > 0 ? 1024 : 0),
                                                    std::max(exponent, 1) - 25);
    const double value = read({reinterpret_cast<const char*>(&bits), Type::F16, 1, 1, 1, 1})[0];
    wrong +=
        (std::isnan(size) ? std::isnan(value) : value == (bits < 32768 ? size : -size)) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("bad safetensors files are refused with their cause") {
  const auto parse = [](const std::string& entries, std::size_t size) {
    return parse_safetensors(safetensors_file("{" + entries + "}", std::string(size, '\0')),
                             "w.safetensors")
        .size();
  };
  const std::string a = R"("a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]})";
  CHECK(parse(a + R"(,"mask":{"dtype":"F4","shape":[],"data_offsets":[8,9]})", 9) == 2);
  CHECK_FAILS(parse(R"("a":{"dtype":"F32","shape":[4],"data_offsets":[0,8]})", 8),
              "w.safetensors: tensor 'a' spans 8 bytes");
  CHECK_FAILS(parse(R"("a":{"dtype":"F32","shape":[4611686018427387906],"data_offsets":[0,8]})", 8),
              "spans 8 bytes");
  CHECK_FAILS(parse(a, 5), "is cut off");
  CHECK_FAILS(parse(a, 9), "bytes after its last tensor");
  CHECK_FAILS(parse(a + R"(,"b":{"dtype":"F32","shape":[1],"data_offsets":[4,8]})", 8), "overlap");
  CHECK_FAILS(parse(R"("a":{"dtype":"F32","shape":[-2],"data_offsets":[0,8]})", 8),
              "no valid dtype, shape or offsets");
  CHECK_FAILS(parse("\"a\":" + std::string(1000, '['), 0), "nests past the limit");
}

TEST_CASE("GPT-2's fused projection is all queries, all keys, all values, by columns") {
  const Scratch scratch;
  TinyGpt2 tiny(4, 2, 1, 5);
  std::vector<float>& fused = tiny.arrays["h.0.attn.c_attn.weight"].values;
  for (std::size_t i = 0; i < fused.size(); ++i) fused[i] = static_cast<float>(i);
  if (GENERATE(false, true)) {
    Arrays prefixed;
    for (const auto& [name, array] : tiny.arrays) prefixed["transformer." + name] = array;
    tiny.arrays = prefixed;
  }
  tiny.save(scratch / "tiny");
  const Model model({scratch / "tiny/", ""}, Parts::Heads);
  CHECK(model.name == "tiny");
  CHECK(read(model.layers[0].queries[1].weight) == Values{2, 14, 26, 38, 3, 15, 27, 39});
  CHECK(read(model.layers[0].keys[1].weight.column_range(0, 1)) == Values{6, 7});
}

TEST_CASE("of shards, a tensor comes from the one that the index names") {
  const Scratch scratch;
  const TinyGpt2 tiny(4, 2, 1, 5);
  write_file(scratch / "config.json", tiny.config);
  write_file(scratch / "a.safetensors", to_safetensors(tiny.arrays));
  write_file(scratch / "b.safetensors", to_safetensors({{"ln_f.weight", {{4}, {1, 2, 3, 4}}}}));
  const auto index = [&](const std::string& shard) {
    std::string map = R"({"weight_map":{"ln_f.weight":")" + shard + '"';
    for (const auto& [name, array] : tiny.arrays)
      map += name == "ln_f.weight" ? "" : ",\"" + name + R"(":"a.safetensors")";
    write_file(scratch / "model.safetensors.index.json", map + "}}");
  };
  index("b.safetensors");
  CHECK(open(scratch).final_norm.gain == Values{1, 2, 3, 4});
  index("../b.safetensors");
  CHECK_FAILS(open(scratch), "not a file inside the model's folder");
  index("c.safetensors");
  CHECK_FAILS(open(scratch), "c.safetensors, which is missing");
}

TEST_CASE("a model that cannot be read says why") {
  const Scratch scratch;
  CHECK_FAILS(open(scratch), "has no config.json");
  TinyGpt2(4, 2, 1, 5).save(scratch.path);
  const auto with_config = [&](const std::string& entries) {
    write_file(scratch / "config.json",
               R"({"model_type":"gpt2","n_embd":4,"n_head":2,"n_layer":1,)" + entries + "}");
    return open(scratch).layers.size();
  };
  CHECK_FAILS(with_config(R"("model_type":"mamba")"), "the family 'mamba' is not supported");
  CHECK_FAILS(with_config(R"("quantization_config":{"quant_method":"gptq"})"),
              "quantised weights (gptq)");
  CHECK_FAILS(with_config(R"("n_layer":2)"), "has no tensor 'h.1.ln_1.weight'");
  CHECK_FAILS(with_config(R"("n_embd":8)"), "has the shape [5, 4] where the config implies [5, 8]");
  CHECK_FAILS(with_config(R"("n_head":0)"), "'n_head' is not valid");
  CHECK_FAILS(with_config(R"("layer_norm_epsilon":NaN)"), "'layer_norm_epsilon' is not valid");
  CHECK(with_config(R"("limit":Infinity,"note":"NaN \" [")") == 1);
  write_file(scratch / "model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  CHECK_FAILS(open(scratch), "model.safetensors: is a Git LFS pointer");
  CHECK_FAILS(Source("./no such folder", ""), "neither a folder nor a hub name");
}

TEST_CASE("npy files of any real type, order and byte order read alike") {
  const Values expected{1, 2, 3, 4, 5, 6, 7, -8};
  const Scratch scratch;
  const auto parse = [&](const std::string& type, bool fortran, const std::string& shape,
                         const std::string& data) {
    write_file(scratch / "m.npy", npy_file(type, fortran, shape, data));
    return read_npy(scratch / "m.npy").values;
  };
  CHECK(parse("<f8", false, "2, 2, 2", bytes_of(expected)) == expected);
  CHECK(parse("<f4", true, "2, 2, 2", bytes_of<float>({1, 5, 3, 7, 2, 6, 4, -8})) == expected);
  CHECK(parse("<i8", true, "2, 2", bytes_of<std::int64_t>({1, 3, 2, -4})) == Values{1, 2, 3, -4});
  CHECK(parse(">f4", false, "1, 1", std::string("\x3F\x80\0\0", 4)) == Values{1});
  CHECK_FAILS(parse("<c16", false, "1, 1", ""), "m.npy: has the dtype '<c16'");
  CHECK_FAILS(parse("<f8", false, "2, 4", bytes_of(expected)), "has the shape (2, 4)");
  CHECK_FAILS(parse("<f8", false, "3, 3", bytes_of(expected)), "cut off");
  CHECK_FAILS(parse("<f8", false, "99999999999999999999999, 5, 5", ""), "past the limit");
  write_file(scratch / "m.npy", "1,2\n3,4\n");
  CHECK_FAILS(read_npy(scratch / "m.npy"), "is not a .npy file");
}

}  // namespace
}  // namespace qkspec::test
