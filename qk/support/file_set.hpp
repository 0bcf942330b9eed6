#pragma once

#include <span>

#include "qk/support/files.hpp"

namespace qkspec {

struct FileContent {
  Path path;
  std::string_view bytes;
};

/// As write_file, for files that belong together: none is renamed until all are written, so a full
/// disk cannot leave old ones beside new ones.
void write_files(std::span<const FileContent> files);

}  // namespace qkspec
