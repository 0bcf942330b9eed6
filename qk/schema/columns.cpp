#include "qk/schema/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace qkspec::column {
namespace {

constexpr const char* kShare = "share of attention";
constexpr const char* kRise = "rise in the loss, nats";
constexpr std::array<Measure, 23> kMeasures{{
    {kPrev, "attention on the previous token", kShare},
    {kNext, "attention on the next token", kShare},
    {kDup, "attention on an earlier copy of the token", kShare},
    {kInd, "induction attention", kShare},
    {kPrevBest, "the most attention on the previous token", kShare},
    {kIndBest, "the most induction attention", kShare},
    {kDHead, "rotation", "rotation"},
    {kDirFrac, "asymmetry", "asymmetry"},
    {kRopeImagFrac, "rotary phase", "share in the phase", 0.45, 0.55, 0.5},
    {kSpectralRadius, "size", "largest eigenvalue"},
    {kFreqCentroid, "frequency of the phase", "radians a token"},
    {kCopying, "copying", "share of eigenvalues"},
    {kIclScore, "learning from the context", "nats; lower is more learnt", -4, 0},
    {kCePred, "the loss on what can be copied", "loss, nats"},
    {kLoss, "the training loss", "loss, nats"},
    {kHeldOutLoss, "the loss on held-out text", "loss, nats"},
    {kPenalty, "what is left of the banned pattern", "share left", 0, 0.1},
    {kDIndHead, "harm to induction without the head", kRise},
    {kDIndRope, "harm to induction without its phase", kRise},
    {kDIclSym, "harm to induction when made symmetric", kRise},
    {kDCeHead, "harm on text without the head", kRise, 0, 0.1},
    {kDCeSym, "harm on text when made symmetric", kRise, 0, 0.1},
    {kDCeAnti, "harm on text when made antisymmetric", kRise, 0, 0.1},
}};

}  // namespace

std::string of_head(std::string_view measure, std::size_t layer, std::size_t head) {
  return fmt::format("{}_{}_{}", measure, layer, head);
}

bool is_of_head(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.back())) != 0;
}

std::string kernel_back(std::size_t places) { return fmt::format("kernel_back{}", places); }

std::string percentile(std::string_view measure) { return fmt::format("{}_percentile", measure); }
std::string median(std::string_view measure) { return fmt::format("{}_median", measure); }
std::string null_mean(std::string_view measure) { return fmt::format("{}_null_mean", measure); }
std::string null_std(std::string_view measure) { return fmt::format("{}_null_std", measure); }
std::string z_score(std::string_view measure) { return fmt::format("{}_z", measure); }
std::string baseline(std::string_view effect) { return fmt::format("{}_baseline", effect); }
std::string sequences(std::string_view effect) { return fmt::format("{}_sequences", effect); }
std::string screen(std::string_view effect) { return fmt::format("{}_screen", effect); }
std::string standard_error(std::string_view effect) { return fmt::format("{}_se", effect); }

const Measure* find_measure(std::string_view name) {
  const auto* found = std::ranges::find(kMeasures, name, &Measure::name);
  return found == kMeasures.end() ? nullptr : found;
}

std::string meaning(std::string_view name) {
  const Measure* measure = find_measure(name);
  return std::string(measure != nullptr ? measure->meaning : name);
}

}  // namespace qkspec::column
