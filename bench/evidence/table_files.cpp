#include "bench/evidence/table_files.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "bench/evidence/admission.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/encoding.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::bench {
namespace {

namespace fs = std::filesystem;
using std::size_t;
using RowsByKey = std::map<schema::Key, std::vector<size_t>>;

std::string extension(const Path& path) { return lower_case(path.extension()); }

bool could_be_table(const Path& path) {
  const std::string type = extension(path);
  return type == ".csv" || type == ".tsv" || type == ".txt" || type == ".parquet";
}

// Spreadsheets save tables as .txt too. A note is readable, and has no header of one of our tables.
bool is_note(const Path& path) {
  if (extension(path) != ".txt") return false;
  const MappedFile file(path);
  std::istringstream lines(
      lower_case(std::string(utf8_text(file.bytes(), path.string()).substr(0, 65'536))));
  for (std::string line; std::getline(lines, line);) {
    const auto has = [&](const char* name) { return line.find(name) != std::string::npos; };
    if ((has("model") && has("revision") && has("layer")) ||
        (has("positions") && has("arm") && has("seed")))
      return false;
  }
  return true;
}

// Reading a recipe is slow, so it is read again only where a column that states it changes.
RowsByKey rows_by_run(const Table& table) {
  static const Row kStatements = [] {
    Row cells = train::label_columns(train::any_text_recipe());
    std::ranges::copy(train::setting_columns(train::any_text_recipe()), std::back_inserter(cells));
    return cells;
  }();
  std::vector<const Column*> stating;
  for (const auto& [name, cell] : kStatements) {
    if (table.has(name)) stating.push_back(&table.column(name));
  }
  RowsByKey groups;
  schema::RunKey key;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto changes = [&](const Column* one) { return one->text(row) != one->text(row - 1); };
    if (row == 0 || std::ranges::any_of(stating, changes)) {
      const Recipe recipe = train::recipe_of(table, row);
      key = {arm_name(recipe), recipe.seed,
             recipe.text ? recipe.text->digest + recipe.text->vocabulary_digest : ""};
    }
    groups[key].push_back(row);
  }
  return groups;
}

RowsByKey rows_by_effect(const Table& table) {
  RowsByKey groups;
  for (const char* effect : column::kEffects) {
    if (!table.has(effect)) continue;
    const size_t before = groups.size();
    for (size_t row = 0; row < table.rows(); ++row) {
      const schema::EffectKey key{schema::scan_key(table, row), effect,
                                  contains(schema::head_name(table, row), '+')};
      if (key.of_groups || !table.text(effect, row).empty()) groups[key].push_back(row);
    }
    if (groups.size() == before)
      warn(printable(
          fmt::format("{}: its column '{}' is empty, and so is not used", table.source, effect)));
  }
  return groups;
}

RowsByKey rows_by_key(const Table& table, TableKind kind) {
  if (kind == TableKind::Run) return rows_by_run(table);
  if (kind == TableKind::Effects) return rows_by_effect(table);
  RowsByKey groups;
  for (size_t row = 0; row < table.rows(); ++row)
    groups[kind == TableKind::Formation ? schema::Key() : schema::scan_key(table, row)].push_back(
        row);
  return groups;
}

}  // namespace

const schema::ScanKey& scan_key_of(const schema::Key& key) {
  const auto* effect = std::get_if<schema::EffectKey>(&key);
  return effect != nullptr ? effect->scan : std::get<schema::ScanKey>(key);
}

std::vector<KeyedTable> split_table(const Table& table) {
  if (table.rows() == 0) fail("{}: has no rows; measure it again, or remove it", table.source);
  const auto kind = schema::kind_of(table);
  // A chart's points and a comparison's figures lie beside the runs that they were drawn from.
  const bool derived = (table.has("trace") && table.has("mark")) ||
                       (table.has("ratio") && table.has("bound") && table.has("answer"));
  if (!kind && !derived)
    warn(table.source + ": is not a heads, effects or run table, and is skipped");
  if (!kind || kind == TableKind::Kernels) return {};  // kernels are only drawn, beside their scan
  std::vector<KeyedTable> parts;
  for (const auto& [key, rows] : rows_by_key(table, *kind))
    parts.push_back({*kind, key, std::make_shared<Table>(table.select(rows)), {table.source, ""}});
  return parts;
}

std::vector<KeyedTable> read_table_file(const Path& path, const std::string& name, Origin origin) {
  const std::string bytes = read_file(path);
  InputFile file{name, sha256(bytes), origin};
  const auto provenance = read_provenance(path);
  const bool vouched =
      provenance && provenance->has("sha256") && provenance->text("sha256", 0) == file.sha256;
  if (origin == Origin::Record && !vouched) {
    fail(
        "{}: is cut off or altered, since it lacks the digest in its provenance; "
        "restore it from git, or run make replicate",
        path.string());
  }
  if (vouched && provenance->has("seconds")) file.seconds = provenance->numbers("seconds")[0];
  std::vector<KeyedTable> parts = split_table(parse_table(bytes, path.string()));
  for (KeyedTable& part : parts) {
    part.file = file;
    // The time that a long table took is counted with its scan.
    if (part.kind == TableKind::Composition || part.kind == TableKind::Eigenvalues)
      part.file.seconds = 0;
    part.foreign_provenance = provenance && !vouched;
    if (vouched) part.provenance = *provenance;
  }
  return parts;
}

std::vector<KeyedTable> read_table_folder(const Path& folder, Origin origin) {
  std::vector<KeyedTable> parts;
  for (const Path& path : table_paths_under(folder)) {
    try {
      std::ranges::move(read_table_file(path, path.lexically_relative(folder), origin),
                        std::back_inserter(parts));
    } catch (const std::runtime_error& error) {
      if (!is_note(path)) throw;
      warn(printable(fmt::format("skipped as not a table: {}", error.what())));
    }
  }
  std::map<std::pair<TableKind, schema::Key>, const KeyedTable*> seen;
  for (const KeyedTable& part : parts) {
    const KeyedTable& first = *seen.emplace(std::pair(part.kind, part.key), &part).first->second;
    if (part.kind != TableKind::Formation && first.file.sha256 != part.file.sha256)
      fail("{}: and {} both hold {}; keep one of them", part.table->source, first.table->source,
           schema::describe(part.kind, part.key));
  }
  return parts;
}

// Names that start with a dot or ~$ are editors' locks and copies, as are hidden folders' files.
// Provenance, training state, unfinished parts and charts belong to a table.
std::vector<Path> table_paths_under(const Path& folder) {
  if (!fs::is_directory(folder))
    fail("{}: is not a folder; name the folder that holds the tables", folder.string());
  std::vector<Path> paths;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    const std::string name = entry->path().filename();
    const std::string type = extension(name);
    const bool provenance = type == ".json" && fs::exists(Path(entry->path()).replace_extension());
    if (name.starts_with('.') || name.starts_with("~$") || provenance || type == ".state" ||
        type == ".parts" || type == ".svg" || name == "comparison.html") {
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

std::vector<Path> files_to_protect(const Path& folder) {
  std::vector<Path> paths;
  std::error_code not_a_folder;
  for (const auto& entry : fs::recursive_directory_iterator(folder, not_a_folder)) {
    if (could_be_table(entry.path()))
      paths.insert(paths.end(), {entry.path(), with_suffix(entry.path(), ".json")});
  }
  return paths;
}

// Scans of earlier releases lack some of these columns. BART was then the one family with a decoder
// beside an encoder.
ModelKind model_kind(const Table& heads) {
  const std::string positions = lower_case(heads.text("positions", 0));
  if (!contains(kPositions.spellings, positions))
    fail("{}: column 'positions' is '{}'; make it ape, rope, alibi or none", heads.source,
         positions);
  const bool encoder = heads.has("stack") && lower_case(heads.text("stack", 0)) == "encoder";
  ModelKind kind{kPositions.parse(positions)};
  kind.causal = heads.has("causal") ? heads.numbers("causal")[0] != 0 : !encoder;
  kind.decoder_only =
      heads.has("decoder_only") && !std::isnan(heads.numbers("decoder_only")[0])
          ? heads.numbers("decoder_only")[0] != 0
          : kind.causal && !encoder && lower_case(heads.text("family", 0)) != "bart";
  return kind;
}

ScannedModel to_model(const KeyedTable& part) {
  const std::string& name = scan_key_of(part.key).model;
  Table heads = schema::sorted_by(*part.table, {"layer", "head"});
  const auto count = [&](const char* place) {
    return std::set(heads.numbers(place).begin(), heads.numbers(place).end()).size();
  };
  if (heads.rows() != count("layer") * count("head"))
    fail("{}: some heads of {} are missing, so it may be cut off; scan the model again",
         heads.source, name);
  return {label_of(name),
          lower_case(heads.text("family", 0)),
          model_kind(heads),
          std::move(heads),
          {part.file}};
}

Run to_run(const KeyedTable& part) {
  const std::vector<double>& steps = schema::complete_column(*part.table, "step");
  const bool in_order = std::ranges::adjacent_find(steps, std::greater_equal()) == steps.end();
  Run run{train::recipe_of(*part.table, 0),
          in_order ? part.table : std::make_shared<Table>(schema::sorted_by(*part.table, {"step"})),
          part.file};
  require_sound(run);
  return run;
}

}  // namespace qkspec::bench
