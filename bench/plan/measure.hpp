// Doing jobs, and recording their tables.
#pragma once

#include "bench/plan/plan.hpp"

namespace qkspec::bench {

/// The jobs whose tables in `out` are missing, damaged, or made by another command.
Jobs unrecorded(Jobs jobs, const Path& out);

/// What the jobs that are not yet done in `work` will download, and roughly how long they will
/// take.
std::string describe_work(const Jobs& jobs, const Path& work);

/// Fails if a job's tables could not be written to `out`, or would replace someone else's file.
void require_room(const Jobs& jobs, const Path& out);

/// Does each job under `work`, where it resumes and is kept until the measuring code changes, and
/// copies its tables to `out` as it finishes. Returns the tables that were skipped because their
/// model or text could not be fetched; any other failure throws.
Labels measure(const Jobs& jobs, const Path& work, const Path& out);

}  // namespace qkspec::bench
