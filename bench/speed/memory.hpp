#pragma once

#include <sys/types.h>

#include <atomic>
#include <thread>

namespace qkspec::bench {

/// The most private memory that a process has while this lives, read every 20 ms. Mapped files do
/// not count: the system takes their pages back when it needs them.
class MemoryWatch {
 public:
  explicit MemoryWatch(pid_t process);

  [[nodiscard]] double megabytes() const { return kibibytes_ * 1024 / 1e6; }

 private:
  std::atomic<double> kibibytes_ = 0;
  std::jthread thread_;
};

}  // namespace qkspec::bench
