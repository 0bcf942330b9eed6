// A resample is a weight for each cluster. So its regression follows from sums that are kept by
// cluster, and a row that is drawn several times is ranked once.
#include "stats/clustered_partial.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

// A sum of squares that shrinks this much under regression is rounding error.
constexpr double kNothingLeft = 1e-13;

struct Resample {
  std::vector<double> weights;                   // of the distinct rows
  std::array<std::vector<double>, 2> residuals;  // of x and y, and then their centred ranks
  std::vector<std::uint64_t> order;
  std::vector<std::uint64_t> dealt;

  // Two radix passes on a 16-bit grid leave the comparison sort only the rows that share a cell.
  void sort(const std::vector<double>& values) {
    double low = values[0];
    double high = low;
    for (const double value : values) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
    const double scale = high > low ? 65535 / (high - low) : 0;
    std::array<std::array<std::uint32_t, 257>, 2> starts{};
    order.resize(values.size());
    dealt.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const auto cell = static_cast<std::uint32_t>((values[i] - low) * scale);
      order[i] = std::uint64_t{cell} << 32 | i;
      ++starts[0][(cell & 255) + 1];
      ++starts[1][(cell >> 8) + 1];
    }
    for (size_t pass = 0; pass < 2; ++pass) {
      std::partial_sum(starts[pass].begin(), starts[pass].end(), starts[pass].begin());
      for (const std::uint64_t entry : order)
        dealt[starts[pass][entry >> (32 + 8 * pass) & 255]++] = entry;
      order.swap(dealt);
    }
  }

  // Replaces the values by their ranks less the mean rank, ties averaged.
  void rank(std::vector<double>& values, double total) {
    sort(values);
    const auto row = [](std::uint64_t entry) { return static_cast<std::uint32_t>(entry); };
    double below = -total / 2;
    for (size_t first = 0, end = 0; first < order.size(); first = end) {
      for (end = first + 1; end < order.size() && order[end] >> 32 == order[first] >> 32;) ++end;
      if (end - first > 1) {
        std::sort(order.data() + first, order.data() + end, [&](std::uint64_t a, std::uint64_t b) {
          return values[row(a)] < values[row(b)];
        });
      }
      while (first < end) {
        double tied = weights[row(order[first])];
        size_t last = first + 1;
        for (; last < end && values[row(order[last])] == values[row(order[first])]; ++last)
          tied += weights[row(order[last])];
        for (; first < last; ++first) values[row(order[first])] = below + tied / 2;
        below += tied;
      }
    }
  }

  double correlation(double total) {
    auto& [a, b] = residuals;
    rank(a, total);
    rank(b, total);
    double ab = 0;
    double aa = 0;
    double bb = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      ab += weights[i] * a[i] * b[i];
      aa += weights[i] * a[i] * a[i];
      bb += weights[i] * b[i] * b[i];
    }
    return std::clamp(ab / std::sqrt(aa * bb), -1.0, 1.0);
  }
};

class ClusteredPartial {
 public:
  // The variables are a constant, the controls, x and y.
  ClusteredPartial(Sample labels, const std::vector<Sample>& variables)
      : count_(variables.size() + 1) {
    std::vector<double> centres(variables.size());
    std::transform(variables.begin(), variables.end(), centres.begin(), mean);
    std::map<double, size_t> numbers;
    for (size_t row = 0; row < labels.size(); ++row) {
      const auto [entry, added] = numbers.emplace(labels[row], numbers.size());
      leads_.push_back(added ? 1 : 0);
      if (added)
        clusters_.push_back(
            {std::vector<std::vector<double>>(count_), std::vector<double>(count_ * count_)});
      auto& [columns, products] = clusters_[cluster_of_.emplace_back(entry->second)];
      for (size_t v = 0; v < count_; ++v)
        columns[v].push_back(v == 0 ? 1 : variables[v - 1][row] - centres[v - 1]);
      for (size_t i = 0; i < products.size(); ++i)
        products[i] += columns[i / count_].back() * columns[i % count_].back();
    }
  }

  double operator()(std::span<const size_t> rows) const {
    std::vector<double> draws(clusters_.size());
    for (const size_t row : rows) {
      if (leads_[row] != 0) ++draws[cluster_of_[row]];
    }
    std::vector<double> products(count_ * count_);
    for (size_t c = 0; c < clusters_.size(); ++c) {
      for (size_t i = 0; i < products.size(); ++i)
        products[i] += draws[c] * clusters_[c].products[i];
    }
    if (rows.size() < count_ || !regress(products)) return std::numeric_limits<double>::quiet_NaN();
    thread_local Resample resample;
    resample.weights.clear();
    for (size_t c = 0; c < clusters_.size(); ++c) {
      if (draws[c] == 0) continue;
      const auto& columns = clusters_[c].columns;
      const size_t first = resample.weights.size();
      resample.weights.resize(first + columns[0].size(), draws[c]);
      for (size_t side = 0; side < 2; ++side) {
        resample.residuals[side].resize(resample.weights.size());
        double* residual = &resample.residuals[side][first];
        std::ranges::copy(columns[count_ - 2 + side], residual);
        for (size_t v = 1; v < count_ - 2; ++v) {
          const double slope = products[v * count_ + count_ - 2 + side];
          for (size_t i = 0; i < columns[v].size(); ++i) residual[i] -= slope * columns[v][i];
        }
      }
    }
    return resample.correlation(static_cast<double>(rows.size()));
  }

 private:
  // Gauss–Jordan, which leaves each control's slopes in its row. False if x or y is explained.
  bool regress(std::vector<double>& products) const {
    const std::vector<double> before = products;
    for (size_t v = 0; v < count_; ++v) {
      double* pivot_row = &products[v * count_];
      const double pivot = pivot_row[v];
      const bool explained = !(pivot > kNothingLeft * before[v * count_ + v]);
      if (v + 2 >= count_) {
        if (explained) return false;
        continue;
      }
      for (size_t j = 0; j < count_; ++j) pivot_row[j] = explained ? 0 : pivot_row[j] / pivot;
      for (size_t i = 0; i < count_; ++i) {
        const double factor = i == v ? 0 : products[i * count_ + v];
        for (size_t j = 0; j < count_; ++j) products[i * count_ + j] -= factor * pivot_row[j];
      }
    }
    return true;
  }

  struct Cluster {
    std::vector<std::vector<double>> columns;
    std::vector<double> products;  // summed over its rows, for each pair of variables
  };
  size_t count_;
  std::vector<size_t> cluster_of_;
  std::vector<std::uint8_t> leads_;  // whether a row is the first of its cluster
  std::vector<Cluster> clusters_;
};

}  // namespace

Statistic clustered_partial(Sample labels, Sample x, Sample y,
                            const std::vector<Sample>& controls) {
  std::vector<Sample> variables = controls;
  variables.insert(variables.end(), {x, y});
  require_sample("clustered_partial", "labels", labels, 1);
  for (const Sample variable : variables) {
    require_sample("clustered_partial", "each variable", variable, 1);
    if (variable.size() != labels.size())
      throw std::invalid_argument("clustered_partial: each variable must be as long as labels");
  }
  return ClusteredPartial(labels, variables);
}

}  // namespace qkspec::stats
