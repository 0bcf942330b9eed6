#include "bench/harness/judge.hpp"

#include <algorithm>

#include "bench/plan/jobs.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

std::string how_to_measure(const Claim& claim) {
  return fmt::format("run qkspec measure --claim {}, and give its folder to --own-tables",
                     claim.id);
}

}  // namespace

Labels tables_wanted(const Claim& claim, EvidenceKind kind) {
  EvidenceTables none;
  Evidence evidence(kind, none, none);
  const Paper paper;
  Checks unused(paper, claim.id, kind);
  claim.judge(evidence, unused);
  return evidence.ledger.tables;
}

std::vector<Option> Judge::options() {
  return {
      one_of(kEvidenceKinds.spellings,
             {"evidence", "KIND", "only author, own or printed; exit 3 if it is missing"}),
      {"author-tables", "DIR",
       "the author's tables (default: $QKSPEC_AUTHOR_TABLES, else a download)"},
      {"unpinned", "", "judge an author's table even if its digest differs from its pin"},
      {"own-tables", "DIR", "tables to add to the record, or to replace their twins in it", true},
      {"live-tables", "DIR",
       "tables measured just now; a run replaces only its twin's formation step", true}};
}

Judge::Judge(const Arguments& arguments) {
  const Table expected = read_csv(data_folder() / "expected.csv");
  for (std::size_t row = 0; row < expected.rows(); ++row) {
    expected_[{expected.text("claim", row), kEvidenceKinds.parse(expected.text("evidence", row))}] =
        kOutcomes.parse(expected.text("outcome", row));
  }
  if (const auto kind = arguments.text("evidence")) wanted_ = kEvidenceKinds.parse(*kind);
  if (wanted_ != EvidenceKind::Printed) {
    const auto named = arguments.has("author-tables") ? arguments.text("author-tables")
                                                      : environment("QKSPEC_AUTHOR_TABLES");
    authors_ = author_tables(named, arguments.has("unpinned"));
  }
  if (!wanted_ || wanted_ == EvidenceKind::Own)
    measured_ = measured_tables(
        {!arguments.has("no-record"), arguments.all("own-tables"), arguments.all("live-tables")});
}

Evidence Judge::evidence(EvidenceKind kind) {
  return {kind, kind == EvidenceKind::Author ? *authors_ : *measured_, *authors_};
}

std::vector<EvidenceKind> Judge::kinds(const Claim& claim) const {
  if (wanted_ || claim.question) return {wanted_.value_or(EvidenceKind::Own)};
  std::vector all{EvidenceKind::Author, EvidenceKind::Own};
  if (claim.judge_printed != nullptr) all.push_back(EvidenceKind::Printed);
  return all;
}

Verdict Judge::decide(const Claim& claim, EvidenceKind kind) {
  const Stopwatch watch;
  Verdict verdict{claim.id, claim.statement, claim.rule, kind, claim.question};
  verdict.headline = claim.headline;
  Evidence asked = evidence(kind);
  Checks checks(paper_, claim.id, kind);
  if (claim.question && kind != EvidenceKind::Own) {
    asked.lack("Our own questions are judged on own evidence alone.", false);
  } else if (kind != EvidenceKind::Printed) {
    claim.judge(asked, checks);
  } else if (claim.judge_printed == nullptr) {
    asked.lack(
        "Only the four headline claims can be tested on printed numbers; use author or own "
        "evidence.",
        false);
  } else {
    claim.judge_printed(checks);
    asked.ledger.inputs = {paper_.file};
  }
  const Ledger& ledger = asked.ledger;
  if (asked.lacking()) {
    verdict.evidence_missing = wanted_ && ledger.could_serve;
    verdict.reason = !ledger.could_serve ? ledger.lack
                     : kind == EvidenceKind::Author
                         ? authors_->remedy()
                         : fmt::format("{}; {}.", ledger.lack, how_to_measure(claim));
    return verdict;
  }
  verdict.inputs = ledger.inputs;
  double measuring = 0;
  for (const InputFile& file : ledger.inputs) measuring += file.seconds;
  if (measuring > 0) verdict.measure_seconds = measuring;
  verdict.live_runs = ledger.live_runs;
  for (const std::string& note : ledger.notes) checks.note(note);
  if (!verdict.pinned()) checks.note("judged on unpinned tables, which differ from the author's");
  checks.conclude(verdict);
  verdict.seconds = watch.seconds();
  // Live training rounds differently from one CPU to the next, so it is never held to the record.
  const auto expected = expected_.find({verdict.claim, kind});
  if (expected != expected_.end() && expected->second != Outcome::NotRun && verdict.live_runs == 0)
    verdict.expected = expected->second;
  return verdict;
}

std::vector<Verdict> Judge::judge(const std::vector<Claim>& claims) {
  Progress progress("judging", static_cast<double>(claims.size()));
  std::vector<Verdict> verdicts;
  for (const Claim& claim : claims) {
    for (const EvidenceKind kind : kinds(claim)) {
      if (claim.question && !claims[0].question && kind != EvidenceKind::Own) continue;
      Verdict& verdict = verdicts.emplace_back(decide(claim, kind));
      if (verdict.outcome == Outcome::NotRun || kind == EvidenceKind::Printed) continue;
      Evidence again = evidence(kind);
      if (claim.charts != nullptr) verdict.charts = claim.charts(again);
      if (claim.vary != nullptr) verdict.sensitivity = claim.vary(again, {paper_, claim.id, kind});
      std::erase_if(verdict.sensitivity, [](const Sensitivity& s) { return s.choices.empty(); });
    }
    progress.advance(1);
  }
  return verdicts;
}

}  // namespace qkspec::bench
