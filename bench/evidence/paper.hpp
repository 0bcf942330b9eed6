// The paper's printed figures.
#pragma once

#include <map>
#include <optional>

#include "bench/evidence/measurements.hpp"

namespace qkspec::bench {

/// $QKSPEC_DATA; else share/qkspec beside an installed program; else the source tree's data/.
Path data_folder();
/// Set by a package that carries the data elsewhere than beside a program.
inline Path packaged_data;

/// A figure as the paper prints it: "0.029", a bound "<=0.016", or a range "0.90..0.99".
struct Printed {
  explicit Printed(std::string spelling);

  std::string text;
  double value = 0;  // of a range, its lower end
  double low = 0;
  double high = 0;
  /// Half a unit in the last printed digit.
  double rounding = 0;

  /// False for NaN. The tolerance is `rounding` unless one is given.
  [[nodiscard]] bool admits(double observed, std::optional<double> tolerance = {}) const;
};

/// data/printed.csv.
class Paper {
 public:
  Paper();
  [[nodiscard]] const Printed* find(const std::string& claim, const std::string& name) const;
  [[nodiscard]] const Printed& at(const std::string& claim, const std::string& name) const;

  InputFile file;

 private:
  std::map<std::pair<std::string, std::string>, Printed> figures_;
};

}  // namespace qkspec::bench
