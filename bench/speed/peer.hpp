// Another program, running beside us so that both can be timed turn and turn about. It writes its
// name, and then answers each line with a time in seconds. A line that starts with ! is an error.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <stdexcept>

#include "qk/options/arguments.hpp"

namespace qkspec::bench {

struct PeerError : std::runtime_error {
  PeerError(const std::string& why, bool has_stopped)
      : std::runtime_error(why), stopped(has_stopped) {}
  bool stopped;  // it crashed or hung, and did not just report an error
};

class Peer {
 public:
  /// --python.
  static Option option();
  /// The command that runs a script of peers/, in $QKSPEC_PYTHON or python3 if no Python is given.
  static std::vector<std::string> command(const std::optional<std::string>& python,
                                          const std::string& script,
                                          std::vector<std::string> words);
  /// Starts such a script. If it cannot run, says so and returns null.
  static std::unique_ptr<Peer> start(const Arguments& arguments, const std::string& script,
                                     std::vector<std::string> words);

  /// Waits for its name. It is ended if any answer takes over `timeout` seconds, unless that is 0.
  explicit Peer(std::vector<std::string> command, double timeout = 0);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  /// Has it do its work once, and returns the seconds that it reports. `request` is one line.
  double time_once(const std::string& request = "");

  /// Negative once it has stopped.
  [[nodiscard]] pid_t process() const { return process_; }

  std::string name;

 private:
  std::string read_answer(double timeout);
  /// Returns its status.
  int end();

  pid_t process_ = -1;
  int socket_ = -1;
  double timeout_;
};

}  // namespace qkspec::bench
