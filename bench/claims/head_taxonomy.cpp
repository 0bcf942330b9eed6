#include "bench/harness/claim.hpp"
#include "bench/harness/figures.hpp"
#include "stats/adjust.hpp"
#include "stats/correlation.hpp"

namespace qkspec::bench::claims {
namespace {

constexpr const char* kRule =
    "§4. In GPT-2, Spearman's ρ between three weight measures and prev, dup and ind must have "
    "the printed signs with q < 0.001, and with copying must have q > 0.05. The twelve are one "
    "Benjamini–Hochberg family.";

void judge(const Inputs& inputs, Checks& checks) {
  const Model& gpt2 = inputs.models[0];
  std::vector<std::string> names;
  std::vector<double> rho;
  std::vector<double> p;
  for (const char* measure : {"dir_frac", "content_pos_frac", "imag_mass"}) {
    for (const char* behaviour : {"prev", "dup", "ind", "copying"}) {
      const stats::TestResult test = stats::spearman(gpt2[measure], gpt2[behaviour]);
      names.push_back(fmt::format("{} with {}", measure, behaviour));
      rho.push_back(test.statistic);
      p.push_back(test.p);
    }
  }
  const std::vector<double> q = stats::adjust(p).q;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].ends_with("copying")) {
      checks.conclusion("no correlation of " + names[i] + ", q > 0.05", q[i] > kLevel, q[i]);
      checks.report(names[i], rho[i]);
      continue;
    }
    checks.conclusion("the printed sign of " + names[i] + ", q < 0.001",
                      significantly_positive(rho[i] * checks.printed(names[i]).value, q[i], 0.001),
                      q[i]);
    checks.figure(names[i], rho[i]);
  }
}

Figures figures(const Inputs& inputs) {
  return {by_head(inputs.models, "dir_frac", "prev"), by_head(inputs.models, "dir_frac", "ind")};
}

}  // namespace

Claim head_taxonomy() {
  return {.id = "head-taxonomy",
          .statement =
              "In GPT-2 the weight measures sort heads by where they attend, but not by copying.",
          .rule = kRule,
          .headline = "dir_frac with prev",
          .needs = {.models = {"gpt2"},
                    .columns = {"dir_frac", "content_pos_frac", "imag_mass", "prev", "dup", "ind",
                                "copying"}},
          .remedy = kNeedsBehaviour,
          .judge = judge,
          .figures = figures};
}

}  // namespace qkspec::bench::claims
