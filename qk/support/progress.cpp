#include "qk/support/progress.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>

#include "qk/support/error.hpp"

namespace qkspec {
namespace {

std::mutex warnings_mutex;
int warnings_holders = 0;
std::set<std::string> warnings_given;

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
    : label_(std::move(label)),
      total_(total),
      first_(done),
      done_(done),
      alone_(omp_in_parallel() == 0) {}

Progress::~Progress() {
  if (bar_open_) static_cast<void>(std::fputs("\r\033[K", stderr));
}

void Progress::skip(double amount) {
  const std::lock_guard lock(mutex_);
  first_ += amount;
  done_ += amount;
}

void Progress::set_total(double total) {
  const std::scoped_lock lock(mutex_);
  total_ = total;
}

void Progress::advance(double amount, std::string_view note) {
  Listener* listener = Listener::current;
  if (listener != nullptr) listener->poll();
  const std::scoped_lock lock(mutex_);
  done_ += amount;
  const double now = watch_.seconds();
  if (now < next_print_ || done_ <= first_ || total_ == 0) return;
  const double share = std::clamp(done_ / total_, 0.0, 1.0);
  const double left = std::max(1.0, now * (total_ - done_) / (done_ - first_));
  const std::string status = fmt::format(
      "{}{}{}",
      total_ == kUnknown ? format_duration(now) + " so far"
                         : fmt::format("{:3.0f}%, {} left", 100 * share, format_duration(left)),
      note.empty() ? "" : "; ", note);
  bar_open_ = listener == nullptr && alone_ && isatty(STDERR_FILENO) != 0;
  if (bar_open_) {
    // Line wrap is switched off while the bar is drawn, so a narrow terminal does not scroll.
    const std::string bar(static_cast<std::size_t>(share * 16), '#');
    fmt::print(stderr, "\r\033[?7l{} [{:.<16}] {}\033[K\033[?7h", label_, bar, status);
  } else {
    inform(label_ + ": " + status);
  }
  next_print_ = now + (bar_open_ || listener != nullptr ? 0.2 : 15);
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
  fmt::print(stderr, "warning: {}\n", line);
}

void inform(std::string_view message) {
  if (Listener* listener = Listener::current) return listener->status(message);
  fmt::print(stderr, "{}\n", message);
}

}  // namespace qkspec
