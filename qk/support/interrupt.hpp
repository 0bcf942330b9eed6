#pragma once

namespace qkspec {

/// Holds back Ctrl-C, SIGTERM and SIGHUP, so that a file can be finished or cleaned up. A signal
/// that came meanwhile ends the process when the last of these objects is destroyed.
class DeferredStop {
 public:
  DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
  ~DeferredStop();

  /// Whether such a signal is waiting.
  static bool requested();
};

}  // namespace qkspec
