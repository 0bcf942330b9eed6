// Verdicts, training and statistics; and the program itself, for python -m qkspec.
#include "cli/commands.hpp"

#include "bench/report/comparison_page.hpp"
#include "bench/report/pages.hpp"
#include "cli/compare.hpp"
#include "cli/reproduce.hpp"
#include "cli/statistics/procedures.hpp"
#include "python/bindings.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/training.hpp"

namespace qkspec::python {
namespace {

// Returns the JSON, the report, the status with which the command would exit, and its reasons.
std::tuple<std::string, Drawn, int, Words> judge(const Keywords& keywords) {
  const auto options = from_keywords<cli::ReproduceOptions>(keywords);
  auto [judged, exit] = cli::reproduce(options);
  const bench::Results results = bench::with_context(std::move(judged));
  return {bench::verdicts_json(results),
          drawn(bench::verdicts_page(results, options.out.value_or(""))),
          static_cast<int>(exit.status), exit.reasons};
}

std::vector<Measured> train_runs(const Keywords& keywords, const std::optional<Path>& output) {
  std::vector<Measured> runs;
  for (const auto& run : run_training(train::read_run_options(keywords), output))
    runs.push_back(measured(run.table, run.provenance));
  return runs;
}

// The words of a comparison, its page, and its tables of arms and of runs.
using Compared = std::tuple<std::string, Drawn, Table, Table>;

Compared compared(const bench::ArmComparison& comparison) {
  return {to_terminal(comparison_document(comparison)), drawn(draw_comparison(comparison)),
          arms_table(comparison), steps_table(comparison)};
}

// Returns what the command says before it trains, and unless it is a dry run, the comparison.
std::pair<std::string, std::optional<Compared>> compare_varied(
    const Keywords& shared, const std::string& option, const Words& values,
    const std::optional<std::string>& baseline, const std::optional<Path>& output, bool dry_run) {
  const auto plan = cli::plan_comparison({{}, shared}, option, values, baseline, output);
  const std::string words = describe_training(plan.arms, plan.time);
  if (!plan.doubt().empty()) warn(plan.doubt());
  if (dry_run) return {words, std::nullopt};
  inform(words);
  return {words, compared(train_and_compare(plan))};
}

Compared compare_existing(const std::vector<std::variant<Path, Table>>& runs,
                          const std::string& option, const std::optional<std::string>& baseline,
                          const std::optional<Path>& output) {
  return compared(cli::compare_runs(runs, option, baseline, output));
}

std::string run_procedure(const std::string& name, const Table& table, const Keywords& keywords) {
  return result_json(statistics::kProcedures.parse(name), table,
                     from_keywords<statistics::StatsOptions>(keywords));
}

Words options_of(const std::string& name) {
  Words names;
  for (const Command& command : cli::all_commands()) {
    for (const Option& option : command.options) {
      if (command.name == "qkspec " + name)
        names.push_back(option.name.substr(0, option.name.find(',')));
    }
  }
  return names;
}

}  // namespace

void define_commands(nb::module_& module) {
  module.def("run", cli::dispatch, Unlocked());
  module.def("reproduce", judge, Unlocked());
  module.def("train", train_runs, nb::arg(), nb::arg().none(), Unlocked());
  module.def("compare_varied", compare_varied, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg(), Unlocked());
  module.def("compare_existing", compare_existing, nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), Unlocked());
  module.def("statistics", run_procedure, Unlocked());
  module.def("options_of", options_of);
}

}  // namespace qkspec::python
