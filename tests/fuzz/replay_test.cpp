#include "tests/fuzz/targets.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

// The seeds' folders are named after the parsers.
TEST_CASE("the fuzzer starts from sound files, and every cut of a binary one is refused by name") {
  std::size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(source_path("tests/fuzz/seeds"))) {
    if (!entry.is_regular_file()) continue;
    INFO(entry.path());
    const std::string parser = entry.path().parent_path().filename();
    const std::string bytes = read_file(entry.path());
    CHECK(fuzz(parser, bytes));
    // Text that is cut off may still be text, or a table.
    const bool is_text = parser == "csv" || parser == "text" || parser == "tokenizer";
    for (std::size_t size = 0; !is_text && size < bytes.size(); ++size)
      CHECK_FALSE(fuzz(parser, bytes.substr(0, size)));
    ++count;
  }
  CHECK(count > 0);
  CHECK(fuzz("vocabulary", read_file(source_path("data/text-vocabulary.model"))));
}

}  // namespace
}  // namespace qkspec::test
