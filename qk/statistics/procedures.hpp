// Picks columns out of a user's table for stats/, and prints what comes back.
#pragma once

#include "qk/options/arguments.hpp"
#include "qk/support/names.hpp"
#include "stats/adjust.hpp"

namespace qkspec::statistics {

inline constexpr Names<stats::Alternative, 3> kAlternatives{"alternative",
                                                            {"greater", "less", "two-sided"}};
inline constexpr Names<stats::Correction, 4> kCorrections{"method",
                                                          {"bh", "by", "holm", "bonferroni"}};

enum class DecimalMark { Point, Comma };
inline constexpr Names<DecimalMark, 2> kDecimalMarks{"decimal mark", {"point", "comma"}};

/// The whole of `qkspec stats`, whose operands are the procedure and the file.
int run_procedure(const Arguments& arguments);

}  // namespace qkspec::statistics
