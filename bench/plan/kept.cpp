#include "bench/plan/kept.hpp"

#include <algorithm>
#include <sstream>

#include "qk/scan/saving.hpp"
#include "qk/support/digest.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

// Empty if the provenance is absent or damaged, or does not say.
std::string fact_of(const Path& table, const char* name) {
  try {
    const auto facts = read_provenance(table);
    return facts && facts->has(name) ? facts->text(name, 0) : "";
  } catch (const std::runtime_error&) {
    return "";
  }
}

Labels without_stops(const std::string& command) {
  Labels kept;
  std::istringstream words(command);
  for (std::string word; words >> word;) {
    if (word == "--steps" || word == "--stop-after-formation" || word == "--stop-at-loss") {
      words >> word;
    } else {
      kept.push_back(word);
    }
  }
  return kept;
}

bool went_far_enough(const train::RunOptions& options, const Table& run) {
  const double last = run.numbers("step").back();
  if (last >= static_cast<double>(options.steps)) return true;
  if (options.stop_at_loss && !schema::loss_below(*options.stop_at_loss).step(run)) return false;
  if (!options.stop_after_formation) return options.stop_at_loss.has_value();
  const auto formed = schema::formation_step(run);
  return formed && last >= *formed + static_cast<double>(*options.stop_after_formation);
}

}  // namespace

std::vector<Path> tables_beside(const Job& job, const Path& table) {
  std::vector<Path> tables{table};
  const auto* scan = std::get_if<scan::ScanOptions>(&job.options);
  if (scan == nullptr || scan->untrained || scan->quick) return tables;
  if (!scan->composition || !scan->composition->empty())
    tables.push_back(scan::long_table(table, schema::TableKind::Composition));
  if (scan->null_draws > 0)
    tables.push_back(scan::long_table(table, schema::TableKind::Eigenvalues));
  return tables;
}

bool is_intact(const Job& job, const Path& table) {
  return std::ranges::all_of(tables_beside(job, table), [](const Path& path) {
    return std::filesystem::is_regular_file(path) &&
           fact_of(path, "sha256") == sha256(MappedFile(path).bytes());
  });
}

bool is_reusable(const Job& job, const Path& table) {
  if (!is_intact(job, table)) return false;
  const std::string made_by = fact_of(table, "command");
  const std::string wanted = "qkspec " + job.arguments();
  const auto* run = std::get_if<train::RunOptions>(&job.options);
  if (job.part == Part::Text && train::recipe_of(read_csv(table), 0) != run->recipe) return false;
  return made_by == wanted || (run != nullptr && without_stops(made_by) == without_stops(wanted) &&
                               went_far_enough(*run, read_csv(table)));
}

}  // namespace qkspec::bench
