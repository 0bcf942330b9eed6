// Measurements in the one form that rules and charts read, wherever their tables came from.
#pragma once

#include <map>
#include <memory>

#include <cmath>
#include "bench/plan/arms.hpp"
#include "bench/plan/models.hpp"

namespace qkspec::bench {

enum class EvidenceKind { Author, Replay, Own, Printed };
inline constexpr Names<EvidenceKind, 4> kEvidenceKinds{"evidence",
                                                       {"author", "replay", "own", "printed"}};

/// Where a table came from.
enum class Origin {
  Author,
  Record,  // it comes with qkspec
  Given,   // with --own-tables
  Live,    // it was measured just now, and given with --live-tables
};

struct InputFile {
  std::string name;
  std::string sha256;
  Origin origin = Origin::Given;
  bool pinned = true;  // false for an author's table that differs from the published one
  double seconds = 0;  // that measuring it took, if its provenance says

  bool operator==(const InputFile&) const = default;
};
using InputFiles = std::vector<InputFile>;

/// What it took to measure a model's weights, and to run one probe through it.
struct ProbeCosts {
  double weights_seconds;
  double probe_seconds;
  std::string cpu;  // with the number of threads
};

/// The scan of one stack of a model.
struct ScannedModel {
  std::string label;  // the paper's label if it has one, and otherwise the table's `model`
  std::string family;
  ModelKind kind;
  /// A row for each head. The effects of ablations are columns too, with their baselines and counts
  /// of sequences if we measured them.
  Table heads;
  InputFiles files{};
  Table composition{};
  Table eigenvalues{};
  std::string corpus{};  // on which its corpus loss was measured; empty for the paper's
  std::optional<ProbeCosts> one_probe{};

  [[nodiscard]] const std::vector<double>& operator[](std::string_view name) const {
    return heads.numbers(name);
  }
  [[nodiscard]] bool rotary() const { return kind.positions == Positions::Rope; }
  /// Whether it is one of the paper's seven models.
  [[nodiscard]] bool in_paper() const;
  /// Its label without the publisher.
  [[nodiscard]] std::string short_name() const;
  /// Such as "5.2".
  [[nodiscard]] std::string head_name(std::size_t row) const;
  /// The rows from the highest value of a column down.
  [[nodiscard]] std::vector<std::size_t> ranked_by(std::string_view name) const;
};
using Models = std::vector<ScannedModel>;

/// Heads that have not been trained, and the mean of their own matched null if it was drawn.
struct Untrained {
  std::string label;
  double median_d_head = kMissing;
  std::optional<double> null_d_head{};
};

/// Under this ce_pred, the paper's task is solved.
inline constexpr double kSolvedLoss = 0.35;

/// A training run. Its table has a row for each evaluation.
struct Run {
  Recipe recipe;
  std::shared_ptr<const Table> table;
  InputFile file;
  /// The same run, if it was also trained just now, perhaps only as far as formation.
  std::shared_ptr<const Run> live{};

  [[nodiscard]] const std::vector<double>& operator[](std::string_view name) const {
    return table->numbers(name);
  }
  [[nodiscard]] double last_step() const { return (*this)["step"].back(); }
  /// The first evaluation that is so many steps after formation, as read every 20 steps.
  [[nodiscard]] std::optional<std::size_t> settled_row(double steps = kSettlingSteps) const;
  /// Whether every head's `prev`, `D_head` and, under RoPE, phase were measured at that evaluation.
  [[nodiscard]] bool has_heads_at(std::size_t row) const;
  /// One head's measure at every evaluation.
  [[nodiscard]] const std::vector<double>& of_head(std::string_view measure,
                                                   std::size_t head) const;
  /// Every head's measure at one evaluation.
  [[nodiscard]] std::vector<double> heads_at(std::string_view measure, std::size_t row) const;
  /// A measure at the last evaluation, of the head that has the highest `prev` there.
  [[nodiscard]] double of_best_prev_head(std::string_view measure) const;
  /// The offset, from −8 to 0, at which that head's kernel is highest.
  [[nodiscard]] double best_prev_kernel_peak() const;
};

/// The largest differences in ce_pred at the evaluations that two runs share. One is from before
/// the reference run formed, and the other from then on.
struct CurveGap {
  double before = 0;
  double after = 0;
};
CurveGap curve_gap(const Run& run, const Run& reference, double last_step = HUGE_VAL);

/// One head through training, from a run or from a series of scans.
struct HeadHistory {
  std::string head;  // such as "5.2"
  /// A row for each step. Beside each measure stand its percentile among the model's heads and its
  /// median over them. A series has the model's icl_score too. What was never measured is absent.
  Table table;
  std::string model{};
  InputFiles files{};

  [[nodiscard]] const std::vector<double>& operator[](std::string_view name) const {
    return table.numbers(name);
  }
  /// The first row at which the head's `prev` reaches the level.
  [[nodiscard]] std::optional<std::size_t> behaviour_onset(double level = 0.5) const;
};
/// A history for each head of a run table.
std::vector<HeadHistory> head_histories(const Table& run);
/// A history for each head of a model, from its scans by training step.
std::vector<HeadHistory> head_histories(const std::map<double, ScannedModel>& checkpoints);
/// The head that has the highest `prev` in the last row.
HeadHistory eventual_prev_head(std::vector<HeadHistory> heads);

/// What a reader sees in place of "ape".
std::string plain_name(Positions positions);
/// What a reader sees in place of "ape sym": "learned positions, kept symmetric".
std::string plain_name(Recipe arm);

/// The index of the first value for which `holds` is true.
template <class Predicate>
std::optional<std::size_t> first_where(const std::vector<double>& values, Predicate holds) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (holds(values[i])) return i;
  }
  return std::nullopt;
}

}  // namespace qkspec::bench
