// Whether a job's tables, as an earlier command left them, can be used again.
#pragma once

#include "bench/plan/jobs.hpp"

namespace qkspec::bench {

/// The job's table at `table`, and those of a scan's long tables beside it that a verdict reads.
std::vector<Path> tables_beside(const Job& job, const Path& table);

/// Whether each of those is there, and has the digest that its provenance states.
bool is_intact(const Job& job, const Path& table);

/// Whether they are intact, and were made by the job's command. A run that was told to stop
/// otherwise can be used too, if it went at least as far as the job would.
bool is_reusable(const Job& job, const Path& table);

}  // namespace qkspec::bench
