// A Python script under peers/, running beside us so that both can be timed turn and turn about.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "qk/options/arguments.hpp"

namespace qkspec::bench {

class Peer {
 public:
  /// --python.
  static Option option();
  /// Waits for the script's first line, its name. If none comes, says so and returns null.
  static std::unique_ptr<Peer> start(const Arguments& arguments, const std::string& script,
                                     std::vector<std::string> words);

  Peer() = default;
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  /// Has it do its work once, and returns the seconds that it reports. `request` is one line.
  double time_once(const std::string& request = "");

  [[nodiscard]] pid_t process() const { return process_; }

  std::string name;

 private:
  [[nodiscard]] std::optional<std::string> read_line() const;

  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace qkspec::bench
