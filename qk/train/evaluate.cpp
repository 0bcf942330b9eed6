#include "qk/train/evaluate.hpp"

#include <algorithm>

#include "qk/spectra/measures.hpp"
#include "stats/describe.hpp"

namespace qkspec::train {
namespace {

using kernels::kNearOffsets;
using std::size_t;

constexpr size_t kFirstQuery = 64;

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    count += 1;
  }
  [[nodiscard]] double value() const { return sum / count; }
};

// Means over one sequence, then over the batch.
struct Behaviour {
  enum : size_t {
    kPrev,
    kInd,
    kKernel,
    kAhead = kKernel + kNearOffsets,
    kPerHead = kAhead + kNearOffsets
  };
  std::array<std::array<Mean, kPerHead>, kAllHeads> heads;
  Mean predictable;
  Mean noise;

  void add(const Behaviour& other) {
    const auto pool = [](Mean& a, const Mean& b) { a = {a.sum + b.sum, a.count + b.count}; };
    pool(predictable, other.predictable);
    pool(noise, other.noise);
    for (size_t head = 0; head < kAllHeads; ++head) {
      for (size_t i = 0; i < kPerHead; ++i) pool(heads[head][i], other.heads[head][i]);
    }
  }
};

Behaviour read_sequence(const Sequence& sequence, Pass& pass, bool look_ahead) {
  Behaviour result;
  std::array<std::vector<size_t>, kSymbols> followers;  // the positions just after each symbol
  for (size_t t = 0; t < kLength; ++t) {
    std::vector<size_t>& keys = followers[sequence.tokens[t]];
    if (t + 1 < kLength && sequence.noise[t + 1]) {
      result.noise.add(pass.losses()[t]);
    } else if (t + 1 < kLength && !keys.empty()) {
      result.predictable.add(pass.losses()[t]);
    }
    for (size_t head = 0; t >= kFirstQuery && head < kAllHeads; ++head) {
      const kernels::AttentionWeights attention = pass.attention(head);
      double induction = 0;
      for (const size_t key : keys) induction += key < t ? attention.at(t, key) : 0;
      result.heads[head][Behaviour::kPrev].add(attention.at(t, t - 1));
      result.heads[head][Behaviour::kInd].add(induction);
      for (size_t back = 0; back < kNearOffsets; ++back) {
        result.heads[head][Behaviour::kKernel + back].add(pass.near_score(head, t, back));
      }
    }
    keys.push_back(t + 1);
  }
  for (size_t head = 0; look_ahead && head < kAllHeads; ++head) {
    for (size_t ahead = 0; ahead < kNearOffsets; ++ahead) {
      result.heads[head][Behaviour::kAhead + ahead].add(
          pass.mean_score_ahead(head, kFirstQuery, ahead));
    }
  }
  return result;
}

// The share of the variance of the best `prev` head's kernel, over the offsets −8…8, that is odd in
// the offset. The mean is left out, since the softmax ignores it.
double odd_share(const Behaviour& all) {
  const auto& head = *std::max_element(all.heads.begin(), all.heads.end(), [](auto& a, auto& b) {
    return a[Behaviour::kPrev].value() < b[Behaviour::kPrev].value();
  });
  std::vector<double> kernel{head[Behaviour::kKernel].value()};
  double odd = 0;
  for (size_t n = 1; n < kNearOffsets; ++n) {
    const double back = head[Behaviour::kKernel + n].value();
    const double ahead = head[Behaviour::kAhead + n].value();
    kernel.insert(kernel.end(), {back, ahead});
    odd += (back - ahead) * (back - ahead) / 2;
  }
  const double mean = stats::mean(kernel);
  double total = 0;
  for (const double score : kernel) total += (score - mean) * (score - mean);
  return odd / total;
}

spectra::Matrix to_double(kernels::ConstPanels panel) {
  spectra::Matrix matrix(panel.rows, kHeadWidth);
  std::copy_n(panel.data, panel.size(), matrix.values.begin());
  return matrix;
}

}  // namespace

Row evaluate(Trainer& trainer, const Batch& batch) {
  // Default runs keep to the measures that their saved states of any release hold.
  const bool look_ahead =
      trainer.recipe.positions == Positions::Rope && trainer.recipe.variant != Variant{};
  std::vector<Behaviour> sequences(batch.size());
  trainer.inspect(batch, [&](size_t s, Pass& pass) {
    sequences[s] = read_sequence(batch[s], pass, look_ahead);
  });
  Behaviour all;
  for (const Behaviour& sequence : sequences) all.add(sequence);
  const auto best = [&](size_t measure) {
    double value = 0;
    for (const auto& head : all.heads) value = std::max(value, head[measure].value());
    return value;
  };

  const Parameters& parameters = trainer.parameters;
  Parameters unused_gradient(parameters.positions);
  const double penalty = trainer.constraint.apply(parameters, unused_gradient);
  Row row{{"ce_pred", all.predictable.value()},
          {"ce_unpred", all.noise.value()},
          {"prev_best", best(Behaviour::kPrev)},
          {"ind_best", best(Behaviour::kInd)},
          {"penalty", has_penalty(trainer.recipe.arm) ? penalty : kMissing}};
  if (look_ahead) row.emplace_back("kernel_odd", odd_share(all));
  for (size_t head = 0; head < kAllHeads; ++head) {
    const auto put = [&](std::string_view measure, double value) {
      row.emplace_back(fmt::format("{}_{}_{}", measure, head / kHeads, head % kHeads), value);
    };
    const Layer& layer = parameters.layers[head / kHeads];
    const spectra::Core core(to_double(layer.query(head % kHeads)),
                             to_double(layer.key(head % kHeads)));
    const spectra::Spectral spectral = spectra::measure_spectrum(
        eig::eigenvalues(core.core.values, kHeadWidth, eig::Solver::Lapack).values,
        core.square_norm());
    put("prev", all.heads[head][Behaviour::kPrev].value());
    put("ind", all.heads[head][Behaviour::kInd].value());
    put("dir_frac", spectral.dir_frac);
    put("D_head", spectral.d_head);
    put("rope_imag_frac",
        parameters.positions == Positions::Rope
            ? measure_phase(core, {rotary_frequencies(kRotaryBase, kHeadWidth)}).rope_imag_frac
            : kMissing);
    for (size_t back = 0; back < kNearOffsets; ++back) {
      put(fmt::format("kernel_back{}", back), all.heads[head][Behaviour::kKernel + back].value());
    }
  }
  for (auto& [name, cell] : row) cell = at_float_precision(std::get<double>(cell));
  return row;
}

}  // namespace qkspec::train
