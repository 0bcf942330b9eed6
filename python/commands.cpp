// Verdicts, training and statistics; and the program itself, for python -m qkspec.
#include "cli/commands.hpp"

#include "bench/report/pages.hpp"
#include "cli/reproduce.hpp"
#include "cli/statistics/procedures.hpp"
#include "python/bindings.hpp"
#include "qk/train/training.hpp"

namespace qkspec::python {
namespace {

// Returns the JSON, the report, the status with which the command would exit, and its reasons.
std::tuple<std::string, std::string, int, Words> judge(const Keywords& keywords) {
  const auto options = from_keywords<cli::ReproduceOptions>(keywords);
  auto [judged, exit] = cli::reproduce(options);
  const bench::Results results = bench::with_context(std::move(judged));
  return {bench::verdicts_json(results), bench::verdicts_page(results, options.out.value_or("")),
          static_cast<int>(exit.status), exit.reasons};
}

std::vector<Measured> train_runs(const Keywords& keywords, const std::optional<Path>& output) {
  std::vector<Measured> runs;
  for (const auto& run : run_training(train::read_run_options(keywords), output))
    runs.push_back(measured(run.table, run.provenance));
  return runs;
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
  module.def("statistics", run_procedure, Unlocked());
  module.def("options_of", options_of);
}

}  // namespace qkspec::python
