#include "qk/scan/ablate.hpp"

#include "cli/commands.hpp"
#include "qk/scan/summary.hpp"

namespace qkspec::cli {
namespace {

int ablate_heads(const Arguments& arguments) {
  auto options = parsed<scan::AblateOptions>(arguments);
  options.models = arguments.operands;
  const Table effects = scan::run_ablation(options, arguments.output()).table;
  show_heads(arguments, effects, scan::summarise_effects);
  return 0;
}

}  // namespace

Command ablate_command() {
  return {"qkspec ablate",
          R"(Measure how much the loss rises when a head, or a part of its scores, is removed.

MODEL is a name on the hub, or a folder. Heads are named layer.head, from 0. There are two losses:
  induction  on probes: random sequences whose second half repeats the first
  corpus     on ordinary text)",
          "MODEL...",
          1,
          SIZE_MAX,
          listed<scan::AblateOptions>(
              {{"output,o", "FILE",
                "save the table here, beside a JSON file that says how it was made"}}),
          {"EleutherAI/pythia-410m --remove phase --heads 5.2",
           "openai-community/gpt2 --remove head --heads 5.1+5.5+6.9,4.11 --sequences 20",
           "openai-community/gpt2 --remove antisymmetric --loss induction -o effects.csv"},
          ablate_heads};
}

}  // namespace qkspec::cli
