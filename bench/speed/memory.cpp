#include "bench/speed/memory.hpp"

#include <fstream>
#include <string>

namespace qkspec::bench {

MemoryWatch::MemoryWatch(pid_t process)
    : thread_([this, process](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          std::ifstream status("/proc/" + std::to_string(process) + "/status");
          for (std::string word; status >> word;) {
            double size = 0;
            if (word == "RssAnon:" && status >> size && size > kibibytes_) kibibytes_ = size;
          }
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
      }) {}

}  // namespace qkspec::bench
