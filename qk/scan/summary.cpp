#include "qk/scan/summary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "qk/support/error.hpp"
#include "qk/support/lower_case.hpp"
#include "stats/describe.hpp"

namespace qkspec::scan {
namespace {

using std::size_t;

constexpr size_t kShown = 5;

std::string each_checkpoint(const Table& table,
                            const std::function<std::string(const Table&)>& describe) {
  const auto name = [&](size_t row) {
    return stack_name(table, row) + " at " + table.text("revision", row);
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
  std::vector<size_t> rows = ranked_by(table.numbers(column));
  rows.resize(std::min(kShown, rows.size()));
  return rows;
}

std::string top_heads(const Table& heads, const char* title, const char* behaviour) {
  std::vector<size_t> rows = top_rows(heads, behaviour);
  const std::vector<double>& values = heads.numbers(behaviour);
  const double highest = values[rows[0]];
  std::erase_if(rows, [&](size_t row) { return !(values[row] >= kLeastAttention); });
  if (rows.empty())
    return fmt::format("\n  {}: none; the highest {} is {:.3f}, and it takes {}\n", title,
                       behaviour, highest, kLeastAttention);
  std::vector<std::string> measures{"D_head"};
  if (heads.text("positions", 0) == "rope") measures.emplace_back("rope_imag_frac");
  std::string out = fmt::format("\n  {:<22}{:>6}", title, behaviour);
  for (const std::string& measure : measures) out += fmt::format("  {:>14}  percentile", measure);
  for (const size_t row : rows) {
    out +=
        fmt::format("\n    {:<20}{:>6.3f}", head_name(heads, row), heads.numbers(behaviour)[row]);
    for (const std::string& measure : measures) {
      out += fmt::format("  {:>14.3f}  {:>10.2f}", heads.numbers(measure)[row],
                         percentiles(heads.numbers(measure))[row]);
    }
  }
  return out + '\n';
}

std::string fingerprint(const Table& heads) {
  const double score = stats::median(top_percentiles(heads, kShown));
  if (!(stats::quantile(heads.numbers("prev"), 1) >= kLeastAttention) || std::isnan(score))
    return fmt::format("none, since no head with a spectrum has prev of {} or more.",
                       kLeastAttention);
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

std::string stack_name(const Table& table, size_t row) {
  const bool encoder = table.has("stack") && lower_case(table.text("stack", row)) == "encoder";
  return table.text("model", row) + (encoder ? " (encoder)" : "");
}

std::string head_name(const Table& table, size_t row) {
  if (std::isnan(table.numbers("layer")[row]) && table.has("heads"))
    return table.text("heads", row);
  return fmt::format("{}.{}", table.numbers("layer")[row], table.numbers("head")[row]);
}

std::vector<size_t> ranked_by(const std::vector<double>& values) {
  std::vector<size_t> rows(values.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](size_t a, size_t b) {
    return values[a] > values[b] || (std::isnan(values[b]) && !std::isnan(values[a]));
  });
  return rows;
}

std::vector<double> percentiles(const std::vector<double>& values) {
  std::vector<double> known = values;
  std::erase_if(known, [](double value) { return std::isnan(value); });
  const std::vector<double> ranks = stats::ranks(known);
  std::vector<double> result = values;
  size_t next = 0;
  for (double& value : result) {
    if (!std::isnan(value)) value = ranks[next++] / static_cast<double>(ranks.size());
  }
  return result;
}

std::vector<double> top_percentiles(const Table& heads, size_t k, const std::string& measure) {
  const std::vector<double> all = percentiles(heads.numbers(measure));
  std::vector<double> top;
  for (const size_t row : ranked_by(heads.numbers("prev"))) {
    if (top.size() < k && !std::isnan(all[row])) top.push_back(all[row]);
  }
  return top;
}

std::string summarise_heads(const Table& heads) {
  if (!heads.has("prev")) return "";
  return each_checkpoint(heads, [](const Table& one) {
    if (std::isnan(one.numbers("prev")[0]))
      return std::string("  Only its weights were measured.\n");
    const double loss = one.numbers("induction_loss")[0];
    const bool ahead = one.has("causal") && one.has("next") && one.numbers("causal")[0] == 0;
    return fmt::format("  {} heads{}\n{}{}{}\n  Fingerprint: {}\n", one.rows(),
                       std::isnan(loss) ? ""
                                        : fmt::format("; induction loss {:.4f}, icl_score {:.2f}",
                                                      loss, one.numbers("icl_score")[0]),
                       top_heads(one, "previous-token heads", "prev"),
                       ahead ? top_heads(one, "next-token heads", "next") : "",
                       top_heads(one, "induction heads", "ind"), fingerprint(one));
  });
}

std::string summarise_effects(const Table& effects) {
  return each_checkpoint(effects, [](const Table& one) {
    std::string out;
    for (const std::string& effect : effect_columns()) {
      if (!one.has(effect)) continue;
      size_t width = 7;
      for (const size_t row : top_rows(one, effect))
        width = std::max(width, head_name(one, row).size() + 1);
      out += fmt::format("\n  {:<{}}{:>10}  standard error  baseline  sequences\n", "head", width,
                         effect);
      for (const size_t row : top_rows(one, effect)) {
        const double error = one.has(effect + "_se") ? one.numbers(effect + "_se")[row] : kMissing;
        out += fmt::format("  {:<{}}{:>+10.4f}  {:>14}  {:>8.4f}  {:>9}\n", head_name(one, row),
                           width, one.numbers(effect)[row],
                           std::isnan(error) ? "" : fmt::format("{:.4f}", error),
                           one.numbers(column_beside(one, effect, "baseline"))[row],
                           one.numbers(column_beside(one, effect, "sequences"))[row]);
      }
    }
    return out;
  });
}

std::vector<std::string> effect_columns() {
  return {"dInd_rope", "dICL_sym", "dCE_sym", "dCE_anti", "dInd_head", "dCE_head"};
}

std::string column_beside(const Table& effects, const std::string& effect,
                          const std::string& name) {
  return effects.has(effect + '_' + name) ? effect + '_' + name : name;
}

}  // namespace qkspec::scan
