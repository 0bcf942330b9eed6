// Confidence intervals: Student's t for a few values, and the percentile bootstrap for many.
#pragma once

#include <cstdint>
#include <functional>

#include "stats/test.hpp"

namespace qkspec::stats {

struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;
  std::string method;
};

struct Summary {
  double mean = 0;
  double deviation = 0;
  std::size_t count = 0;
};
Summary summarise(Sample sample);

/// The mean ± t standard errors. With one value the ends are NaN.
Interval mean_interval(Summary sample, double level = 0.95);
/// Welch's interval for the difference of two independent means.
Interval difference_interval(Summary first, Summary second, double level = 0.95);
/// An interval for the ratio of two independent positive means. It is Student's t on the logarithm,
/// with the smaller sample's degrees of freedom.
Interval ratio_interval(Summary numerator, Summary denominator, double level = 0.95);

struct BootstrapOptions {
  std::size_t resamples = 10'000;
  std::uint64_t seed = 0;
  double level = 0.95;
  /// Told how many more resamples are done, from any thread.
  std::function<void(std::size_t)> progress{};
};

/// A statistic of the chosen rows, which may repeat. It is called from several threads, whose
/// number never changes the result. Resamples on which it is NaN are left out, and the method
/// counts them.
using Statistic = std::function<double(std::span<const std::size_t> rows)>;

Interval bootstrap(std::size_t rows, const Statistic& statistic,
                   const BootstrapOptions& options = {});
/// Resamples whole clusters: the rows that share a label.
Interval cluster_bootstrap(Sample labels, const Statistic& statistic,
                           const BootstrapOptions& options = {});

}  // namespace qkspec::stats
