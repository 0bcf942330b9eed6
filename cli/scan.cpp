#include "qk/scan/scan.hpp"

#include "bench/report/pages.hpp"
#include "cli/commands.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::cli {
namespace {

int scan_models(const Arguments& arguments) {
  const auto options = parsed(arguments, scan::ScanOptions{arguments.operands});
  const Table heads = scan::run_scan(options, arguments.output()).heads;
  show_heads(arguments, heads, bench::scan_summary);
  return 0;
}

}  // namespace

void show_heads(const Arguments& arguments, const Table& table,
                std::string (*summarise)(const Table&)) {
  const auto output = arguments.output();
  if (!output) print(to_csv(table));
  const std::string summary = summarise(table);  // only now, so that its failure loses no table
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
      R"(Measure every attention head of a Hugging Face model or a series of checkpoints.

MODEL is a name on the hub, or a folder. The table has a row for each head. Its main columns are:
  prev    how much the head attends to the previous token
  ind     how much it attends to what followed this token last time (induction)
  D_head  how rotational its query-key matrix is, from 0 (real eigenvalues) to 1

The first two are measured on probes: random sequences whose second half repeats the first.)",
      "MODEL...",
      1,
      SIZE_MAX,
      listed<scan::ScanOptions>(
          {{"output,o", "FILE",
            "save the table here; tables of eigenvalues, kernels and composition go beside it, each with a JSON file that says how it was made"}}),
      {"EleutherAI/pythia-160m -o heads.csv", "my-training-run --sequences 50 -o series.csv",
       "openai-community/gpt2 --weights-only --null 300 -o heads.csv"},
      scan_models};
}

}  // namespace qkspec::cli
