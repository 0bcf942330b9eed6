// Evidence in the one form that the rules read, wherever it came from.
#pragma once

#include <array>
#include <map>

#include "bench/harness/verdict.hpp"
#include "qk/support/positions.hpp"

namespace qkspec::bench {

struct PaperModel {
  const char* label;  // in the names of checks, and of the author's files
  const char* hub_name;
  const char* family;
  Positions positions;
};
/// The paper's seven, then the smaller of its two checkpoint series.
inline constexpr std::array<PaperModel, 8> kPaperModels{{
    {"gpt2", "openai-community/gpt2", "gpt2", Positions::Ape},
    {"opt-1.3b", "facebook/opt-1.3b", "opt", Positions::Ape},
    {"gpt-neo-1.3b", "EleutherAI/gpt-neo-1.3B", "gpt_neo", Positions::Ape},
    {"bloom-1b1", "bigscience/bloom-1b1", "bloom", Positions::Alibi},
    {"pythia-410m", "EleutherAI/pythia-410m", "gpt_neox", Positions::Rope},
    {"pythia-1.4b", "EleutherAI/pythia-1.4b", "gpt_neox", Positions::Rope},
    {"llama-3-8b", "meta-llama/Meta-Llama-3-8B", "llama", Positions::Rope},
    {"pythia-160m", "EleutherAI/pythia-160m", "gpt_neox", Positions::Rope},
}};
std::vector<std::string> seven_models();
std::vector<std::string> rope_models();
std::vector<std::string> checkpoint_series();

struct Model {
  std::string label;  // the paper's label if it has one, else the table's `model`
  std::string family;
  Positions positions = Positions::Ape;
  /// A row a head. Own ablation effects are columns too, with `<effect>_baseline`,
  /// `<effect>_sequences` and perhaps `<effect>_screen`.
  Table heads;
  Table composition{};
  Table eigenvalues{};
  std::vector<InputFile> files{};
  std::string corpus{};  // of its corpus loss, where provenance says

  [[nodiscard]] const std::vector<double>& operator[](std::string_view column) const {
    return heads.numbers(column);
  }
  [[nodiscard]] bool rotary() const { return positions == Positions::Rope; }
  /// Whether it is one of the seven.
  [[nodiscard]] bool in_paper() const;
  /// "5.2".
  [[nodiscard]] std::string head_name(std::size_t row) const;
  /// Rows from the highest value down.
  [[nodiscard]] std::vector<std::size_t> ranked_by(std::string_view column) const;
  /// Ascending rank, ties averaged, over the number of heads.
  [[nodiscard]] std::vector<double> percentiles(std::string_view column) const;
};

/// A model through training, following the head that ends as its previous-token head.
struct Series {
  std::string label;
  std::vector<double> step{};
  std::vector<double> prev{};
  std::vector<double> rope_imag_frac{};
  std::vector<double> phase_percentile{};
  std::vector<double> icl_score{};
  std::vector<double> median_d_head{};  // over all heads
  std::vector<InputFile> files{};

  /// The first checkpoint at which `prev` reaches the threshold.
  [[nodiscard]] std::optional<std::size_t> behaviour_onset(double threshold = 0.5) const;
};

/// Steps between evaluations: the paper's, and our record's.
inline constexpr double kPaperInterval = 100;
inline constexpr double kFineInterval = 20;

/// When a run counts as formed.
struct FormationRule {
  /// The paper's.
  FormationRule();
  FormationRule(std::string name, double level, bool upwards = false)
      : column(std::move(name)), threshold(level), rises(upwards) {}

  [[nodiscard]] std::optional<double> step(const Table& run) const;

  std::string column;
  double threshold;
  bool rises;
  double interval = kPaperInterval;
};

struct Run {
  double seed = 0;
  Table table;
  /// A run made live of the same arm and seed; only its formation step is used.
  std::optional<Table> live_twin{};
  std::vector<InputFile> files{};

  [[nodiscard]] const Table& for_formation() const { return live_twin ? *live_twin : table; }
  /// A per-head measure: of one head through training, and of every head at one evaluation.
  [[nodiscard]] const std::vector<double>& of_head(const std::string& measure,
                                                   std::size_t head) const;
  [[nodiscard]] std::vector<double> heads_at(const std::string& measure, std::size_t row) const;
  /// A per-head measure at the last evaluation, for the head with the highest `prev` there.
  [[nodiscard]] double of_best_prev_head(const std::string& measure) const;
  /// The offset, from −8 to 0, at which that head's kernel is highest.
  [[nodiscard]] double best_prev_kernel_peak() const;
};

/// Heads that have not been trained, and their own matched null if it was drawn.
struct Untrained {
  std::string label;
  double median_d_head = kMissing;
  std::optional<double> null_d_head{};
  std::vector<InputFile> files{};
};

struct Inputs {
  Evidence evidence = Evidence::Author;
  std::vector<Model> models{};
  std::vector<Series> series{};
  std::map<std::string, std::vector<Run>> arms{};  // by "ape sym" and the like
  std::vector<Untrained> untrained{};
  std::vector<Model> author_twins{};  // of `models`
  std::vector<Model> pool{};          // the author's models of which we have no twin
  FormationRule formation{};

  [[nodiscard]] bool own() const { return evidence == Evidence::Own; }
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
