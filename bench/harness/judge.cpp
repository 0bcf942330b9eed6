#include "bench/harness/judge.hpp"

#include <algorithm>

#include "bench/evidence/table_files.hpp"
#include "bench/plan/jobs.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/lower_case.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

// A file that holds several tables is one input.
std::vector<InputFile> distinct_files(std::vector<InputFile> tables) {
  std::vector<InputFile> files;
  for (InputFile& file : tables) {
    file.key.clear();
    if (std::ranges::count(files, file) == 0) files.push_back(file);
  }
  return files;
}

}  // namespace

Labels tables_wanted(const Claim& claim, EvidenceKind kind) {
  if (claim.question && kind != EvidenceKind::Own) return {};
  EvidenceTables none;
  Evidence evidence(kind, none, none);
  const Paper paper;
  Checks unused(paper, claim.id, kind);
  claim.judge(evidence, unused);
  return evidence.ledger.tables;
}

std::vector<Option> Judge::options() {
  return {
      one_of(
          kEvidenceKinds.spellings,
          {"evidence", "KIND",
           "only author, replay, own or printed; may be repeated; exit 3 if it is missing", true}),
      {"no-record", "", "judge the tables of --own-tables alone, without the record"},
      {"expected", "FILE", "the outcomes that give exit 0 (default: those of the record)"},
      {"author-tables", "DIR",
       "the author's tables (default: $QKSPEC_AUTHOR_TABLES, else a download)"},
      {"unpinned", "", "judge an author's table even if its digest differs from its pin"},
      {"own-tables", "DIR", "tables to add to the record, or to replace their twins in it", true},
      {"live-tables", "DIR",
       "tables measured just now; a run replaces only its twin's formation step", true}};
}

Judge::Judge(const Arguments& arguments, const Labels& known_claims)
    : named_expectations_(arguments.text("expected")) {
  read_expected(named_expectations_.value_or(data_folder() / "expected.csv"), known_claims);
  for (const char* option : {"own-tables", "live-tables", "author-tables"}) {
    for (const std::string& folder : arguments.all(option))
      std::ranges::copy(tables_under(folder), std::back_inserter(given_files_));
  }
  for (const std::string& kind : arguments.all("evidence"))
    wanted_.insert(kEvidenceKinds.parse(kind));
  const bool measured = wanted_.empty() || wanted_.contains(EvidenceKind::Own) ||
                        wanted_.contains(EvidenceKind::Replay);
  const bool authors = measured || wanted_.contains(EvidenceKind::Author);
  for (const auto& [option, used] :
       {std::pair{"own-tables", measured}, {"live-tables", measured}, {"author-tables", authors}}) {
    if (arguments.has(option) && !used)
      warn(fmt::format("--{} is not used, since --evidence asks for other kinds", option));
  }
  if (authors) {
    const auto named = arguments.has("author-tables") ? arguments.text("author-tables")
                                                      : environment("QKSPEC_AUTHOR_TABLES");
    authors_ = author_tables(named, arguments.has("unpinned"));
  }
  if (measured)
    measured_ = measured_tables(
        {!arguments.has("no-record"), arguments.all("own-tables"), arguments.all("live-tables")});
}

void Judge::read_expected(const Path& path, const Labels& known_claims) {
  const Table table = read_csv(path);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Labels cells{lower_case(table.text("claim", row)),
                       lower_case(table.text("evidence", row)),
                       lower_case(table.text("outcome", row))};
    try {
      if (named_expectations_ && !known_claims.empty() &&
          std::ranges::count(known_claims, cells[0]) == 0)
        fail("unknown claim '{}'; write the file again with --write-expected", cells[0]);
      const Outcome outcome = kOutcomes.parse(cells[2]);
      if (expected_.try_emplace({cells[0], kEvidenceKinds.parse(cells[1])}, outcome)
              .first->second != outcome)
        fail("{} is listed with two outcomes; keep one", cells[0]);
    } catch (const std::runtime_error& error) {
      fail("{}: data row {}: {}", path.string(), row + 1, error.what());
    }
  }
}

Evidence Judge::evidence(EvidenceKind kind) {
  return {kind, kind == EvidenceKind::Author ? *authors_ : *measured_, *authors_};
}

std::vector<EvidenceKind> Judge::kinds(const Claim& claim) const {
  if (!wanted_.empty()) return {wanted_.begin(), wanted_.end()};
  if (claim.question) return {EvidenceKind::Own};
  std::vector all{EvidenceKind::Author, EvidenceKind::Own};
  if (!tables_wanted(claim, EvidenceKind::Replay).empty())
    all.insert(all.begin() + 1, EvidenceKind::Replay);
  if (claim.judge_printed != nullptr) all.push_back(EvidenceKind::Printed);
  return all;
}

Verdict Judge::decide(const Claim& claim, EvidenceKind kind) {
  const Stopwatch watch;
  Verdict verdict{claim.id, claim.statement, claim.rule, kind, claim.question};
  verdict.headline = claim.headline;
  verdict.headline_claim = claim.judge_printed != nullptr;
  verdict.bears_on = claim.bears_on;
  verdict.title = claim.title;
  Evidence asked = evidence(kind);
  Checks checks(paper_, claim.id, kind);
  if (claim.question && kind != EvidenceKind::Own) {
    asked.lack("Our own questions are judged on own evidence alone.", false);
  } else if (kind != EvidenceKind::Printed) {
    claim.judge(asked, checks);
  } else if (claim.judge_printed == nullptr) {
    asked.lack(
        "Only the four headline claims can be tested on printed numbers; "
        "use author or own evidence.",
        false);
  } else {
    claim.judge_printed(checks);
    asked.ledger.inputs = {paper_.file};
  }
  const Ledger& ledger = asked.ledger;
  const auto expected = expected_.find({verdict.claim, kind});
  const bool listed = expected != expected_.end() && expected->second != Outcome::NotRun;
  if (asked.lacking()) {
    verdict.evidence_missing = !wanted_.empty() && ledger.could_serve;
    verdict.reason = !ledger.could_serve ? ledger.lack
                     : kind == EvidenceKind::Author
                         ? authors_->remedy()
                         : fmt::format("{}; run qkspec measure --claim {}.", ledger.lack, claim.id);
    if (listed && named_expectations_)
      notes_.insert(fmt::format("{}: {} on {} evidence was not run, and so was not held to it.",
                                named_expectations_->string(), claim.id, kEvidenceKinds.of(kind)));
    return verdict;
  }
  for (const InputFile& file : ledger.inputs) {
    if (!file.recorded && std::ranges::count(used_, file) == 0) used_.push_back(file);
  }
  verdict.inputs = distinct_files(ledger.inputs);
  double measuring = 0;
  for (const InputFile& file : verdict.inputs) measuring += file.seconds;
  if (measuring > 0) verdict.measure_seconds = measuring;
  verdict.live_runs = ledger.live_runs;
  verdict.coverage = ledger.coverage;
  for (const std::string& what : ledger.left_out) checks.left_out(what);
  for (const std::string& what : checks.surprises()) notes_.insert("Left out: " + what + '.');
  for (const std::string& note : ledger.notes) checks.note(note);
  if (!verdict.pinned()) checks.note("judged on unpinned tables, which differ from the author's");
  checks.conclude(verdict);
  verdict.seconds = watch.seconds();
  // Live training rounds differently from one CPU to the next, so it is never held to the record.
  if (listed && verdict.live_runs == 0) verdict.expected = expected->second;
  return verdict;
}

std::vector<Verdict> Judge::judge(const std::vector<Claim>& claims) {
  Progress progress("judging", static_cast<double>(claims.size()));
  std::vector<Verdict> verdicts;
  for (const Claim& claim : claims) {
    for (const EvidenceKind kind : kinds(claim)) {
      const bool only_choice = claims[0].question && !wanted_.contains(EvidenceKind::Own);
      if (claim.question && kind != EvidenceKind::Own && !only_choice) continue;
      Verdict& verdict = verdicts.emplace_back(decide(claim, kind));
      if (verdict.outcome == Outcome::NotRun || kind == EvidenceKind::Printed) continue;
      Evidence again = evidence(kind);
      if (claim.charts != nullptr) verdict.charts = claim.charts(again, paper_);
      if (claim.vary != nullptr) verdict.sensitivity = claim.vary(again, {paper_, claim.id, kind});
      std::erase_if(verdict.sensitivity, [](const Sensitivity& s) { return s.choices.empty(); });
    }
    progress.advance(1);
  }
  return verdicts;
}

Labels Judge::notes() {
  Labels lines = compare_live_runs(*measured_, *authors_);
  std::ranges::copy(measured_->account(used_), std::back_inserter(lines));
  lines.insert(lines.end(), notes_.begin(), notes_.end());
  return lines;
}

}  // namespace qkspec::bench
