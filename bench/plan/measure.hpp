// Doing jobs, and recording their tables.
#pragma once

#include "bench/plan/plan.hpp"

namespace qkspec::bench {

/// What the jobs that are not yet done in `work` will download, and roughly how long they will
/// take.
std::string describe_work(const Jobs& jobs, const Path& work);

/// Does each job under `work`, where it resumes and is kept until the measuring code changes, and
/// copies its tables to `out` as it finishes. Returns the tables that were skipped because the hub
/// did not give their model; any other failure throws.
Labels measure(const Jobs& jobs, const Path& work, const Path& out);

}  // namespace qkspec::bench
