#include "qk/scan/summary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "qk/schema/columns.hpp"
#include "qk/support/error.hpp"
#include "stats/describe.hpp"

namespace qkspec::scan {
namespace {

using std::size_t;

constexpr size_t kShown = 5;

std::string each_checkpoint(const Table& table,
                            const std::function<std::string(const Table&)>& describe) {
  const auto name = [&](size_t row) {
    return schema::stack_name(table, row) + " at " + table.text("revision", row);
  };
  std::string out;
  std::vector<size_t> rows;
  for (size_t row = 0; row < table.rows(); ++row) {
    rows.push_back(row);
    if (row + 1 < table.rows() && name(row + 1) == name(row)) continue;
    out += '\n' + printable(name(row)) + '\n' + describe(table.select(std::exchange(rows, {})));
  }
  return out;
}

std::vector<size_t> top_rows(const Table& table, const std::string& column) {
  std::vector<size_t> rows = schema::ranked_by(table.numbers(column));
  rows.resize(std::min(kShown, rows.size()));
  return rows;
}

std::string top_heads(const Table& heads, const char* title, const char* behaviour) {
  std::vector<size_t> rows = top_rows(heads, behaviour);
  const std::vector<double>& values = heads.numbers(behaviour);
  const double highest = values[rows[0]];
  std::erase_if(rows, [&](size_t row) { return !(values[row] >= schema::kLeastAttention); });
  if (rows.empty())
    return fmt::format("\n  {}: none; the highest {} is {:.3f}, and it takes {}\n", title,
                       behaviour, highest, schema::kLeastAttention);
  std::vector<std::string> measures{column::kDHead};
  if (heads.text("positions", 0) == "rope") measures.emplace_back(column::kRopeImagFrac);
  std::string out = fmt::format("\n  {:<22}{:>6}", title, behaviour);
  for (const std::string& measure : measures) out += fmt::format("  {:>14}  percentile", measure);
  for (const size_t row : rows) {
    out += fmt::format("\n    {:<20}{:>6.3f}", schema::head_name(heads, row),
                       heads.numbers(behaviour)[row]);
    for (const std::string& measure : measures) {
      out += fmt::format("  {:>14.3f}  {:>10.2f}", heads.numbers(measure)[row],
                         schema::percentiles(heads.numbers(measure))[row]);
    }
  }
  return out + '\n';
}

std::string fingerprint(const Table& heads) {
  const double score = schema::model_score(heads, kShown);
  if (!(stats::maximum(heads.numbers(column::kPrev)) >= schema::kLeastAttention) ||
      std::isnan(score))
    return fmt::format("none, since no head with a spectrum has prev of {} or more.",
                       schema::kLeastAttention);
  const bool rope = heads.text("positions", 0) == "rope";
  const bool rotational = score > 2.0 / 3;
  const std::string expectation =
      heads.has("causal") && heads.numbers("causal")[0] == 0
          ? "but the paper predicts nothing for a model without a causal mask"
          : fmt::format("{} the paper predicts {} RoPE", rotational == rope ? "as" : "against what",
                        rope ? "with" : "without");
  const std::string kind =
      score >= 1.0 / 3 && !rotational
          ? "unclear, between the paper's two clusters"
          : fmt::format("{}rotational, {}", rotational ? "" : "not ", expectation);
  return fmt::format(
      "{}.\n"
      "  The top five heads by prev have a median D_head percentile of {:.2f}\n"
      "  (D_head measures rotation: under 1/3 is not rotational, and over 2/3 is).",
      kind, score);
}

}  // namespace

std::string summarise_heads(const Table& heads) {
  if (!heads.has(column::kPrev)) return "";
  return each_checkpoint(heads, [](const Table& one) {
    if (std::isnan(one.numbers(column::kPrev)[0]))
      return std::string("  Only its weights were measured.\n");
    const double loss = one.numbers(column::kInductionLoss)[0];
    const bool ahead = one.has("causal") && one.has(column::kNext) && one.numbers("causal")[0] == 0;
    return fmt::format("  {} heads{}\n{}{}{}\n  Fingerprint: {}\n", one.rows(),
                       std::isnan(loss) ? ""
                                        : fmt::format("; induction loss {:.4f}, icl_score {:.2f}",
                                                      loss, one.numbers(column::kIclScore)[0]),
                       top_heads(one, "previous-token heads", column::kPrev),
                       ahead ? top_heads(one, "next-token heads", column::kNext) : "",
                       top_heads(one, "induction heads", column::kInd), fingerprint(one));
  });
}

std::string summarise_effects(const Table& effects) {
  return each_checkpoint(effects, [](const Table& one) {
    std::string out;
    for (const std::string effect : column::kEffects) {
      if (!one.has(effect)) continue;
      size_t width = 7;
      for (const size_t row : top_rows(one, effect))
        width = std::max(width, schema::head_name(one, row).size() + 1);
      out += fmt::format("\n  {:<{}}{:>10}  standard error  baseline  sequences\n", "head", width,
                         effect);
      for (const size_t row : top_rows(one, effect)) {
        const double error = one.has(column::standard_error(effect))
                                 ? one.numbers(column::standard_error(effect))[row]
                                 : kMissing;
        out += fmt::format("  {:<{}}{:>+10.4f}  {:>14}  {:>8.4f}  {:>9}\n",
                           schema::head_name(one, row), width, one.numbers(effect)[row],
                           std::isnan(error) ? "" : fmt::format("{:.4f}", error),
                           one.numbers(schema::baseline_column(one, effect))[row],
                           one.numbers(schema::sequences_column(one, effect))[row]);
      }
    }
    return out;
  });
}

}  // namespace qkspec::scan
