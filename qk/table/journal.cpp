// A part is one file: each table's CSV, ended by a zero byte. The last table is the part's time.
#include "qk/table/journal.hpp"

#include <fmt/format.h>

#include "qk/support/build_info.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

namespace qkspec {

Journal::Journal(const std::optional<Path>& output) {
  if (!output || is_stream(*output)) return;
  lock_.emplace(*output);
  folder_ = with_suffix(*output, ".parts");
  std::error_code absent;
  resuming_ = std::filesystem::exists(*folder_, absent);
}

std::vector<Table> Journal::part(const std::string& key,
                                 const std::function<std::vector<Table>()>& compute) {
  if (!folder_) return compute();
  const Path path = *folder_ / sha256(source_digest() + '\n' + key);
  const bool is_new = met_.insert(path).second;
  std::vector<Table> tables;
  if (std::filesystem::exists(path)) {
    if (std::exchange(resuming_, false)) inform(fmt::format("resuming from {}", folder_->string()));
    const std::string bytes = read_file(path);
    for (std::size_t first = 0, end = 0; (end = bytes.find('\0', first)) != std::string::npos;
         first = end + 1) {
      tables.push_back(end == first ? Table()
                                    : parse_csv(bytes.substr(first, end - first), path.string(),
                                                {.decimal_mark = '.'}));
    }
    if (!tables.empty() && tables.back().has("seconds")) {  // or it is cut off
      if (is_new) earlier_seconds_ += tables.back().numbers("seconds").at(0);
      tables.pop_back();
      return tables;
    }
  }
  const Stopwatch watch;
  const double before = earlier_seconds_;  // a part may be made of kept parts
  tables = compute();
  std::string bytes;
  for (const Table& table : tables) bytes += to_csv(table) + '\0';
  write_file(
      path,
      bytes + fmt::format("seconds\n{}\n", watch.seconds() + earlier_seconds_ - before) + '\0');
  return tables;
}

std::vector<double> Journal::numbers(const std::string& key,
                                     const std::function<std::vector<double>()>& compute) {
  return part(key,
              [&] {
                Table table;
                table.set("value", compute());
                return std::vector{table};
              })
      .at(0)
      .numbers("value");
}

void Journal::discard() {
  if (!folder_) return;
  std::error_code ignored;  // there may be no folder, or the user's own files in it
  for (const Path& path : Paths(std::filesystem::directory_iterator(*folder_, ignored), {})) {
    const std::string name = path.filename();
    if (name.substr(0, name.find('.')).size() == sha256("").size()) std::filesystem::remove(path);
  }
  std::filesystem::remove(*folder_, ignored);
}

}  // namespace qkspec
