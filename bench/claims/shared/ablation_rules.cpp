#include "bench/claims/shared/ablation_rules.hpp"

#include "stats/describe.hpp"

namespace qkspec::bench {

bool screened(const ScannedModel& model, const std::string& effect) {
  const std::string column = effect + "_sequences";
  return model.heads.has(column) &&
         stats::quantile(model[column], 0) < stats::quantile(model[column], 1);
}

void rise_figures(Checks& checks, const std::string& prefix, const ScannedModel& model,
                  const std::string& effect, std::size_t row) {
  const Printed& before = checks.printed(prefix + "loss before");
  const Printed& after = checks.printed(prefix + "loss after");
  const Printed printed_rise(fmt::format("{:.2f}", after.value - before.value));
  const double rise = model[effect][row];
  checks.derived_figure(prefix + "rise", printed_rise, rise,
                        printed_rise.admits(rise, before.rounding + after.rounding));
  if (!model.heads.has(effect + "_baseline")) return;
  const double baseline = model[effect + "_baseline"][row];
  checks.figure(prefix + "loss before", baseline);
  checks.figure(prefix + "loss after", baseline + rise);
}

}  // namespace qkspec::bench
