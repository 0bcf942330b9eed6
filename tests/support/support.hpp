#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "qk/support/outputs.hpp"

namespace qkspec::test {

/// A path in the source tree.
Path source_path(const std::string& relative);

/// A folder that is removed with this object. Its name has a space and an accent.
struct Scratch : TemporaryFolder {
  Scratch() : TemporaryFolder("qkspec té") {}
  Path operator/(const std::string& name) const { return path / name; }
};

/// Sets or unsets an environment variable until this object ends.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

void on_every_instruction_set(const std::function<void(const std::string&)>& body);
void with_threads(std::size_t count, const std::function<void()>& body);

/// Ends the program so that CTest counts a skip. Tests that call this have a hidden tag for what
/// they need, such as [.author], and each tag is a CTest test of its own.
[[noreturn]] void skip(const std::string& why);
/// The folder that QKSPEC_AUTHOR_TABLES names, or the download cache; skips if there is neither.
Path author_tables();

struct Outcome {
  int status = 0;  // the exit status, or minus the signal
  std::string out;
  std::string err;
};

struct Conditions {
  std::vector<std::string> wrapper{};  // a command that runs the program, such as prlimit
  /// Asked again and again, with standard error so far. Once it is true, `signal` is sent.
  std::function<bool(const std::string&)> stop_when{};
  int signal = SIGKILL;
};

/// Runs one of the project's programs.
Outcome run_under(const Conditions& conditions, const std::vector<std::string>& words);
/// Likewise. It is killed with SIGKILL once `kill_when` is true.
Outcome run(const std::vector<std::string>& words, const std::function<bool()>& kill_when = {});

}  // namespace qkspec::test
