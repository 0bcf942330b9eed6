#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "bench/report/report.hpp"
#include "qk/eig/backends.hpp"
#include "qk/support/build_info.hpp"

namespace qkspec::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array kFiles{"verdicts.md", "junit.xml", "verdicts.json"};

// A number that is not finite becomes null.
std::string to_json(const Verdicts& verdicts) {
  Json list = Json::array();
  for (const Verdict& verdict : verdicts) {
    Json checks = Json::array();
    for (const Check& check : verdict.checks) {
      checks.push_back({{"name", check.name},
                        {"kind", kCheckKinds.of(check.kind)},
                        {"printed", check.printed},
                        {"observed", check.observed},
                        {"passed", check.passed ? Json(*check.passed) : Json()},
                        {"printed_text", check.printed_text},
                        {"observed_text", check.observed_text}});
    }
    Json inputs = Json::array();
    for (const InputFile& file : verdict.inputs)
      inputs.push_back({{"name", file.name}, {"sha256", file.sha256}});
    list.push_back({{"claim", verdict.claim},
                    {"question", verdict.question},
                    {"evidence", kEvidence.of(verdict.evidence)},
                    {"outcome", kOutcomes.of(verdict.outcome)},
                    {"reason", verdict.reason},
                    {"seconds", verdict.seconds},
                    {"live", verdict.live()},
                    {"live_runs", verdict.live_runs},
                    {"pinned", verdict.pinned()},
                    {"sensitivity", Json::array()},
                    {"checks", checks},
                    {"inputs", inputs}});
  }
  const Json context{{"commit", commit()},
                     {"compiler", compiler()},
                     {"cpu", cpu_name()},
                     {"blas_kernel", eig::blas_kernel()}};
  return Json{{"format", 1}, {"context", context}, {"verdicts", list}}.dump(
             1, ' ', false, Json::error_handler_t::replace) +
         '\n';
}

// Character references keep text as text in XML and in Markdown alike.
std::string escape(const std::string& text, std::string_view special) {
  std::string out;
  for (const char c : printable(text)) {
    out += special.find(c) == std::string::npos ? std::string(1, c)
                                                : fmt::format("&#{};", static_cast<int>(c));
  }
  return out;
}
std::string markdown(const std::string& text) { return escape(text, "<>&|*`[]\\"); }

std::string markdown_table(const std::vector<Cells>& rows) {
  std::string out;
  for (const Cells& row : rows) {
    for (const std::string& cell : row) out += "| " + markdown(cell) + ' ';
    out += "|\n";
    if (&row != rows.data()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) out += "|---";
    out += "|\n";
  }
  return out;
}

std::string to_markdown(const Verdicts& verdicts) {
  std::string out = "# Verdicts\n\n";
  for (const Verdicts& section : sections(verdicts))
    out += fmt::format("{}\n{}.\n\n", markdown_table(table_cells(section)), tally(section));
  out += fmt::format(
      "A figure in brackets is only reported, not checked. Times are for judging, on {}.\n",
      markdown(cpu_name()));
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    if (i == 0 || verdict.claim != verdicts[i - 1].claim)
      out += fmt::format("\n## {}\n\n{}\n", verdict.claim, verdict.statement);
    out += fmt::format("\n**{}** ({}). {}\n", kOutcomes.of(verdict.outcome),
                       verdict.evidence_label(), markdown(verdict.reason));
    if (verdict.checks.empty()) continue;
    std::vector<Cells> rows{{"check", "kind", "printed", "observed", "result"}};
    for (const Check& check : verdict.checks) {
      const char* open = check.kind == CheckKind::Reported ? "" : "undecided";
      rows.push_back({check.name, kCheckKinds.of(check.kind), check.printed_text,
                      check.observed_text,
                      !check.passed   ? open
                      : *check.passed ? "passes"
                                      : "FAILS"});
    }
    out += "\n<details><summary>Checks</summary>\n\n" + markdown_table(rows) + "\n</details>\n";
  }
  return out +
         "\nEvidence marked author is computed from Li Hengyu's tables (arXiv 2607.06621, CC BY "
         "4.0).\n";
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
    cases +=
        fmt::format("    <testcase classname=\"{}\" name=\"{}/{}\" time=\"{:.6f}\">\n",
                    verdict.claim, verdict.claim, kEvidence.of(verdict.evidence), verdict.seconds);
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

std::string escape_xml(const std::string& text) { return escape(text, "<>&\""); }

void write_results(const Path& folder, const Verdicts& verdicts) {
  const std::array contents{to_markdown(verdicts), to_junit(verdicts), to_json(verdicts)};
  for (std::size_t i = 0; i < kFiles.size(); ++i) write_file(folder / kFiles[i], contents[i]);
}

void require_writable_results(const Path& folder) {
  for (const char* name : kFiles) require_writable(folder / name);
}

void write_expected(const Path& path, const Verdicts& verdicts) {
  std::string csv = "claim,evidence,outcome\n";
  for (const Verdict& verdict : verdicts) {
    if (verdict.outcome == Outcome::NotRun) continue;
    csv += fmt::format("{},{},{}\n", verdict.claim, kEvidence.of(verdict.evidence),
                       kOutcomes.of(verdict.outcome));
  }
  write_file(path, csv);
}

}  // namespace qkspec::bench
