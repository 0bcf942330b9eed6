#include "qk/train/formation.hpp"

namespace qkspec::train {

std::optional<double> formation_step(const Table& run) {
  Shape shape;
  if (run.has("vocabulary") && run.rows() > 0 && run.numbers("vocabulary")[0] >= 1)
    shape.vocabulary =
        static_cast<std::size_t>(std::fmin(run.numbers("vocabulary")[0], kMaxVocabulary));
  return formation_step(run, shape);
}

std::optional<double> formation_step(const Table& run, const Shape& shape) {
  if (run.has("ce_pred")) {
    const double times = static_cast<double>(shape.vocabulary) / kPaperShape.vocabulary;
    return FormationRule{.threshold = kFormationLoss + std::log(times) / 2}.step(run);
  }
  const std::vector<double>& icl_score = run.numbers("icl_score");
  const std::vector<double>& ind_best = run.numbers("ind_best");
  for (std::size_t i = 0; i < run.rows(); ++i) {
    if (icl_score[i] <= kFormationIclScore && ind_best[i] >= kFormationInd)
      return run.numbers("step")[i];
  }
  return std::nullopt;
}

}  // namespace qkspec::train
