// bench-train against a stand-in for PyTorch that reports known times.
#include "qk/table/csv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

TEST_CASE("bench-train compares a real step with the peer's best setting") {
  const Scratch scratch;
  write_file(scratch / "python", R"(#!/bin/sh
case "$*" in
  *"ape compiled float32"*) exit 1 ;;
  *" 1 4 4 160 12 1024 0.25 rope compiled float32 "*) seconds=3 ;;
  *"eager bfloat16"*) seconds=2 ;;
  *) seconds=50 ;;
esac
echo stand-in
while read -r _; do echo $seconds; done
)");
  std::filesystem::permissions(scratch / "python", std::filesystem::perms::owner_all);
  const Outcome result = run({"bench-train", "--benchmark_filter=text-rope", "--python",
                              scratch / "python", "--table", "-o", scratch / "race.csv"});
  REQUIRE(result.status == 0);
  const Table race = read_csv(scratch / "race.csv");
  REQUIRE(race.rows() == 1);
  const double ms = race.numbers("ms")[0];
  CHECK_NEAR(race.numbers("speedup")[0] * ms, 3000, 30);
  CHECK_NEAR(race.numbers("speedup_any_precision")[0] * ms, 2000, 20);
  CHECK(race.numbers("torch_eager_ms")[0] == 50'000);
  // 1,920 tokens through 917,504 weights, and attention: three products of two operations each.
  CHECK_NEAR(race.numbers("gflops")[0] * ms / 1000, 11.52, 0.12);

  // The setting that does not start may be the peer's best.
  REQUIRE(run({"bench-train", "--benchmark_filter=train/ape", "--python", scratch / "python", "-o",
               scratch / "race.csv"})
              .status == 0);
  CHECK(read_csv(scratch / "race.csv").numbers("torch_eager_ms")[0] == 50'000);
  CHECK(read_csv(scratch / "race.csv").text("speedup", 0).empty());
}

}  // namespace
}  // namespace qkspec::test
