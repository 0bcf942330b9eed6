#include "qk/train/head_columns.hpp"

#include <algorithm>

#include "qk/schema/columns.hpp"
#include "qk/spectra/factors.hpp"
#include "qk/spectra/measures.hpp"

namespace qkspec::train {
namespace {

// The paper measures its small models on their raw weights. A language model is measured as `scan`
// measures any other: with the norm before the head folded in.
spectra::Matrix factor(const Recipe& recipe, const Layer& layer, kernels::ConstPanels panel) {
  spectra::Matrix matrix(panel.rows, kHeadWidth);
  std::copy_n(panel.data, panel.size(), matrix.values.begin());
  if (!recipe.text) return matrix;
  for (std::size_t i = 0; i < panel.size(); ++i)
    matrix.values[i] *= layer.qkv.norm_gain[i / kHeadWidth];
  spectra::centre_columns(matrix);
  return matrix;
}

}  // namespace

void add_summary_columns(Row& row, Trainer& trainer, std::span<const HeadBehaviour> heads) {
  row.insert(row.end(),
             {{column::kPrevBest, std::ranges::max(heads, {}, &HeadBehaviour::prev).prev},
              {column::kIndBest, std::ranges::max(heads, {}, &HeadBehaviour::ind).ind},
              {column::kPenalty, has_penalty(trainer.recipe.arm) ? trainer.penalty() : kMissing}});
}

void add_head_columns(Row& row, const Parameters& parameters,
                      std::span<const HeadBehaviour> heads) {
  const Recipe& recipe = parameters.recipe;
  const Rotary rotary{rotary_frequencies(kRotaryBase, 2 * recipe.shape.rotary_pairs())};
  for (std::size_t head = 0; head < heads.size(); ++head) {
    const std::size_t l = head / recipe.shape.heads;
    const std::size_t h = head % recipe.shape.heads;
    const auto put = [&](std::string_view measure, double value) {
      row.emplace_back(column::of_head(measure, l, h), value);
    };
    const Layer& layer = parameters.layers[l];
    const spectra::Core core(factor(recipe, layer, layer.query(h)),
                             factor(recipe, layer, layer.key(h)));
    const spectra::Spectral spectral = spectra::measure_spectrum(
        eig::eigenvalues(core.core.values, kHeadWidth, eig::Solver::Lapack).values,
        core.square_norm());
    put(column::kPrev, heads[head].prev);
    put(column::kInd, heads[head].ind);
    put(column::kDirFrac, spectral.dir_frac);
    put(column::kDHead, spectral.d_head);
    put(column::kRopeImagFrac, recipe.positions == Positions::Rope
                                   ? measure_phase(core, rotary).rope_imag_frac
                                   : kMissing);
    for (std::size_t back = 0; back < heads[head].scores_back.size(); ++back)
      put(column::kernel_back(back), heads[head].scores_back[back]);
  }
  for (auto& [name, cell] : row) cell = at_float_precision(std::get<double>(cell));
}

}  // namespace qkspec::train
