#pragma once

namespace qkspec {

/// The most bytes that this process may ask for: the machine's, its container's, or what is left of
/// its own limit.
double memory_limit();

}  // namespace qkspec
