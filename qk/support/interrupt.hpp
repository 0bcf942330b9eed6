#pragma once

namespace qkspec {

/// While one exists, Ctrl-C, SIGTERM and SIGHUP wait. They end the process when the last one ends.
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
