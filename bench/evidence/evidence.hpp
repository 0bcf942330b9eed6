// What a claim asks for its evidence. Each request records the tables that it read.
#pragma once

#include "bench/evidence/tables.hpp"
#include "stats/intervals.hpp"

namespace qkspec::bench {

/// One arm's formation steps.
struct Formation {
  Recipe arm;
  std::vector<std::uint64_t> seeds{};
  std::vector<double> steps{};   // a run that never forms has its last step: a lower bound
  std::vector<double> ranked{};  // for rank tests, in which such runs tie last
  std::size_t unformed = 0;

  [[nodiscard]] stats::Summary summary() const { return stats::summarise(steps); }
};

struct Formations : std::vector<Formation> {
  [[nodiscard]] const Formation& of(const Recipe& arm) const;
  /// Whether every arm has a run left. If not, a claim has nothing to check, and is inconclusive.
  [[nodiscard]] bool all_ranked() const;
};

/// The runs that are there, of a planned number.
struct RunSet {
  std::vector<Run> all{};
  std::size_t planned = 0;

  [[nodiscard]] bool whole() const { return all.size() == planned; }
  [[nodiscard]] std::vector<Run> of(const Recipe& arm) const;
};

/// What the requests so far have found.
struct Ledger {
  std::vector<InputFile> inputs{};
  Arms arms{};  // whose runs were asked for
  Labels notes{};
  Labels left_out{};
  std::string coverage{};        // "3 of 7 models"
  std::size_t seeds = SIZE_MAX;  // the fewest of any arm
  std::string lack{};            // why the claim cannot be judged
  bool could_serve = true;       // false if no more of this kind of evidence would help
  std::size_t live_runs = 0;
};

class Evidence {
 public:
  Evidence(EvidenceKind kind, EvidenceTables& tables, EvidenceTables& authors)
      : kind_(kind), tables_(&tables), authors_(&authors) {}

  /// The author's evidence must have all that is named. Our own is judged on those that were
  /// measured, and the verdict names the rest.
  std::vector<ScannedModel> models(const Labels& labels, const Columns& wanted);
  ScannedModel model(const std::string& label, const Columns& wanted);
  /// The named models, and then all other decoder-only language models that were measured and
  /// have a previous-token head.
  std::vector<ScannedModel> every_model(const Labels& named, const Columns& wanted);
  /// Likewise every stack that `counts`, of any model, encoders too.
  std::vector<ScannedModel> every_stack(const Columns& wanted, bool (*counts)(const ScannedModel&));
  /// Pythia's two models through training.
  std::vector<Series> series();
  std::vector<Untrained> untrained();
  /// Replayed evidence gives the arm's runs on the paper's streams.
  std::vector<Run> runs(const Recipe& arm, Seeds seeds = kAllSeeds, const RunUse& use = {});
  std::vector<Run> runs(std::span<const Recipe> arms, Seeds seeds = kAllSeeds);
  /// For what is only reported: their absence is no lack.
  std::vector<Run> runs_if_any(const Recipe& arm, Seeds seeds);
  /// A run that was stopped, unformed, before some other run formed cannot be ranked, and is left
  /// out. A live run takes its recorded twin's place, unless a rule is given.
  Formations formation(std::span<const Recipe> arms,
                       const std::optional<train::FormationRule>& rule = {},
                       Seeds seeds = kAllSeeds);
  /// Our runs on the experiment's text, with just the evaluations that it plans. They are lacking
  /// only if there is none.
  RunSet text_runs(const Arms& arms, RunUse use = {});
  /// Language models whose heads were measured often: this arm's on text, or as the author's
  /// evidence the author's denser run.
  RunSet dense_runs(const Recipe& arm);

  /// The author's table of a model, whatever the kind of evidence, if it is at hand.
  std::optional<ScannedModel> authors_model(const std::string& label);
  std::vector<Run> authors_runs(const Recipe& arm);
  /// The author's run for each of these that replays one.
  std::vector<Run> authors_originals(const std::vector<Run>& runs);

  /// Whether a request could not be met. A claim then returns at once, and is not-run.
  [[nodiscard]] bool lacking() const { return !ledger.lack.empty(); }
  /// For a claim that cannot be judged although its requests were met.
  void lack(const std::string& why, bool could_serve = true);
  /// The same, where measuring more would not help.
  void cannot_serve(const std::string& why) { lack(why, false); }

  Ledger ledger;

  /// To try a rule under other choices: this replaces the paper's definition of formation.
  std::optional<train::FormationRule> other_rule{};
  std::optional<std::uint64_t> seed_left_out{};

 private:
  std::vector<ScannedModel> gather(const Labels& labels, std::size_t named, const Columns& wanted);
  std::vector<Run> select_runs(Recipe arm, Seeds seeds, RunUse use, bool required = true);
  bool refuses_models();
  static std::string coverage(std::size_t found, std::size_t planned, const char* unit);
  void name_left_out();
  void account(std::size_t found, const Labels& missing);
  void read(const std::vector<InputFile>& files);
  void note(const std::string& clause);

  EvidenceKind kind_;
  EvidenceTables* tables_;
  EvidenceTables* authors_;
};

}  // namespace qkspec::bench
