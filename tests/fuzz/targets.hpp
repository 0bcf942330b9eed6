// What the fuzzer runs, and the tests run again on each input that it found.
#pragma once

#include <string_view>

namespace qkspec::test {

/// Gives `bytes` to the parser of that name. Returns whether it accepted them. Throws
/// std::logic_error if it broke a promise: a refusal names the file, and a result is sound.
bool fuzz(std::string_view parser, std::string_view bytes);

}  // namespace qkspec::test
