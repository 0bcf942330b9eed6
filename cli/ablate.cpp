#include "qk/scan/ablate.hpp"

#include "cli/commands.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/summary.hpp"

namespace qkspec::cli {
namespace {

int ablate_heads(const Arguments& arguments) {
  scan::AblateOptions options{.models = arguments.operands,
                              .removal = forward::kRemovals.parse(arguments.required("remove")),
                              .revisions = arguments.all("revision"),
                              .sequences = arguments.count("sequences", 1, scan::kMaxSequences),
                              .tokens = arguments.text("tokens"),
                              .corpus = arguments.text("corpus"),
                              .seed = arguments.seed(),
                              .probe_length = chosen_probe_length(arguments)};
  if (const auto heads = arguments.text("heads"))
    options.heads = scan::parse_groups(*heads, "--heads");
  if (const auto loss = arguments.text("loss")) options.loss = scan::kLosses.parse(*loss);
  const Table effects = scan::run_ablation(options, arguments.output());
  show_heads(arguments, effects, scan::summarise_effects(effects));
  return 0;
}

}  // namespace

Command ablate_command() {
  return {
      "qkspec ablate",
      "Measure the loss with a head, or a part of its scores, removed.",
      "MODEL...",
      1,
      SIZE_MAX,
      {one_of(forward::kRemovals.spellings,
              {"remove", "PART",
               "phase, antisymmetric or symmetric, of the scores; or the whole head"}),
       {"heads", "LIST",
        "such as 5.2,3.10+3.2, where + joins heads (default: screen all, and confirm the top 16)"},
       one_of(scan::kLosses.spellings,
              {"loss", "KIND",
               "only the induction or the corpus loss; antisymmetric and head have both"}),
       revision_option(),
       {"sequences", "N", "how many to use (default: the paper's 200 or 300 probes)"},
       probe_length_option(),
       tokens_option(),
       {"corpus", "FILE", "token ids for the corpus loss (default: 32 of the model's own samples)"},
       {"seed", "N", "of those samples (default: 0)"},
       {"output,o", "FILE", "the effects table; provenance goes beside it"}},
      {"EleutherAI/pythia-410m --remove phase --heads 5.2",
       "openai-community/gpt2 --remove head --heads 5.1+5.5+6.9,4.11 --sequences 20",
       "openai-community/gpt2 --remove antisymmetric --loss induction -o effects.csv"},
      ablate_heads};
}

}  // namespace qkspec::cli
