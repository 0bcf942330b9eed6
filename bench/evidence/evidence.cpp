#include "bench/evidence/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "qk/scan/summary.hpp"
#include "stats/describe.hpp"

namespace qkspec::bench {
namespace {

constexpr std::size_t kLeastHeads = 8;  // fewer leave a partial correlation nothing to work on

// A head whose operator is zero has no measures, and takes no part. Returns how many there were.
std::size_t drop_zero_heads(ScannedModel& model) {
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < model.heads.rows(); ++row) {
    if (!model.heads.has("rank") || model["rank"][row] != 0 || !std::isnan(model["D_head"][row]))
      kept.push_back(row);
  }
  const std::size_t dropped = model.heads.rows() - kept.size();
  if (dropped > 0) model.heads = model.heads.select(kept);
  return dropped;
}

}  // namespace

const Formation& Formations::of(const Recipe& arm) const {
  return at(std::ranges::find(*this, arm, &Formation::arm) - begin());
}

bool Formations::all_ranked() const {
  return std::none_of(begin(), end(), [](const Formation& arm) { return arm.steps.empty(); });
}

std::string Evidence::coverage(std::size_t found, std::size_t planned, const char* unit) {
  if (found < planned) return fmt::format("{} of {} {}s", found, planned, unit);
  return fmt::format("{} {}{}", found, unit, found == 1 ? "" : "s");
}

void Evidence::lack(const std::string& why, bool could_serve) {
  if (lacking()) return;
  ledger.lack = why;
  ledger.could_serve = could_serve;
}

void Evidence::note(const std::string& clause) {
  if (std::ranges::count(ledger.notes, clause) == 0) ledger.notes.push_back(clause);
}

void Evidence::read(const std::vector<InputFile>& files) {
  for (const InputFile& file : files) {
    if (std::ranges::count(ledger.inputs, file) == 0) ledger.inputs.push_back(file);
  }
}

void Evidence::name_left_out() {
  for (const std::string& what : tables_->take_left_out()) {
    if (std::ranges::count(ledger.left_out, what) == 0) ledger.left_out.push_back(what);
  }
}

void Evidence::account(std::size_t found, const Labels& missing) {
  name_left_out();
  if (!missing.empty()) note(fmt::format("not measured: {}", fmt::join(missing, ", ")));
  if (found > 0 && (kind_ != EvidenceKind::Author || missing.empty())) return;
  lack(ledger.left_out.empty() ? "Not measured"
                               : "No table can serve; left out: " + ledger.left_out.back());
}

bool Evidence::refuses_models() {
  if (kind_ == EvidenceKind::Replay)
    lack("Only the claims about training runs can be replayed; use author or own evidence.", false);
  return kind_ == EvidenceKind::Replay;
}

std::vector<ScannedModel> Evidence::gather(const Labels& labels, std::size_t named,
                                           const Columns& wanted) {
  if (refuses_models()) return {};
  if (wanted.composition && kind_ == EvidenceKind::Author) {
    lack(
        "The author's tables hold no K-composition between heads; "
        "it needs weights, and so own evidence.",
        false);
    return {};
  }
  std::vector<ScannedModel> found;
  Labels missing;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    auto model = tables_->model(labels[i], wanted);
    if (!model) {
      if (i < named) missing.push_back(labels[i]);
      if (i >= named && tables_->model(labels[i], {}))
        ledger.left_out.push_back(fmt::format("{}, whose scan lacks one of {}", labels[i],
                                              fmt::join(wanted.required, ", ")));
      continue;
    }
    if (const std::size_t zeros = drop_zero_heads(*model))
      note(fmt::format("{} zero heads of {} are left out", zeros, model->label));
    for (const std::string& column : wanted.required) complete_column(model->heads, column);
    if (i < named && model->heads.rows() < kLeastHeads) {
      fail("{}: has only {} heads of {}; measure or download it again", model->heads.source,
           model->heads.rows(), labels[i]);
    }
    if (i >= named && !model->in_paper() &&
        stats::quantile((*model)["prev"], 1) < scan::kLeastAttention) {
      ledger.left_out.push_back(model->label + ", which has no previous-token head");
      continue;
    }
    read(model->files);
    found.push_back(std::move(*model));
  }
  account(found.size(), missing);
  const std::size_t others = found.size() + missing.size() - named;
  ledger.coverage = named == 0 ? coverage(others, others, "model")
                               : coverage(named - missing.size(), named, "model") +
                                     (others > 0 ? fmt::format(", and {} more", others) : "");
  return found;
}

std::vector<ScannedModel> Evidence::models(const Labels& labels, const Columns& wanted) {
  return gather(labels, labels.size(), wanted);
}

ScannedModel Evidence::model(const std::string& label, const Columns& wanted) {
  const std::vector<ScannedModel> found = models({label}, wanted);
  return found.empty() ? ScannedModel{} : found[0];
}

std::vector<ScannedModel> Evidence::every_model(const Labels& named, const Columns& wanted) {
  if (refuses_models()) return {};
  Labels labels = named;
  for (const std::string& label : tables_->model_labels()) {
    const auto model = tables_->model(label, {});
    if (std::ranges::count(labels, label) == 0 && model && model->decoder_only())
      labels.push_back(label);
  }
  return gather(labels, named.size(), wanted);
}

std::vector<ScannedModel> Evidence::every_stack(const Columns& wanted,
                                                bool (*counts)(const ScannedModel&)) {
  Labels labels = tables_->model_labels();
  std::erase_if(labels, [&](const std::string& label) {
    const auto model = tables_->model(label, {});
    return model && !counts(*model);
  });
  return gather(labels, 0, wanted);
}

std::optional<ScannedModel> Evidence::authors_model(const std::string& label) {
  auto model = authors_->model(label, {});
  if (model) read(model->files);
  return model;
}

std::vector<Series> Evidence::series() {
  if (refuses_models()) return {};
  std::vector<Series> found;
  Labels missing;
  for (const std::string& label : checkpoint_series()) {
    const auto one = tables_->series(label);
    one ? read(found.emplace_back(*one).files) : missing.push_back(label);
  }
  account(found.size(), missing);
  ledger.coverage = coverage(found.size(), checkpoint_series().size(), "model");
  return found;
}

std::vector<Untrained> Evidence::untrained() {
  if (refuses_models()) return {};
  std::vector<Untrained> found = tables_->untrained();
  for (const Untrained& heads : found) read(heads.files);
  account(found.size(), {});
  return found;
}

}  // namespace qkspec::bench
