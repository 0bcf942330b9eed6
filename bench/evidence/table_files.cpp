#include "bench/evidence/table_files.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "bench/evidence/tables.hpp"
#include "qk/scan/summary.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

namespace fs = std::filesystem;
using Key = std::vector<std::string>;

std::string extension(const Path& path) { return lower_case(path.extension()); }

// Names that start with a dot or ~$ are editors' locks and copies, as are hidden folders' files.
std::vector<Path> table_files(const Path& folder) {
  std::vector<Path> paths;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    const std::string type = extension(name);
    if (name.starts_with('.') || name.starts_with("~$")) {
      entry.disable_recursion_pending();
    } else if ((type == ".csv" || type == ".tsv" || type == ".txt") && entry->is_regular_file()) {
      paths.push_back(entry->path());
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
    if (kind == TableKind::Run) {
      const Recipe recipe = toy::recipe_of(table, row);
      key = {arm_name(recipe), std::to_string(recipe.seed)};
    }
    if (!effect.empty()) key.push_back(effect);
    if (effect.empty() || !table.text(effect, row).empty()) groups[key].push_back(row);
  }
  for (const auto& [key, rows] : groups) parts.push_back({kind, key, table.select(rows), file});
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
    split(table, TableKind::Composition, checkpoint, "",
          {file.name, file.sha256, true, file.live, file.recorded},
          parts);  // its seconds are its scan's
  } else if (has_any({"D_head", "dir_frac", "family"})) {
    split(table, TableKind::Heads, checkpoint, "", file, parts);
  } else if (has_any(scan::effect_columns())) {
    for (const std::string& effect : scan::effect_columns()) {
      if (table.has(effect)) split(table, TableKind::Effects, checkpoint, effect, file, parts);
    }
  } else if (table.has("re") && table.has("layer")) {
    split(table, TableKind::Eigenvalues, checkpoint, "", file, parts);
  } else if (!has_any({"re", "offset", "formation_step"})) {  // ours, but read by no claim
    warn(table.source + ": is not a heads, effects or run table, and is skipped");
  }
}

}  // namespace

ScannedModel to_model(const KeyedTable& part) {
  Table heads = sorted_by(part.table, {"layer", "head"});
  const std::string positions = heads.text("positions", 0);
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

Run to_run(const KeyedTable& part) {
  return {toy::recipe_of(part.table, 0), std::make_shared<Table>(sorted_by(part.table, {"step"})),
          part.file};
}

std::vector<KeyedTable> read_table_file(const Path& path, InputFile file) {
  const std::string bytes = read_file(path);
  file.sha256 = sha256(bytes);
  const auto provenance = read_provenance(path);
  if (provenance && provenance->has("seconds")) file.seconds = provenance->numbers("seconds")[0];
  if (file.recorded) {
    if (!provenance || !provenance->has("sha256") || provenance->text("sha256", 0) != file.sha256) {
      fail(
          "{}: is cut off or altered, since it lacks the digest in its provenance; restore it "
          "from git, or run make replicate",
          path.string());
    }
  }
  std::vector<KeyedTable> parts;
  classify(parse_csv(bytes, path.string()), file, parts);
  return parts;
}

std::vector<KeyedTable> read_table_folder(const Path& folder, const InputFile& origin) {
  if (!fs::is_directory(folder))
    fail("{}: is not a folder; name the folder that holds the tables", folder.string());
  std::vector<KeyedTable> parts;
  for (const Path& path : table_files(folder)) {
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
      fail("{}: and {} both hold {} {}{}; keep one of them", part.table.source,
           twin->second->table.source, part.key[0], part.key[1],
           part.key.size() > 2 ? " " + part.key[2] : "");
    }
  }
  return parts;
}

}  // namespace qkspec::bench
