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

void split(const Table& table, TableKind kind, const Key& columns, const std::string& effect,
           const InputFile& file, std::vector<KeyedTable>& parts) {
  std::vector<const Column*> keys;
  for (const std::string& name : columns) keys.push_back(&table.column(name));
  std::map<Key, std::vector<std::size_t>> groups;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Key key;
    for (const Column* column : keys) {
      key.push_back(column->text(row));
      if (key.back().empty())
        fail("{}: column '{}' is empty in data row {}; fill it in", table.source, column->name,
             row + 1);
    }
    if (kind != TableKind::Run) key[0] = scan::stack_name(table, row);
    if (kind == TableKind::Effects && scan::head_name(table, row).find('+') != std::string::npos) {
      key.push_back(effect + " of heads together");  // which no claim reads
      groups[key].push_back(row);
      continue;
    }
    if (kind == TableKind::Run) {
      const Recipe recipe = train::recipe_of(table, row);
      key = {arm_name(recipe), std::to_string(recipe.seed)};
      if (recipe.text) key.push_back(recipe.text->digest + recipe.text->vocabulary_digest);
    }
    if (!effect.empty()) key.push_back(effect);
    if (effect.empty() || !table.text(effect, row).empty()) groups[key].push_back(row);
  }
  if (groups.empty())
    warn(printable(
        fmt::format("{}: its column '{}' is empty, and so is not used", table.source, effect)));
  for (const auto& [key, rows] : groups) {
    KeyedTable& part = parts.emplace_back(KeyedTable{kind, key, table.select(rows), file});
    part.file.key = part.name();
    if (kind == TableKind::Composition) part.file.seconds = 0;  // they are its scan's
  }
}

// A table that has some of a kind's columns is held to all of them.
void classify(const Table& table, const InputFile& file, std::vector<KeyedTable>& parts) {
  const auto has_any = [&](const Key& names) {
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return table.has(name); });
  };
  const Key checkpoint{"model", "revision"};
  if (table.rows() == 0) fail("{}: has no rows; measure it again, or remove it", table.source);
  if (has_any({"ce_pred", "ce_unpred", "prev_best"})) {
    split(table, TableKind::Run, {"positions", "arm", "seed"}, "", file, parts);
  } else if (has_any({"k_composition", "source_layer"})) {
    split(table, TableKind::Composition, checkpoint, "", file, parts);
  } else if (has_any({"D_head", "dir_frac", "family"})) {
    split(table, TableKind::Heads, checkpoint, "", file, parts);
  } else if (has_any(scan::effect_columns())) {
    for (const std::string& effect : scan::effect_columns()) {
      if (table.has(effect)) split(table, TableKind::Effects, checkpoint, effect, file, parts);
    }
  } else if (table.has("re") && table.has("layer")) {
    split(table, TableKind::Eigenvalues, checkpoint, "", file, parts);
  } else if (table.has("formation_step")) {
    parts.push_back({TableKind::Formation, {table.source}, table, file});
  } else if (!has_any({"re", "offset"})) {  // ours, but read by no claim
    warn(table.source + ": is not a heads, effects or run table, and is skipped");
  }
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
          heads.text("family", 0),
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
  std::vector<KeyedTable> parts;
  classify(parse_table(bytes, path.string()), file, parts);
  for (KeyedTable& part : parts) {
    part.foreign_provenance = provenance && !vouched;
    if (vouched && provenance->has("corpus")) part.corpus = provenance->text("corpus", 0);
  }
  return parts;
}

std::vector<KeyedTable> split_table(const Table& table) {
  std::vector<KeyedTable> parts;
  classify(table, {table.source, ""}, parts);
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
