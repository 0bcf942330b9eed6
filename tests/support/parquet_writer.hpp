#pragma once

#include "qk/table/table.hpp"

namespace qkspec::test {

/// The plainest Parquet, so that tests can doctor the author's tables.
std::string to_parquet(const Table& table);

}  // namespace qkspec::test
