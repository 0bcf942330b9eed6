// A model and sequences in memory give what their files give.
#include "qk/scan/ablate.hpp"
#include "qk/scan/attend.hpp"
#include "qk/scan/scan.hpp"
#include "qk/table/csv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

struct Held : TinyGpt2 {
  Held() : TinyGpt2(8, 2, 2, 20) {
    save(folder);
    write_file(file, "1 5 6 7 5 6 7\n1 9 2 4 9 2 4\n");
  }
  [[nodiscard]] checkpoint::Source source() const {
    checkpoint::ModelInMemory model{"tiny", config, {}};
    for (const auto& [name, array] : arrays) {
      model.tensors["_orig_mod." + name] = {
          "", "F32", array.shape, {}, reinterpret_cast<const char*>(array.values.data())};
    }
    return checkpoint::Source(model);
  }

  Scratch scratch;
  Path folder = scratch / "tiny";
  Path file = scratch / "tokens";
  scan::Sequences tokens{{1, 5, 6, 7, 5, 6, 7}, {1, 9, 2, 4, 9, 2, 4}};
};

TEST_CASE_METHOD(Held, "a model in memory is measured as its folder is") {
  const scan::Scan saved = scan::run_scan({.models = {folder}, .tokens = file}, std::nullopt);
  const scan::Scan held = scan::run_scan({}, std::nullopt, {{source()}, tokens});
  CHECK(to_csv(held.heads) == to_csv(saved.heads));
  CHECK(to_csv(held.eigenvalues) == to_csv(saved.eigenvalues));
  const auto removal = forward::Removal::Head;
  CHECK(
      to_csv(scan::run_ablation({{}, removal}, std::nullopt, {{source()}, tokens, tokens}).table) ==
      to_csv(scan::run_ablation(
                 {.models = {folder}, .removal = removal, .tokens = file, .corpus = file},
                 std::nullopt)
                 .table));
  CHECK(scan::attend(source(), tokens[0], {{1, 1}}) ==
        scan::attend({folder, ""}, tokens[0], {{1, 1}}));
  CHECK_FAILS(scan::run_scan({.models = {}, .tokens = file}, std::nullopt, {{source()}, tokens}),
              "give only one");
  CHECK_FAILS(scan::run_scan({}, std::nullopt, {{source(), source()}}), "a second model");
  CHECK_FAILS(scan::run_scan({}, std::nullopt, {{source()}, {{}}}), "sequence 1 has no tokens");
}

TEST_CASE_METHOD(Held, "the version of a model in memory follows its weights") {
  const std::string before = source().version();
  CHECK(source().version() == before);
  arrays["wpe.weight"].values.back() += 1;
  CHECK(source().version() != before);
}

TEST_CASE_METHOD(Held, "a head's factors have the eigenvalues that its scan lists") {
  const auto [query, key] = scan::head_factors(source(), {{1, 1}}).at(0);
  REQUIRE((query.rows == 8 && query.columns == 4));
  double trace = 0;
  for (std::size_t i = 0; i < query.values.size(); ++i) trace += query.values[i] * key.values[i];
  const Table values =
      scan::run_scan({.models = {}, .weights_only = true}, std::nullopt, {{source()}}).eigenvalues;
  double sum = 0;
  for (std::size_t row = 12; row < 16; ++row) sum += values.numbers("re")[row];
  CHECK_NEAR(sum, trace, 1e-10);
  CHECK_FAILS(scan::head_factors(source(), {{2, 0}}), "has no head 2.0");
}

}  // namespace
}  // namespace qkspec::test
