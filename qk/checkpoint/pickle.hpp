// Python's pickles, read as data. Nothing is imported or called: a global is only its name, and a
// call is only a record of what would have been called.
#pragma once

#include <vector>

#include "qk/checkpoint/cursor.hpp"

namespace qkspec::checkpoint {

struct Pickle {
  enum class Kind { Other, Integer, Text, Global, List, Dictionary, Call, PersistentId };

  /// Values refer to each other by index, so that sharing and cycles cost nothing.
  struct Value {
    Kind kind = Kind::Other;
    std::int64_t integer = 0;  // also of a truth value
    std::string_view text{};   // of a global, its module, a newline and its name
    /// A tuple's or list's items; keys and values in turn; a callable and its arguments; an id.
    std::vector<std::size_t> items{};
  };

  std::vector<Value> values;
  std::size_t root = 0;
};

/// Reads up to and including the next STOP. It takes the opcodes that PyTorch writes for weights,
/// and refuses the rest, as it does any global that `is_known` does not accept.
Pickle parse_pickle(Cursor& cursor, bool (*is_known)(std::string_view global));

}  // namespace qkspec::checkpoint
