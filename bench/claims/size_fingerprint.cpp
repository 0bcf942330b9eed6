// The paper looks at how complex a head's eigenvalues are. This question looks at how large they
// are: a stack's score is as in `clustering`, but by the largest eigenvalue's magnitude.
//
// We came to it by a search. It was the best of ten measures on fifteen models that we had measured
// and on the author's tables, and we then predicted it for three more models. Two other predictions
// failed in pilots: it does not hold for T5 and MPNet, whose relative biases are a fourth scheme,
// and it does not appear in our small language models. So it is a correlation among pretrained
// models, whose p is only descriptive, and it says nothing for or against the paper.
#include "bench/claims/shared/model_rules.hpp"
#include "bench/report/charts.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench::claims::size_fingerprint {
namespace {

constexpr const char* kRule =
    "A stack's score is the median spectral_radius percentile of its top five heads by prev. "
    "Over every stack, encoders too, each with RoPE must score under 0.5 and each other over 0.5, with p < 0.05 over families by an exact one-sided permutation test. "
    "The measure was chosen after a look at all but three of our models, so the p is only descriptive.";
constexpr const char* kHistory =
    "Size was the best of ten measures on fifteen of our models and the author's tables, and we then predicted it for three more. "
    "In pilots it failed for T5 and MPNet, and in our small language models, so it is a correlation with no cause shown";
constexpr const char* kSize = column::kSpectralRadius;

bool without_rope(const ScannedModel& model) { return !model.rotary(); }

void apply(const Evidence& evidence, Checks& checks, std::size_t k) {
  const Scores scores = score_models(evidence.models, k, kSize, without_rope);
  if (!scores.models.has_both())
    return checks.cannot_judge(Lack::Cause::NotMeasured,
                               "There is no pair of a RoPE model and another to compare");
  const double highest = stats::maximum(scores.models.low);
  const double lowest = stats::minimum(scores.models.high);
  checks.conclusion("every stack with RoPE under 0.5", highest < 0.5, highest);
  checks.conclusion("every other stack over 0.5", lowest > 0.5, lowest);
  checks.report("p", check_families(checks, scores));
  checks.report("gap", scores.models.gap());
}

// Like beside like: the gaps by both measures, among the language models alone.
void compare_with_rotation(Checks& checks, Models models, const std::string& whose) {
  std::erase_if(models, [](const ScannedModel& model) { return !model.kind.decoder_only; });
  checks.report("gap by size among " + whose,
                score_models(models, kTopHeads, kSize, without_rope).models.gap());
  checks.report("gap by rotation among " + whose,
                score_models(models, kTopHeads, column::kDHead, with_rope).models.gap());
}

void judge(const Evidence& evidence, Checks& checks) {
  apply(evidence, checks, kTopHeads);
  if (checks.lack()) return;
  for (const ScannedModel& model : evidence.models)
    checks.report(model.short_name() + " score",
                  schema::model_score(model.heads, kTopHeads, kSize));
  for (const ScannedModel& model : evidence.authors_models) {
    checks.report("the author's " + model.label + " score",
                  schema::model_score(model.heads, kTopHeads, kSize));
    checks.report("the author's " + model.label + " top head",
                  schema::model_score(model.heads, 1, kSize));
  }
  compare_with_rotation(checks, evidence.models, "our language models");
  if (!evidence.authors_models.empty())
    compare_with_rotation(checks, evidence.authors_models, "the author's models");

  checks.meaning(Outcome::Supported, Bearing::Open);
  checks.meaning(Outcome::Unsupported, Bearing::Open);
  const std::string found = score_ranges(evidence.models, kSize);
  checks.finding(fmt::format(
      "from smallest (0) to largest (1) eigenvalues, the previous-token heads of {} models rank {}. {}",
      count_models(evidence.models), found, kHistory));
  if (checks.decision() == kHolds)
    checks.highlight(fmt::format(
        "By the size of their eigenvalues (0 is least, 1 is most), previous-token heads rank {}. "
        "We found this by a search, and pilots on other kinds of model show exceptions",
        found));
  plot_scores(checks, evidence.authors_models, kSize, Whose::Papers);
  plot_scores(checks, evidence.models, kSize, Whose::Ours);
}

Charts charts(const Evidence& evidence, const Paper& /*paper*/) {
  return {sizes_by_model(evidence.models)};
}

}  // namespace

Claim claim() {
  const Labels columns{column::kPrev, column::kDHead, kSize};
  return {
      .id = "size-fingerprint",
      .statement =
          "Does the size of a previous-token head's eigenvalues tell RoPE from other positions?",
      .rule = kRule,
      .headline = "gap",
      .needs = {Scans{.models = seven_models(), .columns = columns, .authors = AuthorsScans::All},
                EveryScan{planned_models(), columns, is_any_stack}},
      .judge = judge,
      .charts = charts,
      .vary = [](const Evidence& evidence,
                 const Checks& blank) { return vary_top_heads(apply, "gap", evidence, blank); },
      .question = true,
      .bears_on = "clustering",
      .panel = Panel{
          "Our own measure: size",
          "rank by largest eigenvalue; a dot is the median of a model's top five previous-token heads",
          Panel::Scale::Ranks}};
}

}  // namespace qkspec::bench::claims::size_fingerprint
