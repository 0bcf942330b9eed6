// The race of the eigenvalue solvers, drawn from bench-eigen's two tables.
#include <algorithm>
#include <cmath>

#include "bench/evidence/paper.hpp"
#include "bench/report/charts.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

// Ours are in colour, and the peers differ by their shape or dash.
Trace& solver_trace(Chart& chart, const std::string& solver, Mark mark) {
  const auto found = std::ranges::find(chart.traces, solver, &Trace::name);
  if (found != chart.traces.end()) return *found;
  const Style style = solver == "batched"            ? kMeasured
                      : solver == "batched-single"   ? kMeasuredLight
                      : chart.traces.size() % 2 == 0 ? kInk
                                                     : kGrey;
  return chart.traces.emplace_back(
      Trace{.name = solver, .mark = mark, .style = style, .pattern = chart.traces.size()});
}

// A line for each solver, through the Gaussian batches of the usual race.
void add_lines_by_order(Chart& chart, const Table& summary, const char* column) {
  for (std::size_t row = summary.rows(); row-- > 0;) {
    const double order = summary.numbers("order")[row];
    const double value = summary.numbers(column)[row];
    if (summary.text("matrices", row) == fmt::format("gaussian-{}", order) && !std::isnan(value))
      solver_trace(chart, summary.text("solver", row), Mark::Line).add(order, value);
  }
}

double place_among(std::vector<std::string>& categories, const std::string& name) {
  auto found = std::ranges::find(categories, name);
  if (found == categories.end()) found = categories.insert(found, name);
  return static_cast<double>(found - categories.begin());
}

}  // namespace

Chart solver_race(const Table& summary) {
  Chart lines{"Eigenvalues of batches of Gaussian matrices",
              {"order of a matrix", true},
              {"speed over the fastest peer's", true}};
  lines.caption = "Higher is faster. At each order, the fastest of the other libraries is at 1.";
  add_lines_by_order(lines, summary, "speedup");
  if (!lines.traces.empty() && lines.traces[0].x.size() > 2) return lines;
  Chart chart{"Eigenvalues of small nonsymmetric matrices",
              {"speed over the fastest peer's"},
              {""},
              {{"", Mark::Rule, kGrey, {1}}}};
  chart.caption =
      "Further right is faster. The upright line is the fastest of the other libraries.";
  for (std::size_t row = 0; row < summary.rows(); ++row) {
    if (std::isnan(summary.numbers("speedup")[row])) continue;
    solver_trace(chart, summary.text("solver", row), Mark::Points)
        .add(summary.numbers("speedup")[row],
             place_among(chart.y.categories, summary.text("matrices", row)));
  }
  return chart;
}

Chart solver_accuracy(const Table& grades) {
  Chart chart{"Accuracy on hard kinds of matrix",
              {.label = "digits that are right in every eigenvalue", .covers = {0, 16}},
              {""}};
  chart.caption =
      "Further right is more accurate, in 95 matrices of 100. Double precision holds 16 digits, and single 7. "
      "A solver that gave no answer, or a wrong one, is at “fails”.";
  constexpr double kFailed = -3;
  chart.x.ticks = {{kFailed, "fails"}, {0, "0"}, {4, "4"}, {8, "8"}, {12, "12"}, {16, "16"}};
  chart.x.covers.push_back(kFailed);
  std::vector<std::string> solvers;
  for (std::size_t row = 0; row < grades.rows(); ++row) {
    place_among(solvers, grades.text("solver", row));
    place_among(chart.y.categories, grades.text("matrices", row));
  }
  for (std::size_t row = grades.rows(); row-- > 0;) {
    const std::string solver = grades.text("solver", row);
    const double digits = grades.numbers("digits")[row];
    // Solvers that tie would hide each other, so each has its own height within the row.
    const double offset =
        (place_among(solvers, solver) + 0.5) / static_cast<double>(solvers.size());
    solver_trace(chart, solver, Mark::Points)
        .add(std::isnan(digits) ? kFailed : digits,
             place_among(chart.y.categories, grades.text("matrices", row)) + 0.6 * (0.5 - offset));
  }
  for (std::string& kind : chart.y.categories) std::ranges::replace(kind, '-', ' ');
  return chart;
}

Path accuracy_path(const Path& beside) {
  return Path(beside).replace_extension(".accuracy" + beside.extension().string());
}

Document solver_section(const Path& folder) {
  Path path = folder / "bench-eigen.csv";
  if (!std::filesystem::exists(path))
    path = (folder / "../reference/bench-eigen.csv").lexically_normal();
  if (!std::filesystem::exists(path)) path = data_folder() / "bench-eigen.csv";  // once installed
  if (!std::filesystem::exists(path))
    return {missing("No timings are in this folder; make race measures them.")};
  Charts charts{{"Eigenvalues of Gaussian matrices, on one thread",
                 {"order of the matrix", true},
                 {"time a matrix (µs)", true}}};
  charts[0].caption = "Lower is faster. The solver named batched is ours.";
  add_lines_by_order(charts[0], read_csv(path), "us_per_matrix");
  if (std::filesystem::exists(accuracy_path(path)))
    charts.push_back(solver_accuracy(read_csv(accuracy_path(path))));
  const auto facts = read_provenance(path);
  if (!facts) return {Figures{charts}};
  return {Figures{charts},
          Paragraph{fmt::format("Measured on {}, with {}, on {}.", facts->text("cpu", 0),
                                facts->text("instruction_set", 0), facts->text("date", 0))}};
}

}  // namespace qkspec::bench
