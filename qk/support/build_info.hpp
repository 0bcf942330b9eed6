// What this program was built from, and what it runs on.
#pragma once

#include <optional>
#include <string>

namespace qkspec {

std::string version();
/// The git commit, with "-dirty" if tracked sources differed from it; "unknown" outside git.
std::string commit();
/// A digest of the sources that can change a measurement. Unfinished work is resumed only by a
/// program with the same digest.
std::string source_digest();
std::string compiler();
std::string cpu_name();
/// An environment variable's value; unset and empty are alike.
std::optional<std::string> environment(const char* name);

}  // namespace qkspec
