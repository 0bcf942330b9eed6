// Hessenberg reduction of matrices that outgrow the first cache. Each step's update is fused with
// the next step's products, so that a matrix is read once a column and not three times.
#if defined(QKSPEC_EIG_REDUCE_LARGE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QKSPEC_EIG_REDUCE_LARGE_INL
#undef QKSPEC_EIG_REDUCE_LARGE_INL
#else
#define QKSPEC_EIG_REDUCE_LARGE_INL
#endif

#include <hwy/cache_control.h>

#include "qk/eig/interleave_inl.hpp"
#include "qk/eig/reduce_inl.hpp"
#include "qk/eig/reflect_above_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qkspec::eig::HWY_NAMESPACE {

inline constexpr size_t kRowsTogether = kHas32Registers ? 4 : 3;

// The similarity by I − v·vᵀ, as the update A − v·wᵀ − y·vᵀ.
template <class V>
struct Update {
  Row<V> v;
  Row<V> w;
  Row<V> y;
};

// Applies `now` to vectors first … end − 1 of some rows, and in the same pass gathers next.y =
// A·next.v and next.w = Aᵀ·next.v.
template <size_t Rows, Layout How, class V>
HWY_INLINE void update_rows(const Grid<V> a, size_t top, size_t first, size_t end,
                            const Update<V> now, const Update<V> next) {
  const auto of_row = [&](const Row<V> x, size_t r) HWY_ATTR {
    return How == Layout::Plain ? Lanes<V>::splat(x.data[top + r]) : x[top + r];
  };
  V v[Rows];
  V y[Rows];
  V next_v[Rows];
  V next_y[Rows];
#pragma GCC unroll 8
  for (size_t r = 0; r < Rows; ++r) {
    v[r] = of_row(now.v, r);
    y[r] = of_row(now.y, r);
    next_v[r] = of_row(next.v, r);
    next_y[r] = zero<V>();
  }
  for (size_t j = first; j < end; ++j) {
    const V v_j = now.v[j];
    const V w_j = now.w[j];
    const V next_v_j = next.v[j];
    V next_w_j = next.w[j];
    if constexpr (How == Layout::Plain) {
#pragma GCC unroll 8
      for (size_t r = 0; r < Rows; ++r) hwy::Prefetch(a.at(top + Rows + r, j));
    }
#pragma GCC unroll 8
    for (size_t r = 0; r < Rows; ++r) {
      const V x = NegMulAdd(v[r], w_j, NegMulAdd(y[r], v_j, a(top + r, j)));
      store(x, a.at(top + r, j));
      next_y[r] = MulAdd(x, next_v_j, next_y[r]);
      next_w_j = MulAdd(x, next_v[r], next_w_j);
    }
    next.w.set(j, next_w_j);
  }
#pragma GCC unroll 8
  for (size_t r = 0; r < Rows; ++r) {
    if constexpr (How == Layout::Plain) {
      next.y.data[top + r] = GetLane(SumOfLanes(typename Lanes<V>::Tag(), next_y[r]));
    } else {
      next.y.set(top + r, next_y[r]);
    }
  }
}

// Likewise for every row from the kth on.
template <Layout How, class V>
HWY_NOINLINE void update_all(const Grid<V> a, size_t k, size_t first, size_t end,
                             const Update<V> now, const Update<V> next) {
  size_t i = k;
  for (; i + kRowsTogether <= a.order; i += kRowsTogether)
    update_rows<kRowsTogether, How>(a, i, first, end, now, next);
  for (; i + 2 <= a.order; i += 2) update_rows<2, How>(a, i, first, end, now, next);
  if (i < a.order) update_rows<1, How>(a, i, first, end, now, next);
}

// Σ x[j]·y[j] over first … end − 1.
template <class V>
HWY_INLINE V inner_product(const Row<V> x, const Row<V> y, size_t first, size_t end) {
  return sum_of<V>(first, end, [&](size_t j, V sum) HWY_ATTR { return MulAdd(x[j], y[j], sum); });
}

/// The vectors of scratch space that the reduction and the sweeps may use.
constexpr size_t scratch_size(size_t order) { return (4 + kPanel) * ((order + 1) | 1); }

// The update to apply, the one to gather, and the reflectors that the rows above still lack.
template <class V>
struct Steps {
  Steps(RealOf<V>* memory, size_t length) {
    std::fill_n(memory, (4 + kPanel) * length * kLanes<V>, 0);
    Scratch<V> scratch{{memory}};
    for (Row<V>& v : panel.v) v = scratch.take(length);
    now = {panel.v[kPanel - 1], scratch.take(length), scratch.take(length)};
    next = {panel.v[0], scratch.take(length), scratch.take(length)};
  }

  // Ends step k, in rows of `width` vectors.
  template <Layout How>
  HWY_INLINE void advance(const Grid<V> a, size_t k, size_t width) {
    std::swap(now, next);
    next.v = panel.v[(k + 1) % kPanel];
    if ((k + 1) % kPanel != 0 && k + 1 < a.order) return;
    panel.column = k - k % kPanel;
    panel.first = (panel.column + 1) / (How == Layout::Plain ? kLanes<V> : 1);
    panel.end = width;
    for (size_t p = k % kPanel + 1; p < kPanel; ++p)
      std::fill_n(panel.v[p].data, width * kLanes<V>, 0);
    reflect_above<How>(a, panel);
  }

  Update<V> now;
  Update<V> next;
  Panel<V> panel{};
};

/// Reduces all the matrices at once.
template <class V>
HWY_NOINLINE void reduce_interleaved(const Grid<V> a, RealOf<V>* scratch) {
  const size_t n = a.order;
  Steps<V> steps(scratch, (n + 1) | 1);
  for (size_t k = 0; k < n; ++k) {
    const Update<V> now = steps.now;
    const Update<V> next = steps.next;
    const V v_k = now.v[k];
    const V w_k = now.w[k];
    for (size_t i = k; i < n; ++i) {
      store(NegMulAdd(now.v[i], w_k, NegMulAdd(now.y[i], v_k, a(i, k))), a.at(i, k));
      next.w.set(i, zero<V>());
    }
    for (size_t i = k - k % kPanel; i <= k; ++i) next.v.set(i, zero<V>());
    reflect_column(a, k, next.v.data);
    update_all<Layout::Interleaved>(a, k, k + 1, n, now, next);
    const V overlap = inner_product(next.v, next.y, k + 1, n);
    for (size_t j = k + 1; j < n; ++j) next.w.set(j, NegMulAdd(overlap, next.v[j], next.w[j]));
    steps.template advance<Layout::Interleaved>(a, k, n);
  }
}

// Reduces one matrix, whose rows are `width` vectors long. It leaves litter below the subdiagonal.
template <class V>
HWY_INLINE void reduce_plain(const Grid<V> a, size_t width, RealOf<V>* scratch) {
  using T = RealOf<V>;
  const size_t n = a.order;
  const auto total = [](V x) HWY_ATTR { return GetLane(SumOfLanes(typename Lanes<V>::Tag(), x)); };
  Steps<V> steps(scratch, width + 1);
  for (size_t k = 0; k < n; ++k) {
    const Update<V> now = steps.now;
    const Update<V> next = steps.next;
    const size_t first = k / kLanes<V>;
    T* v = next.v.data;
    std::fill_n(v, k + 2, 0);
    const auto updated = [&, v_k = now.v.data[k], w_k = now.w.data[k], u = now](size_t i) {
      return a.at(i, 0)[k] - u.y.data[i] * v_k - u.v.data[i] * w_k;
    };
    for (size_t i = k + 2; i < n; ++i) v[i] = updated(i);
    const T head = k + 1 < n ? updated(k + 1) : 0;
    const T tail = total(inner_product(next.v, next.v, first, width));
    const bool needed = tail > static_cast<T>(kTinySquare<V>);
    const T norm = std::sqrt(head * head + tail) * (head < 0 ? -1 : 1);
    const V scale = Lanes<V>::splat(needed ? 1 / std::sqrt(norm * (norm + head)) : 0);
    v[k + 1] = head + norm;
    for (size_t j = first; j < width; ++j) {
      next.v.set(j, next.v[j] * scale);
      next.w.set(j, zero<V>());
    }
    update_all<Layout::Plain>(a, k, first, width, now, next);
    if (k + 1 < n) a.at(k + 1, 0)[k] = needed ? -norm : head;
    const V overlap = Lanes<V>::splat(total(inner_product(next.v, next.y, first, width)));
    for (size_t j = first; j < width; ++j) next.w.set(j, NegMulAdd(overlap, next.v[j], next.w[j]));
    std::fill_n(next.w.data, k + 1, 0);  // the finished columns stay as they are
    steps.template advance<Layout::Plain>(a, k, width);
  }
}

/// Reduces the first `count` matrices one at a time, for orders at which one fits in the second
/// cache and a whole vector of them does not.
template <class V>
HWY_NOINLINE void reduce_one_by_one(const Grid<V> a, size_t count, RealOf<V>* scratch) {
  constexpr size_t kSide = kLanes<V>;
  const size_t n = a.order;
  const size_t width = (n + kSide - 1) / kSide;
  const size_t stride = (width | 1) * kSide;
  thread_local Aligned<RealOf<V>> plain;  // kept, since fresh pages are slow
  plain.resize((n * kSide + kRowsTogether) * stride + kSide * kSide);  // with room to fetch ahead
  const auto matrix = [&](size_t lane) {
    return Grid<V>(plain.data() + lane * (n * stride + kSide), stride, n);
  };
  const auto each_square = [&](auto move) HWY_ATTR {
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < width; ++j) move(i, j);
    }
  };
  each_square([&](size_t i, size_t j) HWY_ATTR {
    V square[kSide];
    for (size_t c = 0; c < kSide; ++c) square[c] = a(i, std::min(j * kSide + c, n));
    transpose(typename Lanes<V>::Tag(), square);
    for (size_t lane = 0; lane < kSide; ++lane) store(square[lane], matrix(lane).at(i, j));
  });
  for (size_t lane = 0; lane < count; ++lane) reduce_plain(matrix(lane), width, scratch);
  each_square([&](size_t i, size_t j) HWY_ATTR {
    V square[kSide];
    for (size_t lane = 0; lane < kSide; ++lane) square[lane] = matrix(lane)(i, j);
    transpose(typename Lanes<V>::Tag(), square);
    for (size_t c = 0, column = j * kSide; c < kSide && column < n; ++c, ++column)
      store(column + 1 < i ? zero<V>() : square[c], a.at(i, column));
  });
}

}  // namespace qkspec::eig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
