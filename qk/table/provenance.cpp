#include "qk/table/provenance.hpp"

#include <array>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "qk/support/build_info.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/error.hpp"
#include "qk/support/json_text.hpp"
#include "qk/support/outputs.hpp"
#include "qk/table/csv.hpp"

namespace qkspec {
namespace {

using Json = nlohmann::ordered_json;

std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 16> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F", gmtime_r(&now, &parts))};
}

}  // namespace

Paths table_paths(const Path& path, std::string_view command) {
  if (is_stream(path)) return {path};
  require_ending(path, ".csv");
  const Path beside = with_suffix(path, ".json");
  if (std::filesystem::exists(beside) &&
      MappedFile(beside).bytes().substr(0, 4096).find(R"("qkspec )") == std::string::npos) {
    fail("{}: would be replaced by the provenance of {}; move it, or choose another -o",
         beside.string(), path.string());
  }
  if (command.empty() || !std::filesystem::exists(path)) return {path, beside};
  if (const auto facts = read_provenance(path); facts && facts->has("command")) {
    const std::string maker = facts->text("command", 0);
    if (!maker.starts_with(command))
      fail("{}: holds a table from {}; choose another -o, or delete it", path.string(),
           printable(maker.substr(0, maker.find(' ', std::string_view("qkspec ").size()))));
  }
  return {path, beside};
}

std::string provenance_json(std::string_view csv, const Row& facts) {
  Json json{{"format", 1},          {"program", "qkspec " + version()},
            {"commit", commit()},   {"compiler", compiler()},
            {"cpu", cpu_name()},    {"date", today()},
            {"sha256", sha256(csv)}};
  for (const auto& [name, cell] : facts) {
    const double* number = std::get_if<double>(&cell);
    if (number == nullptr) {
      json[name] = std::get<std::string>(cell);
    } else if (std::abs(*number) < 0x1p53 && *number == std::floor(*number)) {
      json[name] = static_cast<std::int64_t>(*number);
    } else {
      json[name] = *number;
    }
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<FileContent> table_files(const Path& path, const Table& table, const Row& facts) {
  const std::string csv = to_csv(table);
  if (is_stream(path)) return {{path, csv}};
  return {{path, csv}, {with_suffix(path, ".json"), provenance_json(csv, facts)}};
}

void save_table(const Path& path, const Table& table, const Row& facts) {
  write_files(table_files(path, table, facts));
}

std::optional<Table> read_provenance(const Path& path) {
  const Path beside = with_suffix(path, ".json");
  if (!std::filesystem::exists(beside)) return std::nullopt;
  const Json json =
      Json::parse(plain_json(read_file(beside, std::size_t{1} << 20), beside), nullptr, false);
  if (!json.is_object()) {
    fail("{}: is not a JSON object; delete it, or measure the table again", beside.string());
  }
  Row facts;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    if (value.is_string()) facts.emplace_back(name, value.get<std::string>());
    if (value.is_number()) facts.emplace_back(name, value.get<double>());
  }
  Table table(beside.string());
  table.append(facts);
  return table;
}

}  // namespace qkspec
