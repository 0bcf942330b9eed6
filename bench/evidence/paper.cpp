#include "bench/evidence/paper.hpp"

#include <cmath>

#include "qk/support/build_info.hpp"
#include "qk/support/digest.hpp"
#include "qk/table/cells.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {

Path data_folder() {
  if (const auto folder = environment("QKSPEC_DATA")) return *folder;
  if (!packaged_data.empty()) return packaged_data;
  std::error_code unknown;
  const Path installed = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() /
                         QKSPEC_INSTALLED_DATA;
  return std::filesystem::exists(installed / "printed.csv") ? installed.lexically_normal()
                                                            : Path(QKSPEC_SOURCE_DATA);
}

Printed::Printed(std::string spelling) : text(std::move(spelling)) {
  const bool bound = text.starts_with("<=");
  const std::size_t dots = text.find("..");
  const std::string first = bound ? text.substr(2) : text.substr(0, dots);
  value = parse_number(first, '.').value_or(kMissing);
  low = bound ? -std::numeric_limits<double>::infinity() : value;
  high = dots == std::string::npos ? value
                                   : parse_number(text.substr(dots + 2), '.').value_or(kMissing);
  if (std::isnan(value + high)) fail("printed.csv: '{}' is not a figure; restore the file", text);
  const std::size_t mark = std::min(first.find('e'), first.size());
  const double exponent = mark < first.size() ? std::stod(first.substr(mark + 1)) : 0;
  const double decimals =
      first.find('.') < mark ? static_cast<double>(mark - first.find('.') - 1) : 0;
  rounding = std::pow(10.0, exponent - decimals) / 2;
}

bool Printed::admits(double observed, std::optional<double> tolerance) const {
  const double margin =
      tolerance.value_or(rounding) * (1 + 1e-9);  // a value on the edge may round either way
  return observed >= low - margin && observed <= high + margin;
}

Paper::Paper() {
  const Path path = data_folder() / "printed.csv";
  const std::string bytes = read_file(path);
  file = {"printed.csv", sha256(bytes), Origin::Record};
  const Table table = parse_csv(bytes, path.string());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    figures_.emplace(std::pair(table.text("claim", row), table.text("name", row)),
                     Printed(table.text("printed", row)));
  }
}

const Printed* Paper::find(const std::string& claim, const std::string& name) const {
  const auto found = figures_.find({claim, name});
  return found == figures_.end() ? nullptr : &found->second;
}

const Printed& Paper::at(const std::string& claim, const std::string& name) const {
  if (const Printed* figure = find(claim, name)) return *figure;
  fail("{}: has no figure '{}' for {}; restore the file", (data_folder() / "printed.csv").string(),
       name, claim);
}

}  // namespace qkspec::bench
