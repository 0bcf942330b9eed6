#include "cli/commands.hpp"
#include "qk/table/csv.hpp"
#include "qk/toy/run.hpp"

namespace qkspec::cli {
namespace {

constexpr std::uint64_t kMaxSteps = 1'000'000;

int run(const Arguments& arguments) {
  const toy::RunOptions options{
      .positions = kPositions.parse(arguments.required("positions")),
      .arm = toy::kArms.parse(arguments.required("penalty")),
      .seed = arguments.seed(),
      .steps = arguments.count("steps", 0, kMaxSteps).value_or(toy::kPaperSteps),
      .eval_every = arguments.count("eval-every", 1, kMaxSteps).value_or(toy::kPaperInterval),
      .stop_after_formation = arguments.count("stop-after-formation", 0, kMaxSteps)};
  const Table table = toy::train(options, arguments.output());
  if (!arguments.output()) print(to_csv(table));
  const auto formed = toy::formation_step(table);
  fmt::print(stderr, "{} {} seed {}: {}\n", kPositions.of(options.positions),
             toy::kArms.of(options.arm), options.seed,
             formed ? fmt::format("induction formed by step {}", *formed)
                    : fmt::format("induction had not formed by step {}", options.steps));
  return 0;
}

}  // namespace

Command train_command() {
  return {"qkspec train",
          "Train the paper's two-layer model under a constraint on its heads.",
          "",
          0,
          0,
          {one_of(kPositions.spellings, {"positions", "SCHEME", "ape, rope or alibi"}),
           one_of(toy::kArms.spellings, {"penalty", "ARM", "free, sym, imag, placebo or tied"}),
           {"seed", "N", "of the starting weights and the batches (default: 0)"},
           {"steps", "N", "the most steps to take (default: 6000)"},
           {"eval-every", "N", "steps between evaluations (default: 100)"},
           {"stop-after-formation", "N", "end N steps after induction forms"},
           {"output,o", "FILE", "the run table; the same command resumes from FILE.state"}},
          {"--positions ape --penalty sym --stop-after-formation 500 -o run.csv"},
          run};
}

}  // namespace qkspec::cli
