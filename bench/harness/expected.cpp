#include "bench/harness/expected.hpp"

#include <algorithm>

#include "bench/evidence/paper.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {

namespace {

constexpr std::string_view kDigestLead = "sha256 of ";

void add_digests(Expected& expected, const Path& table) {
  const auto facts = read_provenance(table);
  if (!facts) return;
  for (const Column& fact : facts->columns()) {
    if (fact.name.starts_with(kDigestLead))
      expected.digests[fact.name.substr(kDigestLead.size())] = fact.text(0);
  }
}

}  // namespace

Expected read_expected(const std::optional<Path>& named, const Labels& known_claims) {
  const Path shipped = data_folder() / "expected.csv";
  const Path path = named.value_or(shipped);
  const Table table = read_csv(path);
  Expected expected;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string claim = lower_case(table.text("claim", row));
    const std::string evidence = lower_case(table.text("evidence", row));
    const std::string word = lower_case(table.text("outcome", row));
    try {
      if (named && !known_claims.empty() && !contains(known_claims, claim))
        fail("unknown claim '{}'; write the file again with --write-expected", claim);
      const Outcome outcome = kOutcomes.parse(word);
      if (expected.outcomes.try_emplace({claim, kEvidenceKinds.parse(evidence)}, outcome)
              .first->second != outcome)
        fail("{} is listed with two outcomes; keep one", claim);
    } catch (const std::runtime_error& error) {
      fail("{}: data row {}: {}", path.string(), row + 1, error.what());
    }
  }
  std::erase_if(expected.outcomes,
                [](const auto& entry) { return entry.second == Outcome::NotRun; });
  if (named && expected.outcomes.empty())
    fail("{}: expects no outcome, so it would check nothing; write it with --write-expected",
         path.string());
  // A file that was written by hand, or by an earlier release, has no digests of its own.
  add_digests(expected, shipped);
  if (named) add_digests(expected, path);
  return expected;
}

void write_expected(const Path& path, const Verdicts& verdicts) {
  std::string csv = "claim,evidence,outcome\n";
  std::map<std::string, Cell> digests;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.ran()) continue;
    csv += fmt::format("{},{},{}\n", verdict.claim, kEvidenceKinds.of(verdict.evidence),
                       kOutcomes.of(verdict.outcome));
    for (const InputFile& file : verdict.inputs)
      digests[std::string(kDigestLead) + file.name] = file.sha256;
  }
  std::vector<FileContent> files{{path, csv}};
  if (!is_stream(path))
    files.push_back(
        {with_suffix(path, ".json"), provenance_json(csv, {digests.begin(), digests.end()})});
  write_files(files);
}

}  // namespace qkspec::bench
