#include "qk/support/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace qkspec {

double memory_limit() {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page;
  // Libraries and their buffers have taken some hundred megabytes of the address space already.
  double mapped_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) -
                                  (resource == RLIMIT_AS ? mapped_pages * page : 0));
  }
  if (double limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace qkspec
