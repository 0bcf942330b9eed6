#include <algorithm>

#include "bench/evidence/paper.hpp"
#include "bench/report/html.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

std::string folded(const std::string& title, const std::string& markup) {
  return wrapped("details", element("summary", title) + markup);
}

Chart sensitivity_chart(const Verdict& verdict) {
  Chart chart{
      "Does " + verdict.sensitivity[0].criterion + " hold under other choices?",
      {"the choices in order (%)"},
      {""},
      {{"holds", Mark::Points, 0}, {"undecided", Mark::Points, kGrey}, {"fails", Mark::Points, 1}}};
  for (const Sensitivity& s : verdict.sensitivity) {
    for (std::size_t i = 0; i < s.choices.size(); ++i) {
      const Decision holds = s.choices[i].holds;
      chart.traces[!holds   ? 1
                   : *holds ? 0
                            : 2]
          .add(100 * (static_cast<double>(i) + 0.5) / static_cast<double>(s.choices.size()),
               static_cast<double>(chart.y.categories.size()));
    }
    chart.y.categories.push_back(s.varied);
  }
  return chart;
}

std::string sensitivity(const Verdict& verdict) {
  if (verdict.sensitivity.empty()) return "";
  std::string lines;
  std::vector<Cells> rows{{"choice", "result", verdict.sensitivity[0].value_name}};
  for (const Sensitivity& s : verdict.sensitivity) {
    lines += element("li", describe(s));
    for (const Choice& choice : s.choices)
      rows.push_back({choice.label,
                      !choice.holds   ? "undecided"
                      : *choice.holds ? "holds"
                                      : "fails",
                      fmt::format("{:.3g}", choice.value)});
  }
  return html_charts({sensitivity_chart(verdict)}) + wrapped("ul", lines) +
         folded("Every choice", html_table(rows));
}

std::string evidence(const Verdict& verdict) {
  const std::string heading = wrapped("h3", escape_xml(verdict.evidence_label()) + ": " +
                                                element("span", kOutcomes.of(verdict.outcome)));
  if (verdict.outcome == Outcome::NotRun) return wrapped("div", heading + missing(verdict.reason));
  std::string headline;
  if (const Check* check = verdict.headline_check()) {
    headline = element(
        "p", fmt::format("{}: observed {}{}.", check->name, check->observed_text,
                         check->printed_text.empty() ? "" : ", printed " + check->printed_text));
  }
  std::vector<Cells> files{{"table", "SHA-256 begins"}};
  for (const InputFile& file : verdict.inputs)
    files.push_back({file.name + (file.live ? " (live)" : ""), file.sha256.substr(0, 12)});
  return wrapped(
      "div", heading + element("p", verdict.reason) + headline +
                 folded("Printed against observed: every check", html_table(check_cells(verdict))) +
                 folded("Provenance", html_table(files)) + html_charts(verdict.charts) +
                 sensitivity(verdict));
}

std::string claims(const Verdicts& verdicts) {
  std::string out;
  for (const Verdicts& one : by_claim(verdicts)) {
    std::string sides;
    std::string printed;
    for (const Verdict& verdict : one)
      (verdict.evidence == EvidenceKind::Printed ? printed : sides) += evidence(verdict);
    out += wrapped("h2", escape_xml((one[0].question ? "Our question: " : "") + one[0].claim),
                   "id=\"" + escape_xml(one[0].claim) + '"') +
           wrapped("p", element("strong", one[0].statement)) +
           element("p", "Rule: " + one[0].rule) + wrapped("div", sides, R"(class="pair")") +
           printed + '\n';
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
    if (!table.text("matrices", row).starts_with("gaussian")) continue;
    const std::string solver = table.text("solver", row);
    auto trace = std::ranges::find(chart.traces, solver, &Trace::name);
    if (trace == chart.traces.end())
      trace = chart.traces.insert(trace, {solver, Mark::Line, chart.traces.size()});
    trace->add(table.numbers("order")[row], table.numbers("us_per_matrix")[row]);
  }
  const auto facts = read_provenance(path);
  return html_charts({chart}) +
         (facts
              ? element("p", fmt::format("Measured on {}, with {}, on {}.", facts->text("cpu", 0),
                                         facts->text("instruction_set", 0), facts->text("date", 0)))
              : "");
}

}  // namespace

std::string verdicts_page(const Results& results, const Path& folder) {
  std::string body = element("p",
                             "The claims of “Fingerprint, Not Blueprint” (Li Hengyu, arXiv "
                             "2607.06621), each judged by one fixed rule on the "
                             "author's tables (CC BY 4.0), on our own measurements, and for four "
                             "of them on the printed numbers alone.");
  for (const Verdicts& section : sections(results.verdicts))
    body += html_table(table_cells(section), true) + element("p", tally(section) + '.');
  body += wrapped("p", element("small",
                               "Reproduced: the conclusion and every checked figure hold; on "
                               "printed numbers this is called consistent. Numbers-differ: the "
                               "conclusion holds, and a figure does not. Contradicted: the "
                               "conclusion fails. Inconclusive: too little evidence to decide. "
                               "Not-run is never a pass. A figure in brackets is only reported."));
  if (!results.has_charts)
    body += missing(
        "This folder has no figures.json, so most figures are missing; make reproduce writes it.");
  std::string context;
  for (const auto& [name, value] : results.context) context += fmt::format("{}: {}. ", name, value);
  return html_page("qkspec: verdicts",
                   body + claims(results.verdicts) + element("h2", "Solver timings") +
                       solver_timings(folder) + element("h2", "This run") + element("p", context));
}

}  // namespace qkspec::bench
