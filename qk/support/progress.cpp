#include "qk/support/progress.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>
#include <vector>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

std::mutex warnings_mutex;
int warnings_holders = 0;
std::set<std::string> warnings_given;

constexpr double kQuietSeconds = 1;
constexpr double kRedrawSeconds = 0.2;
// A log hears at once of work that needs this long. Its other lines are at least half as far apart.
constexpr double kLongSeconds = 30;
constexpr double kLongestSilence = 600;

// The one line of progress. Its mutex also guards every Progress.
struct StatusLine {
  std::mutex mutex;
  std::vector<const Progress*> under_way;
  Stopwatch clock;
  double next_time = 0;
  bool drawn = false;

  void erase() {
    if (std::exchange(drawn, false)) static_cast<void>(std::fputs("\r\033[K", stderr));
  }
};

StatusLine& status_line() {
  static StatusLine line;
  return line;
}

void print_above_progress(std::string_view text) {
  const std::scoped_lock lock(status_line().mutex);
  status_line().erase();
  fmt::print(stderr, "{}\n", text);
}

}  // namespace

std::string format_duration(double seconds) {
  if (seconds < 0.00995) return fmt::format("{:.1f} ms", seconds * 1e3);
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1e3);
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

Progress::Progress(std::string label, double total, double done)
    : label_(printable(std::move(label))), total_(total), first_(done), done_(done) {
  const std::scoped_lock lock(status_line().mutex);
  status_line().under_way.push_back(this);
}

Progress::~Progress() {
  const std::scoped_lock lock(status_line().mutex);
  std::erase(status_line().under_way, this);
  status_line().erase();
}

void Progress::skip(double amount) {
  const std::scoped_lock lock(status_line().mutex);
  first_ += amount;
  done_ += amount;
}

void Progress::set_total(double total) {
  const std::scoped_lock lock(status_line().mutex);
  total_ = total;
}

double Progress::seconds_left() const {
  return std::max(1.0, watch_.seconds() * (total_ - done_) / (done_ - first_));
}

// Empty while there is nothing to tell.
std::string Progress::status() const {
  if (watch_.seconds() < kQuietSeconds || done_ <= first_ || total_ == 0) return "";
  if (total_ == kUnknown) return format_duration(watch_.seconds()) + " so far";
  return fmt::format("{:.0f}%, {} left", 100 * std::min(done_ / total_, 1.0),
                     format_duration(seconds_left()));
}

// Only work that is alone on the line has room for its bar and its note.
std::string Progress::shared_line(std::string_view note, bool with_bar) const {
  std::vector<std::string> parts;
  for (const Progress* work : status_line().under_way) {
    if (const std::string told = work->status(); !told.empty())
      parts.push_back(work->label_ + ": " + told);
  }
  if (parts.size() > 1) return fmt::format("{}", fmt::join(parts, " | "));
  const std::string noted = status() + (note.empty() ? "" : "; " + std::string(note));
  if (!with_bar || total_ == kUnknown) return label_ + ": " + noted;
  const std::string bar(static_cast<std::size_t>(std::min(done_ / total_, 1.0) * 16), '#');
  return fmt::format("{} [{:.<16}] {}", label_, bar, noted);
}

void Progress::advance(double amount, std::string_view note) {
  Listener* listener = Listener::current;
  if (listener != nullptr) listener->poll();
  StatusLine& line = status_line();
  const std::scoped_lock lock(line.mutex);
  done_ += amount;
  const double now = line.clock.seconds();
  if ((announced_ && now < line.next_time) || status().empty()) return;
  const bool is_news =
      !std::exchange(announced_, true) && (total_ == kUnknown || seconds_left() >= kLongSeconds);
  if (now < line.next_time && !is_news) return;
  line.next_time = now + kRedrawSeconds;
  if (listener != nullptr) return listener->status(shared_line(note, false));
  line.drawn = isatty(STDERR_FILENO) != 0;
  if (line.drawn) {
    // Line wrap is switched off while the line is drawn, so a narrow terminal does not scroll.
    fmt::print(stderr, "\r\033[?7l{}\033[K\033[?7h", shared_line(note, true));
  } else {
    fmt::print(stderr, "{}\n", shared_line(note, false));
    line.next_time = now + std::clamp(now / 2, kLongSeconds / 2, kLongestSilence);
  }
}

WarningsOnce::WarningsOnce() {
  const std::scoped_lock lock(warnings_mutex);
  ++warnings_holders;
}

WarningsOnce::~WarningsOnce() {
  const std::scoped_lock lock(warnings_mutex);
  if (--warnings_holders == 0) warnings_given.clear();
}

void warn(std::string_view message) {
  const std::string line = printable(std::string(message));
  if (const std::scoped_lock lock(warnings_mutex);
      warnings_holders > 0 && !warnings_given.insert(line).second)
    return;
  if (Listener* listener = Listener::current) return listener->warning(line);
  print_above_progress("warning: " + line);
}

void inform(std::string_view message) {
  if (Listener* listener = Listener::current) return listener->status(message);
  print_above_progress(message);
}

}  // namespace qkspec
