#include "bench/report/fingerprint.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "bench/evidence/paper.hpp"
#include "bench/evidence/select.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

using schema::HeadScore;
using schema::Third;

// The paper predicts D_head to be high only with RoPE, and we found spectral_radius low only then.
Third predicted_side(const ScannedModel& model, const std::string& measure) {
  return model.rotary() == (measure == column::kDHead) ? Third::High : Third::Low;
}

double chance_towards(const HeadScore& found, Third way) {
  return way == Third::High ? found.as_high : found.as_low;
}

std::ptrdiff_t count_looking_back(const ScannedModel& model) {
  return std::ranges::count_if(schema::scored_rows(model.heads), [&](std::size_t row) {
    return model[column::kPrev][row] >= schema::kLeastAttention;
  });
}

// The scores of the models without RoPE, and of those with it.
using ByRope = std::array<std::vector<double>, 2>;

std::string ranges_of(const ByRope& scores) {
  if (scores[0].empty() || scores[1].empty()) return "";
  const auto range = [](const std::vector<double>& some) {
    return some.size() == 1
               ? fmt::format("{:.2f}", some[0])
               : fmt::format("{:.2f}–{:.2f}", stats::minimum(some), stats::maximum(some));
  };
  return fmt::format("{} with RoPE and {} without", range(scores[1]), range(scores[0]));
}

std::string printed_ranges() {
  const Paper paper;
  ByRope scores;
  for (const std::string& label : seven_models())
    scores.at(find_model(label)->positions == Positions::Rope ? 1 : 0)
        .push_back(paper.at("clustering", label + " score").value);
  return ranges_of(scores);
}

// "five random heads rank as high 1 time in 9".
std::string by_chance(const HeadScore& found, Third way) {
  const double p = chance_towards(found, way);
  const double odds = 1 / p;
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(odds)) - 1));
  const std::string often =
      p >= 0.95  ? "nearly always"
      : p > 0.22 ? fmt::format("{:.0f} times in 10", 10 * p)
                 : fmt::format("1 time in {:.0f}",
                               odds < 100 ? std::round(odds) : std::floor(odds / unit) * unit);
  return fmt::format("five random heads rank as {} {}", schema::kThirds.of(way), often);
}

// `whose` is the prediction, "the paper's" or "our", or is empty if nobody has made one.
std::string leaning(const ScannedModel& model, const std::string& measure,
                    const std::string& whose) {
  const HeadScore found = schema::head_score(model.heads, measure);
  const Third predicted = predicted_side(model, measure);
  const Third side = *found.side;
  const Third way = side != Third::Middle ? side
                    : !whose.empty()      ? predicted
                    : found.score > 0.5   ? Third::High
                                          : Third::Low;
  const bool by_luck = side != Third::Middle && chance_towards(found, way) >= 0.05;
  const std::string verdict = side == Third::Middle ? "leans neither way"
                              : whose.empty()       ? "is " + schema::kThirds.of(side)
                              : side == predicted   ? "leans " + whose + " way"
                                                    : "leans against " + whose + " prediction";
  std::string text = fmt::format("{:.2f}. That {}{} {}.", found.score, verdict,
                                 by_luck ? ", but" : ";", by_chance(found, way));
  if (found.in_doubt())
    text += fmt::format(
        " The fifth head is a close call on {} random sequences; with more --sequences the score could be {:.2f} to {:.2f}.",
        schema::probe_count(model.heads), found.least, found.greatest);
  return text;
}

// The paper and our record have no model that is without positions.
bool has_studied_positions(const ScannedModel& model) {
  return std::ranges::count(kModels, model.kind.positions, &PlannedModel::positions) > 0;
}

Paragraph on_rotation(const ScannedModel& model, Models measured) {
  const bool studied = is_language_model(model.kind) && has_studied_positions(model);
  std::string text =
      "Rotation, the paper's fingerprint: " +
      leaning(model, column::kDHead, studied ? "the paper's" : "") +
      (model.heads.rows() > 10
           ? fmt::format(" By the top 1, 3 and 10 heads it is {:.2f}, {:.2f} and {:.2f}.",
                         schema::model_score(model.heads, 1), schema::model_score(model.heads, 3),
                         schema::model_score(model.heads, 10))
           : "");
  if (!studied) {
    text += fmt::format(" The paper did not study {}, and predicts nothing for this one.",
                        !model.kind.causal               ? "encoders"
                        : !is_language_model(model.kind) ? "the decoders of encoder-decoder models"
                                                         : "models without positions");
  } else if (!measured.empty()) {
    text += fmt::format(" The paper's models have {}.", printed_ranges());
  }
  std::erase_if(measured, [&](const ScannedModel& other) {
    return other.kind.causal != model.kind.causal ||
           (other.kind.causal && !is_language_model(other.kind));
  });
  if (const std::string ranges = score_ranges(measured, column::kDHead); !ranges.empty())
    text += fmt::format(" The {} that we measured have {}.",
                        model.kind.causal ? "language models" : "encoders", ranges);
  return {text};
}

Paragraph on_size(const ScannedModel& model, const Models& measured) {
  const std::string ranges = score_ranges(measured, column::kSpectralRadius);
  return {"Size, our own measure: " +
          leaning(model, column::kSpectralRadius, has_studied_positions(model) ? "our" : "") +
          (ranges.empty() ? "" : " The pretrained models that we measured have " + ranges + '.')};
}

TextTable top_heads_table(const ScannedModel& model, const Labels& measures) {
  TextTable table;
  Labels headings{"layer.head", "attention"};
  for (const std::string& measure : measures)
    headings.push_back("rank by " + column::meaning(measure));
  table.add(headings);
  for (const std::size_t row : schema::scored_rows(model.heads)) {
    Labels cells{model.head_name(row), fmt::format("{:.2f}", model[column::kPrev][row])};
    for (const std::string& measure : measures)
      cells.push_back(fmt::format("{:.2f}", schema::head_ranks(model.heads, measure)[row]));
    table.add(cells);
  }
  return table;
}

}  // namespace

Models measured_models() {
  const EveryScan all{{}, {column::kPrev, column::kDHead, column::kSpectralRadius}, is_any_stack};
  return select({list_tables({.record_part = "heads"})}, {all}, EvidenceKind::Own).evidence.models;
}

std::string score_ranges(const Models& models, const std::string& measure) {
  ByRope scores;
  for (const ScannedModel& model : models)
    scores.at(model.rotary() ? 1 : 0)
        .push_back(schema::model_score(model.heads, schema::kTopHeads, measure));
  return ranges_of(scores);
}

Document fingerprint_answer(const std::string& name, const ScannedModel& model,
                            const Models& measured) {
  const std::string opening = fmt::format("{} uses {}.", name, plain_name(model.kind.positions));
  const std::ptrdiff_t looking_back = count_looking_back(model);
  if (looking_back == 0)
    return {Paragraph{fmt::format(
        "{} It has no previous-token head, and so no fingerprint to judge. "
        "Such a head puts {} or more of its attention on the previous token, and the most here is {:.2f}.",
        opening, schema::kLeastAttention, stats::maximum(model[column::kPrev]))}};
  Labels measures{column::kDHead};
  if (schema::is_measured(model.heads, column::kSpectralRadius))
    measures.emplace_back(column::kSpectralRadius);
  const std::size_t shown = schema::scored_rows(model.heads).size();
  Document out{Paragraph{fmt::format(
                   "{} These {} of its {} heads attend most to the previous token:", opening, shown,
                   model.heads.rows())},
               top_heads_table(model, measures)};
  if (!schema::head_score(model.heads, column::kDHead).side)
    return out +=
           {Paragraph{"The fingerprint compares the top five heads with a model's other heads. "
                      "This model has no others, so there is nothing to judge."}};
  std::string key =
      "A rank is by the head's eigenvalues, from 0 (least) to 1 (most). A score is the median of five.";
  if (static_cast<std::size_t>(looking_back) < shown)
    key += fmt::format(" Only {} of the five {} the {} that makes a previous-token head.",
                       looking_back, looking_back == 1 ? "has" : "have", schema::kLeastAttention);
  out += {Paragraph{key}, on_rotation(model, measured)};
  if (measures.size() > 1 && schema::head_score(model.heads, column::kSpectralRadius).side)
    out += {on_size(model, measured)};
  return out;
}

std::string fingerprint_json(const ScannedModel& model) {
  using Object = nlohmann::ordered_json;
  Object line;
  for (const char* name : {"model", "revision", "stack", "positions"})
    line[name] = model.heads.text(name, 0);
  line["heads"] = Object::array();
  for (const std::size_t row : schema::scored_rows(model.heads))
    line["heads"].push_back(model.head_name(row));
  for (const std::string measure : {column::kDHead, column::kSpectralRadius}) {
    const HeadScore found = schema::head_score(model.heads, measure);
    line[column::meaning(measure)] = {
        {"score", found.score},
        {"side", found.side ? Object(schema::kThirds.of(*found.side)) : Object()},
        {"p", chance_towards(found, predicted_side(model, measure))}};
  }
  return line.dump(-1, ' ', false, Object::error_handler_t::replace) + '\n';
}

}  // namespace qkspec::bench
