#include "qk/support/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace qkspec {
namespace {

// A forked child has none of OpenMP's waiting threads, and GCC's OpenMP would wait for them for
// ever. So they are ended before a fork, and each process starts its own when it next needs them.
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

}  // namespace

void set_threads(std::size_t count) {
  omp_set_num_threads(count == 0 ? omp_get_num_procs() : static_cast<int>(count));
}

std::size_t thread_count() {
  return omp_in_parallel() != 0 ? 1 : static_cast<std::size_t>(omp_get_max_threads());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
  if (count <= 1 || thread_count() == 1) {
    for (std::size_t index = 0; index < count; ++index) body(index, 0);
    return;
  }
  std::exception_ptr error;
  std::atomic<std::size_t> failed = count;
  const auto threads = static_cast<int>(std::min(count, thread_count()));
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::size_t index = 0; index < count; ++index) {
    if (index > failed) continue;
    try {
      body(index, static_cast<std::size_t>(omp_get_thread_num()));
    } catch (...) {
#pragma omp critical(qkspec_parallel_error)
      if (index < failed) {
        failed = index;
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace qkspec
