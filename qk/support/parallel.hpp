#pragma once

#include <cstddef>
#include <functional>

namespace qkspec {

/// Sets the number of threads for all later work; 0 means every core.
void set_threads(std::size_t count);
std::size_t thread_count();

/// Runs body(index, worker) for each index below `count`, in any order. `worker` is below both
/// `count` and thread_count(), and no two running calls share one. The exception of the lowest
/// failing index is rethrown. Inside another parallel_for the loop runs on the calling thread, as
/// worker 0.
void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);

}  // namespace qkspec
