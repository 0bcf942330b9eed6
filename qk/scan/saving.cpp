#include "qk/scan/saving.hpp"

#include "qk/table/provenance.hpp"

namespace qkspec::scan {
namespace {

constexpr std::array<std::tuple<schema::TableKind, const char*, Table Scan::*>, 3> kLongTables{
    {{schema::TableKind::Composition, "composition", &Scan::composition},
     {schema::TableKind::Eigenvalues, "eigenvalues", &Scan::eigenvalues},
     {schema::TableKind::Kernels, "kernels", &Scan::kernels}}};

// The outputs h and h.csv give their long tables the same names.
void require_own(const Path& path, const Path& output) {
  if (!std::filesystem::is_regular_file(path)) return;
  if (!MappedFile(path).bytes().starts_with("model,revision,layer,head,"))
    fail("{}: would be replaced by a table of this scan; move it, or choose another -o",
         path.string());
  const auto facts = read_provenance(path);
  const Path owner = facts && facts->has("heads_table")
                         ? path.parent_path() / facts->text("heads_table", 0)
                         : with_suffix(Path(path).replace_extension().replace_extension(), ".csv");
  if (owner.filename() != output.filename() && std::filesystem::exists(owner))
    fail("{}: belongs to {}, and this scan would replace it; choose another -o", path.string(),
         owner.string());
}

}  // namespace

Path long_table(const Path& heads, schema::TableKind kind) {
  const auto is_of_kind = [&](const auto& table) { return std::get<0>(table) == kind; };
  const char* name = std::get<1>(*std::ranges::find_if(kLongTables, is_of_kind));
  return with_suffix(heads.extension() == ".csv" ? Path(heads).replace_extension() : heads,
                     fmt::format(".{}.csv", name));
}

Paths scan_paths(const Path& output) {
  Paths paths = table_paths(output, "qkspec scan");
  for (const auto& [kind, name, table] : kLongTables) {
    if (is_stream(output)) break;
    std::ranges::copy(table_paths(long_table(output, kind)), std::back_inserter(paths));
    require_own(long_table(output, kind), output);
  }
  return paths;
}

void save_scan(const Path& output, const Scan& scan, const Row& facts) {
  Row long_facts = facts;
  long_facts.emplace_back("heads_table", output.filename().string());
  std::vector<FileContent> files;
  Paths outdated;
  for (const auto& [kind, name, table] : kLongTables) {
    if (is_stream(output)) break;
    const Path path = long_table(output, kind);
    if ((scan.*table).rows() == 0) {
      outdated.insert(outdated.end(), {path, with_suffix(path, ".json")});
    } else {
      std::ranges::move(table_files(path, scan.*table, long_facts), std::back_inserter(files));
    }
  }
  std::ranges::move(table_files(output, scan.heads, facts), std::back_inserter(files));
  write_files(files, outdated);
}

}  // namespace qkspec::scan
