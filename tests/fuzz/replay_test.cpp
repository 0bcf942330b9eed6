#include "tests/fuzz/targets.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

// A folder's subfolders are named after the parsers.
void replay(const std::string& folder, bool accepted) {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (!entry.is_regular_file()) continue;
    INFO(entry.path());
    CHECK(fuzz(entry.path().parent_path().filename().string(), read_file(entry.path())) ==
          accepted);
    ++count;
  }
  CHECK(count > 0);
}

TEST_CASE("the fuzzer starts from sound files") { replay("tests/fuzz/seeds", true); }

TEST_CASE("what the fuzzer found is refused by name") { replay("tests/fuzz/found", false); }

}  // namespace
}  // namespace qkspec::test
