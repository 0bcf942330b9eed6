// Scans and ablations of the tiny models, against what transformers gives for them.
#include "qk/scan/scan.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "qk/scan/ablate.hpp"
#include "qk/table/csv.hpp"
#include "stats/describe.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/expected.hpp"

namespace qkspec::test {
namespace {

using namespace scan;
using forward::Removal;
using std::size_t;

// A fixture's one sequence: a first token, then five said twice.
struct Probe {
  explicit Probe(const std::string& name)
      : folder(tiny_model(name)), expected(folder / "expected.safetensors") {
    write_file(file, fmt::format("{}\n", fmt::join(expected.tokens, " ")));
  }
  [[nodiscard]] double loss(size_t first, size_t end) const {
    const eig::Matrix logits = expected["logits"];
    double sum = 0;
    for (size_t p = first; p < end; ++p) {
      double total = 0;
      for (size_t token = 0; token < logits.columns; ++token) total += std::exp(logits(p, token));
      sum += std::log(total) - logits(p, expected.tokens[p + 1]);
    }
    return sum / static_cast<double>(end - first);
  }

  Scratch scratch;
  Path folder;
  Expected expected;
  Path file = scratch / "tokens.txt";
};

TEST_CASE("attention measures and kernels follow their definitions") {
  const Probe probe(GENERATE("gpt2", "bloom", "qwen3"));
  const Scan scan = run_scan({.models = {probe.folder}, .tokens = probe.file}, std::nullopt);
  const eig::Matrix attention = probe.expected["attention"];
  const auto mean = [&](size_t head, size_t back, double (*of)(double)) {
    double sum = 0;
    for (size_t p = 6; p <= 10; ++p) sum += of(attention(head * 11 + p, p - back));
    return sum / 5;
  };
  const auto same = [](double x) { return x; };
  const auto logarithm = [](double x) { return std::log(x); };
  for (size_t head = 0; head < scan.heads.rows(); ++head) {
    CHECK_NEAR(scan.heads.numbers("prev")[head], mean(head, 1, same), 1e-5);
    CHECK_NEAR(scan.heads.numbers("dup")[head], mean(head, 5, same), 1e-5);
    CHECK_NEAR(scan.heads.numbers("ind")[head], mean(head, 4, same), 1e-5);
  }
  CHECK_NEAR(scan.heads.numbers("induction_loss")[0], probe.loss(6, 10), 1e-5);
  CHECK_NEAR(scan.heads.numbers("icl_score")[0], probe.loss(6, 10) - probe.loss(1, 5), 1e-5);
  // Attention is a mean over every query, even one that cannot see so far back.
  const std::vector<double>& shares = scan.kernels.numbers("attention");
  CHECK_NEAR(shares[shares.size() - 2], scan.heads.numbers("prev").back(), 1e-7);
  CHECK_NEAR(stats::sum(shares), static_cast<double>(scan.heads.rows()), 1e-5);
  // Scores differ as the logarithms of their weights do.
  const size_t last = scan.kernels.rows() - 1;
  const std::vector<double>& scores = scan.kernels.numbers("score");
  CHECK(scan.kernels.numbers("offset")[last - 3] == -3);
  CHECK_NEAR(scores[last - 3] - scores[last],
             mean(scan.heads.rows() - 1, 3, logarithm) - mean(scan.heads.rows() - 1, 0, logarithm),
             1e-4);
}

TEST_CASE("effects are the rise in the loss after a direct edit of the scores") {
  const Probe probe("llama");
  const auto rise = [&](const char* removal, size_t first) {
    const std::vector<double> losses = probe.expected[removal].values;
    return stats::mean(std::span(losses).subspan(first)) - probe.loss(first, 10);
  };
  const auto ablate = [&](Removal removal) {
    return run_ablation(
               {.models = {probe.folder},
                .removal = removal,
                .heads = {{{1, 0}}, {{0, 1}}},
                .tokens = removal == Removal::Symmetric ? std::nullopt : std::optional(probe.file),
                .corpus = removal == Removal::Phase ? std::nullopt : std::optional(probe.file)},
               std::nullopt)
        .table;
  };
  CHECK_NEAR(ablate(Removal::Phase).numbers("dInd_rope")[1], rise("phase", 6), 1e-5);
  CHECK_NEAR(ablate(Removal::Symmetric).numbers("dCE_anti")[1], rise("symmetric", 0), 1e-5);
  const Table both = ablate(Removal::Antisymmetric);
  CHECK_NEAR(both.numbers("dICL_sym")[1], rise("antisymmetric", 6), 1e-5);
  CHECK_NEAR(both.numbers("dCE_sym")[1], rise("antisymmetric", 0), 1e-5);
  CHECK_NEAR(both.numbers("baseline")[0], probe.loss(6, 10), 1e-5);
  CHECK_NEAR(both.numbers("dCE_sym_baseline")[0], probe.loss(0, 10), 1e-5);
}

TEST_CASE("a sweep screens every head on 16 sequences, and confirms the top 16 on all") {
  const Scratch scratch;
  TinyGpt2(12, 6, 3, 30).save(scratch.path);
  AblateOptions options{.models = {scratch.path},
                        .removal = Removal::Antisymmetric,
                        .loss = Loss::Induction,
                        .sequences = 20};
  Table swept;
  with_threads(1, [&] { swept = run_ablation(options, std::nullopt).table; });
  with_threads(3,
               [&] { CHECK(to_csv(run_ablation(options, std::nullopt).table) == to_csv(swept)); });
  const std::vector<size_t> order = schema::ranked_by(swept.numbers("dICL_sym_screen"));
  for (size_t place = 0; place < 18; ++place) {
    const size_t row = order[place];
    options.heads = {{{row / 6, row % 6}}};
    options.sequences = place < 16 ? 20 : 16;
    CHECK(swept.numbers("sequences")[row] == static_cast<double>(*options.sequences));
    if (place % 4 == 1)
      CHECK(run_ablation(options, std::nullopt).table.numbers("dICL_sym")[0] ==
            swept.numbers("dICL_sym")[row]);
  }
}

TEST_CASE("probes are the author's, and batches add up to the whole") {
  const Scratch scratch;
  TinyGpt2(4, 2, 1, 50257).save(scratch.path);
  const Sequences probes = probe_sequences({{scratch.path, ""}, checkpoint::Parts::All},
                                           TokenFile(std::nullopt), {}, 200);
  CHECK(std::vector(probes[0].begin(), probes[0].begin() + 4) ==
        forward::Sequence{3, 32487, 27591, 7093});
  CHECK(probes[199][64] == probes[199][128]);

  const Sequences small = probe_sequences({{tiny_model("llama"), ""}, checkpoint::Parts::All},
                                          TokenFile(std::nullopt), {}, 70);
  REQUIRE(batches(small).size() == 2);
  std::string rest;
  for (size_t s = 10; s < 70; ++s) rest += fmt::format("{}\n", fmt::join(small[s], " "));
  write_file(scratch / "rest", rest);
  const auto prev = [&](std::optional<size_t> count, const std::optional<Path>& file) {
    return run_scan({.models = {tiny_model("llama")}, .sequences = count, .tokens = file},
                    std::nullopt)
        .heads.numbers("prev")[7];
  };
  CHECK_NEAR(7 * prev(70, {}), prev(10, {}) + 6 * prev({}, scratch / "rest"), 1e-6);
}

TEST_CASE("token files read alike however they were saved") {
  const Sequences expected{{5, 6, 7}, {8, 9}};
  for (const std::string text :
       {"5 6 7\n8 9", "\xEF\xBB\xBFMy probes\r\n\r\n5;6;7\r\n8;9;\r\n", "[5, 6, 7]\n[8, 9]\n",
        ",0,1,2\n0,5,6,7.0\n1,8,9,\n", "0\t1\t2\n5\t6\t7\n8\t9\tNA\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",5,6,7\n\"2\",8,9,NA\n"}) {
    CAPTURE(text);
    CHECK(parse_tokens(text, "t") == expected);
  }
  CHECK_FAILS(parse_tokens("5 6\n7 eight\n", "t"), "t: line 2 has 'eight'");
  CHECK_FAILS(parse_tokens("5 6 -1\n", "t"), "line 1 has '-1'");
  CHECK_FAILS(parse_tokens("\n", "t"), "has no token ids");
  const Probe probe("gpt2");
  const auto scan_with = [&](const std::string& text) {
    write_file(probe.file, text);
    run_scan({.models = {probe.folder}, .tokens = probe.file}, std::nullopt);
  };
  CHECK_FAILS(scan_with("1 2 19 2 19"), "has the token 19, and gpt2 has only 19");
  CHECK_FAILS(scan_with("1 2 3 2 4"), "sequence 1 does not repeat its first half");
  CHECK_FAILS(scan_with("1 2 3 2 3 4"), "sequence 1 has 6 tokens");
  CHECK_FAILS(scan_with("1 1 1 1 1 1 1 1 1 1 1 1 1"), "give gpt2 at most 12");
  CHECK_FAILS(run_scan({.models = {probe.folder}, .probe_length = 6}, std::nullopt),
              "has only 12 positions");
}

TEST_CASE("Gemma's gain is folded in around one, and an RMS norm centres nothing") {
  const Scratch scratch;
  write_file(scratch / "config.json",
             R"({"model_type":"gemma","hidden_size":2,"head_dim":2,"num_hidden_layers":1,)"
             R"("num_attention_heads":1,"num_key_value_heads":1})");
  const Array identity{{2, 2}, {1, 0, 0, 1}};
  Arrays arrays{{"embed_tokens.weight", identity},
                {"norm.weight", {{2}, {0, 0}}},
                {"layers.0.input_layernorm.weight", {{2}, {0, 2}}}};
  for (const std::string name : {"q", "v", "o"})
    arrays["layers.0.self_attn." + name + "_proj.weight"] = identity;
  arrays["layers.0.self_attn.k_proj.weight"] = {{2, 2}, {1, -1, 1, 1}};
  write_file(scratch / "model.safetensors", to_safetensors(arrays));
  const Table heads =
      run_scan({.models = {scratch.path}, .weights_only = true}, std::nullopt).heads;
  CHECK_NEAR(heads.numbers("D_head")[0], 0, 1e-12);
  CHECK_NEAR(heads.numbers("dir_frac")[0], 0.424264, 1e-6);
}

TEST_CASE("interleaved pairs, wide heads and chosen composition") {
  const checkpoint::Model model({tiny_model("gptj"), ""}, checkpoint::Parts::Heads);
  const eig::Matrix q = spectra::query_factor(model, {0, 0});
  const eig::Matrix k = spectra::key_factor(model, {0, 0});
  std::array<double, 2> norms{};  // real, imaginary
  for (const size_t t : {0, 2, 4}) {
    std::array<double, 2> squares{};
    for (size_t n = 0; n < q.rows * q.rows; ++n) {
      const size_t i = n / q.rows;
      const size_t j = n % q.rows;
      squares[0] += std::pow(q(i, t) * k(j, t) + q(i, t + 1) * k(j, t + 1), 2);
      squares[1] += std::pow(q(i, t + 1) * k(j, t) - q(i, t) * k(j, t + 1), 2);
    }
    for (const size_t part : {0, 1}) norms[part] += std::sqrt(squares[part]);
  }
  CHECK_NEAR(run_scan({.models = {tiny_model("gptj")}, .weights_only = true}, std::nullopt)
                 .heads.numbers("rope_imag_frac")[0],
             norms[1] / (norms[0] + norms[1]), 1e-12);

  ScanOptions options{.models = {tiny_model("llama")}, .weights_only = true};
  const Scan all = run_scan(options, std::nullopt);
  CHECK(all.eigenvalues.rows() == 48);  // six a head, though four heads share a width of 12
  options.composition = std::vector<spectra::HeadIndex>{{1, 3}};
  const Table chosen = run_scan(options, std::nullopt).composition;
  REQUIRE(chosen.rows() == 4);
  for (const char* column : {"layer", "head", "source_layer", "source_head", "k_composition"}) {
    for (size_t row = 0; row < 4; ++row)
      CHECK_NEAR(chosen.numbers(column)[row], all.composition.numbers(column)[12 + row], 1e-14);
  }
}

TEST_CASE("a quick scan gives the full scan's values on its probes, and nothing that it skips") {
  const std::string model = tiny_model(GENERATE("gpt2", "llama", "bert"));
  const scan::Scan quick =
      scan::run_scan({.models = {model}, .probe_length = 4, .quick = true}, {});
  const scan::Scan full =
      scan::run_scan({.models = {model}, .sequences = 4, .probe_length = 4}, {});
  for (const char* same : {"D_head", "dir_frac", "spectral_radius", "prev", "ind"})
    CHECK(quick.heads.numbers(same) == full.heads.numbers(same));
  for (const char* skipped : {"rank", "self_match", "copying", "icl_score"})
    CHECK(!schema::is_measured(quick.heads, skipped));
  CHECK(quick.heads.numbers("probes")[0] == 4);
  CHECK((quick.composition.rows() == 0 && quick.eigenvalues.rows() == full.eigenvalues.rows()));
}

}  // namespace
}  // namespace qkspec::test
