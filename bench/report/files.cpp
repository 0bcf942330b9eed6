#include <algorithm>
#include <array>

#include "bench/harness/libraries.hpp"
#include "bench/report/pages.hpp"
#include "bench/report/svg.hpp"
#include "bench/report/text.hpp"
#include "qk/eig/blas.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/outputs.hpp"

namespace qkspec::bench {
namespace {

constexpr std::array kFiles{"verdicts.md", "junit.xml", "report.html", "figures.json",
                            "verdicts.json"};
// The opening picture, by the number of its columns.
constexpr std::array kPictures{std::pair{"picture.svg", 2U}, std::pair{"picture-narrow.svg", 1U}};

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
    if (verdict.unexpected() || verdict.evidence_missing || !verdict.lost_tables.empty()) {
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

Results with_context(Results results) {
  results.context = {{"commit", commit()},
                     {"compiler", compiler()},
                     {"cpu", cpu_name()},
                     {"blas_kernel", eig::blas_kernel()},
                     {"libraries", library_versions()}};
  return results;
}

void write_results(const Path& folder, Results results) {
  results = with_context(std::move(results));
  const Verdicts& verdicts = results.verdicts;
  const std::array contents{markdown_page(results), to_junit(verdicts),
                            verdicts_page(results, folder).page, charts_json(results),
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
  const Charts picture = opening_picture(verdicts);
  Paths outdated;
  for (const auto& [name, columns] : kPictures) {
    if (picture.empty()) {
      outdated.push_back(folder / name);
    } else {
      files.push_back({folder / name, to_svg(picture, columns)});
    }
  }
  for (std::size_t i = 0; i < kFiles.size(); ++i)
    files.push_back({folder / kFiles[i], contents[i]});
  write_files(files, outdated);
}

std::vector<Path> result_files(const Path& folder) {
  std::vector<Path> paths(kFiles.size());
  std::ranges::transform(kFiles, paths.begin(), [&](const char* name) { return folder / name; });
  for (const auto& [name, columns] : kPictures) paths.push_back(folder / name);
  return paths;
}

}  // namespace qkspec::bench
