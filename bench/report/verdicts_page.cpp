#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/evidence/paper.hpp"
#include "bench/evidence/table_files.hpp"
#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "bench/report/sentences.hpp"
#include "qk/scan/saving.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

std::string sensitivity(const Verdict& verdict) {
  if (verdict.sensitivity.empty()) return "";
  std::string lines =
      element("h3", "Does " + verdict.sensitivity[0].criterion + " hold under other choices?");
  std::vector<Cells> rows{{"choice", "result", verdict.sensitivity[0].value_name}};
  for (const Sensitivity& s : verdict.sensitivity) {
    std::string choices = escape_xml("Varying " + s.varied + ':');
    for (const Choice& choice : runs_of_choices(s)) {
      const char* sign = !choice.holds ? "? " : *choice.holds ? "✓ " : "✗ ";
      choices +=
          ' ' + wrapped("span", sign + escape_xml(choice.label),
                        fmt::format(R"(class="{0}" title="{0}")", decision_cell(choice.holds)));
    }
    lines += wrapped("p", choices, R"(class="choices")");
    for (const Choice& choice : s.choices)
      rows.push_back({choice.label, decision_cell(choice.holds), format_figure(choice.value, 3)});
  }
  return lines + folded("Every choice, with its figure", html_table(rows));
}

std::string evidence(const Verdict& verdict) {
  const std::string heading =
      wrapped("h3", "On " + escape_xml(evidence_name(verdict.evidence)) + ": " +
                        element("span", kOutcomes.of(verdict.outcome)));
  if (!verdict.ran()) return wrapped("div", heading + missing(verdict.reason));
  std::vector<Cells> files{{"table", "SHA-256 begins"}};
  for (const InputFile& file : verdict.inputs)
    files.push_back({file.name + (file.live ? " (live)" : ""), file.sha256.substr(0, 12)});
  const std::string cost =
      fmt::format("Evidence: {}. {}Judging took {}.", verdict.evidence_label(),
                  std::isnan(verdict.measure_seconds)
                      ? ""
                      : "Measuring took " + format_duration(verdict.measure_seconds) + ". ",
                  format_duration(verdict.seconds));
  return wrapped("div",
                 heading + html_charts(verdict.charts) + element("p", verdict.reason) +
                     folded("Every check", html_table(check_cells(verdict))) +
                     folded("Provenance and timing", element("p", cost) + html_table(files)) +
                     sensitivity(verdict));
}

// Charts with one title stand side by side, and so get the same axes.
void share_axes(Verdicts& one) {
  const Verdicts all = one;
  for (Verdict& verdict : one) {
    for (Chart& chart : verdict.charts) {
      for (const Verdict& other : all) {
        const auto same = std::ranges::find(other.charts, chart.title, &Chart::title);
        if (same == other.charts.end()) continue;
        for (const Trace& trace : same->traces) {
          chart.x.covers.insert(chart.x.covers.end(), trace.x.begin(), trace.x.end());
          chart.y.covers.insert(chart.y.covers.end(), trace.y.begin(), trace.y.end());
        }
      }
    }
  }
}

std::string claims(const Verdicts& verdicts) {
  std::string out;
  for (Verdicts& one : by_claim(verdicts)) {
    share_axes(one);
    std::string sides;
    std::string printed;
    for (const Verdict& verdict : one)
      (verdict.evidence == EvidenceKind::Printed ? printed : sides) += evidence(verdict);
    const Verdict& first = one[0];
    out +=
        wrapped("h2", escape_xml((first.question ? "Our question: " : "") + first.claim),
                "id=\"" + escape_xml(first.claim) + '"') +
        element("p", first.question ? question_sentence(first) : claim_sentence(one)) +
        wrapped("p", element("small", "Rule: " + first.rule)) +
        wrapped("div", sides, R"(class="pair")") +
        (printed.empty() ? "" : folded("The printed numbers, tested against each other", printed)) +
        '\n';
  }
  return out;
}

std::string solver_timings(const Path& folder) {
  Path path = folder / "bench-eigen.csv";
  if (!std::filesystem::exists(path))
    path = (folder / "../reference/bench-eigen.csv").lexically_normal();
  if (!std::filesystem::exists(path)) path = data_folder() / "bench-eigen.csv";  // once installed
  if (!std::filesystem::exists(path))
    return missing("No timings are in this folder; make bench measures them.");
  const Table table = read_csv(path);
  Chart chart{"Eigenvalues of Gaussian cores, on one thread",
              {"order of the matrix"},
              {"time a matrix (µs)", true}};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double order = table.numbers("order")[row];
    if (table.text("matrices", row) != fmt::format("gaussian-{}", order)) continue;
    const std::string solver = table.text("solver", row);
    auto trace = std::ranges::find(chart.traces, solver, &Trace::name);
    if (trace == chart.traces.end())
      trace = chart.traces.insert(trace, {solver, Mark::Line, chart.traces.size()});
    trace->add(order, table.numbers("us_per_matrix")[row]);
  }
  chart.caption = "Lower is faster. The solver named batched is ours.";
  const auto facts = read_provenance(path);
  return html_charts({chart}) +
         (facts
              ? element("p", fmt::format("Measured on {}, with {}, on {}.", facts->text("cpu", 0),
                                         facts->text("instruction_set", 0), facts->text("date", 0)))
              : "");
}

}  // namespace

std::string verdicts_page(const Results& results, const Path& folder) {
  std::string answer;
  for (const std::string& sentence : summary(results.verdicts)) answer += element("li", sentence);
  std::string body = wrapped("ol", answer);
  for (const Section& section : overview(results.verdicts)) body += html_section(section);
  for (const Cells& lines : {tallies(results.verdicts), results.notes}) {
    for (const std::string& line : lines) body += element("p", line);
  }
  body += wrapped(
      "p",
      element("small",
              fmt::format(
                  "{} The paper is by Li Hengyu (arXiv 2607.06621), and its tables are CC BY 4.0. "
                  "A replay trains the paper's runs again from the paper's own random numbers.",
                  fmt::join(legend(results.verdicts), " "))));
  if (!results.has_charts)
    body += missing(
        "This folder has no figures.json, so the charts are missing; make reproduce writes it.");
  std::string context;
  for (const auto& [name, value] : results.context) context += fmt::format("{}: {}. ", name, value);
  return html_page("Does “Fingerprint, Not Blueprint” hold?",
                   body + claims(results.verdicts) + element("h2", "Solver timings") +
                       solver_timings(folder) + element("h2", "This run") + element("p", context))
      .page;
}

std::vector<Path> files_of_report(const std::vector<Path>& inputs) {
  std::vector<Path> files;
  for (const Path& input : inputs) {
    files.insert(files.end(), {input, with_suffix(input, ".json"), input / "verdicts.json",
                               input / "figures.json"});
    for (const char* name : {"composition", "eigenvalues", "kernels"})
      files.push_back(scan::long_table(input, name));
    std::ranges::copy(tables_under(input), std::back_inserter(files));
  }
  return files;
}

std::string report_page(const std::vector<Path>& inputs) {
  namespace fs = std::filesystem;
  const bool verdicts = inputs.size() == 1 &&
                        (fs::exists(inputs[0] / "verdicts.json") || inputs[0] == "results/latest");
  return verdicts ? verdicts_page(read_results(inputs[0]), inputs[0]) : tables_page(inputs);
}

}  // namespace qkspec::bench
