// Tells a table's kind by its columns, and cuts it into the parts that share a key.
#include <algorithm>

#include "bench/evidence/table_files.hpp"
#include "qk/scan/summary.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

using Key = std::vector<std::string>;

// Reading a recipe is slow, so it is read again only where a column that states it changes.
class RunKeys {
 public:
  explicit RunKeys(const Table& table) : table_(table) {
    const Recipe any = train::any_text_recipe();
    for (const Row& cells : {train::label_columns(any), train::setting_columns(any)}) {
      for (const auto& [name, cell] : cells) {
        if (table.has(name)) stating_.push_back(&table.column(name));
      }
    }
  }
  const Key& of(std::size_t row) {
    const auto same = [&](const Column* column) {
      return column->text(row) == column->text(read_);
    };
    if (!key_.empty() && std::ranges::all_of(stating_, same)) return key_;
    const Recipe recipe = train::recipe_of(table_, read_ = row);
    key_ = {arm_name(recipe), std::to_string(recipe.seed)};
    if (recipe.text) key_.push_back(recipe.text->digest + recipe.text->vocabulary_digest);
    return key_;
  }

 private:
  const Table& table_;
  std::vector<const Column*> stating_;
  std::size_t read_ = 0;
  Key key_;
};

void split(const Table& table, TableKind kind, const Key& columns, const std::string& effect,
           const InputFile& file, std::vector<KeyedTable>& parts) {
  std::vector<const Column*> keys;
  for (const std::string& name : columns) keys.push_back(&table.column(name));
  RunKeys run_keys(table);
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
    if (kind == TableKind::Run) key = run_keys.of(row);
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

std::vector<KeyedTable> split_table(const Table& table, const InputFile& file) {
  std::vector<KeyedTable> parts;
  classify(table, file, parts);
  return parts;
}

std::vector<KeyedTable> split_table(const Table& table) {
  return split_table(table, {table.source, ""});
}

}  // namespace qkspec::bench
