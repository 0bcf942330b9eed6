#include "bench/harness/judge.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "bench/plan/kept.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

bool can_be_judged_on(const Claim& claim, EvidenceKind kind) {
  return !claim.question || kind == EvidenceKind::Own ||
         (kind == EvidenceKind::Author && claim.also_on_authors_tables);
}

// The tables for these needs that the reference had, and that are gone from the record.
Labels lost_tables(const Needs& needs, const Expected& expected) {
  Labels lost;
  for (const Need& need : needs) {
    for (const Job& job : jobs_of(need)) {
      for (const Path& table : tables_beside(job, job.table)) {
        if (expected.digests.contains(table) && !std::filesystem::exists(record_folder() / table) &&
            !contains(lost, table.string()))
          lost.push_back(table);
      }
    }
  }
  return lost;
}

}  // namespace

Settings settings_of(JudgeOptions& o) {
  return {
      {"evidence", "KIND",
       "judge only on the author's tables (author), the author's runs trained again (replay), our own measurements (own) or the paper's printed numbers (printed), and exit 3 if they are missing",
       field::choice(o.evidence, kEvidenceKinds)},
      {"no-record", "", "leave out the measurements that come with qkspec, and judge only yours",
       field::on_switch(o.no_record)},
      {"expected", "FILE",
       "a table of the outcomes that give exit status 0 (default: the one that comes with qkspec)",
       field::text(o.expected)},
      {"author-tables", "DIR",
       "a folder with the author's tables (default: $QKSPEC_AUTHOR_TABLES, or else they are downloaded)",
       field::text(o.author_tables)},
      {"unpinned", "",
       "use a table of the author's even if its checksum differs from that of the published one",
       field::on_switch(o.unpinned)},
      {"own-tables", "DIR",
       "your own tables, which join those that come with qkspec, and replace any of the same model or run",
       field::text(o.own_tables)},
      {"live-tables", "DIR",
       "like --own-tables, for the short runs that make reproduce trains: they give only the step at which induction forms",
       field::text(o.live_tables)}};
}

Needs needs_on(const Claim& claim, EvidenceKind kind) {
  Needs needs = claim.needs;
  std::erase_if(needs, [&](const Need& need) {
    if (claim.question) return false;
    if (kind == EvidenceKind::Author) return std::holds_alternative<Runs>(need) && !is_replay(need);
    return is_replay(need) != (kind == EvidenceKind::Replay);
  });
  return needs;
}

Judge::Judge(const JudgeOptions& options, const Labels& known_claims)
    : options_(options), expected_(read_expected(options.expected, known_claims)) {
  const std::vector<EvidenceKind>& wanted = options.evidence;
  const bool measured = wanted.empty() || contains(wanted, EvidenceKind::Own) ||
                        contains(wanted, EvidenceKind::Replay);
  const bool authors = measured || contains(wanted, EvidenceKind::Author);
  const auto take = [&](const char* option, const Labels& folders, bool used) {
    for (const std::string& folder : folders)
      std::ranges::copy(files_to_protect(folder), std::back_inserter(given_files_));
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
  if (authors) catalogue_.authors.emplace(AuthorFiles(authors_folder, options.unpinned));
  if (measured)
    catalogue_.entries = list_tables({!options.no_record, options.own_tables, options.live_tables});
}

std::vector<EvidenceKind> Judge::kinds(const Claim& claim) const {
  const std::set wanted(options_.evidence.begin(), options_.evidence.end());
  if (!wanted.empty()) return {wanted.begin(), wanted.end()};
  if (!can_be_judged_on(claim, EvidenceKind::Author)) return {EvidenceKind::Own};
  std::vector all{EvidenceKind::Author, EvidenceKind::Own};
  if (!claim.question && std::ranges::any_of(claim.needs, is_replay))
    all.insert(all.begin() + 1, EvidenceKind::Replay);
  if (claim.headline_claim) all.push_back(EvidenceKind::Printed);
  return all;
}

Selection Judge::select_for(const Claim& claim, EvidenceKind kind) const {
  const auto refusal = [](const char* why) {
    return Selection{.evidence = {}, .lack = Lack{Lack::Cause::WrongEvidence, why}};
  };
  if (!can_be_judged_on(claim, kind))
    return refusal("Our own questions are judged on own evidence alone.");
  if (kind == EvidenceKind::Printed)
    return claim.headline_claim
               ? Selection{.evidence = {kind}}
               : refusal(
                     "Only the four headline claims can be tested on printed numbers; "
                     "use author or own evidence.");
  const Needs needs = needs_on(claim, kind);
  if (!needs.empty()) return select(catalogue_, needs, kind);
  return refusal(
      kind == EvidenceKind::Replay
          ? "Only the claims about training runs can be replayed; use author or own evidence."
          : "It needs nothing that this kind of evidence has.");
}

Verdict Judge::decide(const Claim& claim, EvidenceKind kind, bool in_full) {
  const Stopwatch watch;
  Verdict verdict{claim.id, claim.statement, claim.rule, kind, claim.question};
  verdict.headline = claim.headline;
  verdict.headline_claim = claim.headline_claim;
  verdict.bears_on = claim.bears_on;
  verdict.title = claim.title;
  verdict.panel = claim.panel;

  Selection selection = select_for(claim, kind);
  Evidence& evidence = selection.evidence;
  std::ranges::copy(selection.rejected, std::back_inserter(rejected_));
  const Checks blank(paper_, claim.id, kind);
  Checks checks = blank;
  if (!selection.lack) {
    kind == EvidenceKind::Printed ? claim.judge_printed(checks) : claim.judge(evidence, checks);
    selection.lack = checks.lack();
  }
  if (selection.lack) {
    mark_not_run(verdict, *selection.lack);
    compare_with_expected(claim, verdict);
    return verdict;
  }

  std::ranges::copy(selection.used, std::back_inserter(used_));
  verdict.inputs = selection.inputs;
  if (!claim.question) verdict.inputs.push_back(paper_.file);
  verdict.coverage = selection.coverage;
  double measuring = 0;
  for (const InputFile& file : verdict.inputs) measuring += file.seconds;
  if (measuring > 0) verdict.measure_seconds = measuring;
  verdict.live_runs = std::ranges::count_if(evidence.all_runs, [](const Run& run) {
    return run.live || run.file.origin == Origin::Live;
  });

  for (const Rejection& rejection : selection.rejected) checks.left_out(rejection.words);
  for (const std::string& what : checks.all_left_out()) notes_.insert("Left out: " + what + '.');
  for (const std::string& note : selection.notes) checks.note(note);
  if (!selection.missing_models.empty())
    checks.note(fmt::format("not measured: {}", fmt::join(selection.missing_models, ", ")));
  for (const std::string& runs : selection.missing_runs) checks.missing(runs);
  if (verdict.live_runs > 0)
    checks.note(fmt::format("{} of {} runs were trained live", verdict.live_runs,
                            evidence.all_runs.size()));
  if (!verdict.pinned()) checks.note("judged on unpinned tables, which differ from the author's");
  checks.conclude(verdict);
  verdict.seconds = watch.seconds();
  compare_with_expected(claim, verdict);

  if (!in_full || kind == EvidenceKind::Printed) return verdict;
  if (claim.charts != nullptr) verdict.charts = claim.charts(evidence, paper_);
  if (claim.vary != nullptr) verdict.sensitivity = claim.vary(evidence, blank);
  std::erase_if(verdict.sensitivity, [](const Sensitivity& s) { return s.choices.empty(); });
  if (claim.question && !claim.repeats_the_author) require_survival(verdict);
  return verdict;
}

void Judge::mark_not_run(Verdict& verdict, const Lack& lack) {
  // A folder of the author's tables is whole without those that only a question reads.
  const bool optional = verdict.question && verdict.evidence == EvidenceKind::Author;
  verdict.evidence_missing =
      !options_.evidence.empty() && lack.cause != Lack::Cause::WrongEvidence && !optional;
  verdict.reason =
      lack.cause == Lack::Cause::NotMeasured
          ? fmt::format("{}; run qkspec measure --claim {}.", lack.words, verdict.claim)
          : lack.words;
  if (options_.expected && expected_.outcomes.contains({verdict.claim, verdict.evidence}))
    notes_.insert(fmt::format("{}: {} on {} evidence was not run, and so was not held to it.",
                              options_.expected->string(), verdict.claim,
                              kEvidenceKinds.of(verdict.evidence)));
}

void Judge::compare_with_expected(const Claim& claim, Verdict& verdict) const {
  const auto expected = expected_.outcomes.find({verdict.claim, verdict.evidence});
  if (expected == expected_.outcomes.end()) return;
  if (verdict.is_measured() && !options_.no_record)
    verdict.lost_tables = lost_tables(needs_on(claim, verdict.evidence), expected_);
  if (!verdict.lost_tables.empty())
    verdict.reason += fmt::format(" The record lacks {}.", some_names(verdict.lost_tables));
  // Live training rounds differently from one CPU to the next, so it is never held to the record.
  if (!verdict.ran() || verdict.live_runs > 0) return;
  verdict.expected = expected->second;
  if (!verdict.unexpected() || expected_.digests.empty()) return;
  for (const InputFile& file : verdict.inputs) {
    const auto known = expected_.digests.find(file.name);
    if (known == expected_.digests.end() || known->second != file.sha256)
      verdict.changed_tables.push_back(file.name);
  }
  if (!verdict.changed_tables.empty())
    verdict.reason +=
        fmt::format(" These tables differ from those that gave the expected outcome: {}.",
                    some_names(verdict.changed_tables));
}

Verdicts Judge::judge(const std::vector<Claim>& claims) {
  Progress progress("judging", static_cast<double>(claims.size()));
  Verdicts verdicts;
  for (const Claim& claim : claims) {
    for (const EvidenceKind kind : kinds(claim)) {
      // If only questions were asked for, and none can be judged, each says why.
      const bool only_choice =
          claims[0].question && !contains(options_.evidence, EvidenceKind::Own);
      if (can_be_judged_on(claim, kind) || only_choice)
        verdicts.push_back(decide(claim, kind, true));
    }
    progress.advance(1);
  }
  return verdicts;
}

bool Judge::expects_any(const Verdicts& verdicts) const {
  return std::ranges::any_of(verdicts, [&](const Verdict& one) {
    return expected_.outcomes.contains({one.claim, one.evidence});
  });
}

Labels Judge::require_expected(const std::vector<Claim>& claims, Verdicts& verdicts) const {
  std::map<std::string, Labels> by_cause;
  std::size_t selected = 0;
  for (const auto& entry : expected_.outcomes) {
    const std::string& id = entry.first.first;
    const EvidenceKind kind = entry.first.second;
    if (!contains(claims, id, &Claim::id)) continue;
    if (!options_.evidence.empty() && !contains(options_.evidence, kind)) continue;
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
  if (!options_.own_tables.empty() && !contains(used_, Origin::Given, &Entry::origin))
    reasons.emplace_back("no verdict read a table of --own-tables");
  std::set<std::string> left_out;
  for (const Rejection& rejection : rejected_) {
    if (rejection.table != nullptr && rejection.table->origin == Origin::Given)
      left_out.insert(rejection.table->table().source);
  }
  if (!left_out.empty())
    reasons.push_back("a verdict left out these tables of --own-tables: " +
                      some_names({left_out.begin(), left_out.end()}));
  for (const auto& [cause, ids] : by_cause)
    reasons.push_back(fmt::format("{} {}", fmt::join(ids, ", "), cause));
  return reasons;
}

Labels Judge::notes() const {
  Labels lines = describe_given_tables(catalogue_, used_, rejected_);
  for (const std::string& note : notes_) {
    if (!contains(lines, note)) lines.push_back(note);
  }
  return lines;
}

}  // namespace qkspec::bench
