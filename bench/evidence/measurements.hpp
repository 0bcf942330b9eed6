// Evidence in the one form that the rules read, wherever it came from.
#pragma once

#include <memory>
#include <optional>

#include "bench/evidence/provenance.hpp"
#include "bench/plan/arms.hpp"
#include "bench/plan/models.hpp"
#include "qk/train/formation.hpp"

namespace qkspec::bench {

struct ScannedModel {
  std::string label;  // the paper's label if it has one, else the table's `model`
  std::string family;
  Positions positions = Positions::Ape;
  /// A row a head. Own ablation effects are columns too, with `<effect>_baseline`,
  /// `<effect>_sequences` and perhaps `<effect>_screen`.
  Table heads;
  Table composition{};
  Table eigenvalues{};
  std::vector<InputFile> files{};
  std::string corpus{};  // of its corpus loss; empty for the paper's

  [[nodiscard]] const std::vector<double>& operator[](std::string_view column) const {
    return heads.numbers(column);
  }
  [[nodiscard]] bool rotary() const { return positions == Positions::Rope; }
  [[nodiscard]] bool causal() const {
    if (heads.has("causal")) return heads.numbers("causal")[0] != 0;
    return !heads.has("stack") || heads.text("stack", 0) != "encoder";
  }
  /// Whether it is a language model with one causal stack, as all of the paper's are.
  [[nodiscard]] bool decoder_only() const;
  /// Whether it is one of the seven.
  [[nodiscard]] bool in_paper() const;
  /// "5.2".
  [[nodiscard]] std::string head_name(std::size_t row) const;
  /// Rows from the highest value down.
  [[nodiscard]] std::vector<std::size_t> ranked_by(std::string_view column) const;
  /// Ascending rank, ties averaged, over the number of heads.
  [[nodiscard]] std::vector<double> percentiles(std::string_view column) const;
};

/// A model through training, following the head that ends as its previous-token head. A
/// measure that its scans lack is empty.
struct Series {
  std::string label;
  std::vector<double> step{};
  std::vector<double> prev{};
  std::vector<double> rope_imag_frac{};
  std::vector<double> phase_percentile{};
  std::vector<double> d_head_percentile{};
  std::vector<double> icl_score{};
  std::vector<double> median_d_head{};  // over all heads
  std::vector<InputFile> files{};

  /// The first checkpoint at which `prev` reaches the threshold.
  [[nodiscard]] std::optional<std::size_t> behaviour_onset(double threshold = 0.5) const;
};

/// Under this ce_pred, the paper's task is solved.
inline constexpr double kSolvedLoss = 0.35;
/// A run table has each head's mean score at the offsets 0 to −8.
inline constexpr std::size_t kKernelOffsets = 9;

/// The column of a run table whose fall shows that induction has formed.
const char* loss_column(const Table& run);

struct Run {
  Recipe recipe;
  std::shared_ptr<const Table> table;
  InputFile file;

  [[nodiscard]] const std::vector<double>& operator[](std::string_view column) const {
    return table->numbers(column);
  }
  [[nodiscard]] double last_step() const { return (*this)["step"].back(); }
  /// Its evaluation 500 steps after formation, as read every 20 steps, if it has one.
  [[nodiscard]] std::optional<std::size_t> settled_row() const;
  /// Whether every head's `prev`, `D_head` and, under RoPE, phase were measured at that evaluation.
  [[nodiscard]] bool has_heads_at(std::size_t row) const;
  /// A per-head measure: of one head through training, and of every head at one evaluation.
  [[nodiscard]] const std::vector<double>& of_head(const std::string& measure,
                                                   std::size_t head) const;
  [[nodiscard]] std::vector<double> heads_at(const std::string& measure, std::size_t row) const;
  /// A per-head measure at the last evaluation, for the head with the highest `prev` there.
  [[nodiscard]] double of_best_prev_head(const std::string& measure) const;
  /// The offset, from −8 to 0, at which that head's kernel is highest.
  [[nodiscard]] double best_prev_kernel_peak() const;
};

/// The largest difference in ce_pred at the evaluations that two runs share: before `reference`
/// formed, and from then on.
struct CurveGap {
  double before = 0;
  double after = 0;
};
CurveGap curve_gap(const Run& run, const Run& reference);

/// Heads that have not been trained, and their own matched null if it was drawn.
struct Untrained {
  std::string label;
  double median_d_head = kMissing;
  std::optional<double> null_d_head{};
  std::vector<InputFile> files{};
};

/// The index of the first value for which `holds` is true.
template <class Predicate>
std::optional<std::size_t> first_where(const std::vector<double>& values, Predicate holds) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (holds(values[i])) return i;
  }
  return std::nullopt;
}

}  // namespace qkspec::bench
