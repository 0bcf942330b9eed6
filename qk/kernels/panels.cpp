#include "qk/kernels/panels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qk/kernels/panels.cpp"
#include <hwy/foreach_target.h>

#include "qk/kernels/tile_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::kernels::HWY_NAMESPACE {

// 128 rows of the right factor are 16 KiB a panel, which stay in L1 while the left one streams by.
constexpr size_t kDepthBlock = 128;

void multiply(Panels out, Write write, ConstPanels a, ConstPanels b, const float* bias) {
  static constexpr std::array<float, 2 * kW> kNoBias{};
  constexpr size_t kPanelBlock = kDepthBlock / kW;
  in_groups(out.count, [&](size_t panel, auto wide) HWY_ATTR {
    for (size_t first = 0; first < a.count; first += kPanelBlock) {
      const Factors factors{.a = a.row(first),
                            .b = b.row(panel, first * kW),
                            .rows = a.rows,
                            .a_panels = std::min(kPanelBlock, a.count - first),
                            .a_gap = a.rows * kW,
                            .b_gap = b.rows * kW};
      const FromRow start{bias != nullptr && first == 0 ? bias + panel * kW : kNoBias.data()};
      if (write == Write::Assign && first == 0) {
        product<false, Zeros::None, wide>(factors, start, StoreTo{out.row(panel), out.rows * kW});
      } else {
        product<false, Zeros::None, wide>(factors, start, AddTo{out.row(panel), out.rows * kW});
      }
    }
  });
}

void add_transposed_product(Panels out, ConstPanels a, ConstPanels b) {
  in_groups(b.count, [&](size_t panel, auto wide) HWY_ATTR {
    for (size_t first = 0; first < a.rows; first += kDepthBlock) {
      for (size_t block = 0; block < a.count; ++block) {
        const Factors factors{.a = a.row(block, first),
                              .b = b.row(panel, first),
                              .rows = kW,
                              .depth = std::min(kDepthBlock, a.rows - first),
                              .b_gap = b.rows * kW};
        product<true, Zeros::None, wide>(factors, FromZero{},
                                         AddTo{out.row(panel, block * kW), out.rows * kW});
      }
    }
  });
}

void add_column_sums(float* sums, ConstPanels a) {
  for (size_t panel = 0; panel < a.count; ++panel) {
    for (size_t column = 0; column < kW; column += kLanes) {
      Vec sum = hn::Zero(kF);
      for (size_t row = 0; row < a.rows; row += 4) {
        const float* x = a.row(panel, row) + column;
        sum += (load(x) + load(x + kW)) + (load(x + 2 * kW) + load(x + 3 * kW));
      }
      AddTo{sums, kW}({0, column, panel}, sum);
    }
  }
}

void transpose(Panels out, ConstPanels a) {
  for (size_t i = 0; i < out.count; ++i) {
    for (size_t j = 0; j < a.count; ++j) transpose_block(out.row(i, j * kW), a.row(j, i * kW));
  }
}

}  // namespace qkspec::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qkspec::kernels {

HWY_EXPORT(multiply);
HWY_EXPORT(add_transposed_product);
HWY_EXPORT(add_column_sums);
HWY_EXPORT(transpose);

void multiply(Panels out, Write write, ConstPanels a, ConstPanels b, const float* bias) {
  HWY_DYNAMIC_DISPATCH(multiply)(out, write, a, b, bias);
}
void add_transposed_product(Panels out, ConstPanels a, ConstPanels b) {
  HWY_DYNAMIC_DISPATCH(add_transposed_product)(out, a, b);
}
void add_column_sums(float* sums, ConstPanels a) { HWY_DYNAMIC_DISPATCH(add_column_sums)(sums, a); }
void transpose(Panels out, ConstPanels a) { HWY_DYNAMIC_DISPATCH(transpose)(out, a); }

}  // namespace qkspec::kernels
#endif
