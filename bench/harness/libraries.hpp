#pragma once

#include <string>

namespace qkspec::bench {

/// "Armadillo 11.4.2, Boost 1.74.0, …", for the context of a verdict or a timing. A library that
/// can tell its version is asked, since it may have been upgraded since the build.
std::string library_versions();

}  // namespace qkspec::bench
