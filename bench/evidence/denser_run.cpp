#include "bench/evidence/author.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "qk/support/error.hpp"
#include "qk/support/json_text.hpp"

namespace qkspec::bench {
namespace {

using Json = nlohmann::json;
using std::size_t;

constexpr size_t kMostHeads = 1024;

class DenserReader {
 public:
  // Throws Json::exception if a field is absent, or of another type.
  bool add(const Json& line) {
    const Json& prev = line.at("prev_all");
    const Json& ind = line.at("ind_all");
    const Json& weights = line.at("wm");
    if (rows_++ == 0) {
      layers_ = prev.size();
      heads_ = prev.at(0).size();
    }
    const size_t all = layers_ * heads_;
    if (all == 0 || all > kMostHeads || rows_ * all * 3 > kMaxCells || !is_grid(prev) ||
        !is_grid(ind) || weights.size() != all)
      return false;
    double ind_best = 0;
    for (const Json& measured : weights) {
      if (!measured.at("layer").is_number_unsigned() || !measured.at("head").is_number_unsigned())
        return false;
      const auto layer = measured.at("layer").get<size_t>();
      const auto head = measured.at("head").get<size_t>();
      const auto put_head = [&](const char* measure, const Json& value) {
        return put(column::of_head(measure, layer, head), value);
      };
      if (layer >= layers_ || head >= heads_ || !put_head(column::kPrev, prev[layer][head]) ||
          !put_head(column::kDHead, measured.at(column::kDHead)) ||
          !put_head(column::kRopeImagFrac, measured.at("rif")))
        return false;
      ind_best = std::max(ind_best, ind[layer][head].get<double>());
    }
    return put("step", line.at("step")) && put(column::kIclScore, line.at("icl")) &&
           put(column::kIndBest, ind_best);
  }

  [[nodiscard]] DenserRun finish(const std::string& source) const {
    DenserRun run{layers_, heads_, Table(source)};
    for (const auto& [name, values] : columns_) run.table.set(name, values);
    return run;
  }

 private:
  [[nodiscard]] bool is_grid(const Json& values) const {
    return values.is_array() && values.size() == layers_ &&
           std::all_of(values.begin(), values.end(), [&](const Json& layer) {
             return layer.is_array() && layer.size() == heads_;
           });
  }
  // False if this evaluation already has that column.
  bool put(const std::string& column, const Json& value) {
    columns_[column].push_back(value.get<double>());
    return columns_[column].size() == rows_;
  }

  size_t rows_ = 0;
  size_t layers_ = 0;
  size_t heads_ = 0;
  std::map<std::string, std::vector<double>> columns_;
};

}  // namespace

DenserRun parse_denser_run(std::string_view bytes, const std::string& source) {
  DenserReader reader;
  for (size_t number = 1; !bytes.empty(); ++number) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    bool whole = false;
    try {
      whole = reader.add(Json::parse(plain_json(line, source)));
    } catch (const Json::exception&) {
      whole = false;
    }
    if (!whole)
      fail("{}: line {} is not a whole evaluation of every head; download the file again", source,
           number);
  }
  DenserRun run = reader.finish(source);
  if (run.table.rows() == 0) fail("{}: is empty; download it again", source);
  return run;
}

}  // namespace qkspec::bench
