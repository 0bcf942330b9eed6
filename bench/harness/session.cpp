#include "bench/harness/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "qk/support/build_info.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::bench {
namespace {

using Labels = std::vector<std::string>;

constexpr std::size_t kLeastHeads = 8;  // fewer leave a partial correlation nothing to work on

// A head whose operator is zero has no measures, and takes no part. Any other gap is damage.
void drop_zero_heads(Model& model, const Labels& columns, Labels& notes) {
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < model.heads.rows(); ++row) {
    if (!model.heads.has("rank") || model["rank"][row] != 0) kept.push_back(row);
  }
  if (kept.size() < model.heads.rows()) {
    notes.push_back(fmt::format("{} zero heads of {} are left out",
                                model.heads.rows() - kept.size(), model.label));
    model.heads = model.heads.select(kept);
  }
  for (const std::string& column : columns) complete_column(model.heads, column);
}

void collect_models(const Needs& needs, Source& source, Inputs& inputs, Labels& missing,
                    Labels& notes) {
  Labels labels = needs.models;
  for (const std::string& label : needs.other_models ? source.model_labels() : Labels{}) {
    if (std::count(labels.begin(), labels.end(), label) == 0) labels.push_back(label);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    auto model = source.model(labels[i], needs.columns, needs.any_effects);
    const bool named = i < needs.models.size();
    if (!model || (needs.composition && model->composition.rows() == 0)) {
      if (named) missing.push_back(labels[i]);
      continue;
    }
    drop_zero_heads(*model, needs.columns, notes);
    if (named && model->heads.rows() < kLeastHeads) {
      fail("{}: has only {} heads of {}; measure or download it again", model->heads.source,
           model->heads.rows(), labels[i]);
    }
    inputs.models.push_back(std::move(*model));
  }
}

// Returns whether there is enough to judge.
bool collect(const Needs& needs, Source& source, Inputs& inputs, Labels& notes) {
  Labels missing;
  collect_models(needs, source, inputs, missing, notes);
  bool enough = needs.models.empty() || !inputs.models.empty();
  for (const std::string& label : needs.series) {
    if (auto series = source.series(label)) {
      inputs.series.push_back(std::move(*series));
    } else {
      missing.push_back(label);
    }
  }
  enough &= needs.series.empty() || !inputs.series.empty();
  for (const std::string& arm : needs.arms)
    enough &= !(inputs.arms[arm] = source.runs(arm)).empty();
  if (needs.untrained) enough &= !(inputs.untrained = source.untrained()).empty();
  if (!missing.empty()) notes.push_back(fmt::format("not measured: {}", fmt::join(missing, ", ")));
  return enough && (inputs.own() || missing.empty());
}

bool collect_twins(Source& author, Inputs& inputs) {
  for (const Model& model : inputs.models) {
    auto twin = author.model(model.label, {}, {});
    if (!twin) return false;
    inputs.author_twins.push_back(std::move(*twin));
  }
  return true;
}

void collect_pool(Source& author, Inputs& inputs) {
  for (const std::string& label : author.model_labels()) {
    if (std::ranges::count(inputs.models, label, &Model::label) > 0) continue;
    if (auto model = author.model(label, {}, {})) inputs.pool.push_back(std::move(*model));
  }
}

std::vector<InputFile> files_of(const Inputs& inputs) {
  std::vector<InputFile> files;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) {
      for (const InputFile& file : item.files) {
        const auto same = [&](const InputFile& old) {
          return old.name == file.name && old.sha256 == file.sha256 && old.live == file.live;
        };
        if (std::none_of(files.begin(), files.end(), same)) files.push_back(file);
      }
    }
  };
  add(inputs.models);
  add(inputs.author_twins);
  add(inputs.series);
  add(inputs.untrained);
  for (const auto& [arm, runs] : inputs.arms) add(runs);
  return files;
}

// Only formation is read from a live run, so other claims must not count it among their inputs.
void settle_live_runs(const Claim& claim, Inputs& inputs, Verdict& verdict) {
  for (auto& [arm, runs] : inputs.arms) {
    for (Run& run : runs) {
      if (!claim.needs.formation && run.files.size() > 1) {
        run.live_twin.reset();
        run.files.resize(1);
      }
      verdict.live_runs += run.live_twin ? 1 : 0;
    }
  }
}

}  // namespace

std::vector<Option> Session::options() {
  return {
      one_of(kEvidence.spellings,
             {"evidence", "KIND", "only author, own or printed; exit 3 if it is missing"}),
      {"author-tables", "DIR",
       "the author's tables (default: $QKSPEC_AUTHOR_TABLES, else a download)"},
      {"unpinned", "", "judge an author's table even if its digest differs from its pin"},
      {"own-tables", "DIR", "tables to add to the record, or to replace their twins in it", true},
      {"live-tables", "DIR",
       "tables measured just now; a run replaces only its twin's formation step", true}};
}

Session::Session(const Arguments& arguments) : expected_(read_expected()) {
  if (const auto kind = arguments.text("evidence")) wanted_ = kEvidence.parse(*kind);
  const auto folders = [&](const char* option) {
    const Labels names = arguments.all(option);
    return std::vector<Path>(names.begin(), names.end());
  };
  if (wanted_ != Evidence::Printed) {
    const auto named = arguments.has("author-tables") ? arguments.text("author-tables")
                                                      : environment("QKSPEC_AUTHOR_TABLES");
    author_ = author_tables(named, arguments.has("unpinned"));
  }
  if (!wanted_ || wanted_ == Evidence::Own)
    own_ = own_tables(folders("own-tables"), folders("live-tables"));
}

Case Session::gather(const Claim& claim, Evidence evidence) {
  Case result{&claim,
              std::nullopt,
              {},
              {.claim = claim.id,
               .statement = claim.statement,
               .rule = claim.rule,
               .evidence = evidence,
               .question = claim.question,
               .headline = claim.headline}};
  Verdict& verdict = result.verdict;
  if (claim.question && evidence != Evidence::Own) {
    verdict.reason = "Our own questions are judged on own evidence alone.";
    return result;
  }
  if (evidence == Evidence::Printed) {
    if (claim.judge_printed == nullptr) {
      verdict.reason =
          "Only the four headline claims can be tested on printed numbers; use author or own "
          "evidence.";
    } else {
      result.inputs = Inputs{evidence};
      verdict.inputs = {paper_.file};
    }
    return result;
  }
  if (evidence == Evidence::Author && claim.needs.composition) {
    verdict.reason =
        "The author's tables hold no K-composition between heads; it needs weights, and so own "
        "evidence.";
    return result;
  }
  Source& source = evidence == Evidence::Author ? *author_ : *own_;
  Inputs inputs{evidence};
  inputs.formation.interval = claim.needs.interval;
  const bool enough = collect(claim.needs, source, inputs, result.notes);
  const std::string objection = enough && claim.objection != nullptr ? claim.objection(inputs) : "";
  if (!enough || !objection.empty()) {
    verdict.evidence_missing = wanted_.has_value();
    verdict.reason =
        !enough && !source.remedy().empty()
            ? source.remedy()
            : fmt::format("{}; it needs {}.", enough ? objection : "Not measured", claim.remedy);
    return result;
  }
  if (claim.needs.author_twins && !collect_twins(*author_, inputs)) {
    verdict.reason = "It needs the author's tables as well as ours.";
    return result;
  }
  if (claim.needs.pooled && inputs.own()) collect_pool(*author_, inputs);
  settle_live_runs(claim, inputs, verdict);
  verdict.inputs = files_of(inputs);
  if (!verdict.pinned())
    result.notes.emplace_back("judged on unpinned tables, which differ from the author's");
  result.inputs = std::move(inputs);
  return result;
}

std::vector<Case> Session::gather(const Claim& claim) {
  if (wanted_ || claim.question) return {gather(claim, wanted_.value_or(Evidence::Own))};
  std::vector<Case> cases{gather(claim, Evidence::Author), gather(claim, Evidence::Own)};
  if (claim.judge_printed != nullptr) cases.push_back(gather(claim, Evidence::Printed));
  return cases;
}

Verdict Session::decide(const Case& prepared) const {
  Verdict verdict = prepared.verdict;
  if (!prepared.inputs) return verdict;
  const Stopwatch watch;
  Checks checks(paper_, verdict.claim, verdict.evidence);
  if (verdict.evidence == Evidence::Printed) {
    prepared.claim->judge_printed(checks);
  } else {
    prepared.claim->judge(*prepared.inputs, checks);
  }
  for (const std::string& note : prepared.notes) checks.note(note);
  checks.conclude(verdict);
  verdict.seconds = watch.seconds();
  // Live training rounds differently from one CPU to the next, so it is never held to the record.
  const auto expected = expected_.find({verdict.claim, verdict.evidence});
  if (expected != expected_.end() && expected->second != Outcome::NotRun && verdict.live_runs == 0)
    verdict.expected = expected->second;
  return verdict;
}

std::vector<Verdict> Session::judge(const std::vector<Claim>& claims) {
  std::vector<Case> cases;  // all first, so that a bad file is reported at once
  for (const Claim& claim : claims) {
    const bool beside_the_point =
        claim.question && !claims[0].question && wanted_ && wanted_ != Evidence::Own;
    if (beside_the_point) continue;
    for (Case& prepared : gather(claim)) cases.push_back(std::move(prepared));
  }
  Progress progress("judging", static_cast<double>(cases.size()));
  std::vector<Verdict> verdicts;
  for (const Case& prepared : cases) {
    Verdict& verdict = verdicts.emplace_back(decide(prepared));
    if (prepared.inputs && verdict.evidence != Evidence::Printed) {
      const Claim& claim = *prepared.claim;
      if (claim.figures != nullptr) verdict.figures = claim.figures(*prepared.inputs);
      if (claim.vary != nullptr)
        verdict.sensitivity = claim.vary(*prepared.inputs, {paper_, claim.id, verdict.evidence});
      std::erase_if(verdict.sensitivity, [](const Sensitivity& s) { return s.choices.empty(); });
    }
    progress.advance(1);
  }
  return verdicts;
}

}  // namespace qkspec::bench
