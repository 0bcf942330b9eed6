#include <algorithm>
#include <numeric>
#include <utility>

#include "qk/eig/lanes.hpp"

namespace qkspec::eig {

template <class T>
void isolate(T* matrix, std::size_t order, std::size_t row_stride, std::size_t column_stride) {
  using std::size_t;
  const size_t n = order;
  const auto entry = [&](size_t i, size_t j) -> T& {
    return matrix[i * row_stride + j * column_stride];
  };
  thread_local std::vector<T> a;
  thread_local std::vector<size_t> in_row;
  thread_local std::vector<size_t> in_column;
  thread_local std::vector<size_t> rest;
  a.resize(n * n);
  in_row.assign(n, 0);
  in_column.assign(n, 0);
  rest.resize(n);
  std::iota(rest.begin(), rest.end(), 0);
  const auto coupled = [&](size_t i, size_t j) -> size_t {
    return i != j && a[i * n + j] != 0 ? 1 : 0;
  };
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) {
      a[i * n + j] = std::exchange(entry(i, j), 0);
      in_row[i] += coupled(i, j);
      in_column[j] += coupled(i, j);
    }
  }
  size_t front = 0;
  for (; front < n; ++front) {
    const auto found =
        std::ranges::find_if(rest, [&](size_t i) { return in_row[i] == 0 || in_column[i] == 0; });
    if (found == rest.end()) break;
    const size_t alone = *found;
    entry(front, front) = a[alone * n + alone];
    rest.erase(found);
    for (const size_t i : rest) {
      in_row[i] -= coupled(i, alone);
      in_column[i] -= coupled(alone, i);
    }
  }
  for (size_t i = front; i < n; ++i) {
    for (size_t j = front; j < n; ++j) entry(i, j) = a[rest[i - front] * n + rest[j - front]];
  }
}

template void isolate(double*, std::size_t, std::size_t, std::size_t);
template void isolate(float*, std::size_t, std::size_t, std::size_t);

}  // namespace qkspec::eig
