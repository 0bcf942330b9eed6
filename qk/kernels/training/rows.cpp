#include "qk/kernels/training/rows.hpp"

#include <cmath>
#include <limits>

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

// Rotates the pairs from `first` on, for as long as they fill vectors of this kind. Returns the
// next.
template <class Tag>
HWY_INLINE size_t rotate_with(Tag tag, Panels x, const float* angles, size_t first, size_t pairs,
                              float direction) {
  const size_t lanes = hn::Lanes(tag);
  const size_t last = first + (pairs - first) / lanes * lanes;
  for (size_t panel = 0; first < last && panel < x.count; ++panel) {
    for (size_t i = 0; i < x.rows; ++i) {
      float* row = x.row(panel, i);
      for (size_t t = first; t < last; t += lanes) {
        const auto cos = hn::LoadU(tag, angles + i * kW + t);
        const auto sin = hn::LoadU(tag, angles + i * kW + kW / 2 + t) * hn::Set(tag, direction);
        const auto a = hn::LoadU(tag, row + t);
        const auto b = hn::LoadU(tag, row + pairs + t);
        hn::StoreU(hn::NegMulAdd(b, sin, a * cos), tag, row + t);
        hn::StoreU(hn::MulAdd(a, sin, b * cos), tag, row + pairs + t);
      }
    }
  }
  return last;
}

void rotate(Panels x, const float* angles, size_t pairs, float direction) {
  size_t done = rotate_with(kF, x, angles, 0, pairs, direction);
  done = rotate_with(hn::CappedTag<float, 4>(), x, angles, done, pairs, direction);
  rotate_with(hn::CappedTag<float, 1>(), x, angles, done, pairs, direction);
}

void gelu(Panels x, Panels slopes) {
#pragma GCC unroll 4
  for (size_t i = 0; i < x.size(); i += kLanes) {
    const Vec v = load(x.data + i);
    const Vec density = splat(kBellFactor) * bell(v);
    const Vec below = normal_distribution(v);
    store(v * below, x.data + i);
    store(hn::MulAdd(v, density, below), slopes.data + i);
  }
}

void gelu_backward(Panels d, ConstPanels slopes) {
  for (size_t i = 0; i < d.size(); i += kLanes)
    store(load(d.data + i) * load(slopes.data + i), d.data + i);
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

void cross_entropy(Panels logits, std::size_t classes, float* losses,
                   std::span<const std::uint16_t> targets, float weight) {
  float* z = logits.data;
  for (size_t i = 0; i < targets.size(); ++i) {
    for (size_t c = classes; c < logits.columns(); ++c)
      logits.at(i, c) = -std::numeric_limits<float>::infinity();
    float& target = logits.at(i, targets[i]);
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
  for (size_t i = targets.size(); i < logits.rows; ++i)
    along_row(logits, i, [&](size_t at) HWY_ATTR { store(hn::Zero(kF), z + at); });
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {

HWY_EXPORT(normalise);
HWY_EXPORT(normalise_backward);
HWY_EXPORT(rotate);
HWY_EXPORT(gelu);
HWY_EXPORT(gelu_backward);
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
void rotate(Panels x, const float* angles, std::size_t pairs, float direction) {
  HWY_DYNAMIC_DISPATCH(rotate)(x, angles, pairs, direction);
}
void gelu(Panels x, Panels slopes) { HWY_DYNAMIC_DISPATCH(gelu)(x, slopes); }
void gelu_backward(Panels d, ConstPanels slopes) { HWY_DYNAMIC_DISPATCH(gelu_backward)(d, slopes); }
void look_up(Panels out, Write write, ConstPanels table, Lookup lookup, const float* bias) {
  HWY_DYNAMIC_DISPATCH(look_up)(out, write, table, lookup, bias);
}
void look_up_backward(Panels d_table, float* d_scales, ConstPanels d_out, ConstPanels table,
                      Lookup lookup) {
  HWY_DYNAMIC_DISPATCH(look_up_backward)(d_table, d_scales, d_out, table, lookup);
}
void cross_entropy(Panels logits, std::size_t classes, float* losses,
                   std::span<const std::uint16_t> targets, float weight) {
  HWY_DYNAMIC_DISPATCH(cross_entropy)(logits, classes, losses, targets, weight);
}

}  // namespace qkspec::kernels
#endif
