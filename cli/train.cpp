#include "cli/commands.hpp"
#include "qk/table/csv.hpp"
#include "qk/train/training.hpp"

namespace qkspec::cli {
namespace {

int run_train(const Arguments& arguments) {
  Table table;
  for (const auto& run : run_training(train::read_run_options(arguments), arguments.output()))
    table.append(run.table);
  if (!arguments.output()) print(to_csv(table));
  return 0;
}

}  // namespace

Command train_command() {
  train::RunOptions on_task;
  train::RunOptions on_text = train::text_defaults();
  return {
      "qkspec train",
      R"(Train a small model on the paper's task or on your text, and watch its heads form.

In the task, the next symbol is usually the one that followed this symbol last time. Learning to
look it up is called induction. The table has a row for each evaluation. The penalties are:
  free     none
  sym      keeps each head's query-key matrix symmetric
  imag     keeps each head from using RoPE's phase, which tells before from after
  placebo  a control: a penalty of the same form as sym, but with no symmetry
  tied     a control: symmetric by construction, with no penalty in the loss)",
      "",
      0,
      0,
      listed(
          with_other_defaults(settings_of(on_task), "with --text", settings_of(on_text)),
          {{"output,o", "FILE",
            "save the run's table here, or for a range of seeds in this folder; the same command then resumes"}}),
      {"--small --positions ape --stop-after-formation 100 -o run.csv",
       "--positions ape --penalty sym --stop-after-formation 500 -o run.csv",
       "--positions ape --penalty sym --streams paper --seed 0-4 --stop-after-formation 0 -o runs",
       "--text book.txt --steps 3000 --save model --save-every 500 -o run.csv"},
      run_train};
}

}  // namespace qkspec::cli
