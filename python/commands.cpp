// Verdicts, training and statistics; and the program itself, for python -m qkspec.
#include "cli/commands.hpp"

#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "cli/reproduce.hpp"
#include "cli/statistics/procedures.hpp"
#include "python/bindings.hpp"
#include "qk/support/progress.hpp"
#include "qk/train/seed_range.hpp"

namespace qkspec::python {
namespace {

// Returns the JSON, the report, and the status with which the command would exit. The reasons for
// that status go to the listener.
std::tuple<std::string, std::string, int> judge(const Keywords& keywords) {
  const auto options = from_keywords<cli::ReproduceOptions>(keywords);
  auto [judged, unverified] = cli::reproduce(options);
  const bench::Results results = bench::with_context(std::move(judged));
  const int status = options.write_expected ? 0 : bench::exit_status(results.verdicts);
  for (const std::string& reason : unverified) inform("qkspec: strict fails: " + reason);
  return {bench::verdicts_json(results), bench::verdicts_page(results, options.out.value_or("")),
          unverified.empty() ? status : 3};
}

std::vector<Measured> train_runs(const Keywords& keywords, const std::optional<Path>& output) {
  const train::RunOptions options = train::read_run_options(keywords);
  std::vector<Row> provenance;
  const Table all = train_as_asked(options, output, &provenance);
  const std::vector<double>& seeds = all.numbers("seed");
  std::vector<Measured> runs;
  for (std::size_t run = 0; run < provenance.size(); ++run) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < seeds.size(); ++row) {
      if (seeds[row] == static_cast<double>(options.recipe.seed + run)) rows.push_back(row);
    }
    runs.push_back(measured(all.select(rows), provenance[run]));
  }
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
