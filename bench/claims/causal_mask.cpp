// The paper studies only decoders. An encoder with learned positions has no causal mask to tell
// the token before from the token after, so its previous-token heads might be rotational without
// RoPE. We score encoders and decoders with learned positions as `clustering` does. This marks the
// edge of the paper's claim, and cannot refute it. A head can also rank high because the model's
// other heads are more symmetric, as Saponati et al. (arXiv 2502.10927) find in encoders, so we
// report the values behind the ranks too.
#include <algorithm>

#include "bench/claims/shared/model_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::causal_mask {
namespace {

constexpr const char* kRule =
    "Among models with learned-absolute positions, every bidirectional stack must score above every causal one at k = 5, with p < 0.05 over families by an exact one-sided permutation test. "
    "A score is as in clustering, and a family is a model_type and a stack.";

constexpr const char* kGap = "every bidirectional stack above every causal one at k = 5";

// Decoder-only models of other schemes have no part in this question.
bool takes_part(ModelKind kind) { return kind.positions == Positions::Ape || !kind.causal; }

std::string family_and_stack(const ScannedModel& model) {
  return model.family + (model.kind.causal ? " decoders" : " encoders");
}

Scores compare(Models stacks, std::size_t k) {
  std::erase_if(stacks,
                [](const ScannedModel& model) { return model.kind.positions != Positions::Ape; });
  return score_models(stacks, k, column::kDHead,
                      [](const ScannedModel& model) { return !model.kind.causal; });
}

void apply(const Evidence& evidence, Checks& checks, std::size_t k) {
  const Scores scores = compare(evidence.models, k);
  if (!scores.models.has_both())
    return checks.cannot_judge(
        Lack::Cause::NotMeasured,
        "There is no pair of a bidirectional and a causal stack with learned positions");
  checks.conclusion(kGap, scores.models.gap() > 0, scores.models.gap());
  checks.report("p", check_families(checks, scores));
}

// A rank can be high because the head is rotational, or because the model's other heads are not.
void report_raw_values(Checks& checks, const Models& stacks) {
  Groups top;
  Groups all;
  for (const ScannedModel& model : stacks) {
    if (model.kind.positions != Positions::Ape) continue;
    std::vector<double> values;
    for (const std::size_t row : model.ranked_by(column::kPrev))
      values.push_back(model[column::kDHead][row]);
    all.add(!model.kind.causal, stats::median(values));
    values.resize(std::min(values.size(), kTopHeads));
    top.add(!model.kind.causal, stats::median(values));
  }
  for (const auto& [name, groups] : {std::pair{"the top five heads", &top}, {"all heads", &all}}) {
    checks.report(fmt::format("median D_head of {}, in encoders", name), stats::mean(groups->high));
    checks.report(fmt::format("median D_head of {}, in decoders", name), stats::mean(groups->low));
  }
}

void judge(const Evidence& evidence, Checks& checks) {
  apply(evidence, checks, kTopHeads);
  if (checks.lack()) return;
  for (const std::size_t k : {1, 3, 10}) {
    const Scores other = compare(evidence.models, k);
    checks.report(fmt::format("the gap at k = {}", k), other.models.gap());
    checks.report(fmt::format("p at k = {}", k), other.families.test().p);
  }
  for (const ScannedModel& model : evidence.models)
    checks.report(model.short_name() + " score", schema::model_score(model.heads, kTopHeads));
  report_raw_values(checks, evidence.models);
  checks.meaning(Outcome::Supported, Bearing::Limits);
  checks.meaning(Outcome::Unsupported, Bearing::Open);
  if (checks.decision() == kHolds)
    checks.highlight(
        "In encoders, which the paper did not study, previous-token heads are rotational without RoPE");
  const auto [stacks, families] = compare(evidence.models, kTopHeads);
  checks.finding(fmt::format(
      "from least (0) to most (1) rotational, {} encoders without RoPE score {:.2f}–{:.2f} and {} decoders {:.2f}–{:.2f}; "
      "p = {:.2g} over families",
      stacks.high.size(), stats::minimum(stacks.high), stats::maximum(stacks.high),
      stacks.low.size(), stats::minimum(stacks.low), stats::maximum(stacks.low),
      families.test().p));
}

Sensitivities vary(const Evidence& evidence, const Checks& blank) {
  return vary_top_heads(apply, kGap, evidence, blank, family_and_stack);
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
    for (const double percentile : schema::top_percentiles(model.heads, kTopHeads))
      chart.traces[model.kind.causal ? 2 : model.rotary() ? 1 : 0].add(percentile, y);
    chart.traces[3].add(schema::model_score(model.heads, kTopHeads), y);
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
      .vary = vary,
      .question = true,
      .bears_on = "clustering"};
}

}  // namespace qkspec::bench::claims::causal_mask
