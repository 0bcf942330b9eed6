#pragma once

#include "qk/hub/http.hpp"
#include "qk/support/files.hpp"

namespace qkspec::hub {

struct Download {
  std::string url;
  std::string token;
  /// The content's SHA-256, or its git blob SHA-1; the length tells which.
  std::string digest;
  std::string label;
  Path target;
  Path lock;
};

/// Downloads to `target`.incomplete, resuming whatever is there, checks the digest, and only then
/// renames. Does nothing if the target exists. Throws Unavailable if the server does not deliver.
void download(const Download& job);

/// Whether it is 1, ON, YES or TRUE, in any case.
bool is_switched_on(const char* variable);
/// With a leading ~ and any $VARIABLE replaced, as a job file or a notebook leaves them.
Path expanded(const Path& path);

/// Whether HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE forbids the network.
bool offline();

/// $XDG_CACHE_HOME, else ~/.cache.
Path user_cache();

}  // namespace qkspec::hub
