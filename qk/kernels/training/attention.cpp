#include "qk/kernels/training/attention.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/kernels/training/attention.cpp"
#include <hwy/foreach_target.h>

#include "qk/kernels/tile_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

constexpr float kScoreScale = 0.17677669529663688F;  // 1/√32
using Block = std::array<float, kW * kW>;

// A sequence's weights outgrow L2, so each block is fetched while the one before it is computed.
HWY_INLINE void prefetch_to_l2(const float* address) { __builtin_prefetch(address, 0, 2); }

// Turns a block's base-2 scores into unnormalised weights. Its last 32 keys are the diagonal.
void exponentiate(float* scores, size_t keys, float* inverse_sums) {
  float* diagonal = scores + (keys - kW) * kW;
  const Vec hidden = splat(-std::numeric_limits<float>::infinity());
  for (size_t column = 0; column < kW; column += kLanes) {
    const Vec query = hn::Iota(kF, static_cast<float>(column));
    Vec key = hn::Zero(kF);
    for (float* s = diagonal + column; s < diagonal + kW * kW; s += kW, key += splat(1)) {
      store(hn::IfThenElse(query < key, hidden, load(s)), s);
    }
    Vec peak = hidden;
    for (size_t j = 0; j < keys; j += 4) {
      const float* s = scores + j * kW + column;
      peak = hn::Max(peak, hn::Max(hn::Max(load(s), load(s + kW)),
                                   hn::Max(load(s + 2 * kW), load(s + 3 * kW))));
    }
    const size_t visible = keys - kW + column + kLanes;
    Vec sum = hn::Zero(kF);
#pragma GCC unroll 4
    for (size_t j = 0; j < visible; ++j) {
      const Vec weight = exp2_nonpositive(load(scores + j * kW + column) - peak);
      store(weight, scores + j * kW + column);
      sum += weight;
    }
    for (size_t j = visible; j < keys; ++j) store(hn::Zero(kF), scores + j * kW + column);
    store(splat(1) / sum, inverse_sums + column);
  }
}

void attend(Panels mixed, AttentionWeights weights, ConstPanels qkv, float slope,
            float* near_scores) {
  // ALiBi is measured from the block's last query: a constant for each query, which the softmax
  // ignores.
  std::array<float, kMaxAttentionLength> ramp;
  for (size_t j = 0; j < qkv.rows; ++j) {
    ramp[j] = -slope * kLog2E * static_cast<float>(static_cast<int>(qkv.rows - 1 - j));
  }
  alignas(64) Block queries;  // transposed and scaled
  for (size_t first = 0; first < qkv.rows; first += kW) {
    const size_t keys = first + kW;
    float* scores = weights.block(first);
    transpose_block(queries.data(), qkv.row(0, first));
    for (size_t i = 0; i < queries.size(); i += kLanes) {
      store(load(&queries[i]) * splat(kScoreScale * kLog2E), &queries[i]);
    }
    const float* bias = ramp.data() + qkv.rows - keys;
    product<false>(
        {qkv.row(1), queries.data(), keys},
        [=](Place p) HWY_ATTR {
          prefetch_to_l2(scores + (keys + kW) * kW + p.offset());  // in the next block
          return splat(bias[p.row]);
        },
        StoreTo{scores});
    for (size_t i = first; near_scores != nullptr && i < keys; ++i) {
      for (size_t n = 0; n < kNearOffsets && n <= i; ++n) {
        near_scores[i * kNearOffsets + n] = (scores[(i - n) * kW + i - first] - bias[i]) / kLog2E;
      }
    }
    float* inverse_sums = weights.inverse_sums + first;
    exponentiate(scores, keys, inverse_sums);
    float* out = mixed.row(0, first);
    product<true, Zeros::PastDiagonal>({scores, qkv.row(2), kW, keys}, FromZero{},
                                       [=](Place p, Vec sum) HWY_ATTR {
                                         store(sum * splat(inverse_sums[p.row]), out + p.offset());
                                       });
  }
}

// With u the unnormalised weights and g = d_mixed/sum: dv = uᵀ·g, and the scores' gradient is
// u ∘ (g·vᵀ − rowsum(g ∘ mixed)).
void attend_backward(Panels d_qkv, ConstPanels d_mixed, ConstPanels mixed, AttentionWeights weights,
                     ConstPanels qkv) {
  alignas(64) Block g;
  alignas(64) Block g_transposed;
  alignas(64) std::array<float, kW> offsets;
  alignas(64) std::array<float, kMaxAttentionLength * kW> d_scores_storage;
  float* d_scores = d_scores_storage.data();
  // The last block sees every key, so going backwards it assigns dk and dv, and the rest add.
  for (size_t keys = qkv.rows; keys > 0; keys -= kW) {
    const size_t first = keys - kW;
    const float* u = weights.block(first);
    const float* earlier = u - first * kW;
    for (size_t i = 0; i < kW; ++i) {
      Vec dot = hn::Zero(kF);
      for (size_t c = 0; c < kW; c += kLanes) {
        const Vec x = load(d_mixed.row(0, first + i) + c) * splat(weights.inverse_sums[first + i]);
        store(x, &g[i * kW + c]);
        dot = hn::MulAdd(x, load(mixed.row(0, first + i) + c), dot);
      }
      offsets[i] = -kScoreScale * lane_sum(dot);
    }
    const auto write = [&](const Factors& factors, float* out) HWY_ATTR {
      if (keys == qkv.rows) {
        product<false, Zeros::BeforeDiagonal>(factors, FromZero{}, StoreTo{out});
      } else {
        product<false, Zeros::BeforeDiagonal>(factors, FromZero{}, AddTo{out});
      }
    };
    write({u, g.data(), keys}, d_qkv.row(2));
    transpose_block(g_transposed.data(), g.data());
    for (size_t i = 0; i < g.size(); i += kLanes) {
      store(load(&g_transposed[i]) * splat(kScoreScale), &g_transposed[i]);
    }
    product<false>(
        {qkv.row(2), g_transposed.data(), keys},
        [&](Place p) HWY_ATTR {
          prefetch_to_l2(earlier + p.offset());
          return load(&offsets[p.column]);
        },
        [=](Place p, Vec sum)
            HWY_ATTR { store(sum * load(u + p.offset()), d_scores + p.offset()); });
    write({d_scores, qkv.row(0, first), keys}, d_qkv.row(1));
    product<true, Zeros::PastDiagonal>({d_scores, qkv.row(1), kW, keys}, FromZero{},
                                       StoreTo{d_qkv.row(0, first)});
  }
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {

HWY_EXPORT(attend);
HWY_EXPORT(attend_backward);

void attend(Panels mixed, AttentionWeights weights, ConstPanels qkv, float slope,
            float* near_scores) {
  HWY_DYNAMIC_DISPATCH(attend)(mixed, weights, qkv, slope, near_scores);
}
void attend_backward(Panels d_qkv, ConstPanels d_mixed, ConstPanels mixed, AttentionWeights weights,
                     ConstPanels qkv) {
  HWY_DYNAMIC_DISPATCH(attend_backward)(d_qkv, d_mixed, mixed, weights, qkv);
}

}  // namespace qkspec::kernels
#endif
