#include "bench/plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include "qk/support/contains.hpp"

namespace qkspec::bench {
namespace {

// Makes `job` meet the need behind `other` too. Both make the same table.
void widen(Job& job, const Job& other) {
  if (auto* scan = std::get_if<scan::ScanOptions>(&job.options)) {
    const auto& also = std::get<scan::ScanOptions>(other.options);
    scan->null_draws = std::max(scan->null_draws, also.null_draws);
    if (!scan->composition || !also.composition) return;
    for (const auto& head : *also.composition) {
      if (!contains(*scan->composition, head)) scan->composition->push_back(head);
    }
  } else if (auto* run = std::get_if<train::RunOptions>(&job.options)) {
    const auto& also = std::get<train::RunOptions>(other.options);
    if (!run->stop_after_formation && !run->stop_at_loss) return;
    if (!also.stop_after_formation && !also.stop_at_loss) {
      job = other;
      return;
    }
    run->stop_after_formation = std::max(run->stop_after_formation, also.stop_after_formation);
    if (also.stop_at_loss)
      run->stop_at_loss = std::min(*also.stop_at_loss, run->stop_at_loss.value_or(HUGE_VAL));
    job.core_seconds = training_cost(*run);
  } else {
    auto& heads = std::get<scan::AblateOptions>(job.options).heads;
    for (const auto& head : std::get<scan::AblateOptions>(other.options).heads) {
      if (!contains(heads, head)) heads.push_back(head);
    }
  }
}

void never_stop_early(Job& job) {
  auto* run = std::get_if<train::RunOptions>(&job.options);
  if (run == nullptr) return;
  run->stop_after_formation.reset();
  run->stop_at_loss.reset();
  job.core_seconds = training_cost(*run);
}

Jobs united(const Needs& needs, bool full) {
  Jobs all;
  for (const Need& need : needs) {
    for (Job& job : jobs_of(need)) {
      if (full) never_stop_early(job);
      const auto same = std::ranges::find_if(all, [&](const Job& other) {
        return other.table == job.table && other.part == job.part;
      });
      same == all.end() ? all.push_back(job) : widen(*same, job);
    }
  }
  std::ranges::stable_sort(all, {}, &Job::turn);
  return all;
}

// What make reproduce measures afresh: GPT-2, and one pair of the runs behind the paper's 2.9×.
Jobs live_jobs(Jobs all) {
  std::erase_if(all, [](const Job& job) {
    return job.part != Part::Scans || job.model != find_model("gpt2")->hub_name;
  });
  for (const Recipe& arm : {kApeSym, kApeFree})
    all.push_back(run_job({.recipe = on_paper_streams(arm), .stop_after_formation = 0}));
  return all;
}

std::vector<Part> parts_of(const JobFilter& selection) {
  std::vector<Part> parts = selection.parts;
  if (contains(parts, Part::Sweeps)) std::erase(parts, Part::Ablations);
  if (!parts.empty()) return parts;
  parts = {Part::Scans, Part::Sweeps};
  const bool paper = selection.models == ModelSet::Paper;
  if (selection.tables || paper) parts.push_back(Part::Series);
  if (selection.tables || !paper)
    parts.insert(parts.end(), {Part::Runs, Part::Replay, Part::Controls});
  if (selection.tables) parts.push_back(Part::Text);
  return parts;
}

}  // namespace

Jobs plan(const Needs& needs, const JobFilter& selection) {
  const Jobs all = united(needs, selection.full);
  Jobs jobs;
  for (const Part part : parts_of(selection)) {
    for (const Job& job : part == Part::Live ? live_jobs(all) : all) {
      const bool selected = (part == Part::Live || job.part == part) &&
                            (job.set == selection.models || job.set == ModelSet::Both) &&
                            (!selection.tables || contains(*selection.tables, job.table));
      if (selected && !contains(jobs, job.table, &Job::table)) jobs.push_back(job);
    }
  }
  return jobs;
}

Labels tables_of(const Needs& needs) {
  Labels tables;
  for (const Need& need : needs) {
    for (const Job& job : jobs_of(need)) tables.push_back(job.table);
  }
  return tables;
}

}  // namespace qkspec::bench
