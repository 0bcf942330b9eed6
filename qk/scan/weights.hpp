// The measures that need only weights, a layer at a time.
#pragma once

#include "qk/scan/scan.hpp"
#include "qk/spectra/circuits.hpp"
#include "qk/spectra/composition.hpp"

namespace qkspec::scan {

class WeightScanner {
 public:
  WeightScanner(const checkpoint::Model& model, const ScanOptions& options)
      : model_(model),
        options_(options),
        composition_(model, !options.composition && !options.quick) {}

  /// Rows start at their `layer` column.
  Scan measure(std::size_t layer);

 private:
  void measure_head(spectra::HeadIndex index, Row& row, Table& eigenvalues) const;
  Table measure_composition(std::size_t layer);

  const checkpoint::Model& model_;
  const ScanOptions& options_;
  std::optional<spectra::Vocabulary> vocabulary_;
  spectra::Composition composition_;
};

}  // namespace qkspec::scan
