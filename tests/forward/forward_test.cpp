// The forward pass against transformers, which is its plain twin.
#include <cmath>
#include <set>

#include "qk/forward/sample.hpp"
#include "qk/forward/transformer.hpp"
#include "qk/support/build_info.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/expected.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;
using checkpoint::Model;
using eig::Matrix;
using namespace forward;
using std::size_t;

Model open(const std::string& source) { return {{source, ""}, checkpoint::Parts::All}; }

double gap(const std::vector<double>& a, const std::vector<double>& b) {
  double worst = a.size() == b.size() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    worst = std::isnan(a[i] - b[i]) ? INFINITY : std::max(worst, std::abs(a[i] - b[i]));
  return worst;
}

struct Errors {
  void add(const std::vector<double>& values, const std::vector<double>& exact) {
    largest = std::max(largest, gap(values, exact));
    for (size_t i = 0; i < values.size(); ++i) sum += std::abs(values[i] - exact.at(i));
  }

  double largest = 0;
  double sum = 0;
};

void run_layers(const Model& model, Transformer& transformer, Stream& stream,
                std::span<const Token> tokens) {
  transformer.embed(stream, tokens);
  for (size_t layer = 0; layer < model.layers.size(); ++layer)
    transformer.apply(layer, {&stream, 1});
}

// Logits and attention, taking `stride` tokens at a time.
std::pair<Matrix, Matrix> pass(const Model& model, const Sequence& tokens, size_t stride) {
  const checkpoint::Architecture& a = model.architecture;
  Matrix logits(tokens.size(), model.tokens.rows);
  Matrix attention(a.layers * a.heads * tokens.size(), tokens.size());
  Transformer transformer(model);
  Stream stream;
  stream.watch = [&](const AttentionRow& row) {
    std::copy(
        row.weights.begin(), row.weights.end(),
        &attention((row.layer * a.heads + row.head) * tokens.size() + row.query, row.first_key));
  };
  stream.memory.resize(stride < tokens.size() ? a.layers : 0);
  for (kernels::Rows& rows : stream.memory)
    rows.resize(tokens.size(), 2 * a.key_heads * a.head_width);
  for (; stream.position < tokens.size(); stream.position += stride) {
    run_layers(model, transformer, stream,
               std::span(tokens).subspan(stream.position,
                                         std::min(stride, tokens.size() - stream.position)));
    if (!model.predicts()) continue;
    transformer.read_logits({&stream, 1}, [&](size_t row, Token first, kernels::ConstSpan run) {
      std::copy(run.begin(), run.end(), &logits(stream.position + row, first));
    });
  }
  return {logits, attention};
}

std::vector<double> losses(const Model& model, const Sequence& tokens, const Ablation& ablation) {
  Transformer transformer(model);
  Stream stream;
  stream.ablation = ablation;
  run_layers(model, transformer, stream, tokens);
  stream.residual.drop_last();
  return transformer.losses({&stream, 1}, std::span(tokens).subspan(1));
}

TEST_CASE("every family's logits, attention and ablations match transformers") {
  std::set<std::string> families;
  for (const Path& folder : std::set<Path>(fs::directory_iterator(tiny_model("")), {})) {
    const Model model = open(folder);
    const Expected expected(folder / "expected.safetensors");
    families.insert(model.architecture.family);
    on_every_instruction_set([&](const std::string& set) {
      CAPTURE(model.name, set);
      for (const size_t stride : {11, 3}) {
        // A sequence goes in parts only if no token depends on what follows it.
        if (stride < 11 &&
            (!model.architecture.causal || model.architecture.rotary.longest_short < 11))
          continue;
        const auto [logits, attention] = pass(model, expected.tokens, stride);
        CHECK(model.predicts() == expected.has("logits"));
        if (model.predicts()) CHECK(gap(logits.values, expected["logits"].values) < 1e-4);
        CHECK(gap(attention.values, expected["attention"].values) < 1e-5);
      }
      if (expected.has("symmetric"))
        CHECK(expected.has("phase") == (model.architecture.positions == Positions::Rope));
      for (const std::string_view name : kRemovals.spellings) {
        CAPTURE(name);
        if (!expected.has(std::string(name))) continue;
        const std::vector<double> wanted = expected[std::string(name)].values;
        CHECK(gap(losses(model, expected.tokens, Ablation{{{0, 1}}, kRemovals.parse(name)}),
                  wanted) < 2e-5);
        CHECK(gap(losses(model, expected.tokens, {}), wanted) > 2e-4);  // the term matters
      }
    });
  }
  CHECK(families.size() == 30);
}

TEST_CASE("BART's encoder matches transformers too") {
  checkpoint::Source source(tiny_model("bart"), "");
  source.architecture = source.stacks.at(0);
  const Expected expected(tiny_model("bart") / "expected.safetensors");
  CHECK(gap(pass({source, checkpoint::Parts::All}, expected.tokens, 11).second.values,
            expected["encoder_attention"].values) < 1e-5);
}

// tests/real/run runs this one. Where scores reach 1e5, as Pythia's do, no float32 pass is within
// 1e-4 of another, so both are measured from a float64 pass. The largest error of one sequence
// turns on a few roundings, so each model has several. Over four sequences of 65 tokens, with AVX2,
// our largest error in an attention weight and that of transformers are 8.8e-6 and 5.1e-6 in
// DistilGPT-2, 1.6e-5 and 8.9e-6 in SmolLM2-135M, and 8.7e-3 and 7.9e-3 in Pythia-160m. Our mean
// errors are 0.93, 0.92 and 1.10 times theirs. Pythia-1.4b and Phi-1.5 are not among them.
TEST_CASE("real models are as near to float64 as float32 transformers is", "[.real]") {
  for (const Path& folder :
       std::set<Path>(fs::directory_iterator(environment("QKSPEC_EXPECTED").value()), {})) {
    std::string name = folder.filename();
    const Model model = open(name.replace(name.find("--"), 2, "/"));
    std::map<std::string, std::pair<Errors, Errors>> errors;
    for (const Path& file : std::set<Path>(fs::directory_iterator(folder), {})) {
      const Expected expected(file);
      const auto [logits, attention] = pass(model, expected.tokens, expected.tokens.size());
      for (const auto& [part, values] :
           {std::pair{"logits", logits.values},
            {"attention", attention.values},
            {"symmetric",
             losses(model, expected.tokens, Ablation{{{0, 1}}, Removal::Symmetric})}}) {
        const std::vector<double> exact = expected[std::string(part) + "64"].values;
        errors[part].first.add(values, exact);
        errors[part].second.add(expected[part].values, exact);
      }
    }
    REQUIRE(!errors.empty());
    for (const auto& [part, both] : errors) {
      const auto [ours, theirs] = both;
      fmt::print(
          "{} {}: our largest error is {:.1e}, and transformers' {:.1e}; our mean is {:.2f} of theirs\n",
          name, part, ours.largest, theirs.largest, ours.sum / theirs.sum);
      CHECK(ours.largest <= 3 * theirs.largest + 1e-6);
      CHECK(ours.sum < 2 * theirs.sum);
    }
  }
}

TEST_CASE("long sequences come out the same in blocks as a token at a time") {
  const Model model = open(tiny_model(GENERATE("llama", "mistral", "bloom")));
  const Sequence tokens = sample(model, 1, 1, 110, 0)[0];
  CHECK(gap(pass(model, tokens, 110).first.values, pass(model, tokens, 1).first.values) < 1e-5);
}

TEST_CASE("the mask does not leak beside hugely negative scores, and a window counts the query") {
  Model model = open(tiny_model("gpt_neo"));
  const std::vector<float> zeros(48);
  const std::vector<float> query{1000, 0, 0, 0};
  const std::vector<float> key{GENERATE(0.0F, -110.0F), 0, 0, 0};
  const auto constant = [&](const std::vector<float>& bias) -> checkpoint::Linear {
    return {{reinterpret_cast<const char*>(zeros.data()), checkpoint::Type::F32, 4, 12, 12, 1},
            {reinterpret_cast<const char*>(bias.data()), checkpoint::Type::F32, 1, 4, 0, 1}};
  };
  model.layers[0].queries[0] = constant(query);
  model.layers[0].keys[0] = constant(key);
  model.architecture.windows[0] = 2;
  const Matrix attention = pass(model, {1, 2, 3, 4}, 4).second;
  CHECK(std::vector(&attention.values[4], &attention.values[8]) ==
        std::vector<double>{0.5, 0.5, 0, 0});
  CHECK(std::vector(&attention.values[12], &attention.values[16]) ==
        std::vector<double>{0, 0, 0.5, 0.5});
}

TEST_CASE("samples follow the model's distribution, however many are drawn") {
  const Model model = open(tiny_model("gptj"));
  const std::vector<Sequence> samples = sample(model, 1, 3000, 3, 7);
  CHECK(sample(model, 1, 2, 3, 7)[1] == samples[1]);
  std::map<Sequence, double> counts;
  for (const Sequence& tokens : samples) ++counts[tokens];
  for (const auto& [tokens, count] : counts) {
    const std::vector<double> loss = losses(model, tokens, {});
    const double mean = 3000 * std::exp(-loss[0] - loss[1]);
    CHECK(std::abs(count - mean) < 3 + 4 * std::sqrt(mean));
  }
}

}  // namespace
}  // namespace qkspec::test
