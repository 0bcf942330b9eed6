#include "qk/kernels/training/rows.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/kernels/training/rows.cpp"
#include <hwy/foreach_target.h>

#include "qk/kernels/tile_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

// Calls body(offset) for each vector of one row; the offset suits any matrix of the same shape.
template <class Body>
HWY_INLINE void along_row(ConstPanels shape, size_t row, Body body) {
  for (size_t panel = 0; panel < shape.count; ++panel) {
#pragma GCC unroll 4
    for (size_t c = 0; c < kW; c += kLanes) body((panel * shape.rows + row) * kW + c);
  }
}

// Each statistic ends in a slow sum across lanes, so it is taken for a block of rows at a time,
// whose chains overlap.
constexpr size_t kRowBlock = 16;

void normalise(Panels out, float* scales, ConstPanels x, float epsilon) {
  const float share = 1.0F / static_cast<float>(x.columns());
  std::array<float, kRowBlock> means;
  for (size_t first = 0; first < x.rows; first += kRowBlock) {
    for (size_t r = 0; r < kRowBlock; ++r) {
      Vec sum = hn::Zero(kF);
      along_row(x, first + r, [&](size_t at) HWY_ATTR { sum += load(x.data + at); });
      means[r] = lane_sum(sum) * share;
    }
    for (size_t r = 0; r < kRowBlock; ++r) {
      Vec squares = hn::Zero(kF);
      along_row(x, first + r, [&](size_t at) HWY_ATTR {
        const Vec centred = load(x.data + at) - splat(means[r]);
        squares = hn::MulAdd(centred, centred, squares);
      });
      scales[first + r] = 1 / std::sqrt(lane_sum(squares) * share + epsilon);
    }
    for (size_t r = 0; r < kRowBlock; ++r) {
      const Vec mean = splat(means[r]);
      const Vec scale = splat(scales[first + r]);
      along_row(out, first + r, [&](size_t at) HWY_ATTR {
        store((load(x.data + at) - mean) * scale, out.data + at);
      });
    }
  }
}

void normalise_backward(Panels d_x, Write write, ConstPanels d_out, ConstPanels out,
                        const float* scales) {
  const float share = 1.0F / static_cast<float>(out.columns());
  std::array<float, kRowBlock> means;
  std::array<float, kRowBlock> overlaps;
  for (size_t first = 0; first < out.rows; first += kRowBlock) {
    for (size_t r = 0; r < kRowBlock; ++r) {
      Vec sum = hn::Zero(kF);
      Vec dot = hn::Zero(kF);
      along_row(out, first + r, [&](size_t at) HWY_ATTR {
        sum += load(d_out.data + at);
        dot = hn::MulAdd(load(d_out.data + at), load(out.data + at), dot);
      });
      means[r] = lane_sum(sum) * share;
      overlaps[r] = lane_sum(dot) * share;
    }
    for (size_t r = 0; r < kRowBlock; ++r) {
      const Vec mean = splat(means[r]);
      const Vec overlap = splat(overlaps[r]);
      const Vec scale = splat(scales[first + r]);
      along_row(out, first + r, [&](size_t at) HWY_ATTR {
        const Vec free = hn::NegMulAdd(overlap, load(out.data + at), load(d_out.data + at) - mean);
        const Vec before = write == Write::Add ? load(d_x.data + at) : hn::Zero(kF);
        store(hn::MulAdd(free, scale, before), d_x.data + at);
      });
    }
  }
}

void rotate(Panels x, const float* angles, float direction) {
  constexpr size_t kPairs = kW / 2;
  for (size_t panel = 0; panel < x.count; ++panel) {
    for (size_t i = 0; i < x.rows; ++i) {
      float* row = x.row(panel, i);
      for (size_t t = 0; t < kPairs; t += kLanes) {
        const Vec cos = load(angles + i * kW + t);
        const Vec sin = load(angles + i * kW + kPairs + t) * splat(direction);
        const Vec a = load(row + t);
        const Vec b = load(row + kPairs + t);
        store(hn::NegMulAdd(b, sin, a * cos), row + t);
        store(hn::MulAdd(a, sin, b * cos), row + kPairs + t);
      }
    }
  }
}

HWY_INLINE Vec looked_up(ConstPanels table, const Lookup& lookup, size_t panel, size_t i,
                         size_t column) {
  const Vec token = load(table.row(panel, lookup.tokens[i]) + column);
  if (lookup.first_position == 0) return token;
  return token + load(table.row(panel, lookup.first_position + i) + column);
}

void look_up(Panels out, Write write, ConstPanels table, Lookup lookup, const float* bias) {
  for (size_t panel = 0; panel < out.count; ++panel) {
    for (size_t i = 0; i < out.rows; ++i) {
      const Vec scale = splat(lookup.scales != nullptr ? lookup.scales[i] : 1);
      for (size_t c = 0; c < kW; c += kLanes) {
        Vec base = bias != nullptr ? load(bias + panel * kW + c) : hn::Zero(kF);
        if (write == Write::Add) base += load(out.row(panel, i) + c);
        store(hn::MulAdd(scale, looked_up(table, lookup, panel, i, c), base),
              out.row(panel, i) + c);
      }
    }
  }
}

void look_up_backward(Panels d_table, float* d_scales, ConstPanels d_out, ConstPanels table,
                      Lookup lookup) {
  for (size_t i = 0; i < d_out.rows; ++i) {
    const Vec scale = splat(lookup.scales != nullptr ? lookup.scales[i] : 1);
    Vec dot = hn::Zero(kF);
    for (size_t panel = 0; panel < d_out.count; ++panel) {
      const AddTo add{d_table.row(panel)};
      for (size_t c = 0; c < kW; c += kLanes) {
        const Vec d = load(d_out.row(panel, i) + c);
        if (d_scales != nullptr) dot = hn::MulAdd(d, looked_up(table, lookup, panel, i, c), dot);
        add({lookup.tokens[i], c, 0}, d * scale);
        if (lookup.first_position != 0) add({lookup.first_position + i, c, 0}, d * scale);
      }
    }
    if (d_scales != nullptr) d_scales[i] += lane_sum(dot);
  }
}

void cross_entropy(Panels logits, float* losses, const std::uint8_t* tokens, float weight) {
  float* z = logits.data;
  const size_t last = logits.rows - 1;
  for (size_t i = 0; i < last; ++i) {
    float& target = logits.at(i, tokens[i + 1]);
    const float target_logit = target;
    Vec peaks = splat(target_logit);
    along_row(logits, i, [&](size_t at) HWY_ATTR { peaks = hn::Max(peaks, load(z + at)); });
    const float peak = lane_max(peaks);
    Vec sums = hn::Zero(kF);
    along_row(logits, i, [&](size_t at) HWY_ATTR {
      const Vec e = exp2_nonpositive((load(z + at) - splat(peak)) * splat(kLog2E));
      store(e, z + at);
      sums += e;
    });
    const float sum = lane_sum(sums);
    along_row(logits, i,
              [&](size_t at) HWY_ATTR { store(load(z + at) * splat(weight / sum), z + at); });
    target -= weight;
    losses[i] = std::log(sum) + (peak - target_logit);
  }
  along_row(logits, last, [&](size_t at) HWY_ATTR { store(hn::Zero(kF), z + at); });
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {

HWY_EXPORT(normalise);
HWY_EXPORT(normalise_backward);
HWY_EXPORT(rotate);
HWY_EXPORT(look_up);
HWY_EXPORT(look_up_backward);
HWY_EXPORT(cross_entropy);

void normalise(Panels out, float* scales, ConstPanels x, float epsilon) {
  HWY_DYNAMIC_DISPATCH(normalise)(out, scales, x, epsilon);
}
void normalise_backward(Panels d_x, Write write, ConstPanels d_out, ConstPanels out,
                        const float* scales) {
  HWY_DYNAMIC_DISPATCH(normalise_backward)(d_x, write, d_out, out, scales);
}
void rotate(Panels x, const float* angles, float direction) {
  HWY_DYNAMIC_DISPATCH(rotate)(x, angles, direction);
}
void look_up(Panels out, Write write, ConstPanels table, Lookup lookup, const float* bias) {
  HWY_DYNAMIC_DISPATCH(look_up)(out, write, table, lookup, bias);
}
void look_up_backward(Panels d_table, float* d_scales, ConstPanels d_out, ConstPanels table,
                      Lookup lookup) {
  HWY_DYNAMIC_DISPATCH(look_up_backward)(d_table, d_scales, d_out, table, lookup);
}
void cross_entropy(Panels logits, float* losses, const std::uint8_t* tokens, float weight) {
  HWY_DYNAMIC_DISPATCH(cross_entropy)(logits, losses, tokens, weight);
}

}  // namespace qkspec::kernels
#endif
