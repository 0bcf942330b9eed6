#include "qk/support/interrupt.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace qkspec {
namespace {

using Action = struct sigaction;
constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> waiting = 0;
std::mutex mutex;
int holders = 0;
std::array<Action, kSignals.size()> before{};

}  // namespace

DeferredStop::DeferredStop() {
  const std::scoped_lock lock(mutex);
  if (holders++ > 0) return;
  Action note{};
  note.sa_handler = [](int signal) { waiting = signal; };
  note.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &before[i]);
    if (before[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &note, nullptr);  // as under nohup
  }
}

DeferredStop::~DeferredStop() {
  const std::scoped_lock lock(mutex);
  if (--holders > 0) return;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before[i], nullptr);
  if (const int signal = waiting.exchange(0)) static_cast<void>(std::raise(signal));
}

bool DeferredStop::requested() { return waiting != 0; }

}  // namespace qkspec
