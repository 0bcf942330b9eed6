#include <algorithm>

#include "bench/evidence/paper.hpp"
#include "bench/evidence/table_files.hpp"
#include "bench/report/claim_section.hpp"
#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "bench/report/picture.hpp"
#include "bench/report/solver_charts.hpp"
#include "bench/report/svg.hpp"
#include "qk/scan/saving.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

// The claims and questions that are `wanted`, under a heading and after their table.
std::string chapter(const char* heading, const Verdicts& verdicts, const Section& table,
                    bool (*wanted)(const Verdicts&)) {
  std::string sections;
  for (const Verdicts& one : by_claim(verdicts)) {
    if (wanted(one)) sections += claim_section(one);
  }
  return sections.empty() ? "" : element("h2", heading) + html_section(table) + sections;
}

bool limits_paper(const Verdicts& one) {
  return std::ranges::count(one, std::optional(Bearing::Limits), &Verdict::bearing) > 0;
}

// In the order of the headline claims that they bear on.
Verdicts questions_by_claim(const Verdicts& all) {
  Verdicts sorted = all;
  std::ranges::stable_sort(sorted, {}, [&](const Verdict& verdict) {
    return std::ranges::find(all, verdict.bears_on, &Verdict::claim) - all.begin();
  });
  return sorted;
}

std::string first_screen(const Results& results) {
  const Verdicts& verdicts = results.verdicts;
  std::string panels;
  for (const Chart& panel : opening_picture(verdicts)) panels += wrapped("figure", to_svg(panel));
  std::string body =
      element(
          "p",
          "The paper argues that the way a transformer encodes word order leaves a pattern, a rotation, in its attention weights, and that forbidding the pattern slows learning but does not stop it.") +
      wrapped("p", escape_xml(overall_answer(verdicts)), R"(class="answer")") +
      wrapped("div", panels, R"(class="pair")") + element("p", kGlossary) +
      html_section(opening_rows(verdicts)) + element("p", counts(verdicts));
  for (const std::string& note : action_notes(verdicts)) body += element("p", note);
  for (const std::string& note : results.notes) body += element("p", note);
  if (!results.has_charts)
    body += missing(
        "This folder has no figures.json, so the other charts are missing; make reproduce writes it.");
  return body;
}

std::string method(const Results& results) {
  std::string body =
      element("h2", "Method") +
      element(
          "p",
          "Each claim has a fixed rule, and is judged on each kind of evidence apart. "
          "The author's tables are the paper's published data. "
          "A replay trains the paper's runs again from the paper's own random numbers. "
          "Our own measurements are scans of public models, and training on new seeds. "
          "Our questions are not the paper's claims, and their rules were written after pilot runs. "
          "Ranges are 95% intervals.") +
      html_section(outcome_rows(results.verdicts));
  for (const std::string& line : tallies(results.verdicts)) body += element("p", line);
  std::string context;
  for (const auto& [name, value] : results.context) context += fmt::format("{}: {}. ", name, value);
  return body + element("p", legend(results.verdicts)) +
         element("p",
                 "The paper is by Li Hengyu (arXiv 2607.06621), and its tables are CC BY 4.0.") +
         folded("The build and the machine that judged are recorded.", element("p", context));
}

}  // namespace

std::string verdicts_page(const Results& results, const Path& folder) {
  const Verdicts& all = results.verdicts;
  const std::string body =
      first_screen(results) +
      chapter("Where the claims stop holding", questions_by_claim(all), {}, limits_paper) +
      chapter("The headline claims", all, {},
              [](const Verdicts& one) { return one[0].headline_claim; }) +
      chapter("The lesser claims", all, lesser_rows(all),
              [](const Verdicts& one) { return !one[0].headline_claim && !one[0].question; }) +
      chapter("Our questions", all, question_rows(all),
              [](const Verdicts& one) { return one[0].question && !limits_paper(one); }) +
      method(results) +
      folded(
          "The eigenvalues come from our own solver, whose speed and accuracy are shown here beside others'.",
          solver_section(folder));
  return html_page("Does “Fingerprint, Not Blueprint” hold?", body).page;
}

std::vector<Path> files_of_report(const std::vector<Path>& inputs) {
  std::vector<Path> files;
  for (const Path& input : inputs) {
    files.insert(files.end(), {input, with_suffix(input, ".json"), input / "verdicts.json",
                               input / "figures.json"});
    for (const TableKind kind :
         {TableKind::Composition, TableKind::Eigenvalues, TableKind::Kernels})
      files.push_back(scan::long_table(input, kind));
    std::ranges::copy(files_to_protect(input), std::back_inserter(files));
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
