// The author's later run of a Pythia-160m, whose file has a JSON object for each evaluation.
#pragma once

#include "qk/table/table.hpp"

namespace qkspec::bench {

struct DenserRun {
  std::size_t layers = 0;
  std::size_t heads = 0;  // in a layer
  /// With a text run's columns step, icl_score and ind_best, and each head's prev, D_head and
  /// rope_imag_frac.
  Table table;
};

/// Fails, naming `source` and the line, unless each evaluation has all of these for every head.
DenserRun parse_denser_run(std::string_view bytes, const std::string& source);

}  // namespace qkspec::bench
