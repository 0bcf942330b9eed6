#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace qkspec {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// "0.4 ms", "12 s", "3 min", "2.5 h".
std::string format_duration(double seconds);

/// Progress and time left, on standard error. All the work under way shares one line: a terminal
/// redraws it, and a log gets it ever more rarely. Work that ends within a second shows nothing.
/// Safe to share between threads.
class Progress {
 public:
  /// A total that is not known yet. The time so far is then shown, and no time left.
  static constexpr double kUnknown = -1;

  /// `done` units were finished earlier, and do not count towards the rate.
  Progress(std::string label, double total, double done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(double amount, std::string_view note = "");
  /// Counts work that an earlier run had finished, without changing the estimated rate.
  void skip(double amount);
  void set_total(double total);

 private:
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] std::string status() const;
  [[nodiscard]] std::string shared_line(std::string_view note, bool with_bar) const;

  std::string label_;
  double total_;
  double first_;
  double done_;
  bool announced_ = false;
  Stopwatch watch_;
};

/// Prints a warning on standard error, above the line of progress.
void warn(std::string_view message);
/// While one exists, a warning that has been given is not given again.
struct WarningsOnce {
  WarningsOnce();
  WarningsOnce(const WarningsOnce&) = delete;
  WarningsOnce& operator=(const WarningsOnce&) = delete;
  ~WarningsOnce();
};
/// Prints a line on standard error that is information, and no warning.
void inform(std::string_view message);

/// Takes the place of the standard streams while the library runs inside another program. It is
/// called from any thread.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void output(std::string_view text) = 0;
  virtual void warning(std::string_view message) = 0;
  /// A line from inform(), or a line of progress that replaces the one before.
  virtual void status(std::string_view line) = 0;
  /// Called whenever work advances. It may throw, to stop the work.
  virtual void poll() = 0;

  static inline std::atomic<Listener*> current = nullptr;
};

}  // namespace qkspec
