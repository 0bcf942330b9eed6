#include "qk/scan/scan.hpp"

#include "cli/commands.hpp"
#include "qk/support/error.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::cli {
namespace {

constexpr std::uint64_t kMaxDraws = 1'000'000;

int run(const Arguments& arguments) {
  if (!arguments.has("weights-only") && !arguments.has("untrained")) {
    fail("this release measures weights, not behaviour; add --weights-only");
  }
  const scan::Scan result =
      scan::run_scan({.models = arguments.operands,
                      .revisions = arguments.all("revision"),
                      .untrained = arguments.has("untrained"),
                      .null_draws = arguments.count("null", 0, kMaxDraws).value_or(0),
                      .seed = arguments.seed(),
                      .solver = chosen_solver(arguments)},
                     arguments.output());
  if (const auto output = arguments.output()) {
    fmt::print(stderr, "wrote {} heads to {}\n", result.heads.rows(), output->string());
  } else {
    print(to_csv(result.heads));
  }
  return 0;
}

}  // namespace

Command scan_command() {
  return {"qkspec scan",
          "Measure every attention head of models from the hub or from folders.",
          "MODEL...",
          1,
          SIZE_MAX,
          {{"revision", "REV", "a branch, tag or commit (default: main); may be repeated", true},
           {"weights-only", "", "measure the weights, and run no text through the model"},
           {"null", "DRAWS", "also compare each head with this many matched random operators"},
           {"untrained", "", "measure seeded Gaussian weights of the model's shape instead"},
           {"seed", "N", "of the null and of --untrained (default: 0)"},
           solver_option(),
           {"output,o", "FILE", "the heads table; long tables and provenance go beside it"}},
          {"openai-community/gpt2 --weights-only --null 300 -o heads.csv"},
          run};
}

}  // namespace qkspec::cli
