// The eigenvalue solver and the statistics in another program.
#include <iostream>
#include <qk/eig/eig.hpp>
#include <stats/mann_whitney.hpp>

int main() {
  const std::vector<double> matrices{0, -2, 2, 0,   // a quarter turn, doubled
                                     3, 1,  0, 5};  // triangular
  const qkspec::eig::Spectra spectra = qkspec::eig::eigenvalues(matrices, 2);
  for (std::size_t matrix = 0; matrix < 2; ++matrix) {
    for (const std::complex<double> value : spectra.of(matrix)) std::cout << value << ' ';
  }
  const std::vector<double> x{19, 22, 16, 29, 24};
  const std::vector<double> y{20, 11, 17, 12};
  const auto test = qkspec::stats::mann_whitney(x, y, qkspec::stats::Alternative::Greater);
  std::cout << "\nU = " << test.statistic << ", p = " << test.p << '\n';
}
