#include "bench/speed/plot.hpp"

#include <algorithm>
#include <cmath>

#include "bench/report/report.hpp"

namespace qkspec::bench {
namespace {

constexpr double kLeft = 190;
constexpr double kBarsWidth = 400;
constexpr double kWidth = 800;
constexpr double kTop = 64;
constexpr double kRow = 17;

std::string label(double x, double y, const std::string& text, const char* style = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, style,
                     escape_xml(text));
}

}  // namespace

std::string solver_plot(const Table& summary, const std::string& machine) {
  const std::vector<double>& speedups = summary.numbers("speedup");
  double most = 1;
  for (const double speedup : speedups) most = std::fmax(most, std::ceil(speedup));
  const auto x_of = [&](double speedup) { return kLeft + kBarsWidth * speedup / most; };
  const auto set_of = [&](std::size_t row) {
    return row < summary.rows() ? summary.text("matrices", row) : "";
  };

  std::string bars;
  double y = kTop;
  for (std::size_t row = 0; row < summary.rows(); ++row) {
    const bool first = set_of(row) != set_of(row - 1);
    if (std::isnan(speedups[row]) || (first && set_of(row) != set_of(row + 1)))
      continue;  // no race
    y += first ? 1.6 * kRow : kRow;
    if (first) bars += label(12, y, fmt::format("{:.16}", set_of(row)), R"(font-weight="bold")");
    const bool ours = summary.text("solver", row) == "batched";
    bars += label(kLeft - 6, y, summary.text("solver", row), R"(text-anchor="end")");
    bars +=
        fmt::format("<rect x=\"{}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"13\" fill=\"{}\"/>\n",
                    kLeft, y - 11, x_of(speedups[row]) - kLeft, ours ? "#0072b2" : "#a0a0a0");
    const double time = summary.numbers("us_per_matrix")[row];
    bars += label(x_of(std::max(speedups[row], 1.0)) + 6, y,
                  fmt::format("{:.2f}×, {:.{}f} µs, error {:.2g}", speedups[row], time,
                              time < 100 ? 1 : 0, summary.numbers("backward_error")[row]));
  }
  std::string axis =
      fmt::format("<path d=\"M{0} {1}V{2}h{3}M{4:.1f} {1}V{2}\" fill=\"none\" stroke=\"#555\"/>\n",
                  kLeft, kTop + 8, y + 10, kBarsWidth, x_of(1));
  const int step = static_cast<int>(std::ceil(most / 12));
  for (int tick = 0; tick <= static_cast<int>(most); tick += step)
    axis += label(x_of(tick), y + 26, fmt::format("{}×", tick), R"(text-anchor="middle")");
  axis += label(kLeft + kBarsWidth / 2, y + 46, "speed relative to the fastest peer",
                R"(text-anchor="middle")");
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1:.0f}\" "
      "font-family=\"sans-serif\" font-size=\"12\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}{3}{4}{5}{6}</svg>\n",
      kWidth, y + 60,
      label(12, 24, "Eigenvalues of small nonsymmetric matrices",
            R"(font-size="16" font-weight="bold")"),
      label(12, 43, machine),
      label(12, 60,
            "Labels give the time a matrix, and the backward error in n·ulp·‖A‖ (LAPACK's tests "
            "allow 20)."),
      axis, bars);
}

}  // namespace qkspec::bench
