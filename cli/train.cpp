#include "cli/commands.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/train/seed_range.hpp"

namespace qkspec::cli {
namespace {

constexpr std::uint64_t kMaxSteps = 1'000'000;
constexpr std::uint64_t kMaxSeeds = 1000;

train::Variant read_variant(const Arguments& arguments, train::Arm arm) {
  const train::Variant defaults;
  train::Variant variant{
      train::kStreams.parse(arguments.text("streams").value_or("own")),
      arguments.number("weight", 0, 1e6).value_or(defaults.weight),
      arguments.number("rate", 1e-9, 100).value_or(defaults.rate),
      train::kDenominators.parse(arguments.text("denominator").value_or("constant")),
      train::kQkBiases.parse(arguments.text("qk-bias").value_or("on"))};
  if (has_penalty(arm)) return variant;
  for (const char* option : {"weight", "denominator"}) {
    if (arguments.has(option))
      warn(fmt::format("--{} is not used, since the {} arm has no penalty", option,
                       train::kArms.of(arm)));
  }
  variant.weight = defaults.weight;
  variant.denominator = defaults.denominator;
  return variant;
}

int run_train(const Arguments& arguments) {
  const Positions positions = kPositions.parse(arguments.required("positions"));
  const train::Arm arm = train::kArms.parse(arguments.required("penalty"));
  const auto [seed, last_seed] = arguments.seed_range(kMaxSeeds);
  const train::RunOptions options{
      .recipe = {positions, arm, seed, read_variant(arguments, arm)},
      .steps = arguments.count("steps", 0, kMaxSteps).value_or(train::kPaperSteps),
      .eval_every = arguments.count("eval-every", 1, kMaxSteps).value_or(train::kPaperInterval),
      .stop_after_formation = arguments.count("stop-after-formation", 0, kMaxSteps),
      .stop_at_loss = arguments.number("stop-at-loss", 0, 100),
      .heads_every = arguments.count("heads-every", 1, kMaxSteps),
      .save = arguments.text("save")};
  const Table table = last_seed ? train_seeds(options, *last_seed, arguments.output())
                                : train_run(options, arguments.output());
  if (!arguments.output()) print(to_csv(table));
  return 0;
}

}  // namespace

Command train_command() {
  return {
      "qkspec train",
      "Train the paper's two-layer model under a constraint on its heads.",
      "",
      0,
      0,
      {one_of(kPositions.spellings, {"positions", "SCHEME", "ape, rope or alibi"}),
       one_of(train::kArms.spellings, {"penalty", "ARM", "free, sym, imag, placebo or tied"}),
       {"seed", "N|A-B",
        "of the starting weights and the batches (default: 0), or a range of seeds"},
       one_of(train::kStreams.spellings,
              {"streams", "WHOSE",
               "own, or paper for the paper's very random numbers (default: own)"}),
       {"weight", "X", "of the penalty in the objective (default: 10)"},
       {"rate", "X", "the peak learning rate (default: 0.001)"},
       one_of(train::kDenominators.spellings,
              {"denominator", "HOW",
               "constant, or live for the penalty's true gradient (default: constant)"}),
       one_of(train::kQkBiases.spellings,
              {"qk-bias", "on|off", "off keeps the query and key biases at 0 (default: on)"}),
       {"steps", "N", "the most steps to take (default: 6000)"},
       {"eval-every", "N", "steps between evaluations (default: 100)"},
       {"heads-every", "N", "fill the per-head columns only every N steps, and at the end"},
       {"stop-after-formation", "N", "end N steps after induction forms"},
       {"stop-at-loss", "X", "end once ce_pred is under X; with both stops, at the later one"},
       {"save", "DIR", "also write the trained model, for scan and ablate"},
       {"output,o", "FILE", "the run table, or a folder for a range; the same command resumes"}},
      {"--positions ape --penalty sym --stop-after-formation 500 -o run.csv",
       "--positions ape --penalty sym --streams paper --seed 0-4 --stop-after-formation 0 -o runs"},
      run_train};
}

}  // namespace qkspec::cli
