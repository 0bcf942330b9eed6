#include "bench/harness/claim_main.hpp"

#include <benchmark/benchmark.h>

#include <cmath>

#include "bench/harness/benchmark_main.hpp"
#include "bench/harness/session.hpp"

namespace qkspec::bench {
namespace {

// Google Benchmark has no neutral skip, so a claim that cannot run is one empty iteration.
void time_case(benchmark::State& state, const Session& session, const Case& prepared,
               std::optional<Verdict>& verdict) {
  while (state.KeepRunning()) verdict = session.decide(prepared);
  state.SetLabel(kOutcomes.of(verdict->outcome) + ": " + verdict->reason);
  for (const Check& check : verdict->checks) {
    // A counter that is not finite would make the JSON output invalid.
    if (check.kind != CheckKind::Conclusion && std::isfinite(check.observed))
      state.counters[check.name] = check.observed;
  }
}

int run(const Claim& claim, const Arguments& arguments) {
  Session session(arguments);
  const std::vector<Case> cases = session.gather(claim);
  std::vector<std::optional<Verdict>> results(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::string name = claim.id + "/" + kEvidence.of(cases[i].verdict.evidence);
    auto* entry = register_benchmark(
        name, [&, i](benchmark::State& state) { time_case(state, session, cases[i], results[i]); });
    entry->UseRealTime()->Unit(benchmark::kMillisecond);
    if (!cases[i].inputs) entry->Iterations(1);
  }
  run_benchmarks();
  std::vector<Verdict> verdicts;
  for (const auto& verdict : results) {
    if (verdict) verdicts.push_back(*verdict);
  }
  return exit_status(verdicts);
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
                           Session::options(),
                           {"--evidence author --benchmark_repetitions=9"},
                           [&](const Arguments& arguments) { return run(claim, arguments); }});
  });
}

}  // namespace qkspec::bench
