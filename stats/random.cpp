#include "stats/random.hpp"

#include <cmath>
#include <stdexcept>

namespace qkspec::stats {
namespace {

std::uint64_t split_mix(std::uint64_t& state) {
  std::uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

double bell(double x) { return std::exp(-0.5 * x * x); }

// Marsaglia and Tsang's ziggurat: 256 strips of equal area under the half normal.
struct Ziggurat {
  static constexpr std::size_t kStrips = 256;
  static constexpr double kTailStart = 3.6541528853610088;
  static constexpr double kStripArea = 4.92867323399e-3;
  std::array<double, kStrips + 1> edge{};

  Ziggurat() {
    edge[0] = kStripArea / bell(kTailStart);
    edge[1] = kTailStart;
    for (std::size_t i = 2; i < kStrips; ++i) {
      edge[i] = std::sqrt(-2 * std::log(kStripArea / edge[i - 1] + bell(edge[i - 1])));
    }
  }

  static double tail(Random& random) {
    while (true) {
      const double x = -std::log(1 - random.uniform()) / kTailStart;
      if (-2 * std::log(1 - random.uniform()) > x * x) return kTailStart + x;
    }
  }

  // A point in a strip, which 99% of the time is plainly under the curve.
  bool try_core(Random& random, std::size_t& strip, double& x) const {
    const std::uint64_t bits = random.bits();
    strip = bits % kStrips;
    x = static_cast<double>(static_cast<std::int64_t>(bits) >> 11) * 0x1p-52 * edge[strip];
    return std::abs(x) < edge[strip + 1];
  }

  double finish(Random& random, std::size_t strip, double x) const {
    do {
      if (strip == 0) return std::copysign(tail(random), x);
      const double low = bell(edge[strip]);
      if (low + random.uniform() * (bell(edge[strip + 1]) - low) < bell(x)) return x;
    } while (!try_core(random, strip, x));
    return x;
  }
};

const Ziggurat& ziggurat() {
  static const Ziggurat table;
  return table;
}

}  // namespace

Random::Random(std::uint64_t seed, std::uint64_t stream, std::uint64_t index) {
  std::uint64_t key = split_mix(seed) + stream;
  key = split_mix(key) + index;
  key = split_mix(key);
  for (auto& word : state_) word = split_mix(key);
}

std::uint64_t Random::below(std::uint64_t bound) {
  if (bound == 0) throw std::invalid_argument("Random::below: bound must be positive");
  while (true) {
    const std::uint64_t value = bits();
    // The lowest 2⁶⁴ mod bound values are rejected. The first test saves that division.
    if (value >= bound || value >= (0 - bound) % bound) return value % bound;
  }
}

double Random::normal() {
  double value = 0;
  fill_normal({&value, 1});
  return value;
}

void Random::fill_normal(std::span<double> values) {
  const Ziggurat& table = ziggurat();
  Random local = *this;  // its address never escapes, so it stays in registers
  for (double& value : values) {
    std::size_t strip = 0;
    if (table.try_core(local, strip, value)) continue;
    *this = local;
    value = table.finish(*this, strip, value);
    local = *this;
  }
  *this = local;
}

// Twice a gamma variate of shape degrees/2, by Marsaglia and Tsang's cube of a normal.
double Random::chi_squared(double degrees) {
  if (!(degrees > 0)) throw std::invalid_argument("Random::chi_squared: degrees must be positive");
  const bool boosted = degrees < 2;
  const double shift = degrees / 2 + (boosted ? 1 : 0) - 1.0 / 3;
  while (true) {
    const double x = normal();
    const double root = 1 + x / std::sqrt(9 * shift);
    const double cube = root * root * root;
    if (root > 0 && std::log(1 - uniform()) < x * x / 2 + shift * (1 - cube + std::log(cube))) {
      return 2 * shift * cube * (boosted ? std::pow(1 - uniform(), 2 / degrees) : 1);
    }
  }
}

}  // namespace qkspec::stats
