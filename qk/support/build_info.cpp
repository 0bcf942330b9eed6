#include "qk/support/build_info.hpp"

#include <sys/utsname.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "qkspec_commit.hpp"

namespace qkspec {

std::string version() { return QKSPEC_VERSION; }
std::string commit() { return QKSPEC_COMMIT; }
std::string source_digest() { return QKSPEC_SOURCES; }
std::string compiler() { return QKSPEC_COMPILER; }

std::string cpu_name() {
  std::map<std::string, std::string> fields;
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    fields[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
  }
  if (!fields.contains("model name")) {
    utsname system{};
    return uname(&system) == 0 ? system.machine : "unknown";
  }
  // Virtual machines often hide the product name; family and model still identify the core.
  if (!fields.contains("cpu family")) return fields["model name"];
  return fields["model name"] + " (family " + fields["cpu family"] + ", model " + fields["model"] +
         ")";
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace qkspec
