// The rules for evidence that comes from a few seeds of training.
#pragma once

#include "bench/harness/checks.hpp"
#include "bench/harness/inputs.hpp"

namespace qkspec::bench {

/// The paper's five arms.
std::vector<std::string> grid_arms();

/// One arm's formation steps.
struct Formation {
  std::vector<double> steps;   // a run that never forms has its last step: a lower bound
  std::vector<double> ranked;  // for rank tests, in which such runs tie last
  std::size_t unformed = 0;

  [[nodiscard]] stats::Summary summary() const { return stats::summarise(steps); }
};

/// Every arm's formation. A run that was stopped, unformed, before some other run formed cannot be
/// ranked and is left out. Notes count those, the runs that never form, and the live ones.
std::map<std::string, Formation> read_formation(const Inputs& inputs, Checks& checks);

/// Whether every arm has a run left. If not, a claim has nothing to check, and is inconclusive.
bool all_ranked(const std::map<std::string, Formation>& arms);

/// A decision stands only if later formation of the runs that never formed could not overturn it.
Decision unless_overturned(Decision decision, bool may_weaken, bool may_strengthen);

/// A run's evaluation 500 steps after formation, if it has one.
std::optional<std::size_t> settled_row(const Inputs& inputs, const Run& run);

/// An arm's printed mean and deviation, over five seeds.
stats::Summary printed_formation(const Paper& paper, const std::string& arm);

/// Checks an arm's mean formation step: on own evidence, within the spread of both sets of seeds.
void mean_figure(Checks& checks, const Inputs& inputs, const std::string& arm,
                 const Formation& formation);
/// Likewise for the ratio of two arms' means, which `name` prints.
void ratio_figure(Checks& checks, const Inputs& inputs, const std::string& name,
                  const std::string& arm, const std::string& baseline,
                  const std::map<std::string, Formation>& arms);
/// The mean over runs of a value at the end of training. Own evidence only reports it unless five
/// runs went the whole 6,000 steps.
void final_figure(Checks& checks, const Inputs& inputs, const std::string& name,
                  const std::vector<Run>& runs, const std::function<double(const Run&)>& value);

/// A rule that `margin` of `value` is positive in every run; the worst value is shown. A run
/// stopped before 6,000 steps, and before 500 steps after formation, cannot fail it.
void every_run(Checks& checks, const std::string& name, const std::vector<Run>& runs,
               const std::function<double(const Run&)>& value,
               const std::function<double(double)>& margin);

}  // namespace qkspec::bench
