#include "qk/support/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace qkspec {

double memory_limit() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  if (double limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace qkspec
