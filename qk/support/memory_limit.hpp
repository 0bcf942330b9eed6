#pragma once

namespace qkspec {

/// The most bytes that this process may use: the machine's, its container's or its own limit.
double memory_limit();

}  // namespace qkspec
