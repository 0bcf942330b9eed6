#include "bench/plan/measure.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "qk/hub/http.hpp"
#include "qk/scan/ablate.hpp"
#include "qk/scan/scan.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/seed_range.hpp"

namespace qkspec::bench {
namespace {

namespace fs = std::filesystem;

// The key covers all that decides a result: the arguments, and every source of the libraries.
Path kept_table(const Job& job, const Path& work) {
  return work / sha256(source_digest() + compiler() + job.arguments()).substr(0, 16) /
         Path(job.table).filename();
}

bool is_done(const Job& job, const Path& work) {
  return fs::exists(kept_table(job, work)) &&
         fs::exists(with_suffix(kept_table(job, work), ".json"));
}

// Of a scan's long tables, only those that a verdict reads.
void record(const Job& job, const Path& from, const Path& to) {
  Labels endings{".csv"};
  if (const auto* scan = std::get_if<scan::ScanOptions>(&job.options);
      scan != nullptr && !scan->untrained) {
    if (!scan->composition || !scan->composition->empty()) endings.emplace_back(".composition.csv");
    if (scan->null_draws > 0) endings.emplace_back(".eigenvalues.csv");
  }
  const auto* ablation = std::get_if<scan::AblateOptions>(&job.options);
  if (ablation != nullptr && !ablation->heads.empty() && fs::exists(to) &&
      read_csv(to).rows() > ablation->heads.size()) {
    fmt::print(stderr, "{}kept: the sweep in {}, which has this head too\n", read_file(from),
               to.string());
    return;
  }
  std::vector<FileContent> files;
  for (const std::string& ending : endings) {
    for (const std::string& name : {ending, ending + ".json"})
      files.push_back(
          {Path(to).replace_extension(name), read_file(Path(from).replace_extension(name))});
  }
  write_files(files);
}

void complete(const Job& job, const Path& work, const Path& out) {
  const Path table = kept_table(job, work);
  const FileLock alone(table.parent_path() / "lock", job.table);
  const bool done = is_done(job, work);
  if (const auto* scan = std::get_if<scan::ScanOptions>(&job.options); scan != nullptr && !done)
    run_scan(*scan, table);
  if (const auto* ablation = std::get_if<scan::AblateOptions>(&job.options);
      ablation != nullptr && !done)
    run_ablation(*ablation, table);
  if (const auto* run = std::get_if<train::RunOptions>(&job.options); run != nullptr && !done)
    train_run(*run, table);
  record(job, table, out / job.table);
  if (!done) fmt::print(stderr, "measured {}\n", (out / job.table).string());
}

}  // namespace

std::string describe_work(const Jobs& jobs, const Path& work) {
  constexpr std::array kNouns{"scan", "ablation", "training run"};
  std::array<std::size_t, kNouns.size()> counts{};
  std::array<double, kNouns.size()> seconds{};
  Labels models;
  double megabytes = 0;
  std::size_t done = 0;
  for (const Job& job : jobs) {
    if (is_done(job, work)) {
      ++done;
      continue;
    }
    ++counts[job.options.index()];
    seconds[job.options.index()] += job.core_seconds / static_cast<double>(thread_count());
    if (job.model.empty() || std::ranges::count(models, job.model) > 0) continue;
    models.push_back(job.model);
    megabytes += job.download;
  }
  std::string text = fmt::format("The work, with rough times for {} core{}:\n", thread_count(),
                                 thread_count() > 1 ? "s" : "");
  if (!models.empty())
    text += fmt::format("  download {:.1f} GB, less what is in the cache:\n    {}\n",
                        megabytes / 1000, fmt::join(models, "\n    "));
  for (std::size_t i = 0; i < kNouns.size(); ++i) {
    if (counts[i] > 0)
      text += fmt::format("  {} {}{}: {}\n", counts[i], kNouns[i], counts[i] > 1 ? "s" : "",
                          format_duration(seconds[i]));
  }
  if (done > 0)
    text +=
        fmt::format("  {} of {} jobs are already done, in {}\n", done, jobs.size(), work.string());
  return text;
}

Labels measure(const Jobs& jobs, const Path& work, const Path& out) {
  for (const Job& job : jobs) require_writable(table_paths(out / job.table), {});
  Labels skipped;
  Jobs runs;
  for (const Job& job : jobs) {
    try {
      std::holds_alternative<train::RunOptions>(job.options) ? runs.push_back(job)
                                                             : complete(job, work, out);
    } catch (const hub::Unavailable& error) {
      fmt::print(stderr, "skipped {}: {}\n", job.table, printable(error.what()));
      skipped.push_back(job.table);
    }
  }
  train::share_cores(runs.size(), [&](std::size_t i) { complete(runs[i], work, out); });
  return skipped;
}

}  // namespace qkspec::bench
