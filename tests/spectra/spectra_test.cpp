// The scan never forms M or T. Its twin here does, straight from the definitions.
#include <cmath>

#include "qk/eig/eig.hpp"
#include "qk/hub/http.hpp"
#include "qk/scan/scan.hpp"
#include "qk/spectra/circuits.hpp"
#include "qk/spectra/composition.hpp"
#include "qk/spectra/factors.hpp"
#include "qk/spectra/null.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/parquet.hpp"
#include "stats/describe.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using eig::Matrix;
using std::size_t;
using Values = std::vector<double>;

Matrix build(size_t rows, size_t columns, const std::function<double(size_t, size_t)>& entry) {
  Matrix matrix(rows, columns);
  for (size_t i = 0; i < rows * columns; ++i) matrix.values[i] = entry(i / columns, i % columns);
  return matrix;
}

double norm(const Matrix& a) { return std::sqrt(inner(a, a)); }

Matrix centring(size_t n) {
  return build(n, n,
               [&](size_t i, size_t j) { return (i == j ? 1 : 0) - 1.0 / static_cast<double>(n); });
}

struct PlainHead {
  static constexpr size_t kWidth = 132;  // wider than one tile of the vocabulary's sums
  static constexpr size_t kHeadWidth = 44;
  Matrix m;
  Matrix value;
  Matrix output;

  PlainHead(const Arrays& arrays, size_t layer, size_t head) {
    const auto& of = [&](const char* name) -> const auto& {
      return arrays.at(fmt::format("h.{}.{}.weight", layer, name)).values;
    };
    const auto part = [&](size_t index) {
      return multiply(centring(kWidth), build(kWidth, kHeadWidth, [&](size_t i, size_t j) {
                        return double{of("ln_1")[i]} *
                               of("attn.c_attn")[(3 * i + index) * kWidth + head * kHeadWidth + j];
                      }));
    };
    m = multiply(part(0), transposed(part(1)));
    value = part(2);
    output = multiply(build(kHeadWidth, kWidth,
                            [&](size_t i, size_t j) {
                              return of("attn.c_proj")[(head * kHeadWidth + i) * kWidth + j];
                            }),
                      centring(kWidth));
  }
};

TEST_CASE("every weight measure matches its definition") {
  constexpr size_t kWidth = PlainHead::kWidth;
  constexpr size_t kTokens = 1100;  // more than one chunk of rows
  const Scratch scratch;
  TinyGpt2 tiny(kWidth, 3, 2, kTokens);
  const bool tied = GENERATE(true, false);
  if (!tied) {
    tiny.config.insert(1, R"("tie_word_embeddings":false,)");
    std::vector<float>& head = (tiny.arrays["lm_head.weight"] = tiny.arrays["wte.weight"]).values;
    std::reverse(head.begin(), head.end());
  }
  tiny.save(scratch.path);
  const scan::Scan scan =
      scan::run_scan({.models = {scratch.path}, .weights_only = true}, std::nullopt);
  const auto ours = [&](const char* column) { return scan.heads.numbers(column)[5]; };
  const PlainHead plain(tiny.arrays, 1, 2);
  const Matrix& m = plain.m;

  double imaginary = 0;
  double magnitude = 0;
  double squares = 0;
  double radius = 0;
  for (const std::complex<double> z : eig::eigenvalues(m.values, kWidth).values) {
    imaginary += std::abs(z.imag());
    magnitude += std::abs(z);
    squares += std::norm(z);
    radius = std::max(radius, std::abs(z));
  }
  CHECK_NEAR(
      ours("dir_frac"),
      norm(build(kWidth, kWidth, [&](size_t i, size_t j) { return (m(i, j) - m(j, i)) / 2; })) /
          norm(m),
      1e-12);
  CHECK_NEAR(ours("D_head"), imaginary / magnitude, 1e-10);
  CHECK_NEAR(ours("imag_mass"), imaginary / norm(m), 1e-10);
  CHECK_NEAR(ours("henrici"), std::sqrt(inner(m, m) - squares) / norm(m), 1e-10);
  CHECK_NEAR(ours("spectral_radius") / radius, 1, 1e-12);
  CHECK(ours("rank") == PlainHead::kHeadWidth);
  double positive = 0;
  double all = 0;
  for (const double x : symmetric_eigenvalues(
           build(kWidth, kWidth, [&](size_t i, size_t j) { return m(i, j) + m(j, i); }))) {
    positive += std::max(x, 0.0);
    all += std::abs(x);
  }
  CHECK_NEAR(ours("content_pos_frac"), positive / all, 1e-12);

  const auto& tokens = tiny.arrays["wte.weight"].values;
  const Matrix e =
      multiply(build(kTokens, kWidth, [&](size_t i, size_t j) { return tokens[i * kWidth + j]; }),
               centring(kWidth));
  const Matrix t = multiply(multiply(e, m), transposed(e));
  double diagonal = 0;
  for (size_t i = 0; i < kTokens; ++i) diagonal += t(i, i);
  CHECK_NEAR(ours("self_match"),
             (diagonal / kTokens - (stats::sum(t.values) - diagonal) / kTokens / (kTokens - 1)) /
                 (norm(t) / kTokens),
             1e-10);

  const auto& head = tiny.arrays[tied ? "wte.weight" : "lm_head.weight"].values;
  const auto& gain = tiny.arrays["ln_f.weight"].values;
  const Matrix u = multiply(
      multiply(centring(kWidth),
               build(kWidth, kTokens,
                     [&](size_t i, size_t j) { return double{gain[i]} * head[j * kWidth + i]; })),
      centring(kTokens));
  const auto circuit =
      eig::eigenvalues(multiply(multiply(plain.output, u), multiply(e, plain.value)).values,
                       PlainHead::kHeadWidth)
          .values;
  CHECK_NEAR(ours("copying") * PlainHead::kHeadWidth,
             std::count_if(circuit.begin(), circuit.end(), [](auto z) { return z.real() > 0; }),
             1e-9);

  const PlainHead source(tiny.arrays, 0, 1);
  const Matrix written = multiply(source.value, source.output);
  REQUIRE(scan.composition.rows() == 9);
  CHECK_NEAR(scan.composition.numbers("k_composition")[7],
             norm(multiply(m, transposed(written))) / norm(m) / norm(written), 1e-12);
}

TEST_CASE("K-composition is the same whether all layers are measured at once or one by one") {
  const Scratch folder;
  TinyGpt2(150, 10, 6, 7).save(folder.path);  // ragged tiles, and two groups of writers
  const checkpoint::Model model(checkpoint::Source(folder.path, ""), checkpoint::Parts::Heads);
  spectra::Composition at_once(model, true);
  spectra::Composition by_layer(model, false);
  for (size_t layer = 1; layer < 6; ++layer) {
    const Matrix fast = at_once.with_earlier(layer);
    const Matrix plain = by_layer.with_earlier(layer);
    REQUIRE(fast.values.size() == layer * 100);
    for (size_t i = 0; i < fast.values.size(); ++i)
      CHECK_NEAR(fast.values[i], plain.values[i], 1e-13);
  }
}

TEST_CASE("self_match is right for a model wider than a tile of the embeddings' Gram matrix") {
  constexpr size_t kWide = 1030;
  constexpr size_t kFew = 5;
  const Scratch folder;
  TinyGpt2(kWide, 103, 1, kFew).save(folder.path);
  const checkpoint::Model model(checkpoint::Source(folder.path, ""), checkpoint::Parts::Heads);
  const Matrix query = spectra::query_factor(model, {0, 1});
  const Matrix key = spectra::key_factor(model, {0, 1});
  const Matrix e = spectra::to_matrix(model.tokens);
  const Matrix t = multiply(multiply(e, query), transposed(multiply(e, key)));
  double diagonal = 0;
  for (size_t i = 0; i < kFew; ++i) diagonal += t(i, i);
  CHECK_NEAR(
      spectra::Vocabulary(model).self_match(query, key),
      (diagonal / kFew - (stats::sum(t.values) - diagonal) / kFew / (kFew - 1)) / (norm(t) / kFew),
      1e-10);
}

TEST_CASE("the phase measures match their definition") {
  stats::Random random(2);
  const Matrix q = build(9, 6, [&](size_t, size_t) { return random.normal(); });
  const Matrix k = build(9, 6, [&](size_t, size_t) { return random.normal(); });
  const Values frequencies = rotary_frequencies(500000, 4);
  CHECK(frequencies[0] == 1);
  CHECK_NEAR(frequencies[1], 0.00141421, 1e-8);
  Values real;
  Values imaginary;
  for (size_t t = 0; t < 2; ++t) {
    real.push_back(norm(build(
        9, 9, [&](size_t i, size_t j) { return q(i, t) * k(j, t) + q(i, t + 2) * k(j, t + 2); })));
    imaginary.push_back(norm(build(
        9, 9, [&](size_t i, size_t j) { return q(i, t + 2) * k(j, t) - q(i, t) * k(j, t + 2); })));
  }
  const spectra::Phase phase = measure_phase(spectra::Core(q, k), {frequencies});
  const double total = stats::sum(imaginary);
  CHECK_NEAR(phase.rope_imag_frac, total / (total + stats::sum(real)), 1e-14);
  CHECK_NEAR(phase.freq_centroid, (imaginary[0] + frequencies[1] * imaginary[1]) / total, 1e-14);
  CHECK_NEAR(phase.hi_freq_dir, imaginary[0] / total, 1e-14);
}

// Kolmogorov and Smirnov's two-sample statistic, scaled so that 1.95 is the 0.1% point.
double distribution_gap(Values a, Values b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  double gap = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    gap = std::max(
        gap, std::abs(static_cast<double>(std::upper_bound(b.begin(), b.end(), a[i]) - b.begin()) -
                      static_cast<double>(i + 1)));
  }
  return gap / std::sqrt(2 * static_cast<double>(a.size()));
}

TEST_CASE("the null has the distribution of the plain construction from two whole frames") {
  constexpr size_t kDraws = 4000;
  const Values singular{5, 3, 2, 1, 0.5, 0.1};
  const size_t width = GENERATE(7, 10, 40);  // centred frames have one dimension less
  stats::Random random(6);
  const auto frame = [&] {
    Matrix g(width, 6);
    random.fill_normal(g.values);
    spectra::centre_columns(g);
    for (int pass = 0; pass < 2; ++pass) orthonormalise_top(g, width);
    return g;
  };
  std::vector<spectra::Spectral> plain;
  for (size_t draw = 0; draw < kDraws; ++draw) {
    const Matrix overlap = multiply(transposed(frame()), frame());
    const Matrix core =
        build(6, 6, [&](size_t i, size_t j) { return singular[i] * overlap(i, j); });
    plain.push_back(spectra::measure_spectrum(eig::eigenvalues(core.values, 6).values, 39.26));
  }
  const auto gap = [&](size_t dimension, double spectra::Spectral::*measure) {
    Values a;
    Values b;
    for (const auto& draw :
         spectra::draw_null(singular, {dimension, kDraws, 0, 0, eig::kDefaultSolver}))
      a.push_back(draw.*measure);
    for (const auto& draw : plain) b.push_back(draw.*measure);
    return distribution_gap(a, b);
  };
  for (const auto measure : {&spectra::Spectral::dir_frac, &spectra::Spectral::d_head,
                             &spectra::Spectral::henrici, &spectra::Spectral::spectral_radius}) {
    CHECK(gap(width - 1, measure) < 1.95);
  }
  if (width < 40)
    CHECK(gap(width, &spectra::Spectral::henrici) > 1.95);  // the test can tell one dimension
}

TEST_CASE("a scan is the same on any threads; a zero head is missing, and NaN is an error") {
  const Scratch scratch;
  TinyGpt2 tiny(8, 2, 2, 10);
  std::vector<float>& fused = tiny.arrays["h.1.attn.c_attn.weight"].values;
  for (size_t i = 0; i < fused.size(); ++i) fused[i] = i % 24 < 4 ? 0 : fused[i];
  tiny.save(scratch / "m");
  const scan::ScanOptions options{
      .models = {scratch / "m"}, .weights_only = true, .null_draws = 20};
  Table heads;
  with_threads(1, [&] { heads = scan::run_scan(options, scratch / "heads.csv").heads; });
  with_threads(3, [&] {
    CHECK(to_csv(scan::run_scan(options, std::nullopt).heads) == read_file(scratch / "heads.csv"));
  });
  CHECK((std::isnan(heads.numbers("D_head")[2]) && std::isnan(heads.numbers("dir_frac_z")[2])));
  CHECK(heads.numbers("rank") == Values{4, 4, 0, 4});
  CHECK(read_csv(scratch / "heads.eigenvalues.csv").rows() == 16);
  CHECK(!std::filesystem::exists(scratch / "heads.csv.parts"));

  fused[4] = NAN;
  tiny.save(scratch / "m");
  CHECK_FAILS(scan::run_scan(options, scratch / "heads.csv"), "head 1.1 has a weight that is NaN");
  CHECK(read_file(scratch / "heads.csv") == to_csv(heads));
}

// A scan made now, of the commit that the record has.
void check_fresh_gpt2(const Table& expected) {
  const std::string revision =
      read_csv(source_path("data/record/heads/gpt2.csv")).text("revision", 0);
  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  Table ours;
  try {
    ours = scan::run_scan({{"gpt2"}, {revision}, true}, std::nullopt).heads;
  } catch (const hub::Unavailable&) {
    skip("a fresh scan of GPT-2, which is not in the cache; make reproduce downloads it");
  }
  REQUIRE((ours.rows() == 144 && expected.rows() == 144));
  for (const char* column :
       {"layer", "head", "D_head", "dir_frac", "imag_mass", "henrici", "spectral_radius", "rank",
        "content_pos_frac", "self_match", "copying"}) {
    CAPTURE(column);
    for (size_t row = 0; row < 144; ++row)
      CHECK_NEAR(ours.numbers(column)[row], expected.numbers(column)[row], 1e-6);
  }
}

TEST_CASE("a scan of GPT-2's weights matches the author's for all 144 heads", "[.author]") {
  check_fresh_gpt2(parse_parquet(read_file(author_tables() / "gpt2_head_full.parquet"), "author"));
}

TEST_CASE("a scan of GPT-2's weights matches the record", "[.gpt2]") {
  check_fresh_gpt2(read_csv(source_path("data/record/heads/gpt2.csv")));
}

}  // namespace
}  // namespace qkspec::test
