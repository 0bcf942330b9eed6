#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/evidence/measurements.hpp"
#include "bench/harness/chart.hpp"

namespace qkspec::bench {

enum class Outcome {
  Reproduced,
  Consistent,
  NumbersDiffer,
  Contradicted,
  Supported,
  Unsupported,
  Inconclusive,
  NotRun
};
inline constexpr Names<Outcome, 8> kOutcomes{
    "outcome",
    {"reproduced", "consistent", "numbers-differ", "contradicted", "supported", "unsupported",
     "inconclusive", "not-run"}};

enum class CheckKind { Conclusion, Figure, Reported };
inline constexpr Names<CheckKind, 3> kCheckKinds{"kind of check",
                                                 {"conclusion", "figure", "reported"}};

/// Passed, failed, or nothing if the evidence cannot tell.
using Decision = std::optional<bool>;
inline constexpr Decision kHolds = true;
inline constexpr Decision kFails = false;
inline constexpr Decision kUndecided = std::nullopt;

/// Fails if either does, and holds if both do.
inline Decision both(Decision a, Decision b) { return a == kHolds || b == kFails ? b : a; }

struct Check {
  std::string name;
  CheckKind kind = CheckKind::Reported;
  double printed = kMissing;
  double observed = kMissing;
  Decision passed{};
  std::string printed_text{};  // as the paper has it: "0.029", "<=0.016", "0.90..0.99", head "5.2"
  std::string observed_text{};
  double low = kMissing;  // of its 95% interval, if it has one
  double high = kMissing;
};

/// To so many significant digits, but whole from 1,000 up.
std::string format_figure(double value, int digits = 4);
/// "2.44–3.44".
std::string format_interval(double low, double high);

/// One way to apply a rule.
struct Choice {
  std::string label;
  Decision holds{};
  double value = kMissing;
};

/// The choices of one kind.
struct Sensitivity {
  std::string varied{};
  std::string criterion{};  // what holds or fails
  std::string value_name{};
  std::vector<Choice> choices{};
  bool omits = false;  // each choice leaves out a seed or a family

  /// Whether the decision stands under every omission, or under four in five choices of other
  /// kinds.
  [[nodiscard]] bool bears_out(Decision decision) const;
  [[nodiscard]] std::size_t count(Decision holds) const;
  /// Null if there is none.
  [[nodiscard]] const Choice* first_failure() const;
};
using Sensitivities = std::vector<Sensitivity>;

/// What the answer to one of our questions means for the paper.
enum class Bearing { Confirms, Limits, Open };
inline constexpr Names<Bearing, 3> kBearings{"bearing", {"confirms", "limits", "open"}};

/// What a reader is told of a verdict, in a word or two.
enum class Answer {
  Yes,
  Partly,      // the conclusion holds, but not the headline figure
  Undecided,   // there is too little evidence
  NotSettled,  // the rule fails, but holds under most of the choices nearest to its own
  No,
  Consistent,  // the printed numbers agree with each other, and nothing else was tested
  MostlyConsistent,
  NoTable,
  NotMeasured
};
inline constexpr Names<Answer, 9> kAnswers{
    "answer",
    {"Yes", "Partly", "Undecided", "Not settled", "No", "Consistent", "Mostly consistent",
     "No table", "Not measured"}};

/// A claim's panel of the picture that opens the report.
struct Panel {
  enum class Scale { Ranks, Ratios, Plain };

  std::string title{};
  std::string axis{};
  Scale scale = Scale::Plain;
};
inline constexpr Names<Panel::Scale, 3> kPanelScales{"scale", {"ranks", "ratios", "plain"}};

enum class Glyph { Estimate, LowerBound };
inline constexpr Names<Glyph, 2> kGlyphs{"glyph", {"estimate", "lower-bound"}};
enum class Whose { Papers, Ours };
inline constexpr Names<Whose, 2> kWhose{"owner", {"paper", "ours"}};

/// A point of that picture. A question without a panel adds its points to that of the claim on
/// which it bears.
struct Plotted {
  std::string row;
  double value = kMissing;
  double low = kMissing;  // of its 95% interval, if it has one
  double high = kMissing;
  Glyph glyph = Glyph::Estimate;
  std::optional<Whose> whose{};  // if that is not whose the evidence is
  std::string legend{};          // in place of "the paper's" or "ours"
  std::string label{};           // to write beside it
};

struct Verdict {
  std::string claim;
  std::string statement;
  std::string rule{};
  EvidenceKind evidence = EvidenceKind::Author;
  bool question = false;  // ours, and not one of the paper's claims
  Outcome outcome = Outcome::NotRun;
  std::string reason{};
  double seconds = 0;                 // to judge
  double measure_seconds = kMissing;  // that its evidence took to measure, if that is known
  std::vector<Check> checks{};
  std::string headline{};  // the check that the table shows
  InputFiles inputs{};
  std::size_t live_runs = 0;
  Sensitivities sensitivity{};
  Charts charts{};
  bool headline_claim = false;
  std::string bears_on{};  // of a question, the headline claim beside which it is named
  std::string finding{};   // what was found, as a clause
  std::string coverage{};  // how much was measured: "3 of 7 models"
  /// From the expected outcomes, if this verdict is held to it.
  std::optional<Outcome> expected{};
  /// Its evidence was asked for by name, and is not there.
  bool evidence_missing = false;
  /// The tables that it needs, and that are gone from the record.
  Labels lost_tables{};
  /// If its outcome is unexpected, the inputs that differ from those that gave the expected one.
  Labels changed_tables{};
  std::string title{};               // of a headline claim: its statement in a few words
  std::string brief{};               // its few words in the four opening rows
  std::optional<Bearing> bearing{};  // of a question that ran
  std::vector<Plotted> plotted{};
  std::optional<Panel> panel{};
  /// Whether a question's answer, if it has one, stands under its other choices.
  std::optional<bool> survives{};
  /// A sentence or two for the first screen, under "We also found".
  std::string highlight{};

  [[nodiscard]] bool ran() const { return outcome != Outcome::NotRun; }
  [[nodiscard]] bool live() const;
  [[nodiscard]] bool pinned() const;
  [[nodiscard]] bool unexpected() const { return expected && *expected != outcome; }
  /// Whether qkspec measured its evidence.
  [[nodiscard]] bool is_measured() const {
    return evidence == EvidenceKind::Own || evidence == EvidenceKind::Replay;
  }
  /// Live if any of its tables is, else given if any is, and else the record.
  [[nodiscard]] Origin origin() const;
  /// "recorded", "your tables", "live" or "2 live".
  [[nodiscard]] std::string origin_label() const;
  /// "author", or "own" with where it came from.
  [[nodiscard]] std::string evidence_label() const;
  [[nodiscard]] Answer answer() const;
  /// Null if the claim did not run.
  [[nodiscard]] const Check* headline_check() const;
};

using Verdicts = std::vector<Verdict>;

enum class ExitStatus { Done = 0, OutcomeChanged = 1, EvidenceMissing = 3 };

struct Exit {
  ExitStatus status = ExitStatus::Done;
  Labels reasons{};
};
/// A record that has lost tables comes first, since it can change outcomes too. Then comes a
/// changed outcome, and then evidence that was asked for and is missing.
Exit exit_of(const Verdicts& verdicts);
/// Says the reasons on standard error, and returns the status.
int announce(const Exit& exit);

/// The first few of some names, and how many more there are.
std::string some_names(const Labels& names, std::size_t most = 8);

}  // namespace qkspec::bench
