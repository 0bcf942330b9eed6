#include "qk/scan/scan.hpp"

#include "cli/commands.hpp"
#include "qk/scan/summary.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::cli {
namespace {

int scan_models(const Arguments& arguments) {
  const auto options = parsed(arguments, scan::ScanOptions{arguments.operands});
  const Table heads = scan::run_scan(options, arguments.output()).heads;
  show_heads(arguments, heads, scan::summarise_heads(heads));
  return 0;
}

}  // namespace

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
      "Measure every attention head of a Hugging Face model, or of a folder of checkpoints.",
      "MODEL...",
      1,
      SIZE_MAX,
      listed<scan::ScanOptions>(
          {{"output,o", "FILE",
            "save the table of heads here; the other tables, and how they were made, go beside it"}}),
      {"EleutherAI/pythia-160m -o heads.csv", "my-training-run --sequences 50 -o series.csv",
       "openai-community/gpt2 --weights-only --null 300 -o heads.csv"},
      scan_models};
}

}  // namespace qkspec::cli
