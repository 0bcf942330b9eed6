#pragma once

#include "qk/table/table.hpp"

namespace qkspec::scan {

/// Some published series hold one checkpoint under many names.
class RepeatedWeights {
 public:
  /// Warns if an earlier revision of the model has the same heads.
  void add(const std::string& model, const std::string& revision, const Table& heads);

 private:
  struct Seen {
    std::string model;
    std::string revision;
    std::vector<double> radii;
  };
  std::vector<Seen> seen_;
};

}  // namespace qkspec::scan
