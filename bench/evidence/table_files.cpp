#include "bench/evidence/table_files.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "bench/evidence/tables.hpp"
#include "qk/scan/series.hpp"
#include "qk/scan/summary.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

namespace fs = std::filesystem;
using Key = std::vector<std::string>;

std::string extension(const Path& path) { return lower_case(path.extension()); }

bool could_be_table(const Path& path) {
  const std::string type = extension(path);
  return type == ".csv" || type == ".tsv" || type == ".txt" || type == ".parquet";
}

// Names that start with a dot or ~$ are editors' locks and copies, as are hidden folders' files.
// Provenance, training state and unfinished parts belong to a table.
std::vector<Path> files_under(const Path& folder) {
  std::vector<Path> paths;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    const std::string name = entry->path().filename();
    const std::string type = extension(name);
    const bool provenance = type == ".json" && fs::exists(Path(entry->path()).replace_extension());
    if (name.starts_with('.') || name.starts_with("~$") || provenance || type == ".state" ||
        type == ".parts") {
      entry.disable_recursion_pending();
    } else if (could_be_table(name) && entry->is_regular_file()) {
      paths.push_back(entry->path());
    } else if (!entry->is_directory()) {
      warn(printable(entry->path().string() +
                     ": is not used, since it is not a .csv, .tsv, .txt or .parquet file; "
                     "save a table as CSV"));
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

ScannedModel to_model(const KeyedTable& part) {
  Table heads = sorted_by(part.table, {"layer", "head"});
  const std::string positions = lower_case(heads.text("positions", 0));
  if (std::count(kPositions.spellings.begin(), kPositions.spellings.end(), positions) == 0) {
    fail("{}: column 'positions' is '{}'; make it ape, rope or alibi", heads.source, positions);
  }
  const auto count = [&](const char* column) {
    return std::set(heads.numbers(column).begin(), heads.numbers(column).end()).size();
  };
  if (heads.rows() != count("layer") * count("head")) {
    fail("{}: some heads of {} are missing, so it may be cut off; scan the model again",
         heads.source, part.key[0]);
  }
  return {label_of(part.key[0]),
          lower_case(heads.text("family", 0)),
          kPositions.parse(positions),
          std::move(heads),
          {},
          {},
          {part.file}};
}

std::string KeyedTable::name() const {
  if (kind == TableKind::Run) return key[0] + " seed " + key[1];
  if (kind == TableKind::Formation) return "the formation steps";
  constexpr std::array kWhat{"the scan", "", "the K-composition", "the eigenvalues"};
  return fmt::format("{} of {} at {}",
                     kind == TableKind::Effects ? key[2] : kWhat.at(static_cast<std::size_t>(kind)),
                     key[0], key[1]);
}

std::optional<double> KeyedTable::training_step() const { return scan::training_step(key.at(1)); }

bool KeyedTable::untrained() const { return key.at(1) == scan::kUntrained; }

Run to_run(const KeyedTable& part) {
  Run run{train::recipe_of(part.table, 0), std::make_shared<Table>(sorted_by(part.table, {"step"})),
          part.file};
  require_sound(run);
  return run;
}

Series to_series(const std::string& label, const std::map<double, ScannedModel>& checkpoints) {
  const ScannedModel& last = checkpoints.rbegin()->second;
  const bool behaviour = is_measured(last.heads, "prev");
  const std::size_t head = behaviour ? last.ranked_by("prev")[0] : 0;
  Series series{label};
  for (const auto& [step, model] : checkpoints) {
    if (model.heads.rows() != last.heads.rows())
      fail("{}: the checkpoints of {} differ in shape; scan them again", model.heads.source, label);
    series.step.push_back(step);
    series.median_d_head.push_back(stats::median(complete_column(model.heads, "D_head")));
    series.files.push_back(model.files[0]);
    if (!behaviour) continue;
    series.prev.push_back(complete_column(model.heads, "prev")[head]);
    series.d_head_percentile.push_back(model.percentiles("D_head")[head]);
    if (is_measured(last.heads, "icl_score"))
      series.icl_score.push_back(complete_column(model.heads, "icl_score")[head]);
    if (!last.rotary()) continue;
    series.rope_imag_frac.push_back(complete_column(model.heads, "rope_imag_frac")[head]);
    series.phase_percentile.push_back(model.percentiles("rope_imag_frac")[head]);
  }
  return series;
}

std::vector<Path> tables_under(const Path& folder) {
  std::vector<Path> paths;
  std::error_code not_a_folder;
  for (const auto& entry : fs::recursive_directory_iterator(folder, not_a_folder)) {
    if (could_be_table(entry.path()))
      paths.insert(paths.end(), {entry.path(), with_suffix(entry.path(), ".json")});
  }
  return paths;
}

std::vector<KeyedTable> read_table_file(const Path& path, InputFile file) {
  const std::string bytes = read_file(path);
  file.sha256 = sha256(bytes);
  const auto provenance = read_provenance(path);
  const bool vouched =
      provenance && provenance->has("sha256") && provenance->text("sha256", 0) == file.sha256;
  if (file.recorded && !vouched) {
    fail(
        "{}: is cut off or altered, since it lacks the digest in its provenance; "
        "restore it from git, or run make replicate",
        path.string());
  }
  if (vouched && provenance->has("seconds")) file.seconds = provenance->numbers("seconds")[0];
  std::vector<KeyedTable> parts = split_table(parse_table(bytes, path.string()), file);
  for (KeyedTable& part : parts) {
    part.foreign_provenance = provenance && !vouched;
    if (vouched && provenance->has("corpus")) part.corpus = provenance->text("corpus", 0);
  }
  return parts;
}

std::vector<KeyedTable> read_table_folder(const Path& folder, const InputFile& origin) {
  if (!fs::is_directory(folder))
    fail("{}: is not a folder; name the folder that holds the tables", folder.string());
  std::vector<KeyedTable> parts;
  for (const Path& path : files_under(folder)) {
    InputFile file = origin;
    file.name = path.lexically_relative(folder).string();
    try {
      for (KeyedTable& part : read_table_file(path, file)) parts.push_back(std::move(part));
    } catch (const std::runtime_error& error) {
      if (extension(path) != ".txt") throw;  // which spreadsheets write, but notes have too
      warn(printable(fmt::format("skipped as not a table: {}", error.what())));
    }
  }
  std::map<std::pair<TableKind, Key>, const KeyedTable*> seen;
  for (const KeyedTable& part : parts) {
    const auto [twin, added] = seen.emplace(std::pair(part.kind, part.key), &part);
    if (!added && twin->second->file.sha256 != part.file.sha256) {
      fail("{}: and {} both hold {}; keep one of them", part.table.source,
           twin->second->table.source, part.name());
    }
  }
  return parts;
}

}  // namespace qkspec::bench
