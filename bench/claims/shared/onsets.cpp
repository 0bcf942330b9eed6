#include "bench/claims/shared/onsets.hpp"

#include "bench/claims/shared/text_rules.hpp"
#include "bench/claims/shared/training_rules.hpp"

namespace qkspec::bench {
namespace {

Onset onset_of(const Run& run, const std::string& measure, std::size_t formed, double half_way) {
  const std::vector<double> percentiles = eventual_percentiles(run, measure);
  const bool stands_out = percentiles[formed] >= kStandsOut;
  std::size_t row = formed;
  while (stands_out && row > 1 && percentiles[row - 1] >= kStandsOut) --row;
  return {run["step"][row], half_way, stands_out};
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
      .phase = onset_of(run, "rope_imag_frac", *formed,
                        half_risen(run, "rope_imag_frac", head, *formed)),
      .prev = onset_of(run, "prev", *formed, half_risen(run, "prev", head, *formed)),
      .d_head = onset_of(run, "D_head", *formed, half_changed(run, "D_head", head, *formed)),
      .attends = attends ? run["step"][*attends] : kMissing};
}

}  // namespace qkspec::bench
