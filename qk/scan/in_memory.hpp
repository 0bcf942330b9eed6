// What a program that links the library can hand to a scan or an ablation in place of files.
#pragma once

#include "qk/scan/sequences.hpp"

namespace qkspec::scan {

struct InMemory {
  /// Measured after the models that the options name. Those of one name are a series.
  std::vector<checkpoint::Source> checkpoints{};
  Sequences tokens{};  // the probes, as --tokens gives them
  Sequences corpus{};  // the text of an ablation, as --corpus gives it
};

/// The name by which messages and provenance know an option's sequences: its file's, or `name` if
/// they are `given` in memory. Fails if there are both.
std::optional<Path> name_of_sequences(const std::optional<Path>& file, const Sequences& given,
                                      const std::string& name);

/// The checkpoints that find_checkpoints gives, and then those in memory.
std::vector<checkpoint::Source> all_checkpoints(std::vector<checkpoint::Source> named,
                                                const InMemory& given);

}  // namespace qkspec::scan
