// Francis's QR iteration, in which each lane deflates and shifts on its own. The deflation test is
// the one that LAPACK documents for DLAHQR.
#if defined(QKSPEC_EIG_FRANCIS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_FRANCIS_INL
#undef QKSPEC_EIG_FRANCIS_INL
#else
#define QKSPEC_EIG_FRANCIS_INL
#endif

#include "qk/eig/shifts_inl.hpp"
#include "qk/eig/tridiagonal_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

// Whether subdiagonal entry k is negligible beside its neighbours on the diagonal, and its product
// with the entry opposite is too (Ahues and Tisseur, 1997).
template <class V>
HWY_INLINE auto is_negligible(const Grid<V> a, size_t k) {
  const V ulp = splat<V>(std::numeric_limits<RealOf<V>>::epsilon());
  const V tiny = splat<V>(kTiny<V>);
  const V below = Abs(a(k, k - 1));
  V scale = Abs(a(k - 1, k - 1)) + Abs(a(k, k));
  const V neighbours = Abs(load<V>(a.at(k - 1, k - 1) - kLanes<V>)) + Abs(a(k + 1, k));
  scale = IfThenElse(scale == zero<V>(), neighbours, scale);
  const V coupling = below * Abs(a(k - 1, k));
  const V separation = Abs(a(k, k) * (a(k - 1, k - 1) - a(k, k)));
  return Or(And(below < ulp * scale, coupling < Max(tiny * tiny, ulp * separation)), below < tiny);
}

// Zeroes the negligible subdiagonal entries, and moves each lane's block up past the blocks of
// order 1 and 2 that they part off. Entries are under 2·order, so most rows need only a glance.
template <class V>
HWY_INLINE void deflate(const Grid<V> a, Blocks<V>& blocks) {
  const V small = splat<V>(4 * std::numeric_limits<RealOf<V>>::epsilon()) * splat_index<V>(a.order);
  const V none = splat<V>(-1);
  V top = none;
  V bottom = blocks.bottom;
  for (size_t k = blocks.last; k > 0; --k) {
    auto parts = Abs(a(k, k - 1)) < small;
    if (Lanes<V>::kVectors == 1 && !any<V>(parts)) continue;
    const V row = splat_index<V>(k);
    parts = AndNot(row > blocks.bottom, And(parts, is_negligible(a, k)));
    store(IfThenZeroElse(parts, a(k, k - 1)), a.at(k, k - 1));
    parts = AndNot(row > bottom, And(parts, top == none));
    const auto large = bottom > row + splat<V>(1);
    top = IfThenElse(And(parts, large), row, top);
    bottom = IfThenElse(AndNot(large, parts), row + none, bottom);
  }
  const auto active = bottom > splat<V>(1);
  blocks.top = IfThenElse(active, Max(top, zero<V>()), none);
  blocks.bottom = IfThenElse(active, bottom, none);
}

/// Leaves the Hessenberg matrix in each of `lanes` with diagonal blocks of order 1 and 2 that have
/// its eigenvalues, parted by exact zeros. A lane gives up after `patience` sweeps without a
/// deflation; returns those that did.
template <bool Symmetric, class V>
HWY_INLINE auto iterate(const Grid<V> a, Mask<V> lanes, int patience, RealOf<V>* scratch) {
  Blocks<V> blocks{zero<V>(), IfThenElseZero(lanes, splat_index<V>(a.order - 1)), 0, a.order - 1};
  V stalled = zero<V>();  // sweeps since the lane's last deflation, counting the coming one
  auto failed = stalled > stalled;
  while (true) {
    const V before = blocks.bottom;
    if constexpr (Symmetric) mirror_subdiagonal(a, lanes, blocks.last);
    deflate(a, blocks);
    stalled = IfThenElseZero(blocks.bottom > zero<V>(),
                             IfThenElseZero(blocks.bottom == before, stalled) + splat<V>(1));
    if (const auto spent = stalled > splat<V>(patience); any<V>(spent)) {
      failed = Or(failed, spent);
      blocks.top = IfThenElse(spent, splat<V>(-1), blocks.top);
      blocks.bottom = IfThenElse(spent, splat<V>(-1), blocks.bottom);
    }
    if (!any<V>(blocks.bottom > zero<V>())) return failed;
    while (!any<V>(blocks.bottom == splat_index<V>(blocks.last))) --blocks.last;
    for (blocks.first = 0; !any<V>(blocks.top == splat_index<V>(blocks.first));) ++blocks.first;
    if constexpr (Symmetric) {
      sweep_tridiagonal(a, blocks);
    } else {
      sweep(a, blocks.first, blocks.last, blocks.top, first_column(a, blocks, stalled),
            reinterpret_cast<Reflector<V>*>(scratch));
    }
  }
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
