#include "qk/kernels/inference/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/kernels/inference/dense.cpp"
#include <hwy/foreach_target.h>

#include "qk/kernels/tile_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

constexpr size_t kDepth = Packed::kDepthBlock;
// A block of the left factor stays in L2, while the right one streams by.
constexpr size_t kRowBlock = 264;
constexpr size_t kTileRows = kHas32Registers ? 12 : 6;  // every tall tile's height divides this

template <Write How>
struct ScatterTo {
  float* const* rows;
  size_t column;

  [[nodiscard]] float* at(Place p) const { return rows[p.row] + column + p.panel * kW + p.column; }
  HWY_INLINE void operator()(Place p, Vec sum) const {
    store(How == Write::Add ? sum + load(at(p)) : sum, at(p));
  }
};

// Starts from the bias, and meanwhile fetches the next block of the right factor.
struct FromBias {
  const float* bias;
  const float* next;
  size_t gap;

  HWY_INLINE Vec operator()(Place p) const {
    if (p.column % 16 == 0)
      __builtin_prefetch(next + p.panel * gap + p.row % kDepth * kW + p.column, 0, 2);
    return load(bias + p.panel * kW + p.column);
  }
};

// Columns first … first + depth − 1 of `a`, as panels with zeros past either end.
void gather(Panels to, std::span<const float* const> a, size_t first, size_t depth) {
  constexpr size_t kRowsAhead = 6;  // the runs are too short for the processor to fetch by itself
  for (size_t row = 0; row < to.rows; ++row) {
    for (size_t column = 0; column < depth && row + kRowsAhead < a.size(); column += 16)
      __builtin_prefetch(a[row + kRowsAhead] + first + column);
    for (size_t panel = 0; panel < to.count; ++panel) {
      float* out = to.row(panel, row);
      const size_t count = row < a.size() ? std::min(kW, depth - panel * kW) : 0;
      if (count == kW) {
        for (size_t c = 0; c < kW; c += kLanes)
          store(load(a[row] + first + panel * kW + c), out + c);
        continue;
      }
      for (size_t c = 0; c < kW; c += kLanes) store(hn::Zero(kF), out + c);
      if (count > 0) std::copy_n(a[row] + first + panel * kW, count, out);
    }
  }
}

void multiply_rows(std::span<float* const> out, Write write, std::span<const float* const> a,
                   const Packed& b, Corner corner) {
  static constexpr std::array<float, 2 * kW> kNoBias{};
  thread_local Aligned<float> left(kRowBlock * kDepth);
  thread_local Aligned<float> spare;  // where the rows that fill out the last tile go
  spare.resize(std::max(spare.size(), whole_panels(corner.columns)));
  std::array<float*, kRowBlock> targets;
  for (size_t top = 0; top < a.size(); top += kRowBlock) {
    const size_t rows = std::min(kRowBlock, a.size() - top);
    const size_t padded = (rows + kTileRows - 1) / kTileRows * kTileRows;
    for (size_t i = 0; i < padded; ++i) targets[i] = i < rows ? out[top + i] : spare.data();
    for (size_t first = 0; first < corner.depth; first += kDepth) {
      const size_t depth = std::min(kDepth, corner.depth - first);
      const Panels block{left.data(), padded, whole_panels(depth) / kW};
      gather(block, a.subspan(top, rows), first, depth);
      const size_t gap = b.offset(first, 1) - b.offset(first, 0);
      in_groups(whole_panels(corner.columns) / kW, [&](size_t panel, auto wide) HWY_ATTR {
        const Factors factors{.a = block.data,
                              .b = &b.values[b.offset(first, panel)],
                              .rows = padded,
                              .a_panels = block.count,
                              .a_gap = padded * kW,
                              .b_gap = gap};
        const FromBias start{first == 0 ? &b.bias[panel * kW] : kNoBias.data(),
                             factors.b + wide * gap, gap};
        if (write == Write::Assign && first == 0) {
          product<false, Zeros::None, wide>(factors, start,
                                            ScatterTo<Write::Assign>{targets.data(), panel * kW});
        } else {
          product<false, Zeros::None, wide>(factors, start,
                                            ScatterTo<Write::Add>{targets.data(), panel * kW});
        }
      });
    }
  }
}

void pack_panel(Packed& b, size_t panel, Strided vectors) {
  for (size_t first = 0; first < b.depth; first += kW) {
    float* to = &b.values[b.offset(first, panel)];
    const size_t depth = std::min(kW, b.depth - first);
    if (depth == kW && vectors.rows == kW) {
      transpose_block(to, vectors.data + first, vectors.stride);
      continue;
    }
    std::fill_n(to, kW * kW, 0.0F);
    for (size_t j = 0; j < vectors.rows; ++j) {
      for (size_t k = 0; k < depth; ++k)
        to[k * kW + j] = vectors.data[j * vectors.stride + first + k];
    }
  }
}

void pack_rows(Packed& b, Strided rows, size_t top) {
  std::array<const float*, kW> starts;
  for (size_t first = 0; first < rows.rows; first += kW) {
    const size_t count = std::min(kW, rows.rows - first);
    for (size_t i = 0; i < count; ++i) starts[i] = rows.data + (first + i) * rows.stride;
    for (size_t column = 0; column < b.columns; column += kW) {
      gather({&b.values[b.offset(top + first, column / kW)], kW, 1}, {starts.data(), count}, column,
             std::min(kW, b.columns - column));
    }
  }
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {

using std::size_t;

HWY_EXPORT(multiply_rows);
HWY_EXPORT(pack_panel);
HWY_EXPORT(pack_rows);

// A cache line more than is needed keeps a column from falling into one set of the cache.
void Rows::resize(size_t rows, size_t columns) {
  rows_ = rows;
  columns_ = columns;
  stride_ = whole_panels(columns) + 16;
  values_.resize(std::max(values_.size(), rows * stride_));
}

std::vector<float*> Rows::pointers(size_t column) {
  std::vector<float*> starts(rows_);
  for (size_t row = 0; row < rows_; ++row) starts[row] = &values_[row * stride_ + column];
  return starts;
}

void Packed::resize(size_t new_depth, size_t new_columns) {
  constexpr size_t kPrefetched = 2 * kDepthBlock * kPanelWidth;  // past the last panel
  depth = new_depth;
  columns = new_columns;
  values.resize(std::max(values.size(), whole_panels(depth) * whole_panels(columns) + kPrefetched));
  bias.assign(whole_panels(columns), 0);
}

size_t Packed::offset(size_t row, size_t panel) const {
  const size_t first = row - row % kDepthBlock;
  const size_t height = std::min(kDepthBlock, whole_panels(depth) - first);
  return first * whole_panels(columns) + (panel * height + row - first) * kPanelWidth;
}

void Packed::set_panel(size_t panel, Strided vectors) {
  HWY_DYNAMIC_DISPATCH(pack_panel)(*this, panel, vectors);
}

void Packed::set_rows(Strided rows, size_t top) {
  HWY_DYNAMIC_DISPATCH(pack_rows)(*this, rows, top);
}

void multiply(std::span<float* const> out, Write write, std::span<const float* const> a,
              const Packed& b, Corner corner) {
  HWY_DYNAMIC_DISPATCH(multiply_rows)
  (out, write, a, b, {std::min(corner.depth, b.depth), std::min(corner.columns, b.columns)});
}

}  // namespace qkspec::kernels
#endif
