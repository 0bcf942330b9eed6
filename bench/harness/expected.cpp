#include "bench/harness/expected.hpp"

#include <algorithm>

#include "qk/support/lower_case.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {

Expected read_expected(const Path& path, const std::vector<std::string>& known_claims) {
  const Table table = read_csv(path);
  Expected expected;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string claim = lower_case(table.text("claim", row));
    const std::string evidence = lower_case(table.text("evidence", row));
    const std::string word = lower_case(table.text("outcome", row));
    try {
      if (!known_claims.empty() && std::ranges::count(known_claims, claim) == 0)
        fail("unknown claim '{}'; write the file again with --write-expected", claim);
      const Outcome outcome = kOutcomes.parse(word);
      if (expected.try_emplace({claim, kEvidenceKinds.parse(evidence)}, outcome).first->second !=
          outcome)
        fail("{} is listed with two outcomes; keep one", claim);
    } catch (const std::runtime_error& error) {
      fail("{}: data row {}: {}", path.string(), row + 1, error.what());
    }
  }
  std::erase_if(expected, [](const auto& entry) { return entry.second == Outcome::NotRun; });
  return expected;
}

}  // namespace qkspec::bench
