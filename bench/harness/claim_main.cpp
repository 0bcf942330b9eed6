#include "bench/harness/benchmark_main.hpp"
#include "bench/harness/judge.hpp"
#include "bench/harness/reporter.hpp"
#include "bench/plan/go_text.hpp"
#include "bench/plan/measure.hpp"

namespace qkspec::bench {
namespace {

// Nothing is kept from one iteration to the next but downloads.
Verdict measure_and_decide(const Claim& claim, EvidenceKind kind, ModelSet models,
                           JudgeOptions options) {
  const TemporaryFolder folder;
  const Needs needs = claim.question && kind != EvidenceKind::Own ? Needs() : needs_on(claim, kind);
  Jobs jobs = plan(needs, {.models = models, .tables = tables_of(needs)});
  locate_text(jobs, go_text_path(folder.path / "work"), data_folder());
  fmt::print(stderr, "{}", describe_work(jobs, folder.path / "work"));
  const bool any = measure(jobs, folder.path / "work", folder.path / "tables").size() < jobs.size();
  options.no_record = true;
  if (any) options.live_tables = {folder.path / "tables"};
  return Judge(options).decide(claim, kind);
}

void label(benchmark::State& state, const Verdict& verdict) {
  const std::string text = kOutcomes.of(verdict.outcome) + ": " + verdict.reason;
  if (!verdict.ran()) return mark_skipped(state, text);
  state.SetLabel(text);
  for (const Check& check : verdict.checks) {
    if (check.kind != CheckKind::Conclusion) state.counters[check.name] = check.observed;
  }
  state.counters["measure_seconds"] = verdict.measure_seconds;
}

// "reproduced: p = 0.02857". JSON and CSV have the reason, and every figure.
std::string in_brief(const Verdict& verdict) {
  const std::string outcome = kOutcomes.of(verdict.outcome) + ": ";
  const Check* headline = verdict.headline_check();
  if (!verdict.ran() || headline == nullptr) return outcome + verdict.reason;
  const std::string& text = headline->observed_text;
  return outcome + headline->name + " = " +
         (text.empty() ? format_figure(headline->observed) : text);
}

struct ClaimOptions {
  JudgeOptions judging{};
  bool measure = false;
  std::optional<ModelSet> models{};
};

Settings settings_of(ClaimOptions& o) {
  return settings_of(o.judging) +
         Settings{
             {"measure", "", "first measure the claim's evidence from nothing, and time that too",
              field::on_switch(o.measure)},
             {"models", "SET", "the models that --measure scans: {} (default: small)",
              field::choice(o.models, kModelSets)}};
}

int run_claim(const Claim& claim, const ClaimOptions& given) {
  const bool measuring = given.measure;
  JudgeOptions options = given.judging;
  if (given.models && !measuring) fail("--models needs --measure; add it");
  if (measuring && !(options.own_tables.empty() && options.live_tables.empty()))
    fail("--measure starts from nothing; drop --{}-tables",
         options.own_tables.empty() ? "live" : "own");
  if (measuring && options.evidence.empty()) options.evidence = {EvidenceKind::Own};
  const ModelSet models = given.models.value_or(ModelSet::Small);
  Judge judge(options);
  std::map<EvidenceKind, Verdict> latest;
  Summaries summaries;
  for (const EvidenceKind kind : judge.kinds(claim)) {
    if (measuring && (kind == EvidenceKind::Author || kind == EvidenceKind::Printed))
      fail("{} evidence cannot be measured; drop --measure or --evidence", kEvidenceKinds.of(kind));
    // This first verdict reads the tables, outside the clock.
    const bool once = measuring || !judge.decide(claim, kind).ran();
    const std::string name = claim.id + "/" + kEvidenceKinds.of(kind);
    auto* entry = register_benchmark(name, [&, kind, name](benchmark::State& state) {
      while (state.KeepRunning())
        latest[kind] = measuring ? measure_and_decide(claim, kind, models, options)
                                 : judge.decide(claim, kind);
      label(state, latest[kind]);
      summaries[name] = in_brief(latest[kind]);
    });
    entry->UseRealTime()->Unit(benchmark::kMillisecond);
    if (once) entry->Iterations(1);
  }
  run_benchmarks(nullptr, &summaries);
  std::vector<Verdict> verdicts;
  verdicts.reserve(latest.size());
  for (const auto& [kind, verdict] : latest) verdicts.push_back(verdict);
  for (const std::string& note : judge.notes()) fmt::print(stderr, "{}\n", printable(note));
  return announce(exit_of(verdicts));
}

}  // namespace

int claim_main(int argc, char** argv, Claim (*make_claim)()) noexcept {
  return run_main([&] {
    const Claim claim = make_claim();
    return benchmark_main(argc, argv,
                          {"claim-" + claim.id,
                           "Judges and times the claim: " + claim.statement,
                           "",
                           0,
                           0,
                           listed<ClaimOptions>(),
                           {"--evidence author --benchmark_repetitions=9", "--measure"},
                           [&](const Arguments& arguments) {
                             return run_claim(claim, parsed<ClaimOptions>(arguments));
                           }});
  });
}

}  // namespace qkspec::bench
