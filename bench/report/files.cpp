#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "bench/report/html.hpp"
#include "bench/report/json.hpp"
#include "bench/report/sentences.hpp"
#include "bench/report/svg.hpp"
#include "qk/eig/blas.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::bench {
namespace {

constexpr std::array kFiles{"verdicts.md", "junit.xml", "report.html", "figures.json",
                            "verdicts.json"};

std::string to_markdown(const Results& results) {
  const Verdicts& verdicts = results.verdicts;
  std::string out =
      "# Verdicts\n\n" + markdown_summary(verdicts) + '\n' + markdown_overview(verdicts);
  for (const std::string& note : results.notes) out += '\n' + escape_markdown(note) + '\n';
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    if (i == 0 || verdict.claim != verdicts[i - 1].claim)
      out += fmt::format("\n## {}\n\n{}\n", verdict.claim, verdict.statement);
    out += fmt::format("\n**{}** ({}). {}\n", kOutcomes.of(verdict.outcome),
                       verdict.evidence_label(), escape_markdown(verdict.reason));
    if (verdict.checks.empty()) continue;
    out += "\n<details><summary>Checks</summary>\n\n" + markdown_table(check_cells(verdict)) +
           "\n</details>\n";
  }
  return out +
         "\n"
         "Evidence marked author is computed from Li Hengyu's tables (arXiv 2607.06621, CC BY 4.0).\n";
}

// A test case fails when it would fail the run. An expected "contradicted" is a result, not a
// fault.
std::string to_junit(const Verdicts& verdicts) {
  std::string cases;
  std::size_t failures = 0;
  std::size_t skipped = 0;
  double seconds = 0;
  for (const Verdict& verdict : verdicts) {
    const std::string summary = escape_xml(kOutcomes.of(verdict.outcome) + ": " + verdict.reason);
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}/{}\" time=\"{:.6f}\">\n",
                         verdict.claim, verdict.claim, kEvidenceKinds.of(verdict.evidence),
                         verdict.seconds);
    if (verdict.unexpected() || verdict.evidence_missing) {
      ++failures;
      cases +=
          fmt::format("      <failure message=\"expected {}, but {}\"/>\n",
                      verdict.expected ? kOutcomes.of(*verdict.expected) : "evidence", summary);
    } else if (verdict.outcome == Outcome::NotRun) {
      ++skipped;
      cases += fmt::format("      <skipped message=\"{}\"/>\n", summary);
    }
    cases += fmt::format("      <system-out>{}</system-out>\n    </testcase>\n", summary);
    seconds += verdict.seconds;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"qkspec\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" "
      "time=\"{:.6f}\">\n{}  </testsuite>\n</testsuites>\n",
      verdicts.size(), failures, skipped, seconds, cases);
}

}  // namespace

std::string markdown_table(const std::vector<Cells>& rows) {
  std::string out;
  for (const Cells& row : rows) {
    for (const std::string& cell : row) out += "| " + escape_markdown(cell) + ' ';
    out += "|\n";
    if (&row != rows.data()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) out += "|---";
    out += "|\n";
  }
  return out;
}

std::string markdown_summary(const Verdicts& verdicts) {
  std::string out;
  int number = 0;
  for (const std::string& sentence : summary(verdicts))
    out += fmt::format("{}. {}\n", ++number, escape_markdown(sentence));
  return out;
}

std::string markdown_overview(const Verdicts& verdicts) {
  std::string out;
  for (const Section& section : overview(verdicts)) {
    std::vector<Cells> rows;
    for (const std::vector<Entry>& entries : section.rows) {
      Cells& row = rows.emplace_back();
      for (const Entry& entry : entries)
        row.push_back(entry.main + (entry.detail.empty() ? "" : ": " + entry.detail));
    }
    out += markdown_table(rows) + '\n';
  }
  for (const std::string& line : tallies(verdicts)) out += "- " + line + '\n';
  return fmt::format("{}\n{}\n", out, fmt::join(legend(verdicts), " "));
}

Results with_context(Results results) {
  results.context = {{"commit", commit()},
                     {"compiler", compiler()},
                     {"cpu", cpu_name()},
                     {"blas_kernel", eig::blas_kernel()}};
  return results;
}

void write_results(const Path& folder, Results results) {
  results = with_context(std::move(results));
  const Verdicts& verdicts = results.verdicts;
  const std::array contents{to_markdown(results), to_junit(verdicts),
                            verdicts_page(results, folder), charts_json(results),
                            verdicts_json(results)};
  std::vector<FileContent> files;
  for (const Verdict& verdict : verdicts) {
    for (const Chart& chart : verdict.charts) {
      if (!chart.file.empty())
        files.push_back(
            {folder / fmt::format("{}-{}.svg", chart.file, kEvidenceKinds.of(verdict.evidence)),
             to_svg(chart)});
    }
  }
  for (std::size_t i = 0; i < kFiles.size(); ++i)
    files.push_back({folder / kFiles[i], contents[i]});
  write_files(files);
}

std::vector<Path> result_files(const Path& folder) {
  std::vector<Path> paths(kFiles.size());
  std::ranges::transform(kFiles, paths.begin(), [&](const char* name) { return folder / name; });
  return paths;
}

void write_expected(const Path& path, const Verdicts& verdicts) {
  std::string csv = "claim,evidence,outcome\n";
  for (const Verdict& verdict : verdicts) {
    if (verdict.outcome == Outcome::NotRun) continue;
    csv += fmt::format("{},{},{}\n", verdict.claim, kEvidenceKinds.of(verdict.evidence),
                       kOutcomes.of(verdict.outcome));
  }
  write_file(path, csv);
}

}  // namespace qkspec::bench
