#include "bench/plan/measure.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "bench/plan/go_text.hpp"
#include "bench/plan/kept.hpp"
#include "qk/hub/http.hpp"
#include "qk/scan/ablate.hpp"
#include "qk/scan/saving.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/digest.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/provenance.hpp"
#include "qk/train/training.hpp"

namespace qkspec::bench {
namespace {

namespace fs = std::filesystem;

// The key covers all that decides a result: the arguments, and every source of the libraries.
Path kept_table(const Job& job, const Path& work) {
  return work / sha256(source_digest() + compiler() + job.arguments()).substr(0, 16) /
         Path(job.table).filename();
}

void record(const Job& job, const Path& from, const Path& to) {
  const auto* ablation = std::get_if<scan::AblateOptions>(&job.options);
  if (ablation != nullptr && !ablation->heads.empty() && fs::exists(to) &&
      read_csv(to).rows() > ablation->heads.size()) {
    fmt::print(stderr, "{}This is not saved, since {} has that head and all the others.\n",
               read_file(from), to.string());
    return;
  }
  std::vector<FileContent> files;
  for (const Path& table : tables_beside(job, from)) {
    for (const Path& file : {table, with_suffix(table, ".json")})
      files.push_back({to.parent_path() / file.filename(), read_file(file)});
  }
  write_files(files);
}

// Its unfinished work stays, since that has checks of its own.
void discard_damaged(const Job& job, const Path& table) {
  if (fs::exists(table)) inform(table.string() + ": is damaged, and is measured again");
  for (const Path& file : tables_beside(job, table)) {
    fs::remove(file);
    fs::remove(with_suffix(file, ".json"));
  }
}

void complete(const Job& job, const Path& work, const Path& out) {
  const Path table = kept_table(job, work);
  const FileLock alone(table.parent_path() / "lock", job.table);
  const bool kept = is_intact(job, table);
  if (!kept) {
    discard_damaged(job, table);
    if (const auto* scan = std::get_if<scan::ScanOptions>(&job.options)) run_scan(*scan, table);
    if (const auto* ablation = std::get_if<scan::AblateOptions>(&job.options))
      run_ablation(*ablation, table);
    if (const auto* run = std::get_if<train::RunOptions>(&job.options)) run_training(*run, table);
  }
  record(job, table, out / job.table);
  if (!kept) inform("measured " + (out / job.table).string());
}

bool lacks_text(const Jobs& jobs, const Path& work) {
  return std::ranges::any_of(jobs, [&](const Job& job) {
    return job.part == Part::Text && !is_intact(job, kept_table(job, work));
  });
}

// The user has named only the folder, and so has not agreed to lose this file.
void require_ours(const Path& table) {
  if (!fs::is_regular_file(table) || fs::exists(with_suffix(table, ".json"))) return;
  const MappedFile file(table);
  if (!file.bytes().starts_with("model,revision,") && !file.bytes().starts_with("positions,arm,"))
    fail("{}: would be replaced by a measured table; move it, or choose another --out",
         table.string());
}

}  // namespace

Jobs unrecorded(Jobs jobs, const Path& out) {
  std::erase_if(jobs, [&](const Job& job) { return is_reusable(job, out / job.table); });
  return jobs;
}

void require_room(const Jobs& jobs, const Path& out) {
  for (const Job& job : jobs) {
    const Path table = out / job.table;
    require_ours(table);
    const bool scans = std::holds_alternative<scan::ScanOptions>(job.options);
    require_writable(scans ? scan::scan_paths(table) : table_paths(table), {});
  }
}

std::string describe_work(const Jobs& jobs, const Path& work) {
  constexpr std::array kNouns{"scan", "ablation", "training run"};
  std::array<std::size_t, kNouns.size()> counts{};
  std::array<double, kNouns.size()> seconds{};
  Labels models;
  double megabytes = 0;
  std::size_t done = 0;
  for (const Job& job : jobs) {
    if (is_intact(job, kept_table(job, work))) {
      ++done;
      continue;
    }
    ++counts[job.options.index()];
    seconds[job.options.index()] += job.core_seconds / static_cast<double>(thread_count());
    if (job.model.empty() || contains(models, job.model)) continue;
    models.push_back(job.model);
    megabytes += job.download;
  }
  std::string text = fmt::format("To measure, with rough times for {} core{}:\n", thread_count(),
                                 thread_count() > 1 ? "s" : "");
  if (!models.empty())
    text += fmt::format("  download {:.1f} GB, less what is in the cache:\n    {}\n",
                        megabytes / 1000, fmt::join(models, "\n    "));
  if (lacks_text(jobs, work) && !fs::exists(go_text_path(work)))
    text += "  download the Go sources (18 MB) with apt-get, unless --text gives them\n";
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
  require_room(jobs, out);
  Labels skipped;
  Jobs runs;
  for (const Job& job : jobs) {
    try {
      std::holds_alternative<train::RunOptions>(job.options) ? runs.push_back(job)
                                                             : complete(job, work, out);
    } catch (const hub::Unavailable& error) {
      inform(fmt::format("skipped {}: {}", job.table, printable(error.what())));
      skipped.push_back(job.table);
    }
  }
  try {
    if (lacks_text(runs, work)) fetch_go_text(go_text_path(work));
  } catch (const hub::Unavailable& error) {
    inform("skipped the runs on text: " + printable(error.what()));
    std::erase_if(runs, [&](const Job& job) {
      const bool lost = lacks_text({job}, work);
      if (lost) skipped.push_back(job.table);
      return lost;
    });
  }
  train::share_cores(runs.size(), [&](std::size_t i) { complete(runs[i], work, out); });
  return skipped;
}

}  // namespace qkspec::bench
