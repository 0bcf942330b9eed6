#include <algorithm>

#include "bench/harness/claim.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"
#include "stats/permutation.hpp"

namespace qkspec::bench::claims::causal_mask {
namespace {

constexpr const char* kRule =
    "Among models with learned-absolute positions, every bidirectional stack must score above every causal one at k = 5, with p < 0.05 over families by an exact one-sided permutation test. "
    "A score is as in clustering, and a family is a model_type and a stack.";

using stats::Alternative;
constexpr std::size_t kJudgedK = 5;

struct Masks {
  std::vector<double> bidirectional;
  std::vector<double> causal;

  void add(bool is_causal, double value) { (is_causal ? causal : bidirectional).push_back(value); }
  [[nodiscard]] double gap() const {
    return stats::quantile(bidirectional, 0) - stats::quantile(causal, 1);
  }
  [[nodiscard]] double p(Alternative way) const {
    return stats::permutation_test(bidirectional, causal, way).p;
  }
};

// The scores of the learned-absolute stacks, and their means by family.
std::pair<Masks, Masks> compare(const Models& all, std::size_t k) {
  Masks stacks;
  std::map<std::pair<bool, std::string>, std::vector<double>> by_family;
  for (const ScannedModel& model : all) {
    if (model.kind.positions != Positions::Ape) continue;
    stacks.add(model.kind.causal, schema::model_score(model.heads, k));
    by_family[{model.kind.causal, model.family}].push_back(schema::model_score(model.heads, k));
  }
  Masks families;
  for (const auto& [family, scores] : by_family) families.add(family.first, stats::mean(scores));
  return {stacks, families};
}

// Decoder-only models of other schemes have no part in this question.
bool takes_part(ModelKind kind) { return kind.positions == Positions::Ape || !kind.causal; }

void judge(const Evidence& evidence, Checks& checks) {
  const Models& all = evidence.models;
  const auto [stacks, families] = compare(all, kJudgedK);
  if (stacks.bidirectional.empty() || stacks.causal.empty())
    return checks.cannot_judge(
        Lack::Cause::NotMeasured,
        "There is no pair of a bidirectional and a causal stack with learned positions");
  const double p = families.p(Alternative::Greater);
  checks.conclusion("every bidirectional stack above every causal one at k = 5", stacks.gap() > 0,
                    stacks.gap());
  checks.conclusion("p < 0.05 over families", significant(p, families.p(Alternative::Less)), p);
  checks.report("p", p);
  for (const std::size_t k : {1, 3, 10}) {
    const auto other = compare(all, k);
    checks.report(fmt::format("the gap at k = {}", k), other.first.gap());
    checks.report(fmt::format("p at k = {}", k), other.second.p(Alternative::Greater));
  }
  for (const ScannedModel& model : all)
    checks.report(model.short_name() + " score", schema::model_score(model.heads, kJudgedK));
  checks.meaning(Outcome::Supported, Bearing::Limits);
  checks.meaning(Outcome::Unsupported, Bearing::Open);
  checks.cell("Encoders, which see the whole sentence, are rotational without RoPE");
  for (const double value : stacks.bidirectional) checks.plot({"encoders, without RoPE", value});
  checks.finding(fmt::format(
      "from least (0) to most (1) rotational, {} encoders without RoPE score {:.2f}–{:.2f} and {} decoders {:.2f}–{:.2f}; "
      "p = {:.2g} over families{}",
      stacks.bidirectional.size(), stats::quantile(stacks.bidirectional, 0),
      stats::quantile(stacks.bidirectional, 1), stacks.causal.size(),
      stats::quantile(stacks.causal, 0), stats::quantile(stacks.causal, 1), p,
      compare(all, 1).first.gap() > 0 ? ""
                                      : "; by each model's top head alone, the groups overlap"));
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  Models all = evidence.models;
  std::ranges::stable_sort(all, {}, [](const ScannedModel& model) {
    return std::pair(model.kind.causal, model.kind.positions);
  });
  Chart chart{
      "Previous-token heads of encoders and of decoders",
      {"rank by rotation in its model (1 is the most)"},
      {""},
      {{"encoder, without RoPE", Mark::Points, kAgainst},
       {"encoder, with RoPE", Mark::Points, kWithRope},
       {"decoder, without RoPE", Mark::Points, kWithLearned},
       {"median", Mark::Ticks, kInk}},
      "causal-mask",
      "Each mark is one of a model's top five previous-token heads. "
      "If positions alone set the fingerprint, all but the RoPE model would lie on the left."};
  chart.x.covers = {0, 1};
  for (const ScannedModel& model : all) {
    const auto y = static_cast<double>(chart.y.categories.size());
    chart.y.categories.push_back(
        model.short_name() + (model.kind.causal && !model.kind.decoder_only ? " (decoder)" : ""));
    for (const double percentile : schema::top_percentiles(model.heads, kJudgedK))
      chart.traces[model.kind.causal ? 2 : model.rotary() ? 1 : 0].add(percentile, y);
    chart.traces[3].add(schema::model_score(model.heads, kJudgedK), y);
  }
  std::erase_if(chart.traces, [](const Trace& trace) { return trace.x.empty(); });
  return {chart};
}

}  // namespace

Claim claim() {
  return {
      .id = "causal-mask",
      .statement =
          "Without RoPE, are previous-token heads rotational in encoders, which have no causal mask?",
      .rule = kRule,
      .headline = "p",
      .needs = {EveryScan{planned_models(), {column::kDHead, column::kPrev}, takes_part}},
      .judge = judge,
      .charts = charts,
      .question = true,
      .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::causal_mask
