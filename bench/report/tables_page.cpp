#include <algorithm>
#include <functional>
#include <set>

#include "bench/report/charts.hpp"
#include "bench/report/fingerprint.hpp"
#include "bench/report/pages.hpp"
#include "bench/report/sections.hpp"
#include "qk/scan/saving.hpp"
#include "qk/scan/series.hpp"
#include "qk/scan/summary.hpp"
#include "qk/support/contains.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

// The eigenvalues or the kernels that belong with a part of a heads table; empty if there are none.
using LongTables = std::function<Table(const KeyedTable& part, TableKind kind)>;

Table rows_of_checkpoint(const Table& table, const KeyedTable& part) {
  const schema::ScanKey& wanted = scan_key_of(part.key);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (schema::stack_name(table, row) == wanted.model &&
        table.text("revision", row) == wanted.revision)
      rows.push_back(row);
  }
  return table.select(rows);
}

ShownScan shown_scan(const std::string& name, const KeyedTable& part, const LongTables& beside) {
  const std::string& revision = scan_key_of(part.key).revision;
  const bool commit =
      revision.size() == 40 && revision.find_first_not_of("0123456789abcdef") == std::string::npos;
  ShownScan scan{name, commit ? revision.substr(0, 7) : revision, to_model(part),
                 beside(part, TableKind::Kernels)};
  scan.model.eigenvalues = beside(part, TableKind::Eigenvalues);
  return scan;
}

std::optional<double> step_of(const KeyedTable& part) {
  return scan::training_step(scan_key_of(part.key).revision);
}

// One model: a single scan, or its scans by training step.
struct Subject {
  std::string name;
  std::map<double, const KeyedTable*> steps;
};

// In the order given. A step that a model already has, or another shape, starts another model of
// the same name.
std::vector<Subject> subjects_of(const std::vector<KeyedTable>& parts) {
  std::vector<Subject> subjects;
  std::map<schema::Key, int> seen;
  for (const KeyedTable& part : parts) {
    if (part.kind != TableKind::Heads) continue;
    const int copy = ++seen[part.key];
    const std::string name =
        scan_key_of(part.key).model + (copy > 1 ? fmt::format(" ({})", copy) : "");
    const auto step = step_of(part);
    auto series = std::ranges::find_if(subjects, [&](const Subject& other) {
      const KeyedTable& first = *other.steps.begin()->second;
      return step && other.name == name && step_of(first) && !other.steps.contains(*step) &&
             same_shape(to_model(first), to_model(part));
    });
    if (series == subjects.end()) series = subjects.insert(series, {name, {}});
    series->steps[step.value_or(0)] = &part;
  }
  return subjects;
}

// If there are more than two models, each is compared with the first of its shape and family.
Document comparisons(const std::vector<ShownScan>& scans) {
  Document body;
  for (auto later = scans.begin(); later != scans.end(); ++later) {
    const auto first = std::find_if(scans.begin(), later, [&](const ShownScan& earlier) {
      return same_shape(earlier.model, later->model) &&
             (scans.size() == 2 || earlier.model.family == later->model.family);
    });
    if (first != later) body += changes_section(*first, *later);
  }
  if (!body.empty() || scans.size() != 2) return body;
  return {
      missing("The two differ in their layers, heads, width or mask, so no map compares them.")};
}

// A training run's folder holds its last checkpoint twice: under its step, and as the model itself.
Document drop_copies_of_last_step(std::vector<ShownScan>& shown) {
  const auto is_copy = [](const ShownScan& scan, const ShownScan& other) {
    return scan.name == other.name && !scan::training_step(scan.revision) &&
           scan::training_step(other.revision) &&
           scan.model[column::kDHead] == other.model[column::kDHead];
  };
  Document notes;
  for (auto scan = shown.begin(); scan != shown.end();) {
    const auto last =
        std::ranges::find_if(shown, [&](const ShownScan& other) { return is_copy(*scan, other); });
    if (last == shown.end()) {
      ++scan;
      continue;
    }
    notes += {Paragraph{fmt::format("{} at {} has the same spectra as at {}, and is drawn once.",
                                    scan->name, scan->revision, last->revision)}};
    scan = shown.erase(scan);
  }
  return notes;
}

// A series is drawn through training, and then at its last step.
Document scans(const std::vector<KeyedTable>& parts, const LongTables& beside) {
  Document body;
  std::vector<ShownScan> shown;
  for (const auto& [name, steps] : subjects_of(parts)) {
    shown.push_back(shown_scan(name, *steps.rbegin()->second, beside));
    if (steps.size() == 1) continue;
    std::map<double, ScannedModel> checkpoints;
    for (const auto& [step, part] : steps) checkpoints.emplace(step, to_model(*part));
    body += {Heading{2, name + " through training"},
             Figures{forming_charts(head_histories(checkpoints))}};
    if (steps.size() == 2)
      body += changes_section(
          {name, scan_key_of(steps.begin()->second->key).revision, checkpoints.begin()->second},
          shown.back());
  }
  body += drop_copies_of_last_step(shown);
  body += comparisons(shown);
  for (const ShownScan& scan : shown) body += scan_section(scan);
  Document page = fingerprint_section(shown);
  return page += body;
}

Document ablations(const std::vector<KeyedTable>& parts) {
  Document body;
  for (const KeyedTable& part : parts) {
    if (part.kind != TableKind::Effects) continue;
    body += {Heading{2, "The ablation " + schema::describe(part.kind, part.key)}};
    const std::string summary = scan::summarise_effects(*part.table);
    body += {Verbatim{summary.substr(summary.find('\n', 1) + 1)}};  // without the checkpoint's name
    const auto& key = std::get<schema::EffectKey>(part.key);
    if (key.of_groups) continue;
    Chart map = head_map(*part.table, key.effect);
    map.caption +=
        " It is the rise in the loss, in nats, and red is a fall. A blank head was not ablated. "
        "In a sweep, only the largest rises are measured on every sequence, so the others are rougher.";
    body += {Figures{{map}}};
  }
  return body;
}

Document body_of(const std::vector<KeyedTable>& parts, const LongTables& beside) {
  Document body = scans(parts, beside);
  body += ablations(parts);
  body += training_section(parts);
  const bool composition = contains(parts, TableKind::Composition, &KeyedTable::kind);
  if (composition && !body.empty()) body += {missing("Composition tables are not drawn.")};
  return body;
}

// A part for each stack of each checkpoint, in the order in which they were scanned.
std::vector<KeyedTable> stacks_in_order(const Table& heads) {
  std::map<schema::ScanKey, std::size_t> first_rows;
  for (std::size_t row = 0; row < heads.rows(); ++row)
    first_rows.emplace(schema::scan_key(heads, row), row);
  std::vector<KeyedTable> parts = split_table(heads);
  std::ranges::sort(parts, {},
                    [&](const KeyedTable& part) { return first_rows.at(scan_key_of(part.key)); });
  return parts;
}

// Each stack's answer for a terminal, with more about its heads if that is wanted.
std::string answers(const Table& heads, bool with_notable_heads) {
  if (!heads.has(column::kPrev)) return "";
  const Models measured = measured_models();
  Document page;
  for (const KeyedTable& part : stacks_in_order(heads)) {
    const ShownScan scan = shown_scan(scan_key_of(part.key).model, part,
                                      [](const KeyedTable&, TableKind) { return Table(); });
    if (!schema::is_measured(scan.model.heads, column::kPrev)) {
      page += {Paragraph{"Only the weights of " + checkpoint_name(scan) + " were measured."}};
      continue;
    }
    page += fingerprint_answer(checkpoint_name(scan), scan.model, measured);
    if (with_notable_heads) page += notable_heads(scan.model);
  }
  return to_terminal(page);
}

bool is_drawn_beside_scan(const Table& table) {
  const auto kind = schema::kind_of(table);
  return kind == TableKind::Eigenvalues || kind == TableKind::Kernels;
}

}  // namespace

std::string check_page(const Table& heads) { return answers(heads, false); }

std::string scan_summary(const Table& heads) { return answers(heads, true); }

std::string check_json(const Table& heads) {
  std::string lines;
  for (const KeyedTable& part : stacks_in_order(heads)) lines += fingerprint_json(to_model(part));
  return lines;
}

Html draw_tables(const std::vector<Table>& tables) {
  std::vector<KeyedTable> parts;
  std::vector<std::size_t> places;  // of each part's table in the list
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (tables[i].columns().empty() || is_drawn_beside_scan(tables[i])) continue;
    std::ranges::move(split_table(tables[i]), std::back_inserter(parts));
    places.resize(parts.size(), i);
  }
  std::set<std::size_t> used;
  // They follow their heads table, before any other that has a scan of the same name.
  const auto beside = [&](const KeyedTable& part, TableKind kind) {
    const auto own = static_cast<std::size_t>(&part - parts.data());
    std::size_t end = tables.size();
    for (std::size_t i = parts.size() - 1; i > own; --i) {
      if (parts[i].kind == part.kind && parts[i].key == part.key) end = places[i];
    }
    for (std::size_t i = places[own]; i < end; ++i) {
      if (schema::kind_of(tables[i]) != kind) continue;
      Table rows = rows_of_checkpoint(tables[i], part);
      if (rows.rows() == 0) continue;
      used.insert(i);
      return rows;
    }
    return Table();
  };
  Document body = body_of(parts, beside);
  if (body.empty())
    fail(
        "there is no heads, effects or run table to draw; give what scan, ablate or train returns");
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (tables[i].rows() > 0 && is_drawn_beside_scan(tables[i]) && !used.contains(i))
      body += {missing(fmt::format(
          "The {} in place {} are not drawn: no heads table before them ends at their checkpoint.",
          schema::kind_of(tables[i]) == TableKind::Kernels ? "kernels" : "eigenvalues", i + 1))};
  }
  return to_html("qkspec: measurements", body);
}

Html draw_inspection(const Table& heads, const Table& eigenvalues, const Table& kernels) {
  const std::vector<KeyedTable> parts = split_table(heads);
  const auto beside = [&](const KeyedTable& part, TableKind kind) {
    return rows_of_checkpoint(kind == TableKind::Kernels ? kernels : eigenvalues, part);
  };
  std::vector<ShownScan> shown;
  for (const auto& [name, steps] : subjects_of(parts))
    shown.push_back(shown_scan(name, *steps.rbegin()->second, beside));
  Document body = fingerprint_section(shown);
  for (const ShownScan& scan : shown) body += scan_section(scan);
  if (body.empty()) fail("{}: is not a heads table; give the first table of a scan", heads.source);
  return to_html("qkspec: " + scan_key_of(parts[0].key).model, body);
}

Html tables_page(const std::vector<Path>& paths) {
  std::vector<KeyedTable> parts;
  std::set<std::tuple<Path, TableKind, schema::Key>> read;  // a file may be named twice
  for (const Path& path : paths) {
    for (KeyedTable& part : std::filesystem::is_directory(path)
                                ? read_table_folder(path, Origin::Given)
                                : read_table_file(path, path, Origin::Given)) {
      if (read.emplace(std::filesystem::weakly_canonical(part.table->source), part.kind, part.key)
              .second)
        parts.push_back(std::move(part));
    }
  }
  Document body = body_of(parts, [](const KeyedTable& part, TableKind kind) {
    const Path path = scan::long_table(part.table->source, kind);
    return std::filesystem::exists(path) ? rows_of_checkpoint(read_csv(path), part) : Table();
  });
  if (body.empty())
    fail(
        "{}: holds no verdicts, and no heads, effects or run table; "
        "name the --out of reproduce, or the -o of scan, ablate or train",
        paths[0].string());
  return to_html("qkspec: measurements", body);
}

std::vector<Path> files_of_report(const std::vector<Path>& inputs) {
  std::vector<Path> files;
  for (const Path& input : inputs) {
    files.insert(files.end(), {input, with_suffix(input, ".json"), input / "verdicts.json",
                               input / "figures.json"});
    for (const TableKind kind :
         {TableKind::Composition, TableKind::Eigenvalues, TableKind::Kernels})
      files.push_back(scan::long_table(input, kind));
    std::ranges::copy(files_to_protect(input), std::back_inserter(files));
  }
  return files;
}

Html report_page(const std::vector<Path>& inputs) {
  namespace fs = std::filesystem;
  const bool verdicts = inputs.size() == 1 &&
                        (fs::exists(inputs[0] / "verdicts.json") || inputs[0] == "results/latest");
  return verdicts ? verdicts_page(read_results(inputs[0]), inputs[0]) : tables_page(inputs);
}

}  // namespace qkspec::bench
