#include "bench/harness/judge.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "bench/evidence/table_files.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/progress.hpp"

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

bool can_be_judged_on(const Claim& claim, EvidenceKind kind) {
  return !claim.question || kind == EvidenceKind::Own ||
         (kind == EvidenceKind::Author && claim.also_on_authors_tables);
}

void apply_rule(const Claim& claim, EvidenceKind kind, Evidence& evidence, Checks& checks) {
  if (!can_be_judged_on(claim, kind)) {
    evidence.cannot_serve("Our own questions are judged on own evidence alone.");
  } else if (kind != EvidenceKind::Printed) {
    claim.judge(evidence, checks);
  } else if (claim.judge_printed == nullptr) {
    evidence.cannot_serve(
        "Only the four headline claims can be tested on printed numbers; "
        "use author or own evidence.");
  } else {
    claim.judge_printed(checks);
    evidence.ledger.inputs = {checks.paper().file};
  }
  for (const Recipe& arm : evidence.ledger.arms) {
    if (kind != EvidenceKind::Author && !trains(claim.needs, arm))
      fail("{}: its rule reads runs of {}, which nothing would train; add them to its needs",
           claim.id, arm_name(arm));
  }
}

}  // namespace

Judge::Judge(const JudgeOptions& options, const Labels& known_claims)
    : has_own_tables_(!options.own_tables.empty()),
      wanted_(options.evidence.begin(), options.evidence.end()),
      named_expectations_(options.expected),
      expected_(options.expected ? read_expected(*options.expected, known_claims)
                                 : read_expected(data_folder() / "expected.csv")) {
  if (options.expected && expected_.empty())
    fail("{}: expects no outcome, so it would check nothing; write it with --write-expected",
         options.expected->string());
  const bool measured = wanted_.empty() || wanted_.contains(EvidenceKind::Own) ||
                        wanted_.contains(EvidenceKind::Replay);
  const bool authors = measured || wanted_.contains(EvidenceKind::Author);
  const auto take = [&](const char* option, const Labels& folders, bool used) {
    for (const std::string& folder : folders)
      std::ranges::copy(tables_under(folder), std::back_inserter(given_files_));
    if (!folders.empty() && !used)
      warn(fmt::format("--{} is not used, since --evidence asks for other kinds", option));
  };
  take("own-tables", options.own_tables, measured);
  take("live-tables", options.live_tables, measured);
  std::optional<Path> authors_folder = environment("QKSPEC_AUTHOR_TABLES");
  if (options.author_tables) {
    authors_folder = options.author_tables;
    take("author-tables", {authors_folder->string()}, authors);
  }
  if (authors) authors_ = author_tables(authors_folder, options.unpinned);
  if (measured)
    measured_ = measured_tables({!options.no_record, options.own_tables, options.live_tables});
}

Evidence Judge::evidence(EvidenceKind kind) {
  return {kind, kind == EvidenceKind::Author ? *authors_ : *measured_, *authors_};
}

std::vector<EvidenceKind> Judge::kinds(const Claim& claim) const {
  if (!wanted_.empty()) return {wanted_.begin(), wanted_.end()};
  if (!can_be_judged_on(claim, EvidenceKind::Author)) return {EvidenceKind::Own};
  std::vector all{EvidenceKind::Author, EvidenceKind::Own};
  if (!claim.question && std::ranges::any_of(claim.needs, is_replay))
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
  apply_rule(claim, kind, asked, checks);
  const Ledger& ledger = asked.ledger;
  const auto expected = expected_.find({verdict.claim, kind});
  const bool listed = expected != expected_.end();
  if (asked.lacking()) {
    // A folder of the author's tables is whole without those that only a question reads.
    const bool optional = claim.question && kind == EvidenceKind::Author;
    verdict.evidence_missing = !wanted_.empty() && ledger.could_serve && !optional;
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
      if (!can_be_judged_on(claim, kind) && !only_choice) continue;
      Verdict& verdict = verdicts.emplace_back(decide(claim, kind));
      if (verdict.outcome == Outcome::NotRun || kind == EvidenceKind::Printed) continue;
      Evidence again = evidence(kind);
      if (claim.charts != nullptr) verdict.charts = claim.charts(again, paper_);
      if (claim.vary != nullptr) verdict.sensitivity = claim.vary(again, {paper_, claim.id, kind});
      std::erase_if(verdict.sensitivity, [](const Sensitivity& s) { return s.choices.empty(); });
    }
    progress.advance(1);
  }
  const auto listed = [&](const Verdict& one) {
    return expected_.contains({one.claim, one.evidence});
  };
  if (named_expectations_ && std::ranges::none_of(verdicts, listed))
    warn(named_expectations_->string() +
         ": lists none of the selected verdicts, and so checks nothing");
  return verdicts;
}

Labels Judge::require_expected(const std::vector<Claim>& claims, Verdicts& verdicts) const {
  std::map<std::string, Labels> by_cause;
  std::size_t selected = 0;
  for (const auto& entry : expected_) {
    const std::string& id = entry.first.first;
    const EvidenceKind kind = entry.first.second;
    if (std::ranges::count(claims, id, &Claim::id) == 0) continue;
    if (!wanted_.empty() && !wanted_.contains(kind)) continue;
    ++selected;
    const auto verdict = std::ranges::find_if(
        verdicts, [&](const Verdict& one) { return one.claim == id && one.evidence == kind; });
    const bool ran = verdict != verdicts.end() && verdict->ran();
    if (ran && verdict->expected) continue;
    if (!ran && verdict != verdicts.end()) verdict->evidence_missing = true;
    const char* cause = ran ? "read runs of --live-tables, and so was not compared" : "did not run";
    by_cause[fmt::format("on {} evidence {}", kEvidenceKinds.of(kind), cause)].push_back(id);
  }
  if (selected == 0) return {"none of the selected verdicts has an expected outcome"};
  Labels reasons;
  if (has_own_tables_ && std::ranges::none_of(used_, &InputFile::given))
    reasons.emplace_back("no verdict read a table of --own-tables");
  for (const auto& [cause, ids] : by_cause)
    reasons.push_back(fmt::format("{} {}", fmt::join(ids, ", "), cause));
  return reasons;
}

Labels Judge::notes() {
  Labels lines = compare_live_runs(*measured_, *authors_);
  std::ranges::copy(measured_->account(used_), std::back_inserter(lines));
  for (const std::string& note : notes_) {
    if (std::ranges::count(lines, note) == 0) lines.push_back(note);
  }
  return lines;
}

}  // namespace qkspec::bench
