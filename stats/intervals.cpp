#include "stats/intervals.hpp"

#include <algorithm>
#include <atomic>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <exception>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stats/describe.hpp"
#include "stats/random.hpp"

namespace qkspec::stats {
namespace {

using std::size_t;

double upper_probability(double level) {
  if (!(level > 0 && level < 1))
    throw std::invalid_argument("interval: level must be between 0 and 1");
  return (1 + level) / 2;
}

double critical_t(size_t count, double level) {
  if (count < 2) return std::numeric_limits<double>::quiet_NaN();
  return boost::math::quantile(boost::math::students_t(static_cast<double>(count - 1)),
                               upper_probability(level));
}

double standard_error(Summary sample) {
  return sample.deviation / std::sqrt(static_cast<double>(sample.count));
}

// `add(unit, rows)` appends the rows of one of the `units` that are drawn.
template <class Add>
Interval resample(size_t units, Add add, size_t row_count, const Statistic& statistic,
                  const BootstrapOptions& options, const std::string& name) {
  constexpr size_t kBlock = 50;
  if (units == 0 || options.resamples == 0) {
    throw std::invalid_argument("bootstrap: needs at least one row and one resample");
  }
  const double upper = upper_probability(options.level);
  std::vector<double> values(options.resamples);
  std::exception_ptr error;
  std::atomic<bool> stopped = false;
#pragma omp parallel for schedule(dynamic)
  for (size_t first = 0; first < options.resamples; first += kBlock) {
    if (stopped) continue;
    try {
      const size_t last = std::min(first + kBlock, options.resamples);
      std::vector<size_t> rows;
      rows.reserve(row_count);
      for (size_t draw = first; draw < last; ++draw) {
        Random random(options.seed, 0, draw);
        rows.clear();
        for (size_t i = 0; i < units; ++i) add(random.below(units), rows);
        values[draw] = statistic(rows);
      }
      if (options.progress) options.progress(last - first);
    } catch (...) {
      if (!stopped.exchange(true)) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
  const size_t undefined = std::erase_if(values, [](double value) { return std::isnan(value); });
  if (units == 1) values.clear();  // every resample is the data: no interval at all
  std::vector<size_t> all(row_count);
  std::iota(all.begin(), all.end(), 0);
  return {statistic(all), quantile(values, 1 - upper), quantile(values, upper),
          name + ", " + std::to_string(options.resamples) + " resamples, seed " +
              std::to_string(options.seed) +
              (undefined > 0 ? ", " + std::to_string(undefined) + " undefined" : "")};
}

}  // namespace

Summary summarise(Sample sample) {
  return {mean(sample), standard_deviation(sample), sample.size()};
}

Interval mean_interval(Summary sample, double level) {
  const double margin = critical_t(sample.count, level) * standard_error(sample);
  return {sample.mean, sample.mean - margin, sample.mean + margin, "Student's t interval"};
}

Interval difference_interval(Summary first, Summary second, double level) {
  const double upper = upper_probability(level);
  const double a = std::pow(standard_error(first), 2);
  const double b = std::pow(standard_error(second), 2);
  double margin = a + b == 0 ? 0 : std::numeric_limits<double>::quiet_NaN();
  if (a + b > 0 && std::isfinite(a + b)) {
    const double degrees = 1 / (std::pow(a / (a + b), 2) / static_cast<double>(first.count - 1) +
                                std::pow(b / (a + b), 2) / static_cast<double>(second.count - 1));
    margin = boost::math::quantile(boost::math::students_t(degrees), upper) * std::sqrt(a + b);
  }
  const double difference = first.mean - second.mean;
  return {difference, difference - margin, difference + margin, "Welch's t interval"};
}

Interval ratio_interval(Summary numerator, Summary denominator, double level) {
  const double ratio = numerator.mean / denominator.mean;
  const double factor = std::exp(critical_t(std::min(numerator.count, denominator.count), level) *
                                 std::hypot(standard_error(numerator) / numerator.mean,
                                            standard_error(denominator) / denominator.mean));
  return {ratio, ratio / factor, ratio * factor, "Student's t interval on the log of the ratio"};
}

Interval bootstrap(size_t rows, const Statistic& statistic, const BootstrapOptions& options) {
  const auto add = [](size_t row, std::vector<size_t>& drawn) { drawn.push_back(row); };
  return resample(rows, add, rows, statistic, options, "percentile bootstrap");
}

Interval cluster_bootstrap(Sample labels, const Statistic& statistic,
                           const BootstrapOptions& options) {
  require_sample("cluster_bootstrap", "labels", labels, 1);
  std::vector<size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t row) { return labels[row]; });
  std::vector<size_t> starts;  // of each cluster in `order`, and then the end
  for (size_t i = 0; i <= order.size(); ++i) {
    if (i == 0 || i == order.size() || labels[order[i]] != labels[order[i - 1]])
      starts.push_back(i);
  }
  const size_t clusters = starts.size() - 1;
  const auto add = [&](size_t cluster, std::vector<size_t>& drawn) {
    drawn.insert(drawn.end(), order.data() + starts[cluster], order.data() + starts[cluster + 1]);
  };
  return resample(clusters, add, labels.size(), statistic, options,
                  "percentile bootstrap of " + std::to_string(clusters) + " clusters");
}

}  // namespace qkspec::stats
