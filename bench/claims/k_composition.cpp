// An induction head works by reading, in its keys, what a previous-token head has written. The
// paper (§4) shows this from the weights, by K-composition. For each induction head that it names,
// we rank all the heads of earlier layers by that score, and the model's top previous-token head
// must come first. The author published no such table, so only our own scans can judge this.
#include <cmath>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"

namespace qkspec::bench::claims::k_composition {
namespace {

constexpr const char* kRule =
    "§4. "
    "For each induction head that the paper names, the model's top prev head must have the highest K-composition of all the heads in earlier layers.";

using std::size_t;

struct Standing {
  double score = kMissing;
  double rank = kMissing;
  double candidates = 0;
};

Standing standing(const ScannedModel& model, const std::string& reader, size_t source) {
  const Table& table = model.composition;
  const std::vector<double>& layers = table.numbers("layer");
  const std::vector<double>& heads = table.numbers("head");
  const double reader_layer = std::stod(reader.substr(0, reader.find('.')));
  const double reader_head = std::stod(reader.substr(reader.find('.') + 1));
  Standing result;
  std::vector<double> scores;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (layers[row] != reader_layer || heads[row] != reader_head) continue;
    scores.push_back(table.numbers(column::kComposition)[row]);
    if (table.numbers("source_layer")[row] == model["layer"][source] &&
        table.numbers("source_head")[row] == model["head"][source]) {
      result.score = scores.back();
    }
  }
  result.candidates = static_cast<double>(scores.size());
  if (std::isnan(result.score)) return result;
  result.rank = 0;
  for (const double score : scores) result.rank += score >= result.score ? 1 : 0;
  return result;
}

void judge(const Evidence& evidence, Checks& checks) {
  const Models& models = evidence.models;
  int first = 0;
  for (const ScannedModel& model : models) {
    const size_t top = model.ranked_by(column::kPrev)[0];
    checks.head_figure(model.label + " prev head", model.head_name(top));
    for (const int number : {1, 2, 3}) {
      const std::string reader =
          checks.printed(fmt::format("{} induction head {}", model.label, number)).text;
      const std::string name = model.label + " " + reader;
      const Standing found = standing(model, reader, top);
      checks.conclusion(name + " composing most with the top prev head", found.rank == 1,
                        found.rank);
      first += found.rank == 1 ? 1 : 0;
      checks.figure(name + " rank", found.rank);
      checks.figure_if(model.label == "gpt2", name + " earlier heads", found.candidates);
      checks.report(name + " score", found.score);
    }
  }
  checks.finding(
      fmt::format("it ranks first for {} of {} induction heads", first, 3 * models.size()));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Chart chart{
      "K-composition of induction heads on earlier heads", {"K-composition (0 to 1)"}, {""}};
  Trace others{"other heads", Mark::Dots, kGrey};
  Trace top{"the top previous-token head", Mark::Points, kMeasured};
  for (const ScannedModel& model : evidence.models) {
    const size_t source = model.ranked_by(column::kPrev)[0];
    for (const size_t reader : model.ranked_by(column::kInd)) {
      const Table table = rows_of_head(model.composition, model, reader);
      if (table.rows() == 0 || model[column::kInd][reader] < 0.8) continue;
      const auto y = static_cast<double>(chart.y.categories.size());
      chart.y.categories.push_back(model.label + " " + model.head_name(reader));
      for (size_t row = 0; row < table.rows(); ++row) {
        const bool is_top = table.numbers("source_layer")[row] == model["layer"][source] &&
                            table.numbers("source_head")[row] == model["head"][source];
        (is_top ? top : others).add(table.numbers(column::kComposition)[row], y);
      }
    }
  }
  chart.traces = {others, top};
  chart.caption =
      "Each row is an induction head, and each mark an earlier head that it could read from. "
      "See whether the top previous-token head is furthest right.";
  return {chart};
}

}  // namespace

Claim claim() {
  return {
      .id = "k-composition",
      .statement =
          "Induction heads read their keys from the top previous-token head more than from any other.",
      .rule = kRule,
      .headline = "gpt2 5.1 rank",
      .needs = {Scans{.models = {"gpt2"},
                      .columns = {column::kPrev, column::kInd},
                      .composition = "5.1,5.5,6.9"},
                Scans{.models = {"pythia-410m"},
                      .columns = {column::kPrev, column::kInd},
                      .composition = "8.6,10.9,11.14"}},
      .judge = judge,
      .charts = charts};
}

}  // namespace qkspec::bench::claims::k_composition
