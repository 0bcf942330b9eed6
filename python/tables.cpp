// Tables to and from Python's columns, their files, and their charts.
#include "bench/report/pages.hpp"
#include "bench/report/svg.hpp"
#include "python/bindings.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"

namespace qkspec::python {
namespace {

// In a table that was read from a file, a name may look like a number: a model may be called "7".
bool holds_names(const Column& column) {
  return column.numbers.empty() || column.name == "model" || column.name == "revision" ||
         column.name == "text" || column.name.ends_with("sha256");
}

nb::list columns_of(const Table& table) {
  nb::list columns;
  for (const Column& column : table.columns()) {
    if (holds_names(column)) {
      nb::list texts;
      for (std::size_t row = 0; row < column.size(); ++row) {
        const std::string text = column.text(row);  // a file's name need not be UTF-8
        texts.append(nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace"));
      }
      columns.append(nb::make_tuple(column.name, texts));
    } else {
      columns.append(nb::make_tuple(column.name, to_numpy(column.numbers, {column.size()})));
    }
  }
  return columns;
}

void set_numbers(Table& table, const std::string& name,
                 const nb::ndarray<const double, nb::ndim<1>, nb::c_contig>& numbers) {
  table.set(name, std::vector(numbers.data(), numbers.data() + numbers.size()));
}

void save_rows(const Path& path, const Table& table, const std::map<std::string, Cell>& facts) {
  require_writable(table_paths(path), {});
  save_table(path, table, Row(facts.begin(), facts.end()));
}

void save_page(const Path& path, const std::string& page, const Paths& inputs) {
  require_writable({path}, bench::files_of_report(inputs));
  require_ending(path, ".html");
  write_file(path, page);
}

}  // namespace

Measured measured(Table table, const Row& provenance) {
  std::string json = provenance_json(to_csv(table), provenance);
  return {std::move(table), std::move(json)};
}

Drawn drawn(bench::Html html) {
  std::vector<std::pair<std::string, std::string>> figures;
  figures.reserve(html.figures.size());
  for (const auto& [name, chart] : html.figures) figures.emplace_back(name, to_svg(chart));
  return {std::move(html.page), std::move(html.fragment), std::move(figures)};
}

void define_tables(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def(nb::init<std::string>())
      .def("columns", columns_of)
      .def("set_numbers", set_numbers)
      .def("set_texts", [](Table& table, const std::string& name, const Words& texts) {
        table.set(name, texts);
      });
  nb::class_<OutputLock>(module, "OutputLock", nb::is_weak_referenceable()).def(nb::init<Path>());
  module.def(
      "read_table", [](const Path& path) { return parse_table(read_file(path), path.string()); },
      Unlocked());
  module.def("save_table", save_rows, Unlocked());
  module.def(
      "draw_tables", [](const std::vector<Table>& all) { return drawn(bench::draw_tables(all)); },
      Unlocked());
  module.def(
      "draw_inspection",
      [](const Table& heads, const Table& eigenvalues, const Table& kernels) {
        return drawn(bench::draw_inspection(heads, eigenvalues, kernels));
      },
      Unlocked());
  module.def(
      "draw_files", [](const Paths& paths) { return drawn(bench::report_page(paths)); },
      Unlocked());
  module.def(
      "check",
      [](const Table& heads) {
        return std::pair(bench::check_page(heads), bench::check_json(heads));
      },
      Unlocked());
  module.def("save_page", save_page, Unlocked());
}

}  // namespace qkspec::python
