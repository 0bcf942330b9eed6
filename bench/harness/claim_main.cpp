#include "bench/harness/claim_main.hpp"

#include <cmath>

#include "bench/harness/benchmark_main.hpp"
#include "bench/harness/judge.hpp"
#include "bench/plan/measure.hpp"

namespace qkspec::bench {
namespace {

// Nothing is kept from one iteration to the next but downloads.
Verdict measure_and_decide(const Claim& claim, EvidenceKind kind, ModelSet models,
                           JudgeOptions options) {
  const TemporaryFolder folder;
  Needs needs = claim.needs;
  std::erase_if(needs, [&](const Need& need) {
    return claim.question ? kind != EvidenceKind::Own
                          : is_replay(need) != (kind == EvidenceKind::Replay);
  });
  const Jobs jobs = plan(needs, {.models = models, .tables = tables_of(needs)});
  fmt::print(stderr, "{}", describe_work(jobs, folder.path / "work"));
  const bool any = measure(jobs, folder.path / "work", folder.path / "tables").size() < jobs.size();
  options.no_record = true;
  if (any) options.live_tables = {folder.path / "tables"};
  return Judge(options).decide(claim, kind);
}

void label(benchmark::State& state, const Verdict& verdict) {
  state.SetLabel(kOutcomes.of(verdict.outcome) + ": " + verdict.reason);
  for (const Check& check : verdict.checks) {
    // A counter that is not finite would make the JSON output invalid.
    if (check.kind != CheckKind::Conclusion && std::isfinite(check.observed))
      state.counters[check.name] = check.observed;
  }
  if (std::isfinite(verdict.measure_seconds))
    state.counters["measure_seconds"] = verdict.measure_seconds;
}

int run_claim(const Claim& claim, const Arguments& arguments) {
  const bool measuring = arguments.has("measure");
  if (arguments.has("models") && !measuring) fail("--models needs --measure; add it");
  for (const char* option : {"own-tables", "live-tables"}) {
    if (measuring && arguments.has(option))
      fail("--measure starts from nothing; drop --{}", option);
  }
  const ModelSet models = kModelSets.parse(arguments.text("models").value_or("small"));
  auto options = parsed<JudgeOptions>(arguments);
  if (measuring && options.evidence.empty()) options.evidence = {EvidenceKind::Own};
  Judge judge(options);
  std::map<EvidenceKind, Verdict> latest;
  for (const EvidenceKind kind : judge.kinds(claim)) {
    if (measuring && (kind == EvidenceKind::Author || kind == EvidenceKind::Printed))
      fail("{} evidence cannot be measured; drop --measure or --evidence", kEvidenceKinds.of(kind));
    // Google Benchmark has no neutral skip, so a claim that cannot run is one empty iteration. This
    // first verdict also reads the tables, outside the clock.
    const bool once = measuring || judge.decide(claim, kind).outcome == Outcome::NotRun;
    auto* entry = register_benchmark(
        claim.id + "/" + kEvidenceKinds.of(kind), [&, kind](benchmark::State& state) {
          while (state.KeepRunning())
            latest[kind] = measuring ? measure_and_decide(claim, kind, models, options)
                                     : judge.decide(claim, kind);
          label(state, latest[kind]);
        });
    entry->UseRealTime()->Unit(benchmark::kMillisecond);
    if (once) entry->Iterations(1);
  }
  run_benchmarks();
  std::vector<Verdict> verdicts;
  verdicts.reserve(latest.size());
  for (const auto& [kind, verdict] : latest) verdicts.push_back(verdict);
  for (const std::string& note : judge.notes()) fmt::print(stderr, "{}\n", printable(note));
  return exit_status(verdicts);
}

}  // namespace

int claim_main(int argc, char** argv, Claim (*make_claim)()) noexcept {
  return run_main([&] {
    const Claim claim = make_claim();
    std::vector<Option> options = listed<JudgeOptions>();
    options.push_back(
        {"measure", "", "measure the claim's evidence from nothing, inside the timed region"});
    options.push_back(one_of(kModelSets.spellings,
                             {"models", "SET", "that --measure scans: small (default) or paper"}));
    return benchmark_main(
        argc, argv,
        {"claim-" + claim.id,
         "Judges and times the claim: " + claim.statement,
         "",
         0,
         0,
         options,
         {"--evidence author --benchmark_repetitions=9", "--measure"},
         [&](const Arguments& arguments) { return run_claim(claim, arguments); }});
  });
}

}  // namespace qkspec::bench
