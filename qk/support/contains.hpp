#pragma once

#include <algorithm>
#include <functional>

namespace qkspec {

/// C++23's std::ranges::contains.
template <class Range, class Value, class Projection = std::identity>
bool contains(const Range& range, const Value& value, Projection projection = {}) {
  return std::ranges::find(range, value, projection) != std::ranges::end(range);
}

}  // namespace qkspec
