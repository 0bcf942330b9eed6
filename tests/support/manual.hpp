#pragma once

#include <algorithm>

#include "tests/support/support.hpp"

namespace qkspec::test {

/// The README, and then the pages in docs/ by name.
inline Paths manual_pages() {
  Paths pages{source_path("README.md")};
  for (const Path& file : std::filesystem::directory_iterator(source_path("docs"))) {
    if (file.extension() == ".md") pages.push_back(file);
  }
  std::sort(pages.begin() + 1, pages.end());
  return pages;
}

}  // namespace qkspec::test
