#include "qk/scan/in_memory.hpp"

#include <algorithm>

#include "qk/support/error.hpp"

namespace qkspec::scan {

std::optional<Path> name_of_sequences(const std::optional<Path>& file, const Sequences& given,
                                      const std::string& name) {
  if (given.empty()) return file;
  if (file)
    fail("{}: sequences in memory are given as well; give only one of them", file->string());
  if (given.size() > kMaxSequences)
    fail("{}: {} sequences are past the limit of {}; give fewer", name, given.size(),
         kMaxSequences);
  return name;
}

std::vector<checkpoint::Source> all_checkpoints(std::vector<checkpoint::Source> named,
                                                const InMemory& given) {
  for (const checkpoint::Source& source : given.checkpoints) {
    const auto same = [&](const checkpoint::Source& other) {
      return other.name == source.name && other.revision == source.revision;
    };
    if (std::ranges::any_of(named, same))
      fail("{}: a second model has this name at {}; give each its own name or revision",
           source.name, source.revision);
    named.push_back(source);
  }
  if (named.empty()) fail("there is no model to measure; name one");
  return named;
}

}  // namespace qkspec::scan
