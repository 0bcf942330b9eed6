#include "qk/scan/scan.hpp"

#include "cli/commands.hpp"
#include "qk/scan/checkpoints.hpp"
#include "qk/scan/sequences.hpp"
#include "qk/scan/summary.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::cli {
namespace {

constexpr std::uint64_t kMaxDraws = 1'000'000;

int scan_models(const Arguments& arguments) {
  scan::ScanOptions options{.models = arguments.operands,
                            .revisions = arguments.all("revision"),
                            .weights_only = arguments.has("weights-only"),
                            .untrained = arguments.has("untrained"),
                            .null_draws = arguments.count("null", 0, kMaxDraws).value_or(0),
                            .seed = arguments.seed(),
                            .solver = chosen_solver(arguments),
                            .sequences = arguments.count("sequences", 1, scan::kMaxSequences),
                            .tokens = arguments.text("tokens"),
                            .probe_length = chosen_probe_length(arguments),
                            .discard_downloads = arguments.has("discard-download")};
  if (const auto stack = arguments.text("stack")) options.stack = checkpoint::kStacks.parse(*stack);
  if (const auto heads = arguments.text("composition")) {
    options.composition.emplace();
    if (*heads != "none") options.composition = scan::parse_heads(*heads, "--composition");
  }
  const Table heads = scan::run_scan(options, arguments.output()).heads;
  show_heads(arguments, heads, scan::summarise_heads(heads));
  return 0;
}

}  // namespace

Option revision_option() {
  return {"revision", "REV", "a branch, tag, commit or subfolder (default: main); may be repeated",
          true};
}

Option tokens_option() {
  return {"tokens", "FILE", "probes in place of the random ones: token ids, a sequence a line"};
}

Option probe_length_option() {
  return {"probe-length", "N", "the random tokens that a probe says twice (default: 64)"};
}

std::optional<std::size_t> chosen_probe_length(const Arguments& arguments) {
  return arguments.count("probe-length", 2, scan::kMaxLength / 2);
}

void show_heads(const Arguments& arguments, const Table& table, const std::string& summary) {
  const auto output = arguments.output();
  if (!output) print(to_csv(table));
  if (output && !is_stream(*output)) {
    inform(fmt::format("wrote {} heads to {}", table.rows(), output->string()));
    print(summary);
  } else if (!summary.empty()) {
    inform(summary.substr(0, summary.size() - 1));
  }
}

Command scan_command() {
  return {
      "qkspec scan",
      "Measure every attention head of hub models, folders or whole training runs.",
      "MODEL...",
      1,
      SIZE_MAX,
      {revision_option(),
       {"weights-only", "", "measure the weights, and run no text through the model"},
       {"sequences", "N", "how many probes to run (default: 200, or 150 for a series)"},
       probe_length_option(),
       tokens_option(),
       one_of(checkpoint::kStacks.spellings,
              {"stack", "WHICH", "only the encoder or the decoder of a model that has both"}),
       {"composition", "LIST",
        "K-composition only of heads such as 5.1,6.9, or none (default: all)"},
       {"null", "DRAWS", "also compare each head with this many matched random operators"},
       {"untrained", "", "measure seeded Gaussian weights of the model's shape instead"},
       {"seed", "N", "of the null and of --untrained (default: 0)"},
       solver_option(),
       {"discard-download", "", "delete the weights that this scan downloads, as a series does"},
       {"output,o", "FILE", "the heads table; long tables and provenance go beside it"}},
      {"EleutherAI/pythia-160m -o heads.csv", "my-training-run --sequences 50 -o series.csv",
       "openai-community/gpt2 --weights-only --null 300 -o heads.csv"},
      scan_models};
}

}  // namespace qkspec::cli
