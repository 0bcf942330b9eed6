#include "qk/scan/repeated_weights.hpp"

#include "qk/scan/series.hpp"
#include "qk/schema/columns.hpp"
#include "qk/support/error.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::scan {

void RepeatedWeights::add(const std::string& model, const std::string& revision,
                          const Table& heads) {
  const char* measure =
      heads.has(column::kSpectralRadius) ? column::kSpectralRadius : column::kDHead;
  if (!heads.has(measure)) return;
  const std::vector<double>& radii = heads.numbers(measure);
  for (const Seen& other : seen_) {
    // A first step leaves the weights as they were, since its learning rate is 0.
    const bool first_step =
        training_step(other.revision).value_or(2) + training_step(revision).value_or(2) == 1;
    const bool final_copy =
        revision == "main" && &other == &seen_.back() && training_step(other.revision);
    if (other.model != model || other.radii != radii || first_step || final_copy) continue;
    warn(printable(
        fmt::format("{}: {} has the same heads as {}; one of them may be a mislabelled copy", model,
                    revision, other.revision)));
    break;
  }
  seen_.push_back({model, revision, radii});
}

}  // namespace qkspec::scan
