#include "bench/claims/shared/onsets.hpp"

#include "bench/claims/shared/text_rules.hpp"
#include "bench/claims/shared/training_rules.hpp"

namespace qkspec::bench {
namespace {

double onset_by_rank(const Run& run, const std::string& measure, std::size_t formed) {
  const std::vector<double> percentiles = eventual_percentiles(run, measure);
  std::size_t row = formed;
  while (row > 1 && percentiles[row] >= kStandsOut && percentiles[row - 1] >= kStandsOut) --row;
  return run["step"][row];
}

}  // namespace

std::optional<Onsets> onsets_of(const Run& run) {
  const auto formation = train::formation_step(*run.table);
  const auto formed = first_where(run["step"], [&](double step) { return step == formation; });
  if (!formed || *formed == 0) return std::nullopt;
  const std::size_t head = eventual_head(run);
  const auto attends =
      first_where(run.of_head("prev", head), [](double prev) { return prev >= 0.5; });
  return Onsets{
      .formation = *formation,
      .phase = {onset_by_rank(run, "rope_imag_frac", *formed),
                half_risen(run, "rope_imag_frac", head, *formed)},
      .prev = {onset_by_rank(run, "prev", *formed), half_risen(run, "prev", head, *formed)},
      .d_head = {onset_by_rank(run, "D_head", *formed), half_changed(run, "D_head", head, *formed)},
      .attends = attends ? run["step"][*attends] : kMissing};
}

}  // namespace qkspec::bench
