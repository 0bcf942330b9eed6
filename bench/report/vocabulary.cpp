// The words, colours and scales that stand for a column or an arm in every chart.
#include <algorithm>
#include <array>

#include "bench/report/charts.hpp"

namespace qkspec::bench {
namespace {

struct Measure {
  std::string_view column;
  const char* plain;
  const char* unit;
  double from = 0;  // the least range that shows it: a real effect fills much of this
  double to = 1;
  double blank = 0;  // the value that means nothing has happened
};

constexpr const char* kShare = "share of attention";
constexpr const char* kRise = "rise in the loss, nats";
constexpr std::array<Measure, 21> kMeasures{{
    {"prev", "attention on the previous token", kShare},
    {"next", "attention on the next token", kShare},
    {"dup", "attention on an earlier copy of the token", kShare},
    {"ind", "induction attention", kShare},
    {"prev_best", "the most attention on the previous token", kShare},
    {"ind_best", "the most induction attention", kShare},
    {"D_head", "rotation", "rotation"},
    {"dir_frac", "asymmetry", "asymmetry"},
    {"rope_imag_frac", "rotary phase", "share in the phase", 0.45, 0.55, 0.5},
    {"copying", "copying", "share of eigenvalues"},
    {"icl_score", "learning from the context", "nats; lower is more learnt", -4, 0},
    {"ce_pred", "the loss on what can be copied", "loss, nats"},
    {"loss", "the training loss", "loss, nats"},
    {"held_out_loss", "the loss on held-out text", "loss, nats"},
    {"penalty", "what is left of the banned pattern", "share left", 0, 0.1},
    {"dInd_head", "harm to induction without the head", kRise},
    {"dInd_rope", "harm to induction without its phase", kRise},
    {"dICL_sym", "harm to induction when made symmetric", kRise},
    {"dCE_head", "harm on text without the head", kRise, 0, 0.1},
    {"dCE_sym", "harm on text when made symmetric", kRise, 0, 0.1},
    {"dCE_anti", "harm on text when made antisymmetric", kRise, 0, 0.1},
}};

const Measure* find_measure(const std::string& column) {
  const auto* found = std::ranges::find(kMeasures, column, &Measure::column);
  return found == kMeasures.end() ? nullptr : found;
}

}  // namespace

std::string plain_column(const std::string& column) {
  const Measure* measure = find_measure(column);
  return measure != nullptr ? measure->plain : column;
}

std::string describe_column(const std::string& column) {
  const Measure* measure = find_measure(column);
  return measure != nullptr ? fmt::format("{} ({})", measure->unit, column) : column;
}

Axis axis_of(const std::string& column) {
  Axis axis{describe_column(column)};
  if (column.ends_with("loss")) return axis;  // on text it is never near 0, and small gaps matter
  if (const Measure* measure = find_measure(column)) axis.covers = {measure->from, measure->to};
  return axis;
}

Shading shading_of(const std::string& column) {
  const Measure* measure = find_measure(column);
  if (measure == nullptr) return {};
  return {measure->blank, measure->to - measure->blank, measure->from < measure->blank};
}

Style style_of(Positions positions) {
  return std::array{kWithLearned, kWithRope, kWithAlibi}.at(static_cast<std::size_t>(positions));
}

Style style_of(const Recipe& arm) {
  if (arm.arm == train::Arm::Free) return style_of(arm.positions);
  if (arm.variant.denominator == train::Denominator::Live) return kControl;
  if (arm.arm == train::Arm::Sym) return kKeptSymmetric;
  return arm.arm == train::Arm::Imag ? kWithoutPhase : kControl;
}

Style nth_style(std::size_t n) {
  return std::array{kMeasured, kMeasuredLight, kMeasuredDark}[n % 3];
}

std::string short_name(const ScannedModel& model) {
  return model.label.substr(model.label.find('/') + 1);
}

}  // namespace qkspec::bench
