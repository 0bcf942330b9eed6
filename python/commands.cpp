// Verdicts, training and statistics; and the program itself, for python -m qkspec.
#include "cli/commands.hpp"

#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "cli/reproduce.hpp"
#include "cli/statistics/procedures.hpp"
#include "python/bindings.hpp"
#include "qk/support/progress.hpp"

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
  module.def("statistics", run_procedure, Unlocked());
  module.def("options_of", options_of);
}

}  // namespace qkspec::python
